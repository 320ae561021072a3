"""Fusing with no labelled data: each model's reliability comes from agreement with the others."""

from collections.abc import Mapping

import numpy as np

from abduce.fusion.fuser import Fuser
from abduce.fusion.measure.agreement import agreement
from abduce.fusion.measure.candidates import Candidates, find_candidates
from abduce.fusion.measure.context import describe_jointly
from abduce.fusion.measure.network import Features
from abduce.fusion.measure.numbers import sigmoid
from abduce.fusion.measure.reliability import SMOOTHING, Reliability, calibrated
from abduce.fusion.model.learned import Joint, Learned, Member, Network
from abduce.fusion.model.rule_files import unlearned_rules
from abduce.scene.align import align
from abduce.scene.classes import report_sections
from abduce.scene.data import Array, ClassMap, Detections, Id, Scene
from abduce.scene.matching import in_fractions, starts
from abduce.scene.parts import subset

_SAMPLE_ROWS = 50_000
_WEIGHTS = {
    "odds": 1.0,
    "best peer": 0.6,
    "on a surer peer": -0.8,
    "around a surer peer": -0.9,
    "stronger rival": -1.3,
}
_OFFSET = -1.7
_FLOOD, _FLOODED_SHARE = 4, 0.12
"""A scene has floods if images with this many times the usual ghosts hold this share of it."""
_FLOOD_TOLERANCE = 1.3


def unfitted(
    predictions: Mapping[str, Detections],
    *,
    categories: Mapping[Id, str] | None = None,
    class_map: ClassMap | None = None,
) -> Fuser:
    """A Fuser for these models, estimated from their unlabelled predictions."""
    report_sections(class_map, list(predictions))
    return from_scene(align(predictions, categories=categories, class_map=class_map))


def from_scene(scene: Scene) -> Fuser:
    models, classes = len(scene.models), len(scene.classes)
    sample = subset(scene, np.flatnonzero(scene.image % (len(scene) // _SAMPLE_ROWS + 1) == 0))
    agreed = agreement(sample, _as_equals(sample))
    calibration = np.zeros((models, 3 + classes))
    calibration[:, 0], calibration[:, 3:] = 1, -agreed.overconfidence
    standing, ghosts = agreed.standing[:, None] * agreed.knows, _usual_ghosts(sample, calibration)
    members = tuple(
        Member(name, (), calibration[m], standing[m], None if ghosts is None else ghosts[m])
        for m, name in enumerate(scene.models)
    )
    joint = None
    if scene.box is not None and len(sample) and models > 1:
        row = subset(sample, np.arange(1))  # The rule needs only the features' names and number.
        features = describe_jointly(row, _as_equals(row), row.score)
        joint = Joint(_stated_rule(features, agreed.standing), None)
    learned = Learned(
        classes=scene.classes,
        category_ids=scene.category_ids,
        boxes=scene.box is not None,
        members=members,
        fractions=in_fractions(scene.box),
        joint=joint,
        flood_tolerance=_FLOOD_TOLERANCE,
    )
    return Fuser(learned, unlearned_rules())


def _as_equals(scene: Scene) -> Candidates:
    equals = Reliability(scene.score, np.full(len(scene), 1 / len(scene.models)))
    return find_candidates(scene, scene.label, equals)


def _usual_ghosts(scene: Scene, calibration: Array) -> Array | None:
    """`Member.ghosts` for each model, from its median image. None if the scene has no floods."""
    if scene.box is None or not len(scene):
        return None
    shape, images = (len(scene.models), len(scene.classes)), len(scene.image_ids)
    probability = sigmoid(calibrated(calibration, scene.model, scene.label, scene.score))
    cell = (scene.model * shape[1] + scene.label) * images + scene.image
    cells, cell = np.unique(cell, return_inverse=True)
    ghosts, pair = np.bincount(cell, 1 - probability), cells // images
    firsts, usual = starts(pair), np.zeros(shape[0] * shape[1])
    usual[pair[firsts]] = list(map(np.median, np.split(ghosts, firsts[1:])))
    flooded = ghosts > _FLOOD * (usual[pair] + SMOOTHING)
    if probability[flooded[cell]].sum() <= _FLOODED_SHARE * probability.sum():
        return None
    return np.stack([usual.reshape(shape), np.zeros(shape)], axis=1)


def _stated_rule(features: Features, standing: Array) -> Network:
    """Half the odds of the mean score and half the mean of the odds, in place of a learned rule."""
    names = np.array(features.names)
    weights = np.zeros(len(names) + features.places + 1)
    stated: dict[str, float | Array] = {**_WEIGHTS, "model's odds": 2 * standing}
    for name, weight in stated.items():
        weights[np.flatnonzero(names == name)] = weight
    weights[-1] = _OFFSET
    limits = np.repeat([[-np.inf], [np.inf]], len(names), axis=1)
    limits[:, names == "model's odds"] = [[0], [2.3]]
    return Network(limits, weights[:, None])
