"""What `fit` would learn, estimated with no labels from the models' agreement."""

import numpy as np

from abduce.fusion.measure.agreement import agreement
from abduce.fusion.measure.candidates import find_candidates
from abduce.fusion.measure.numbers import sigmoid
from abduce.fusion.measure.policy import shipped_policy
from abduce.fusion.measure.reliability import SMOOTHING, as_equals, calibrated
from abduce.fusion.model.learned import Learned, Member
from abduce.scene.data import Array, Scene
from abduce.scene.matching import in_fractions, starts
from abduce.scene.parts import subset

_SAMPLE_ROWS = 50_000
_FLOOD, _FLOODED_SHARE = 4, 0.12
"""A scene has floods if images with this many times the usual ghosts hold this share of it."""
_FLOOD_TOLERANCE = 1.3


def estimate(scene: Scene) -> tuple[Learned, list[tuple[str, str]]]:
    """With each (model, class) that the model seems not to cover."""
    models, classes = len(scene.models), len(scene.classes)
    sample = subset(scene, np.flatnonzero(scene.image % (len(scene) // _SAMPLE_ROWS + 1) == 0))
    agreed = agreement(
        sample, find_candidates(sample, sample.label, as_equals(sample), shipped_policy())
    )
    calibration = np.zeros((models, 3 + classes))
    calibration[:, 0], calibration[:, 3:] = 1, -agreed.overconfidence
    standing, ghosts = agreed.standing[:, None] * agreed.knows, _usual_ghosts(sample, calibration)
    members = tuple(
        Member(name, (), calibration[m], standing[m], None if ghosts is None else ghosts[m])
        for m, name in enumerate(scene.models)
    )
    learned = Learned(
        classes=scene.classes,
        category_ids=scene.category_ids,
        boxes=scene.box is not None,
        members=members,
        fractions=in_fractions(scene.box),
        flood_tolerance=_FLOOD_TOLERANCE,
        labelled=False,
    )
    uncovered = [(scene.models[m], scene.classes[c]) for m, c in np.argwhere(agreed.knows < 1)]
    return learned, uncovered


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
