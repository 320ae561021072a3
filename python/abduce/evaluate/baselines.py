"""What fusion has to beat: voting and weighted boxes fusion. And the ceilings that it cannot."""

import warnings
from dataclasses import dataclass

import numpy as np

from abduce.evaluate.metrics import Output
from abduce.evaluate.protocol import Trial
from abduce.fusion.measure.candidates import find_candidates
from abduce.fusion.measure.policy import shipped_policy
from abduce.fusion.measure.reliability import as_equals
from abduce.scene.data import Array, Scene
from abduce.scene.matching import MATCH_IOU, best_of, target_overlaps
from abduce.scene.parts import targets_of
from abduce.support.errors import require


def _objects(scene: Scene) -> Array:
    """Voting gets the grouping that our fusion uses, with raw scores for learned ones."""
    candidates = find_candidates(scene, scene.label, as_equals(scene), shipped_policy())
    return candidates.object[candidates.of_row]


def votes(trial: Trial) -> dict[str, Output]:
    """The paper's four majority votes. A model votes once on an object, with its surest box.

    A winner's score is its share of the models, so a score threshold is a quorum.
    """
    scene, models, classes = trial.scene, len(trial.scene.models), len(trial.scene.classes)
    objects = _objects(scene) if trial.objects is None else trial.objects
    ballots = best_of(objects * models + scene.model, -scene.score, scene.label)
    _, candidate, count = np.unique(
        objects[ballots] * classes + scene.label[ballots], return_inverse=True, return_counts=True
    )
    surest = ballots[best_of(candidate, -scene.score[ballots])]
    _, contest = np.unique(objects[surest], return_inverse=True)
    winner = best_of(contest, -count, -scene.score[surest])
    voters = np.bincount(contest, count)
    tied = np.bincount(contest, count == count[winner][contest]) > 1

    box = None
    if scene.box is not None:
        weight = scene.score[ballots] + 1e-9
        sums = [np.bincount(candidate, weight * side) for side in scene.box[ballots].T]
        box = (np.column_stack(sums) / np.bincount(candidate, weight)[:, None])[winner]
    first = surest[winner]
    plurality = Output(scene.image[first], scene.label[first], box, count[winner] / models)
    plurality = trial.placed(plurality, objects[first])
    return {
        "vote: plurality": plurality,
        "vote: plurality, no tie-break": Output.of(plurality, ~tied),
        "vote: quorum": Output.of(plurality, voters > models // 2),
        "vote: strict": Output.of(plurality, count[winner] >= models - voters),
    }


def weighted_boxes_fusion(scene: Scene) -> Output:
    """ensemble-boxes' WBF at IoU 0.5, with equal weights and no score threshold."""
    fusion = require("ensemble_boxes", "wbf").weighted_boxes_fusion
    assert scene.box is not None
    corners = np.hstack([scene.box[:, :2], scene.box[:, :2] + scene.box[:, 2:]])
    # WBF wants coordinates in [0, 1]. IoU is the same under any shift and scale.
    origin = corners.min(initial=0)
    extent = corners.max(initial=1) - origin
    corners = (corners - origin) / extent
    order = np.lexsort((scene.model, scene.image))
    images, first = np.unique(scene.image[order], return_index=True)
    fused = [np.empty((0, 7))]
    with warnings.catch_warnings(action="ignore"):
        for image, rows in zip(images, np.split(order, first)[1:], strict=True):
            parts = [rows[scene.model[rows] == model] for model in range(len(scene.models))]
            columns = ([c[part] for part in parts] for c in (corners, scene.score, scene.label))
            box, score, label = fusion(*columns, iou_thr=MATCH_IOU)
            fused.append(np.column_stack([np.full(len(box), image), label, score, box]))
    table = np.concatenate(fused)
    low, high = np.hsplit(table[:, 3:] * extent + origin, 2)
    image, label = table[:, :2].astype(int).T
    return Output(image, label, np.hstack([low, high - low]), table[:, 2])


@dataclass(frozen=True)
class Ceilings:
    """Limits on any method that only selects among the predictions."""

    coverage: float
    """The share of objects that some model boxes, with any label."""
    oracle_recall: float
    """The share that some model boxes with the right label."""
    oracle_f1: float
    """F1 at that recall with no false positive."""


def ceilings(scene: Scene) -> Ceilings:
    targets = targets_of(scene)
    row, target, _ = target_overlaps(scene.image, scene.box, targets)

    def share(seen: Array) -> float:
        return float((~targets.crowd[np.unique(seen)]).sum() / max((~targets.crowd).sum(), 1))

    recall = share(target[scene.label[row] == targets.label[target]])
    return Ceilings(share(target), recall, 2 * recall / (1 + recall))
