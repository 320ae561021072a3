"""The report's counts: for the run, for each model, and for each (model, class) pair."""

from dataclasses import dataclass

import numpy as np

from abduce.engines.problem import Answer
from abduce.fusion.fused import Fused
from abduce.fusion.trace import reasons
from abduce.program.language.terms import SCALE
from abduce.program.relations import match
from abduce.scene.data import Array


@dataclass(frozen=True)
class Overview:
    method: str
    detections: int
    images: int
    objects: int
    labels: int
    answer: Answer
    delta: float
    allowed: int
    """The conflicts that the budget has room for."""
    epsilons: list[float]
    not_run: list[str]


@dataclass(frozen=True)
class ModelRow:
    name: str
    detections: int
    flagged: int
    corrected: int
    fused: int
    sure: int
    outvoted: int
    """Of its sure votes, those that another label overrules."""


@dataclass(frozen=True)
class Pair:
    detections: int
    candidate: bool
    epsilon: float | None
    """None unless the pair is accepted."""


@dataclass(frozen=True)
class ClassRow:
    name: str
    labels: int
    pairs: list[Pair]


def _epsilons(fused: Fused) -> list[int]:
    return sorted(fused.reasoning.table("epsilon", int)[0].tolist())


def overview(fused: Fused) -> Overview:
    scene, recipe, delta = fused.run.scene, fused.run.recipe, fused.reasoning.delta
    return Overview(
        method=recipe.method,
        detections=len(scene),
        images=len(np.unique(scene.image)),
        objects=int(fused.run.measures.evidence.object.max(initial=-1)) + 1,
        labels=len(fused.decisions.label),
        answer=fused.answer,
        delta=float(delta),
        allowed=int(delta * fused.answer.pred),
        epsilons=[level / SCALE for level in _epsilons(fused)],
        not_run=[
            m.name
            for m in recipe.learned.members
            if m.name not in (*scene.models, *scene.withdrawn)
        ],
    )


def _flagged(fused: Fused) -> Array:
    """For each row, whether an error holds at its pair's ε, or at the lowest if it has none."""
    scene, kinds = fused.run.scene, (fused.run.scene.models, fused.classes, int)
    level = np.full((len(scene.models), len(fused.classes)), _epsilons(fused)[0])
    model, label, epsilon = fused.reasoning.table("accept_at", *kinds)
    level[model, label] = epsilon
    objects = fused.run.measures.evidence.object
    keys = np.array([scene.model, fused.row_label, objects, level[scene.model, fused.row_label]])
    error_at = np.array(fused.reasoning.table("error_at", *kinds, int))
    return fused.holds("error") | (match(keys, error_at)[0] >= 0)


def models(fused: Fused) -> list[ModelRow]:
    scene = fused.run.scene
    kinds = slice(None), _flagged(fused), fused.row_label != scene.label, reasons(fused)[1] >= 0
    counts = [np.bincount(scene.model[rows], None, len(scene.models)).tolist() for rows in kinds]
    votes = fused.run.measures.disagreement[:2].sum(axis=2).tolist()
    return [ModelRow(*row) for row in zip(scene.models, *counts, *votes, strict=True)]


def classes(fused: Fused) -> list[ClassRow]:
    """Those that some model predicts or some object has."""
    scene, accepted = fused.run.scene, fused.answer.accepted
    candidates = set(zip(*fused.reasoning.table("pair", str, str), strict=True))
    counts = np.zeros((len(fused.classes), len(scene.models)), int)
    np.add.at(counts, (fused.row_label, scene.model), 1)
    labels = np.bincount(fused.decisions.label, None, len(fused.classes)).tolist()

    def pair(model: str, label: str, count: int) -> Pair:
        level = accepted.get((model, label))
        return Pair(count, (model, label) in candidates, None if level is None else level / SCALE)

    return [
        ClassRow(label, total, [pair(m, label, n) for m, n in zip(scene.models, own, strict=True)])
        for label, total, own in zip(fused.classes, labels, counts.tolist(), strict=True)
        if total or any(own)
    ]
