"""Precision, recall, F1, accuracy and average precision, as COCO counts them at IoU 0.5."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from abduce.scene.data import Array, Scene, Targets
from abduce.scene.matching import match, starts

if TYPE_CHECKING:
    from abduce.fusion.labels import Labels

_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Output:
    """A method's decisions under a Scene's numbering, a row each. A classifier's have no box."""

    image: Array
    label: Array
    box: Array | None
    score: Array

    @classmethod
    def of(cls, source: "Scene | Output | Labels", rows: Array | slice = slice(None)) -> Self:
        box = None if source.box is None else source.box[rows]
        return cls(source.image[rows], source.label[rows], box, source.score[rows])


@dataclass(frozen=True)
class Scores:
    precision: float = 0.0
    recall: float = 0.0
    f1: float = 0.0
    accuracy: float = 0.0
    """With boxes, F1 / (2 − F1). Without, the share of items given their label and no other."""
    ap50: float = 0.0
    best_f1: float = 0.0
    """F1 at the best score threshold, chosen with the truth: an upper bound."""
    best_threshold: float = 1.0


def score(output: Output, targets: Targets) -> Scores:
    """Count every row as a decision. One inside a crowd of its class counts neither way."""
    matched, ignored = match(output.image, output.label, output.box, output.score, targets)
    order = np.lexsort((output.image, -output.score))
    order = order[~ignored[order]]
    hit, confidence = matched[order] >= 0, output.score[order]
    if not hit.any():
        return Scores()
    real = ~targets.crowd
    objects, found = int(real.sum()), int(hit.sum())

    # A threshold cannot part equal scores, so it falls only at the end of a run of them.
    kept = np.append(starts(confidence)[1:], len(order))
    f1 = 2 * hit.cumsum()[kept - 1] / (kept + objects)
    if output.box is None:
        missed = np.ones(len(real), bool)
        missed[matched[matched >= 0]] = False
        spoilt = np.union1d(targets.image[real & missed], output.image[order[~hit]])
        accuracy = np.isin(np.unique(targets.image[real]), spoilt, invert=True).mean()
    else:
        accuracy = f1[-1] / (2 - f1[-1])
    return Scores(
        precision=found / len(order),
        recall=found / objects,
        f1=float(f1[-1]),
        accuracy=float(accuracy),
        ap50=_average_precision(hit, output.label[order], np.bincount(targets.label[real])),
        best_f1=float(f1.max()),
        best_threshold=float(confidence[kept[f1.argmax()] - 1]),
    )


def _average_precision(hit: Array, label: Array, objects: Array) -> float:
    """The mean over classes that have objects; the rows come in falling order of score."""
    order = np.argsort(label, kind="stable")
    edges = np.searchsorted(label[order], np.arange(len(objects) + 1))
    means = []
    for number in np.flatnonzero(objects):
        rank = np.flatnonzero(hit[order[edges[number] : edges[number + 1]]]) + 1
        found = np.arange(1, len(rank) + 1)
        envelope = np.maximum.accumulate(np.append(found / rank, 0)[::-1])[::-1]
        means.append(envelope[np.searchsorted(found / objects[number], _RECALLS)].mean())
    return float(np.mean(means))


def confusion(output: Output, targets: Targets, classes: int) -> Array:
    """True class × given class. The last row counts ghosts and the last column misses.

    The diagonal is the true positives of `score`. The remaining boxes are then matched to the
    remaining objects whatever their class.
    """
    matched, ignored = match(output.image, output.label, output.box, output.score, targets)
    free = ~targets.crowd
    free[matched[matched >= 0]] = False
    left, spare = np.flatnonzero(free), np.flatnonzero((matched < 0) & ~ignored)
    rest = Output.of(output, spare)
    box = None if targets.box is None else targets.box[left]
    unlabelled = Targets(targets.image[left], np.zeros_like(left), box, targets.crowd[left])
    second, _ = match(rest.image, np.zeros_like(spare), rest.box, rest.score, unlabelled)
    matched[spare] = np.append(left, -1)[second]
    free[left[second[second >= 0]]] = False

    table = np.zeros((classes + 1, classes + 1), int)
    np.add.at(table, (np.append(targets.label, -1)[matched[~ignored]], output.label[~ignored]), 1)
    table[:-1, -1] = np.bincount(targets.label[free], minlength=classes)
    return table
