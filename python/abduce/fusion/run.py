"""One measured scene under one set of rules. It can be solved any number of times."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import field, replace
from fractions import Fraction

import numpy as np

from abduce.engines.checker import recount
from abduce.engines.problem import Solver
from abduce.fusion import shards
from abduce.fusion.fused import Fused
from abduce.fusion.measure.evidence import Recipe, without_models
from abduce.fusion.measured import MeasuredScene
from abduce.fusion.model.learned import EPSILONS
from abduce.fusion.reasoning import Deduction, Reasoning, Rules, deduce
from abduce.fusion.reasoning.definitions import check_outcome
from abduce.program.language.terms import SCALE
from abduce.scene.data import Scene
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

Share = float | Fraction


@bundle
class Run(MeasuredScene):
    _deductions: dict[object, Deduction] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, recipe: Recipe, scene: Scene) -> "Run":
        """Measured now, in this process."""
        return cls(recipe, scene, shards.measure(recipe, scene))

    @property
    def rules(self) -> Rules:
        assert isinstance(self.recipe.rules, Rules)
        return self.recipe.rules

    def epsilons(self, epsilon: Share | Sequence[Share] | None = None) -> tuple[int, ...]:
        """In thousandths. A value between two learned ones takes the lower, so its cap holds."""
        learned = self.recipe.learned
        if "error rules" in self.recipe.without:
            return (0,)
        if epsilon is None:
            return (learned.paper_epsilon if self.recipe.method == "paper" else learned.epsilon,)
        levels = set()
        for value in epsilon if isinstance(epsilon, Sequence) else [epsilon]:
            if not 0 <= value <= 1:
                raise InputError(f"ε must be from 0 to 1, not {float(value):g}")
            levels.add(level := max(e for e in EPSILONS if e <= _exact(value) * SCALE))
            if level != _exact(value) * SCALE:
                log.info("ε = %g uses the rules learned for %g", value, level / SCALE)
        return tuple(sorted(levels))

    def deduce(
        self,
        epsilon: Share | Sequence[Share] | None = None,
        tie_break: bool = True,
        time_limit: float | None = None,
    ) -> Deduction:
        key = (levels := self.epsilons(epsilon), tie_break, time_limit)
        if key not in self._deductions:
            facts = {**self.facts, "tie_break/1": (np.array([int(tie_break)]),)}
            self._deductions[key] = deduce(self.rules, facts, levels, time_limit)
        return self._deductions[key]

    def fuse(
        self,
        *,
        solver: Solver = "asp",
        epsilon: Share | Sequence[Share] | None = None,
        delta: Share | None = None,
        tie_break: bool = True,
        time_limit: float | None = None,
    ) -> Fused:
        if delta is not None and not 0 <= delta < math.inf:
            raise InputError(f"δ must be a number from 0 up, not {float(delta):g}")

        def solved(run: Run) -> Reasoning:
            deduction = run.deduce(epsilon, tie_break, time_limit)
            budget = run.delta(deduction) if delta is None else _exact(delta)
            reasoning = deduction.abduce(budget, solver)
            reasoning.require_answer()
            return reasoning

        run, reasoning = self, solved(self)
        # A model's share is measured against the others, so it must be those that have a say.
        if 0 < len(absent := withdrawn(reasoning, self.scene)) < len(self.scene.models):
            evidence = without_models(self.recipe, self.scene, self.measures.evidence, absent)
            measures = replace(self.measures, evidence=evidence, grouped=False)
            reasoning = solved(run := replace(self, measures=measures))
        return run.outcome(reasoning)

    def outcome(self, reasoning: Reasoning) -> Fused:
        check_outcome(reasoning.atoms)
        return Fused(self, reasoning)

    def delta(self, deduction: Deduction) -> Fraction:
        """The budget when the user gives none.

        The paper's method gets the conflicts that the models' training errors account for. The
        default weighs rival labels later, so it gets room for every pair that no rule distrusts.
        """
        if self.recipe.method == "paper":
            return Fraction(self.recipe.learned.paper_delta, SCALE)
        if {"predicts/3", "error/3", "error_at/4", "never_accept/2"} & self.rules.guessed:
            return Fraction(1)
        problem = deduction.task.problem
        allowed = {
            (model, label): problem.epsilons[0]
            for m, model in enumerate(problem.models)
            for c, label in enumerate(problem.classes)
            if (m, c) not in problem.forbidden
        }
        count = recount(problem, allowed)
        return Fraction(-(-count.conflicts * SCALE // max(count.pred, 1)), SCALE)


def withdrawn(reasoning: Reasoning, scene: Scene) -> tuple[str, ...]:
    """The models that have no say on any class."""
    models, classes = reasoning.table("set_aside", str, str)
    counts = Counter(models[np.isin(classes, scene.classes)].tolist())
    return tuple(name for name in scene.models if counts[name] == len(scene.classes) > 0)


def _exact(share: Share) -> Fraction:
    """0.1 means one tenth, not the float nearest to it."""
    return Fraction(str(share))
