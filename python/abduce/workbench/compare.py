"""Several runs on one scene side by side, and the objects on which they differ."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_args

import numpy as np

from abduce import engines
from abduce.engines.problem import Solver
from abduce.fusion.fused import Fused
from abduce.fusion.measured import MeasuredScene
from abduce.fusion.reasoning import Reasoning
from abduce.program.relations import codes_of, find
from abduce.scene.data import Id
from abduce.scene.matching import best_of
from abduce.scene.naming import id_order, listing
from abduce.support.errors import InputError
from abduce.workbench.outcome import Labelling, Outcome, labelling, reasoning_of

SHOWN = 20
"""Differing objects that the text lists."""


@dataclass(frozen=True)
class Comparison:
    runs: Mapping[str, Reasoning]
    seconds: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    measured: Mapping[str, MeasuredScene] = field(default_factory=dict)
    """The scene behind each run, unless the runs are of rule files alone."""

    @property
    def fused(self) -> dict[str, Fused]:
        return {name: Fused(scene, self.runs[name]) for name, scene in self.measured.items()}

    @cached_property
    def labels(self) -> dict[str, Labelling]:
        """By the first run's objects: a rule may change how another run groups the boxes."""
        found = {name: labelling(run) for name, run in self.runs.items()}
        scenes = list(self.measured.items())
        for name, scene in scenes[1:]:
            if (numbers := _objects_in(scenes[0][1], scene)) is not None:
                joined = Labelling()
                for number, labels in found[name].items():
                    joined[numbers[int(number)]] = labels.union(
                        joined.get(numbers[int(number)], ())
                    )
                found[name] = joined
        return found

    @cached_property
    def shared(self) -> Labelling:
        """The labels that every run gives."""
        first, *others = self.labels.values()
        common = {
            number: labels.intersection(*(other.get(number, ()) for other in others))
            for number, labels in first.items()
        }
        return {number: labels for number, labels in common.items() if labels}

    @cached_property
    def differing(self) -> dict[Id, dict[str, list[str]]]:
        """For each object on which the runs differ, its labels in each."""
        numbers = {
            number
            for labels in self.labels.values()
            for number, own in labels.items()
            if own != self.shared.get(number)
        }
        return {
            number: {name: sorted(labels.get(number, ())) for name, labels in self.labels.items()}
            for number in sorted(numbers, key=id_order)
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "runs": {name: run.summary() for name, run in self.runs.items()},
            "shared": [
                [label, n]
                for n in sorted(self.shared, key=id_order)
                for label in sorted(self.shared[n])
            ],
            "differing": [{"object": n, "labels": labels} for n, labels in self.differing.items()],
            "notes": list(self.notes),
        }

    def text(self, shown: int = SHOWN) -> str:
        answers = [run.answer for run in self.runs.values()]
        rows = [
            ["", *self.runs],
            ["status", *(answer.status for answer in answers)],
            ["δ", *(f"{float(run.delta):g}" for run in self.runs.values())],
            ["Pred", *(f"{answer.pred:,}" for answer in answers)],
            ["Con", *(f"{answer.conflicts:,}" for answer in answers)],
            ["pairs", *(f"{len(answer.accepted):,}" for answer in answers)],
            ["labels", *(f"{sum(map(len, labels.values())):,}" for labels in self.labels.values())],
        ]
        if self.seconds:
            rows.append(["seconds", *(f"{self.seconds[name]:.2f}" for name in self.runs)])
        for pair in sorted({pair for answer in answers for pair in answer.accepted}):
            if len({answer.accepted.get(pair) for answer in answers}) > 1:
                levels = (answer.accepted.get(pair) for answer in answers)
                rows.append(
                    ["/".join(pair), *("-" if e is None else f"ε {e / 1000:g}" for e in levels)]
                )
        for number, labels in list(self.differing.items())[:shown]:
            rows.append([f"object {number}", *(listing(own) or "-" for own in labels.values())])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        more = f" (the first {shown} are listed)" if len(self.differing) > shown else ""
        shared = sum(map(len, self.shared.values()))
        total = (
            f"objects that differ: {len(self.differing):,}{more}; labels shared by all: {shared:,}"
        )
        return "\n".join([*lines, "", total, *self.notes])

    def __str__(self) -> str:
        return self.text()


def _objects_in(first: MeasuredScene, other: MeasuredScene) -> list[int] | None:
    """For each object of the other run, the first run's that has its surest detection.

    A fault may have kept that out of the first run, and it then gets a number of its own.
    """
    own, theirs = (run.measures.evidence.object for run in (other, first))
    if other.scene is first.scene and np.array_equal(own, theirs):
        return None
    rows = best_of(own, -other.scene.score)
    keys = [(codes_of(s.models)[s.model], s.row) for s in (other.scene, first.scene)]
    place = find([column[rows] for column in keys[0]], keys[1])
    spare = theirs.max(initial=-1) + np.cumsum(place < 0)
    return list(np.where(place < 0, spare, np.append(theirs, 0)[place]).tolist())


def compare(outcomes: Mapping[str, Outcome]) -> Comparison:
    """Runs on the same scene, such as under two sets of rules."""
    runs = {name: reasoning_of(outcome) for name, outcome in outcomes.items()}
    return Comparison(runs, measured=_scenes(outcomes))


def _scenes(outcomes: Mapping[str, Outcome]) -> dict[str, MeasuredScene]:
    return {name: own.run for name, own in outcomes.items() if isinstance(own, Fused)}


def compare_engines(outcome: Outcome, solvers: Sequence[Solver] = get_args(Solver)) -> Comparison:
    """The same task solved by each engine that can represent it, even where none is needed."""
    reasoning = reasoning_of(outcome)
    runs, seconds, notes = {}, {}, []
    for solver in solvers:
        start = time.perf_counter()
        try:
            runs[solver] = reasoning.deduction.abduce(reasoning.delta, solver, shortcut=False)
        except InputError as refusal:
            notes.append(str(refusal).partition("\n")[0])
        seconds[solver] = time.perf_counter() - start
    if not runs:
        raise InputError("\n".join(notes))
    if isinstance(outcome, Fused) and (diagnosis := outcome.run.diagnosis) and diagnosis.tasks:
        costs = (f"{solver} {diagnosis.solved_by(solver)[1]:,}" for solver in solvers)
        notes.append(f"cost of the diagnosis: {', '.join(costs)}")
    return Comparison(
        dict(runs.items()), dict(seconds.items()), notes, _scenes(dict.fromkeys(runs, outcome))
    )


def compare_optima(outcome: Outcome, limit: int = 10) -> Comparison:
    """Hypotheses with the highest Pred, in the tie order."""
    reasoning = reasoning_of(outcome)
    deduction = reasoning.deduction
    problem = deduction.problem(reasoning.delta, "the list of optimal hypotheses")
    optima = engines.optimal_hypotheses(problem, limit, deduction.time_limit)
    if not optima.answers or reasoning.answer.status == "infeasible":
        raise InputError("no optimal hypothesis was found")
    runs = {
        f"#{number}": deduction.decide(answer, reasoning.delta, reasoning.problem)
        for number, answer in enumerate(optima.answers, 1)
    }
    note = (
        "these are all the optimal hypotheses"
        if optima.complete
        else "there may be more optimal hypotheses"
    )
    return Comparison(runs, notes=[note], measured=_scenes(dict.fromkeys(runs, outcome)))
