"""Everything that is learned about one model from its own labelled detections."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from abduce.diagnosis.habits import habits_of
from abduce.fusion.learn.calibration import learn_calibration, learn_ghosts, learn_standing
from abduce.fusion.learn.edr import FEWEST, PairRules, learn_thresholds
from abduce.fusion.learn.error_detector import learn_forests, learn_pools
from abduce.fusion.learn.signature import learn_signature
from abduce.fusion.measure.error_scores import features
from abduce.fusion.measure.numbers import sigmoid, thousandths
from abduce.fusion.measure.reliability import calibrated
from abduce.fusion.model.learned import Member
from abduce.scene.data import Scene
from abduce.scene.matching import match, target_overlaps
from abduce.scene.parts import subset, targets_of


@dataclass(frozen=True)
class Lesson:
    member: Member
    rules: dict[str, list[PairRules]]
    """By the measure that they test: "doubt" or "error_score"."""
    objects: int
    mislabelled: int
    """Detections that lie on a true object of another class, and that the forest lets pass."""
    uncovered: tuple[str, ...]
    """The classes that it never predicted, though it had the chance or was never shown them."""


def learn_member(scene: Scene) -> Lesson:
    """`scene` holds one model, with the truth."""
    (name,), targets, classes = scene.models, targets_of(scene), len(scene.classes)
    matched, ignored = match(scene.image, scene.label, scene.box, scene.score, targets)
    scene, right = subset(scene, np.flatnonzero(~ignored)), matched[~ignored] >= 0
    image, label, score = scene.image, scene.label, scene.score

    calibration = learn_calibration(score, label, right, classes)
    probability = sigmoid(calibrated(calibration[None], scene.model, label, score))
    ghosts = pools = signature = None
    if scene.box is not None:
        ghosts = learn_ghosts(image, label, probability, (len(scene.image_ids), classes))
    if name in scene.embeddings and len(scene):
        vectors = scene.embeddings[name][scene.row].astype(float)
        pools = learn_pools(vectors, label)
        signature = learn_signature(vectors, label, score, classes)
    conditions = features(scene, name, np.arange(len(scene)), pools)
    forests, error_score = learn_forests(conditions, label, ~right, classes)

    objects = np.bincount(targets.label[~targets.crowd], None, classes)
    rules = {
        measure: [
            learn_thresholds(
                title,
                thousandths(values[label == number]),
                ~right[label == number],
                int(objects[number]),
                cautious=measure == "doubt",
            )
            for number, title in enumerate(scene.classes)
        ]
        for measure, values in (("doubt", 1 - probability), ("error_score", error_score))
    }
    row, target, _ = target_overlaps(image, scene.box, targets)
    unnoticed = ~right & (error_score < 0.5)
    mislabelled = np.unique(row[unnoticed[row] & (label[row] != targets.label[target])])
    standing = learn_standing(label, right, probability, objects)
    member = Member(
        name, (), calibration, standing, ghosts, pools, forests, signature, habits_of(scene)
    )
    unsaid = (np.bincount(label, None, classes) == 0) & ((objects >= FEWEST) | (objects == 0))
    uncovered = tuple(compress(scene.classes, unsaid))
    return Lesson(member, rules, int(objects.sum()), len(mislabelled), uncovered)
