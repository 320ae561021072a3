"""Every method that can be compared, run on one scene and scored."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache

import numpy as np

from abduce.engines.problem import Solver
from abduce.evaluate import METHODS
from abduce.evaluate.baselines import votes, weighted_boxes_fusion
from abduce.evaluate.metrics import Output, Scores
from abduce.evaluate.protocol import Trial
from abduce.fusion.fused import Fused
from abduce.fusion.fuser import Fuser, RuleFile
from abduce.fusion.labels import Labels
from abduce.fusion.measure.evidence import Method
from abduce.fusion.run import Run, Share
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

SOLVERS: tuple[Solver, ...] = ("ip", "hs", "asp")


@dataclass(frozen=True)
class Result:
    method: str
    scores: Scores
    output: Output | None = None
    """The decisions. An average has none."""
    status: str | None = None
    """How far the search for a hypothesis got."""
    fused: Fused | None = None


@dataclass(frozen=True)
class Contest:
    """Which methods run, and the settings of those that fuse."""

    fuser: Fuser
    methods: Collection[str] = METHODS
    rules: Sequence[RuleFile] = ()
    epsilon: Share | Sequence[Share] | None = None
    delta: Share | None = None
    time_limit: float | None = None

    def results(self, trial: Trial) -> Iterator[Result]:
        if {"models", "best"} & {*self.methods}:
            yield from self._single_models(trial)
        outputs = votes(trial) if "votes" in self.methods else {}
        if "wbf" in self.methods and trial.scene.box is not None:
            outputs["WBF"] = weighted_boxes_fusion(trial.scene)
        yield from (Result(name, trial.score(output), output) for name, output in outputs.items())
        if solvers := [solver for solver in SOLVERS if solver in self.methods]:
            yield from self._papers(trial, solvers)
        if "default" in self.methods:
            yield judged("default", trial, self.solve(self.prepare(trial, "default")))

    def prepare(self, trial: Trial, method: Method, without: Collection[str] = ()) -> Run:
        return self.fuser.prepare(
            trial.scene, method=method, rules=self.rules, without=without, objects=trial.objects
        )

    def solve(self, run: Run, solver: Solver = "asp", tie_break: bool = True) -> Fused:
        return run.fuse(
            solver=solver,
            epsilon=self.epsilon,
            delta=self.delta,
            tie_break=tie_break,
            time_limit=self.time_limit,
        )

    def _single_models(self, trial: Trial) -> Iterator[Result]:
        scene, own = trial.scene, []
        for number, name in enumerate(scene.models):
            rows = scene.model == number
            output = Output.of(scene, rows)
            if trial.objects is not None:
                output = trial.placed(output, trial.objects[rows])
            own.append(Result(f"model: {name}", trial.score(output), output))
        if "models" in self.methods:
            yield from own
        yield Result("macro average", mean([result.scores for result in own]))
        # The model that is best as it stands need not be the one that ranks its boxes best.
        best = max(own, key=lambda result: result.scores.f1)
        tuned = max((result.scores for result in own), key=lambda scores: scores.best_f1)
        scores = replace(
            best.scores,
            ap50=max(result.scores.ap50 for result in own),
            best_f1=tuned.best_f1,
            best_threshold=tuned.best_threshold,
        )
        yield Result("best model", scores, best.output)

    def _papers(self, trial: Trial, solvers: Sequence[Solver]) -> Iterator[Result]:
        run = None
        for solver in solvers:
            name = f"paper: {solver.upper()}"
            try:
                run = run or self.prepare(trial, "paper")
                for suffix, tie_break in (("", False), ("+TB", True)):
                    fused = self.solve(run, solver=solver, tie_break=tie_break)
                    yield judged(name + suffix, trial, fused)
            except InputError as error:
                if "default" not in self.methods:
                    raise
                _tell_once(f"{name if run else 'the method paper'} is left out: {error}")


@cache
def _tell_once(message: str) -> None:
    log.warning("%s", message)


def judged(name: str, trial: Trial, fused: Fused) -> Result:
    """Score the decisions. The default's AP also ranks the candidates that it rejects."""

    def output(labels: Labels) -> Output:
        if trial.objects is None:
            return Output.of(labels)
        numbers = fused.run.measures.evidence.object
        true_object = np.zeros(numbers.max(initial=0) + 1, int)
        true_object[numbers] = trial.objects
        return trial.placed(Output.of(labels), true_object[labels.object])

    decisions = output(fused.decisions)
    scores = trial.score(decisions)
    if fused.run.recipe.method == "default":
        ranked = trial.score(output(fused.ranked()))
        scores = replace(
            ranked,
            precision=scores.precision,
            recall=scores.recall,
            f1=scores.f1,
            accuracy=scores.accuracy,
        )
    return Result(name, scores, decisions, fused.answer.status, fused)


def mean(scores: Sequence[Scores]) -> Scores:
    return Scores(*np.mean([astuple(one) for one in scores], axis=0).tolist())
