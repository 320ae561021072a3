"""The independent recount of an answer, straight from the predictions.

It shares no code with the engines, so a fault in grouping or in a solver cannot hide here.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from abduce.engines.problem import Problem
from abduce.scene.data import Array


@dataclass(frozen=True)
class Count:
    pred: int
    conflicts: int
    feasible: bool
    """Within the budget, and true to every constraint on the hypothesis."""


def trusted(problem: Problem, accepted: Mapping[tuple[str, str], int]) -> Array:
    """For each row, whether its pair is accepted and it has no error at the pair's ε."""
    model_number = {name: number for number, name in enumerate(problem.models)}
    class_number = {name: number for number, name in enumerate(problem.classes)}
    column = np.full((len(problem.models), len(problem.classes)), -1)
    for (model, label), epsilon in accepted.items():
        column[model_number[model], class_number[label]] = problem.epsilons.index(epsilon)
    chosen = column[problem.model, problem.label]
    return (chosen >= 0) & problem.survives[np.arange(len(chosen)), chosen]


def recount(problem: Problem, accepted: Mapping[tuple[str, str], int]) -> Count:
    """Pred, Con and feasibility of a hypothesis."""
    width = max(len(problem.classes), 1)
    rows = trusted(problem, accepted)
    atoms = np.sort(problem.object[rows].astype(np.int64) * width + problem.label[rows])
    atoms = atoms[np.diff(atoms, prepend=atoms[:1] - 1) > 0]
    objects, labels = np.divmod(atoms, width)
    copies = _copies(problem, objects)
    pred = int(copies.sum())

    # Each atom conflicts with the earlier ones on its object, unless the classes may coexist.
    first = np.searchsorted(objects, objects)
    rivals = np.arange(len(atoms)) - first
    if problem.exclusive is not None:
        for label in np.flatnonzero(np.triu(~problem.exclusive, 1).any(axis=1)):
            holds = np.zeros(len(atoms), bool)
            holds[first[labels == label]] = True
            rivals -= holds[first] & (labels > label) & ~problem.exclusive[label, labels]
    conflicts = int((rivals * copies).sum()) + _linked_conflicts(problem, atoms, width)

    def named(pairs: frozenset[tuple[int, int]]) -> set[tuple[str, str]]:
        return {(problem.models[model], problem.classes[label]) for model, label in pairs}

    feasible = (
        conflicts * problem.delta.denominator <= pred * problem.delta.numerator
        and named(problem.required) <= accepted.keys()
        and named(problem.forbidden).isdisjoint(accepted)
        and (len(problem.covered) == 0 or bool(np.isin(problem.covered, objects).all()))
    )
    return Count(pred, conflicts, feasible)


def _copies(problem: Problem, objects: Array) -> Array:
    if problem.copies is None:
        return np.ones(len(objects), np.int64)
    return problem.copies[objects].astype(np.int64)


def _linked_conflicts(problem: Problem, atoms: Array, width: int) -> int:
    if len(problem.links) == 0:
        return 0
    ends = np.sort(problem.links[:, [1, 3]].astype(np.int64) * width + problem.links[:, [0, 2]])
    ends = np.unique(ends[np.isin(ends, atoms).all(axis=1)], axis=0)
    (one, other), (label, rival) = np.divmod(ends.T, width)
    coexist = False if problem.exclusive is None else ~problem.exclusive[label, rival]
    on_one_object = (one == other) & (label != rival) & coexist
    across = np.where(one == other, on_one_object, _copies(problem, other))
    return int((_copies(problem, one) * across).sum())
