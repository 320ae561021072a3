"""A large scene's rules, run shard by shard around one solve.

Each shard deduces its part of the abduction task; the parts make one task, which is solved once;
each shard counts its scores under that hypothesis, for the bar, and then decides. No shard's atoms
outlive its job. Whatever else is asked of the run, such as an export, is derived from the whole
scene when it is asked for.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from abduce.engines.problem import Answer, Problem
from abduce.fusion import locality, shards
from abduce.fusion.fused import Fused
from abduce.fusion.labels import Labels, joined_labels
from abduce.fusion.measure.evidence import Recipe, RowEvidence
from abduce.fusion.reasoning import Deduction, Reasoning
from abduce.fusion.reasoning.definitions import check_outcome
from abduce.fusion.reasoning.task import Task
from abduce.fusion.run import Run, Share
from abduce.fusion.shards import Measures, Shard
from abduce.program import relations
from abduce.program.language.terms import SCALE
from abduce.program.relations import Columns, Facts, Names, codes_of
from abduce.scene.data import Array, Scene
from abduce.scene.parts import subset
from abduce.support.bundles import bundle
from abduce.support.pools import Pool

log = logging.getLogger(__name__)

T = TypeVar("T")
D = TypeVar("D", bound=Deduction)
Settings = tuple[list[Fraction], bool, float | None]
"""The arguments of `Run.deduce`."""

_DEAR = "error_score/4"
"""The facts that take a forest to measure, and so are kept from deduction for the decision."""


def run_of(recipe: Recipe, scene: Scene, measures: Measures, pool: Pool) -> Run:
    """A run in shards if the rules allow it, and otherwise a run of the whole scene."""
    rules = (run := ShardedRun(recipe, scene, measures, pool)).rules
    if obstacle := locality.obstacle(rules, run.facts.keys()):
        log.info(
            "reasoning about the whole scene at once, in this process, because of %s", obstacle
        )
        return run.whole
    if pool.remote and (staying := sorted(locality.STAYING & rules.read)):
        log.info("reasoning in this process, because the rules read %s", staying[0])
        return replace(run, pool=Pool())
    return run


@bundle
class _Part:
    """What one job needs of its shard."""

    scene: Scene
    measures: Measures
    dear: Columns | None


@bundle
class _ShardRun(Run):
    dear: list[Columns] = field(default_factory=list)

    @cached_property
    def facts(self) -> Facts:
        facts, dear = Run(self.recipe, self.scene, self.measures).facts, self.dear

        def once() -> Columns:
            if not dear:
                dear.append(list(map(_narrow, _columns(facts, _DEAR))))
            return dear[0]

        return {**facts, _DEAR: once}


def _run(recipe: Recipe, part: _Part) -> _ShardRun:
    return _ShardRun(recipe, part.scene, part.measures, [part.dear] if part.dear else [])


def _columns(facts: Facts, predicate: str) -> Columns:
    columns = facts[predicate]
    return columns() if callable(columns) else columns


def _narrow(column: Any) -> Any:
    """A column of natural numbers in as few bytes as hold them."""
    if isinstance(column, Names):
        return Names(_narrow(column.index), column.names)
    return column.astype(np.min_scalar_type(column.max(initial=0)))


def _deduce(settings: Settings, recipe: Recipe, part: _Part) -> tuple[Problem, str, Columns | None]:
    run = _run(recipe, part)
    problem = (deduction := run.deduce(*settings)).task.problem
    narrow = {name: _narrow(getattr(problem, name)) for name in ("model", "label", "object")}
    pairs = deduction.source("", locality.PAIRS, derived=True).text
    return replace(problem, **narrow), pairs, next(iter(run.dear), None)


def _decide(
    settings: Settings,
    gathered: str,
    answer: Answer,
    read: Callable[[Fused], T],
    recipe: Recipe,
    part: _Part,
) -> T:
    run = _run(recipe, part)
    return read(Fused(run, _knowing(run.deduce(*settings), gathered).decide(answer, Fraction(0))))


def _knowing(deduction: D, gathered: str) -> D:
    """`gathered` holds the facts as text, since the codes of terms hold for one process only."""
    found = relations.read(gathered)
    pairs = {predicate: relations.empty(predicate) for predicate in locality.PAIRS}
    return deduction.knowing(pairs | {p: relations.union([table]) for p, table in found.items()})


def _counts(fused: Fused) -> Array:
    table = fused.reasoning.atoms[locality.COUNTS]
    return table[:, table[0].argsort()]


def _outcome(fused: Fused) -> tuple[Labels, Array]:
    check_outcome(fused.reasoning.atoms)
    return fused.decisions, _narrow(fused.row_label)


class _Gathered(Deduction):
    """The whole scene's deduction, with its task and its pairs put together from the shards."""

    settings: Settings
    gathered: str
    dear: Sequence[Columns | None]


@bundle
class ShardedRun(Run):
    pool: Pool = field(default_factory=Pool)

    @cached_property
    def whole(self) -> Run:
        return Run(self.recipe, self.scene, self.measures)

    @cached_property
    def shards(self) -> list[Shard]:
        return shards.shards_of(self.scene, shards.REASONING_ROWS)

    @cached_property
    def facts(self) -> Facts:
        """The whole scene's, none of which is made until it is asked for."""
        sample = self._part(shards.shards_of(self.scene, shards.MEASURING_ROWS)[0], None)
        return {
            name: own if name in locality.SCENE_WIDE else partial(self._whole_facts, name)
            for name, own in _run(self.recipe, sample).facts.items()
        }

    def _whole_facts(self, predicate: str) -> Columns:
        return _columns(self.whole.facts, predicate)

    def _objects(self, shard: Shard) -> tuple[Array, Array]:
        """A shard's objects by their numbers in the scene, and each row's among them."""
        return np.unique(self.measures.evidence.object[shard.rows], return_inverse=True)

    def _part(self, shard: Shard, dear: Columns | None) -> _Part:
        whole, rows = self.measures.evidence, shard.rows
        evidence = RowEvidence(**{name: column[rows] for name, column in vars(whole).items()})
        evidence = replace(evidence, object=self._objects(shard)[1])
        if self.pool.remote:
            scene = shard.scene(self.pool, embeddings=not dear and _DEAR in self.rules.read)
        else:
            scene = subset(self.scene, rows)
        return _Part(scene, replace(self.measures, evidence=evidence), dear)

    @cached_property
    def _shared(self) -> Any:
        return self.pool.share(self.recipe)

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
        problems, pairs, dear = zip(*self.each("deducing", partial(_deduce, settings)), strict=True)
        first, names = problems[0], ({*self.scene.models}, {*self.scene.classes})
        if any(({*p.models}, {*p.classes}) != names for p in problems):
            return whole  # The rules make up a name, which not every shard need have.
        problem = _merged(problems, [self._objects(shard)[0] for shard in self.shards])
        text = "\n".join(dict.fromkeys("".join(pairs).split("\n"))) + "\n"
        gathered = _knowing(_Gathered(self.rules, whole.facts, whole.time_limit), text)
        codes = (
            dict(zip(n, codes_of(n).tolist(), strict=True)) for n in (first.models, first.classes)
        )
        gathered.task = Task(problem, *codes)
        gathered.settings, gathered.gathered, gathered.dear = settings, text, dear
        return gathered

    def outcome(self, reasoning: Reasoning) -> Fused:
        if not isinstance(reasoning.deduction, _Gathered):
            return super().outcome(reasoning)
        sharded = _ShardedFused(self, reasoning)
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


@bundle
class _ShardedFused(Fused):
    run: ShardedRun

    def _read(
        self, what: str, read: Callable[[Fused], T], counts: str
    ) -> Iterator[tuple[Shard, T]]:
        deduction = self.reasoning.deduction
        assert isinstance(deduction, _Gathered)
        job = partial(_decide, deduction.settings, deduction.gathered + counts, self.answer, read)
        return zip(self.run.shards, self.run.each(what, job, deduction.dear), strict=True)

    @cached_property
    def _counts(self) -> str:
        """How many candidates of the whole scene have each score, if the bar depends on that."""
        rules = self.run.rules
        if locality.COUNTS not in rules.read or "has_boxes/0" not in rules.facts:
            return ""
        tables = [table for _, table in self._read("scoring", _counts, "")]
        counts = np.array([tables[0][0], sum(table[1] for table in tables)])
        return relations.write(locality.COUNTS, counts)

    @cached_property
    def _outcome(self) -> tuple[Labels, Array]:
        parts, row_label = [], np.empty_like(self.run.scene.label)
        for shard, (labels, own) in self._read("deciding", _outcome, self._counts):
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
        found = self._read("ranking", partial(Fused.rejected, top=top), self._counts)
        return joined_labels([self.run.in_scene(shard, labels) for shard, labels in found])
