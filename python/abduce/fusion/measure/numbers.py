"""Small numerical steps that the measures share."""

import numpy as np

from abduce.program.language.terms import SCALE
from abduce.scene.data import Array


def logit(probability: Array, margin: float = 1e-4) -> Array:
    clipped = np.minimum(np.maximum(probability, margin), 1 - margin)
    return np.log(clipped / (1 - clipped))


def sigmoid(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def thousandths(share: Array) -> Array:
    return np.rint(share * SCALE).astype(np.int64)


def largest(group: Array, values: Array, size: int) -> Array:
    """Each group's largest value, or 0."""
    top = np.zeros(size)
    np.maximum.at(top, group, values)
    return top


def total(group: Array, values: Array, size: int) -> Array:
    """Each group's sum, as floats even when there are no values."""
    return np.bincount(group, values, size).astype(float, copy=False)
