"""The regions of one image, and which of them lie under points and boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abduce.scene.data import Array, Id
from abduce.scene.matching import area, spans, starts
from abduce.support.errors import InputError

Layers = Iterator[tuple[str, Array]]
"""Each region's name, with a value for each point or box."""

_MOST_REGIONS = 4096
_LINES = 64
_BATCH = 1024
_NO_SIZE = "the image's size is not known: give --images or --image-size"


@dataclass(frozen=True)
class Mask:
    values: Array
    """Height × width: an integer for each pixel."""
    legend: Mapping[Id, str] | None = None
    """Each value's region; other values are in none. Without it, a value is its own name."""
    coloured: bool = False
    """Whether the values are colours, as 0xrrggbb."""

    @cached_property
    def _regions(self) -> dict[str, list[int]]:
        flat = self.values.ravel()
        present = np.unique(flat[starts(flat)]).tolist()
        if len(present) > _MOST_REGIONS:
            raise InputError(
                f"a mask has {len(present):,} different values, past the limit of "
                f"{_MOST_REGIONS:,}: is it a photograph?"
            )
        regions: dict[str, list[int]] = {}
        for value in present:
            key = f"#{value:06x}" if self.coloured else value
            if name := str(key) if self.legend is None else self.legend.get(key):
                regions.setdefault(name, []).append(value)
        return regions

    @property
    def names(self) -> Sequence[str]:
        return list(self._regions)

    def placed(self, box: Array, sizes: Array, fractions: bool) -> Array:
        """Boxes in the mask's pixels. It covers the whole image, at any resolution."""
        own = np.array(self.values.shape[::-1])
        if fractions:
            return box * np.tile(own, 2)
        unknown = np.isnan(sizes)
        if (unknown & (box[:, :2] >= own)).any():
            raise InputError(f"a box lies beyond its {own[0]} × {own[1]} mask, and {_NO_SIZE}")
        return box * np.tile(np.where(unknown, 1, own / sizes), 2)

    def at(self, points: Array) -> Layers:
        x, y = np.clip(points, 0, np.array(self.values.shape[::-1]) - 1).astype(np.intp).T
        under = self.values[y, x]
        return ((name, np.isin(under, values)) for name, values in self._regions.items())

    def shares(self, box: Array) -> Layers:
        for name, values in self._regions.items():
            yield name, _covered(np.isin(self.values, values), box)


@dataclass(frozen=True)
class Polygons:
    outlines: Mapping[str, Sequence[Array]]
    """Each region's polygons, as corners × (x, y). They may overlap."""
    fractions: bool = False
    """Whether the corners are in fractions of the image."""

    @property
    def names(self) -> Sequence[str]:
        return list(self.outlines)

    def placed(self, box: Array, sizes: Array, fractions: bool) -> Array:
        """Boxes in the units of the polygons."""
        if fractions == self.fractions or not self.outlines:
            return box
        if np.isnan(sizes).any():
            units = ("pixels", "fractions of the image")
            raise InputError(
                f"the polygons are in {units[self.fractions]}, the boxes are in "
                f"{units[fractions]}, and {_NO_SIZE}"
            )
        return box * np.tile(sizes if fractions else 1 / sizes, 2)

    def at(self, points: Array) -> Layers:
        order = np.argsort(points[:, 1])
        x, y = points[order].T
        for name, polygons in self.outlines.items():
            inside = np.zeros(len(points), bool)
            for corners in polygons:
                line, crossing = _crossings(corners, y)
                inside[order] |= np.bincount(line[crossing <= x[line]], None, len(y)) % 2 == 1
            yield name, inside

    def shares(self, box: Array) -> Layers:
        """The mean over level lines through each box, along which the length is exact."""
        batches = np.split(box, range(_BATCH, len(box), _BATCH))
        for name, polygons in self.outlines.items():
            yield name, np.concatenate([_filled(polygons, batch) for batch in batches])


RegionMap = Mask | Polygons


def _crossings(corners: Array, heights: Array) -> tuple[Array, Array]:
    """Where the polygon's edges cross level lines, given in rising order: the line, and x."""
    (x, y), (next_x, next_y) = corners.T, np.roll(corners, -1, axis=0).T
    edge, line = spans(*np.searchsorted(heights, [np.minimum(y, next_y), np.maximum(y, next_y)]))
    along = (heights[line] - y[edge]) / (next_y - y)[edge]
    return line, x[edge] + along * (next_x - x)[edge]


def _filled(polygons: Sequence[Array], box: Array) -> Array:
    heights = (box[:, 1:2] + box[:, 3:] * (np.arange(_LINES) + 0.5) / _LINES).ravel()
    order = np.argsort(heights)
    parts = [np.empty((3, 0))]
    for corners in polygons:
        line, x = _crossings(corners, heights[order])
        along = np.lexsort((x, line))  # A line enters and leaves a polygon by turns.
        parts.append(np.array([line[along], x[along], np.resize([1, -1], len(x))]))
    crossings = np.hstack(parts)
    line, x, entering = crossings[:, np.lexsort(crossings[1::-1])]
    owner = order[line.astype(np.intp)] // _LINES
    steps = np.diff(np.clip(x, box[owner, 0], box[owner, 0] + box[owner, 2]))
    length = np.bincount(owner[:-1], steps * (entering.cumsum()[:-1] > 0), len(box))
    return length / (_LINES * box[:, 2])


def _covered(filled: Array, box: Array) -> Array:
    """The share of each box that the filled cells cover, parts of cells included."""
    height, width = filled.shape
    sums = np.zeros((height + 2, width + 2), np.int32)
    filled.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, out=sums[1:-1, 1:-1])

    def before(x: Array, y: Array) -> Array:
        (right, column), (down, row) = np.modf(np.clip(x, 0, width)), np.modf(np.clip(y, 0, height))
        i, j = row.astype(np.intp), column.astype(np.intp)
        upper, lower = ((1 - right) * sums[n, j] + right * sums[n, j + 1] for n in (i, i + 1))
        return (1 - down) * upper + down * lower

    (left, top), (right, bottom) = box[:, :2].T, (box[:, :2] + box[:, 2:]).T
    inside = before(right, bottom) - before(left, bottom) - before(right, top) + before(left, top)
    return np.clip(inside / area(box), 0, 1)
