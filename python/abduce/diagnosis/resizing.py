"""Estimating the scale and padding between two models' boxes, with no matches to start from."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from abduce.diagnosis.faults import Reading, fault
from abduce.diagnosis.sample import edges_of, iou_of
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array

_FACTORS = np.geomspace(0.66, 1.5, 70)
"""The scales that are tried, as multiples of the ratio of the two models' usual box sizes."""
_BINS, _FEWEST, _ROUNDS = 512, 6, 3

Matches = tuple[Array, Array]
"""The centres of boxes that show one thing: as written, and as they should be."""


def resizings(own: Array, rivals: Array, size: Array) -> Iterator[Reading]:
    """The likeliest of each kind, simplest first.

    `own` is one box an image, `rivals` are the other model's, and `size` the image's. All are NaN
    where there is none.
    """
    keep = (own[:, 2:] > 0).all(axis=1) & ~np.isnan(rivals[:, 0, 0])
    own, rivals, size = own[keep], rivals[keep], size[keep]
    for way in (1, -1):
        if found := _matches(own, _mapped(rivals, np.array([1, way]), np.zeros(2))):
            yield from _constant(found[0], found[1] * [1, way])
    known = ~np.isnan(size[:, 0])
    own, rivals, size = own[known], rivals[known], size[known, None]
    if len(size) < _FEWEST or (size == size[0]).all():
        return
    yield ("upside_down",)
    longest, shortest = size.max(axis=2, keepdims=True), size.min(axis=2, keepdims=True)
    if found := _matches(own, _mapped(rivals, 1 / size, np.zeros(2))):
        yield from _in_pixels("stretched_to", found[0].sum(axis=0) / found[1].sum(axis=0))
    if found := _matches(own, _mapped(rivals, 1 / longest, -size / longest / 2)):
        middle = _line(*found)[1]
        yield from _in_pixels("letterboxed_to", np.full(2, 2 * middle.mean()))
        yield from _in_pixels("letterboxed_to", 2 * middle)
    for kind, side in (("longest_side", longest), ("shortest_side", shortest)):
        if found := _matches(own, _mapped(rivals, 1 / side, np.zeros(2))):
            yield from _in_pixels(kind, np.array([found[0].sum() / found[1].sum()]))


def _mapped(box: Array, gain: Array, shift: Array) -> Array:
    sides = box[..., 2:] * np.abs(gain)
    return np.concatenate([_centres(box) * gain + shift - sides / 2, sides], axis=-1)


def _centres(box: Array) -> Array:
    return box[..., :2] + box[..., 2:] / 2


def _matches(own: Array, rivals: Array) -> Matches | None:
    """Vote for a line on each axis, and then match the boxes and fit the line by turns."""
    if len(own) < _FEWEST:
        return None
    gain, shift = np.array([_voted(own[:, axis::2], rivals[..., axis::2]) for axis in (0, 1)]).T
    for _ in range(_ROUNDS):
        ratio = iou_of(edges_of(own)[..., None], edges_of(_mapped(rivals, gain, shift)))
        ratio = np.nan_to_num(ratio)
        closest = ratio.max(axis=1)
        met = np.flatnonzero(closest > max(0.2, 0.75 * np.sort(closest)[len(closest) * 2 // 3]))
        if len(met) < max(_FEWEST, len(own) // 5):
            return None
        found = _centres(own[met]), _centres(rivals[met, ratio[met].argmax(axis=1)])
        gain, shift = _line(*found)
    return found


def _voted(own: Array, rivals: Array) -> tuple[float, float]:
    """The scale and shift that most pairs agree on. Rows are a start and a length."""
    image, rank = np.nonzero(~np.isnan(rivals[..., 0]))
    usual, theirs = (np.sort(sides)[len(own) // 2] for sides in (own[:, 1], rivals[:, 0, 1]))
    ours, other = own[image], rivals[image, rank]
    gains = (usual / theirs * _FACTORS)[:, None]
    alike = np.abs(np.log(ours[:, 1] / other[:, 1]) - np.log(gains)) < 0.3
    step, pair = np.nonzero(alike)
    ours, other = (side[:, 0] + side[:, 1] / 2 for side in (ours, other))
    middle, pivot = ours.mean(), other.mean()
    width = max(usual / 8, np.ptp(ours) / 150)
    left = (ours[pair] - middle - gains[step, 0] * (other[pair] - pivot)) / width
    cell = step * _BINS + np.floor(left + _BINS / 2).clip(0, _BINS - 1).astype(np.intp)
    votes = np.bincount(cell, 1 / np.sqrt(1 + rank[pair]), len(gains) * _BINS).reshape(-1, _BINS)
    best, place = divmod(int((votes[:, 1:-2] + votes[:, 2:-1]).argmax()), _BINS - 3)
    return gains[best, 0], middle - gains[best, 0] * pivot + (place + 2 - _BINS / 2) * width


def _line(written: Array, true: Array) -> tuple[Array, Array]:
    """Both sides are noisy, so the slope is the ratio of their spreads."""
    gain = written.std(axis=0) / np.maximum(true.std(axis=0), 1e-9)
    gain = gain * np.where(((written - written.mean(axis=0)) * true).sum(axis=0) < 0, -1, 1)
    return gain, written.mean(axis=0) - gain * true.mean(axis=0)


def _constant(written: Array, true: Array) -> Iterator[Reading]:
    """The same on every image. A letterbox pads one axis, and gives its scale on the other."""
    ratio = (written * true).sum(axis=0) / np.maximum((true * true).sum(axis=0), 1e-9)
    free, both = _line(written, true)[0], np.ones(2)
    choices = [(both * ratio.mean(), (0, 0)), (ratio, (0, 0)), (np.sign(free), (0, 1))]
    choices += [(both * ratio[0], (0, 1)), (both * ratio[1], (1, 0)), (both, (1, 1))]
    choices += [(both * free.mean(), (1, 1)), (free, (1, 1))]
    for gain, padded in choices:
        for own in (np.array([*map(_plain, gain)]), gain):
            steps = np.rint(own * SCALE)
            shift = np.rint((written - steps / SCALE * true).mean(axis=0)) * padded
            if steps.all() and np.abs([steps, shift]).max() < 1e9:
                scaled = [fault("scaled", *steps.astype(int))] * bool((steps != SCALE).any())
                yield (*scaled, *[fault("padded", *shift.astype(int))] * bool(shift.any()))


def _plain(gain: float) -> float:
    """A simple fraction, if one is near."""
    near = float(Fraction(float(gain)).limit_denominator(5))
    return near if abs(near - gain) < 0.012 * abs(gain) else gain


def _in_pixels(kind: str, sides: Array) -> Iterator[Reading]:
    """A network's input is most often a multiple of 32."""
    for step in (32, 1):
        if (own := np.rint(sides / step) * step).min() > 0 and own.max() < 1e9:
            yield (fault(kind, *own.astype(int)),)
