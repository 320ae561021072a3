"""A large scene's rules, run shard by shard around one solve.

Each shard deduces its part of the abduction task; the parts make one task, which is solved once;
each shard then decides under that hypothesis. No shard's atoms outlive its job. Whatever else is
asked of the run, such as an export, is derived from the whole scene when it is asked for.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from abduce.engines.problem import Answer, Problem
from abduce.fusion import locality, shards
from abduce.fusion.fused import Fused, Labels, joined_labels
from abduce.fusion.measure.evidence import Evidence, Recipe
from abduce.fusion.reasoning import Deduction, Reasoning, Rules
from abduce.fusion.reasoning.task import Hypothesis, Task
from abduce.fusion.run import Run, Share
from abduce.fusion.shards import Measures, Shard
from abduce.program.grounding.database import Database
from abduce.program.language.terms import SCALE
from abduce.program.relations import Columns, Facts, Names, codes_of, empty, from_columns
from abduce.scene.data import Array, Scene
from abduce.scene.parts import subset
from abduce.support.pools import Pool

log = logging.getLogger(__name__)

T = TypeVar("T")
D = TypeVar("D", bound=Deduction)
Settings = tuple[list[Fraction], bool, float | None]
"""The arguments of `Run.deduce`."""

_DEAR = "error_score/4"
"""The facts that take a forest to measure, and so are kept from deduction for the decision."""


def run_of(recipe: Recipe, scene: Scene, measures: Measures, rules: Rules, pool: Pool) -> Run:
    """A run in shards if the rules allow it, and otherwise a run of the whole scene."""
    run = ShardedRun(recipe, scene, measures, rules, pool)
    if obstacle := locality.obstacle(rules, run.facts.keys()):
        log.info(
            "reasoning about the whole scene at once, in this process, because of %s", obstacle
        )
        return run.whole
    if pool.remote and (staying := sorted(locality.STAYING & rules.read)):
        log.info("reasoning in this process, because the rules read %s", staying[0])
        return replace(run, pool=Pool())
    return run


@dataclass(frozen=True)
class _Part:
    """What one job needs of its shard."""

    scene: Scene
    measures: Measures
    dear: Columns | None


@dataclass(frozen=True)
class _ShardRun(Run):
    dear: list[Columns] = field(default_factory=list)

    @cached_property
    def facts(self) -> Facts:
        facts, dear = Run(self.recipe, self.scene, self.measures, self.rules).facts, self.dear

        def once() -> Columns:
            if not dear:
                dear.append(list(map(_narrow, _columns(facts, _DEAR))))
            return dear[0]

        return {**facts, _DEAR: once}


def _run(shared: tuple[Recipe, Rules], part: _Part) -> _ShardRun:
    return _ShardRun(
        shared[0], part.scene, part.measures, shared[1], [part.dear] if part.dear else []
    )


def _columns(facts: Facts, predicate: str) -> Columns:
    columns = facts[predicate]
    return columns() if callable(columns) else columns


def _narrow(column: Any) -> Any:
    """A column of natural numbers in as few bytes as hold them."""
    if isinstance(column, Names):
        return Names(_narrow(column.index), column.names)
    return column.astype(np.min_scalar_type(column.max(initial=0)))


def _deduce(
    settings: Settings, shared: tuple[Recipe, Rules], part: _Part
) -> tuple[Problem, Columns | None]:
    run = _run(shared, part)
    problem = run.deduce(*settings).task.problem
    narrow = {name: _narrow(getattr(problem, name)) for name in ("model", "label", "object")}
    return replace(problem, **narrow), next(iter(run.dear), None)


def _decide(
    settings: Settings,
    pairs: Columns,
    answer: Answer,
    read: Callable[[Fused], T],
    shared: tuple[Recipe, Rules],
    part: _Part,
) -> T:
    run = _run(shared, part)
    deduction = _with_pairs(run.deduce(*settings), pairs)
    atoms = deduction.decide(answer.accepted)
    return read(Fused(run, Reasoning(deduction, Fraction(0), None, answer, atoms)))


def _with_pairs(deduction: D, pairs: Columns) -> D:
    return deduction.knowing({locality.GATHERED: from_columns(locality.GATHERED, pairs)})


def _outcome(fused: Fused) -> tuple[Labels, Array]:
    return fused.decisions, _narrow(fused.row_label)


class _Gathered(Deduction):
    """The whole scene's deduction, with its task and its pairs put together from the shards."""

    settings: Settings
    pairs: Columns
    dear: Sequence[Columns | None]

    def decide(self, accepted: Hypothesis) -> Database:
        return self.given({"accept_at/3": self.task.accept_at(accepted)})


@dataclass(frozen=True)
class ShardedRun(Run):
    pool: Pool = field(default_factory=Pool)

    @cached_property
    def whole(self) -> Run:
        return Run(self.recipe, self.scene, self.measures, self.rules)

    @cached_property
    def shards(self) -> list[Shard]:
        return shards.shards_of(self.scene, shards.REASONING_ROWS)

    @cached_property
    def facts(self) -> Facts:
        """The whole scene's, none of which is made until it is asked for."""
        sample = self._part(shards.shards_of(self.scene, shards.MEASURING_ROWS)[0], None)
        return {
            name: own if name in locality.SCENE_WIDE else partial(self._whole_facts, name)
            for name, own in _run((self.recipe, self.rules), sample).facts.items()
        }

    def _whole_facts(self, predicate: str) -> Columns:
        return _columns(self.whole.facts, predicate)

    def _objects(self, shard: Shard) -> tuple[Array, Array]:
        """A shard's objects by their numbers in the scene, and each row's among them."""
        return np.unique(self.measures.evidence.object[shard.rows], return_inverse=True)

    def _part(self, shard: Shard, dear: Columns | None) -> _Part:
        whole, rows = self.measures.evidence, shard.rows
        evidence = Evidence(**{f.name: getattr(whole, f.name)[rows] for f in fields(Evidence)})
        evidence = replace(evidence, object=self._objects(shard)[1])
        if self.pool.remote:
            scene = shard.scene(self.pool, embeddings=not dear and _DEAR in self.rules.read)
        else:
            scene = subset(self.scene, rows)
        return _Part(scene, replace(self.measures, evidence=evidence), dear)

    @cached_property
    def _shared(self) -> Any:
        return self.pool.share((self.recipe, self.rules))

    def each(
        self, what: str, job: Callable[..., T], dear: Sequence[Columns | None] = ()
    ) -> Iterator[T]:
        parts = map(self._part, self.shards, dear or repeat(None))
        return shards.shown(self.pool.map(job, repeat(self._shared), parts), what, self.shards)

    def deduce(
        self,
        epsilon: Share | Sequence[Share] | None = None,
        tie_break: bool = True,
        time_limit: float | None = None,
    ) -> Deduction:
        whole = super().deduce(epsilon, tie_break, time_limit)
        if whole not in self._deductions:
            levels = [Fraction(level, SCALE) for level in whole.table("epsilon", int)[0].tolist()]
            self._deductions[whole] = self._gather(whole, (levels, tie_break, time_limit))
        return self._deductions[whole]

    def _gather(self, whole: Deduction, settings: Settings) -> Deduction:
        problems, dear = zip(*self.each("deducing", partial(_deduce, settings)), strict=True)
        first, names = problems[0], ({*self.scene.models}, {*self.scene.classes})
        if any(({*p.models}, {*p.classes}) != names for p in problems):
            return whole  # The rules make up a name, which not every shard need have.
        problem = _merged(problems, [self._objects(shard)[0] for shard in self.shards])
        present = np.zeros((len(first.models), len(first.classes)), bool)
        present[problem.model, problem.label] = True
        for pair in problem.required:
            present[pair] = True
        model, label = np.nonzero(present)
        pairs = Names(model, first.models), Names(label, first.classes)

        gathered = _with_pairs(_Gathered(self.rules, whole.facts, whole.time_limit), pairs)
        codes = (
            dict(zip(n, codes_of(n).tolist(), strict=True)) for n in (first.models, first.classes)
        )
        gathered.task = Task(problem, empty("predicts/3"), *codes)
        gathered.settings, gathered.pairs, gathered.dear = settings, pairs, dear
        return gathered

    def fuse(self, **settings: Any) -> Fused:
        fused = super().fuse(**settings)
        if not isinstance(fused.reasoning.deduction, _Gathered):
            return fused
        sharded = _ShardedFused(self, fused.reasoning)
        _ = sharded.decisions  # Now, while the pool is sure to be open.
        return sharded

    def in_scene(self, shard: Shard, labels: Labels) -> Labels:
        objects = self._objects(shard)[0][labels.object]
        first = shard.images.start if self.pool.remote else 0
        return replace(labels, object=objects, image=labels.image + first)


def _merged(problems: Sequence[Problem], objects: Sequence[Array]) -> Problem:
    parts = list(zip(problems, objects, strict=True))
    links = [problem.links.copy() for problem in problems]
    for own, numbers in zip(links, objects, strict=True):
        own[:, 1::2] = numbers[own[:, 1::2]]
    return replace(
        problems[0],
        model=np.concatenate([problem.model for problem in problems], dtype=np.intp),
        label=np.concatenate([problem.label for problem in problems], dtype=np.intp),
        object=np.concatenate([numbers[problem.object] for problem, numbers in parts]),
        survives=np.concatenate([problem.survives for problem in problems]),
        links=np.concatenate(links),
        covered=np.concatenate([numbers[problem.covered] for problem, numbers in parts]),
    )


@dataclass(frozen=True)
class _ShardedFused(Fused):
    run: ShardedRun

    def _read(self, what: str, read: Callable[[Fused], T]) -> Iterator[tuple[Shard, T]]:
        deduction = self.reasoning.deduction
        assert isinstance(deduction, _Gathered)
        job = partial(_decide, deduction.settings, deduction.pairs, self.answer, read)
        return zip(self.run.shards, self.run.each(what, job, deduction.dear), strict=True)

    @cached_property
    def _outcome(self) -> tuple[Labels, Array]:
        parts, row_label = [], np.empty_like(self.run.scene.label)
        for shard, (labels, own) in self._read("deciding", _outcome):
            parts.append(self.run.in_scene(shard, labels))
            row_label[shard.rows] = own
        return joined_labels(parts), row_label

    @cached_property
    def decisions(self) -> Labels:
        return self._outcome[0]

    @cached_property
    def row_label(self) -> Array:
        return self._outcome[1]

    def rejected(self, top: float) -> Labels:
        found = self._read("ranking", partial(Fused.rejected, top=top))
        return joined_labels([self.run.in_scene(shard, labels) for shard, labels in found])
