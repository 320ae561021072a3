"""How far each model can be believed on each image, with no labels.

Weather differs from image to image, so a model can be sound on one and flood the next with ghosts.
A flood shows as more weak detections than the model's sure ones account for in training.
"""

from collections.abc import Collection

import numpy as np

from abduce.fusion.measure.numbers import logit, sigmoid, total
from abduce.fusion.model.learned import Learned
from abduce.scene.data import Array, Scene
from abduce.support.bundles import bundle

SMOOTHING = 2.0
"""Ghosts added to both the count and its expectation, so that a few prove nothing."""
_ORDINARY_FLOOD = 2.0
"""Training images vary this much; only a flood beyond it lowers the odds."""
_ROUNDS = 4
_LONE_SIGHT = 1.5
"""True detections beyond this multiple of the median model's count as ghosts."""
_FLOOD_POWER = 2.0
_STRANGENESS_POWER = 0.5


@bundle
class Reliability:
    probability: Array
    """For each row, the chance that it is right, judged from its own model alone."""
    share: Array
    """For each row, its model's part of the vote on this image and class."""
    shares: Array
    """Cells × models: every model's part. A cell is a class, on one image or on all."""
    cell: Array
    """For each row."""


def as_equals(scene: Scene) -> Reliability:
    """Scores taken at their word, and equal shares."""
    shares, cell = (
        np.full((1, len(scene.models)), 1 / len(scene.models)),
        np.zeros_like(scene.model),
    )
    return Reliability(scene.score, shares[cell, 0], shares, cell)


def score_features(score: Array) -> Array:
    """The score's logit as a broken line."""
    odds = logit(score)
    return np.array([odds, np.maximum(odds, 0), np.maximum(odds - 2, 0)])


def calibrated(calibration: Array, model: Array, label: Array, score: Array) -> Array:
    """Each row's log-odds of being right, on images like the training ones."""
    slopes = calibration.T[:3].take(model, axis=1)
    return (score_features(score) * slopes).sum(axis=0) + calibration[model, 3 + label]


def assess(
    learned: Learned,
    scene: Scene,
    label: Array,
    strangeness: Array,
    adapt: bool = True,
    absent: Collection[str] = (),
) -> Reliability:
    """The `absent` models get no share, and the others are not measured against them."""
    present = np.array([name not in absent for name in scene.models])
    members = [learned.member(name) for name in scene.models]
    models, classes = len(members), len(scene.classes)
    odds = calibrated(np.array([m.calibration for m in members]), scene.model, label, scene.score)
    expected = [member.ghosts for member in members if member.ghosts is not None]
    standing = np.array([member.standing for member in members]).T * present
    standing = standing / standing.sum(axis=1, keepdims=True)
    if not adapt or len(expected) < models or not len(scene):
        return Reliability(sigmoid(odds), standing[label, scene.model], standing, label)

    # A cell is one class on one image, and a slot is one model's view of a cell.
    cells, cell = np.unique(scene.image * classes + label, return_inverse=True)
    slot, shape = cell * models + scene.model, (len(cells), models)
    least, each = np.array(expected).T[cells % classes].transpose(1, 0, 2)
    count = np.bincount(slot, None, len(cells) * models).reshape(shape)

    def flood(true: Array) -> Array:
        usual = learned.flood_tolerance * (least + each * true + SMOOTHING)
        return (count - true + SMOOTHING) / usual

    against = np.exp(-odds)
    probability = 1 / (1 + against)
    for _ in range(_ROUNDS):
        true = total(slot, probability, count.size).reshape(shape)
        excess = np.maximum(flood(true) / _ORDINARY_FLOOD, 1)
        probability = 1 / (1 + against * excess.ravel()[slot])

    ordered, heard = np.sort(true[:, present], axis=1), present.sum()
    median = (ordered[:, (heard - 1) // 2] + ordered[:, heard // 2])[:, None] / 2
    weight = np.maximum(flood(np.minimum(true, _LONE_SIGHT * median)), 1) ** -_FLOOD_POWER
    weight *= standing[cells % classes]
    if strangeness.any():
        weight *= np.exp(
            -_STRANGENESS_POWER * _by_image(scene, strangeness, cells // classes, present)
        )
    share = weight / weight.sum(axis=1, keepdims=True)
    return Reliability(probability, share.ravel()[slot], share, cell)


def _by_image(scene: Scene, strangeness: Array, images: Array, present: Array) -> Array:
    """Each model's mean strangeness on these images, drawn towards that of those present."""
    models, first = len(scene.models), images[0]
    view, size = (scene.image - first) * models + scene.model, (images[-1] - first + 1) * models
    sums = total(view, strangeness.clip(-6, 6), size).reshape(-1, models)
    counts = np.bincount(view, None, size).reshape(-1, models)
    overall = (sums @ present / np.maximum(counts @ present, 1))[:, None]
    return ((sums + 3 * overall) / (counts + 3))[images - first]
