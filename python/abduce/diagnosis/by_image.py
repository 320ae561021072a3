"""Undoing a resizing that differs from image to image, when the images' sizes are not known.

Each image's scale or padding is the one that lays the model's surest boxes best on the others'.
"""

import numpy as np

from abduce.diagnosis.sample import edges_of, iou_of
from abduce.scene.data import Array

SUREST = 3
_BATCH = 64


def placing(own: Array, theirs: Array, weight: Array, scales: bool) -> tuple[Array, Array]:
    """Each image's gain and shift on both axes. It is one or the other, as `scales` says.

    The boxes are images × boxes × 4. `weight` says how far each two
    are likely to show one thing. An image with no likely pair gets the median of the others.
    """
    parts = (slice(start, start + _BATCH) for start in range(0, len(own), _BATCH))
    found = np.vstack(
        [np.empty((0, 2)), *(_best(own[p], theirs[p], weight[p], scales) for p in parts)]
    )
    known = ~np.isnan(found[:, 0])
    found[~known] = np.median(found[known], axis=0) if known.any() else scales
    return (found, np.zeros_like(found)) if scales else (np.ones_like(found), found)


def _best(own: Array, theirs: Array, weight: Array, scales: bool) -> Array:
    ours, other = (np.nan_to_num(edges_of(box)) for box in (own[:, :, None], theirs[:, None]))
    if scales:
        top = ours[:2] * other[:2] + ours[2:] * other[2:]
        bottom = np.broadcast_to(other[:2] ** 2 + other[2:] ** 2, top.shape)
    else:
        top = (ours[:2] + ours[2:] - other[:2] - other[2:]) / 2
        bottom = np.ones_like(top)
    tries = (top / np.maximum(bottom, 1e-9)).reshape(2, len(own), -1)
    if not scales:  # A letterbox pads one axis.
        tries = np.concatenate([tries.clip(0) * axis[:, None, None] for axis in np.eye(2)], axis=2)
    step = np.tile(tries, (2, 1, 1))[..., None, None].astype(np.float32)
    moved = other[:, :, None] * step if scales else other[:, :, None] + step
    backing = iou_of(ours[:, :, None], moved) ** 4 * weight[:, None]
    image, best = np.arange(len(own)), backing.sum(axis=(2, 3)).argmax(axis=1)
    pairs = backing[image, best]
    found = (pairs * top).sum(axis=(2, 3)) / np.maximum((pairs * bottom).sum(axis=(2, 3)), 1e-30)
    found = found if scales else found.clip(0) * (tries[:, image, best] > 0)
    usable = (pairs.sum(axis=(1, 2)) > 1e-4) & (found > 0 if scales else found >= 0).all(axis=0)
    return np.where(usable, found, np.nan).T
