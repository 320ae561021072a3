"""Merging several boxes of one object into one."""

import numpy as np

from abduce.data import Array
from abduce.fusion.measure.numbers import total

_OUTWARDS = np.array([-1, -1, 1, 1])
_LARGEST_MOVE = 0.2


def pull(probability: Array) -> Array:
    """A box's weight in the mean. An unsure box still says something about position."""
    return probability**0.7 + 1e-9


def mean_boxes(box: Array, group: Array, weight: Array, size: int) -> Array:
    sums = np.array([total(group, weight * column, size) for column in box.T])
    return (sums / total(group, weight, size)).T.copy()


def edge_offsets(box: Array, reference: Array) -> Array:
    """How far each edge lies outside the reference's, as a share of that box's size."""
    return (_corners(box) - _corners(reference)) * _OUTWARDS / np.tile(reference[:, 2:], 2)


def _corners(box: Array) -> Array:
    return np.hstack([box[:, :2], box[:, :2] + box[:, 2:]])


def edge_features(
    merged: Array,
    label: Array,
    box: Array,
    group: Array,
    model: Array,
    weight: Array,
    shape: tuple[int, int],
) -> Array:
    """Merged boxes × edges × features: where each model put the edge, and how sure it was."""
    (models, classes), count = shape, len(merged)
    slot = group * models + model
    sums = total(slot, weight, count * models).reshape(count, 1, models)
    offsets = edge_offsets(box, merged[group]).T * weight
    moved = np.array([total(slot, edge, count * models) for edge in offsets])
    moved = moved.reshape(4, count, models).transpose(1, 0, 2) / np.maximum(sums, 1e-12)
    share = sums / sums.sum(axis=2, keepdims=True)
    common = np.column_stack(
        [share[:, 0] / 4, (np.log(merged[:, 2:]) - 4) / 8, (label[:, None] == range(classes)) / 16]
    )
    return np.concatenate([moved, 3 * moved * share, np.repeat(common[:, None], 4, 1)], axis=2)


def corrected(merged: Array, features: Array, correction: Array) -> Array:
    moves = np.clip(np.einsum("nef,ef->ne", features, correction), -_LARGEST_MOVE, _LARGEST_MOVE)
    corners = _corners(merged) + moves * _OUTWARDS * np.tile(merged[:, 2:], 2)
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
