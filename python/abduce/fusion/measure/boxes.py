"""Merging several boxes of one object into one."""

import numpy as np

from abduce.fusion.measure.numbers import total
from abduce.scene.data import Array


def pull(score: Array, share: Array) -> Array:
    """A box's weight in the mean. An unsure box still says something about position."""
    return (score * share) ** 0.8 + 1e-9


def mean_boxes(box: Array, group: Array, weight: Array, size: int) -> Array:
    sums = np.array([total(group, weight * column, size) for column in box.T])
    return (sums / total(group, weight, size)).T.copy()
