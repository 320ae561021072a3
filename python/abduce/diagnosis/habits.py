"""What a model's output usually looks like, to tell which of two models has changed."""

import numpy as np

from abduce.scene.data import Array, Scene
from abduce.support.bundles import bundle

_REACH = 0.9


@bundle
class Habits:
    classes: Array
    """Each class's share of its predictions."""
    reach: Array | None = None
    """The x and the y that nine in ten of its boxes end before."""


def habits_of(scene: Scene) -> Habits | None:
    """`scene` holds one model."""
    if not len(scene):
        return None
    shares = np.bincount(scene.label, None, len(scene.classes)) / len(scene)
    return Habits(shares, None if scene.box is None else reach_of(scene.box))


def reach_of(box: Array) -> Array:
    return np.sort(box[:, :2] + box[:, 2:], axis=0)[int(_REACH * len(box))]


def box_misfit(box: Array, size: Array, habits: Habits | None) -> float:
    """How ill the boxes suit their images' sizes, where known, and what `fit` saw."""
    if not len(box):
        return 0
    misfit, known = 0.0, ~np.isnan(size[:, 0])
    if known.any():
        share = box[known] / np.tile(size[known], 2)
        outside = (share[:, :2] < -0.05) | (share[:, :2] + share[:, 2:] > 1.05)
        misfit += outside.any(axis=1).mean() + max(0.75 - reach_of(share).min(), 0)
    if habits and habits.reach is not None:
        ratio = reach_of(box) / np.maximum(habits.reach, 1e-9)
        misfit += np.abs(np.log(ratio.clip(1e-3, 1e3))).max()
    return misfit


def class_misfit(said: Array, habits: Habits | None) -> float:
    """The share of predictions that would have to change class to match what `fit` saw."""
    return np.abs(said / max(said.sum(), 1) - habits.classes).sum() / 2 if habits else 0
