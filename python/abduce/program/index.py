"""Finding the rows of a table by the values in some of its columns."""

import math
import random
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from abduce.scene.data import Array

Keys = Array | Sequence[Array]
"""Columns of integers, all of one length."""

FEW = 600
"""Up to this many rows, the number of calls to numpy counts for more than the work in them."""


class Index:
    """Equal rows form a group, which one of them stands for."""

    def __init__(self, columns: Keys, lookups: int = 0) -> None:
        """`lookups` is about how many rows will be looked for."""
        self.count = count = len(columns[0])
        self._ranges: list[tuple[int, int]] = []
        self._slots: Array | None = None
        size = 0
        if count + lookups > FEW and count:
            ranges = [(int(column.min()), int(column.max())) for column in columns]
            size = math.prod(high - low + 1 for low, high in ranges)
            self._ranges = ranges if size < 2**62 else []
        keys = self._packed(columns) if self._ranges else fingerprints(columns)
        if self._ranges and size <= min(32 * (count + lookups) + 2**16, 2 * count + 2**25):
            self._slots = np.zeros(size + 1, np.int32)  # The last is for keys out of range.
            self._slots[keys] = np.arange(1, count + 1, dtype=np.int32)
        else:
            self._order = keys.argsort(kind="stable")
            self._sorted = keys[self._order]
        self._keys = keys

    def _packed(self, columns: Keys) -> Array:
        """One number for each row. The widest column leads, as rows mostly come in its order."""
        parts = sorted(
            zip(self._ranges, columns, strict=True), key=lambda part: part[0][0] - part[0][1]
        )
        keys = np.subtract(parts[0][1], parts[0][0][0], dtype=np.int64)
        for (low, high), column in parts[1:]:
            if high > low:
                keys *= high - low + 1
                keys += column
                keys -= low
        return keys

    def find(self, columns: Keys) -> Array:
        """For each row of these columns, the row that stands for its equals here, or -1."""
        if not self.count or not len(columns[0]):
            return np.full(len(columns[0]), -1)
        if not self._ranges:
            return self._rows(fingerprints(columns))
        keys = self._packed(columns)
        for (low, high), column in zip(self._ranges, columns, strict=True):
            if column.min() < low or column.max() > high:
                keys[(column < low) | (column > high)] = -1
        return self._rows(keys)

    def _rows(self, keys: Array) -> Array:
        if self._slots is not None:
            return np.subtract(self._slots.take(keys), 1, dtype=np.int64)
        place = self._sorted.searchsorted(keys)
        rows = self._order.take(place, mode="clip")
        rows[self._sorted.take(place, mode="clip") != keys] = -1
        return rows

    @cached_property
    def group(self) -> Array:
        """For each row, the one that stands for it."""
        return self._rows(self._keys) if self.count else self._keys

    @cached_property
    def leaders(self) -> Array:
        """One row of each group."""
        return (self.group == np.arange(self.count)).nonzero()[0]

    @cached_property
    def is_unique(self) -> bool:
        if self._slots is None:
            return not np.count_nonzero(self._sorted[1:] == self._sorted[:-1])
        return len(self.leaders) == self.count

    @cached_property
    def sizes(self) -> Array:
        """By the row that stands for it, each group's size; and 0 for -1."""
        return np.bincount(self.group, minlength=self.count + 1)

    @cached_property
    def _members(self) -> tuple[Array, Array]:
        return self.group.argsort(kind="stable"), self.sizes.cumsum()

    def expand(self, found: Array) -> tuple[Array, Array]:
        """Each pair of a place in `found` and a row of the group that was found there."""
        (members, ends), repeats = self._members, self.sizes[found]
        place = np.arange(len(found)).repeat(repeats)
        return place, members[(ends[found] - repeats.cumsum())[place] + np.arange(len(place))]


def fingerprints(columns: Keys) -> Array:
    """A 64-bit hash of each row: the sum of its values, each times a factor of its own."""
    if len(columns) == 1:
        return columns[0].astype(np.int64, copy=False)
    if len(columns[0]) <= FEW:
        return _factors(len(columns)).dot(columns)
    sums = np.zeros(len(columns[0]), np.int64)
    for column, factor in zip(columns, _factors(len(columns)), strict=True):
        sums += column * factor
    return sums


@cache
def _factors(count: int) -> Array:
    return np.frombuffer(random.Random(0).randbytes(8 * count), np.int64) | 1


def all_differ(columns: Keys) -> bool:
    """Whether no two rows are equal. Two rows with one hash count as equal."""
    ordered = np.sort(fingerprints(columns))
    return not np.count_nonzero(ordered[1:] == ordered[:-1])
