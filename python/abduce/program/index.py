"""Finding the rows of a table by the values in some of its columns."""

import math
import random
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from abduce.scene.data import Array

Keys = Array | Sequence[Array]
"""Columns of integers, all of one length."""

FEW = 600
"""Up to this many rows, the number of calls to numpy counts for more than the work in them."""


class _Digit(NamedTuple):
    """One column's part in a key."""

    place: int
    low: int
    high: int
    shorter: Array | None
    """Gives a smaller number for the key up to here."""

    def appended(self, keys: Array | None, columns: Keys) -> Array:
        if keys is None:
            return np.subtract(columns[self.place], self.low, dtype=np.int64)
        if self.shorter is not None:
            keys = self.shorter.take(keys, mode="clip").astype(np.int64)
        if self.high > self.low:
            keys *= self.high - self.low + 1
            keys += columns[self.place]
            keys -= self.low
        return keys


def _slots(keys: Array, size: int) -> Array:
    """By key, one of the rows that have it, counted from 1; and 0 if none has."""
    slots = np.zeros(size, np.int32)
    slots[keys] = np.arange(1, len(keys) + 1, dtype=np.int32)
    return slots


class Index:
    """Equal rows form a group, which one of them stands for.

    A row's values make one number, its key. Where keys are few enough, they address an array.
    """

    def __init__(self, columns: Keys, lookups: int = 0) -> None:
        """`lookups` is about how many rows will be looked for."""
        self.count = count = len(columns[0])
        self._digits: list[_Digit] = []
        self._slots: Array | None = None
        keys = (
            self._digits_for(columns, count + lookups) if count and count + lookups > FEW else None
        )
        self._keys = fingerprints(columns) if keys is None else keys
        if self._slots is None:
            self._order = self._keys.argsort(kind="stable")
            self._sorted = self._keys[self._order]

    def _digits_for(self, columns: Keys, rows: int) -> Array | None:
        """The keys. The widest column leads, as rows mostly come in its order."""
        ranges = [(int(column.min()), int(column.max())) for column in columns]
        if math.prod(high - low + 1 for low, high in ranges) >= 2**62:
            return None
        roomy, most = 2 * rows + 2**16, min(32 * rows + 2**16, 2 * rows + 2**25)
        keys, size = None, 1
        for place in sorted(range(len(ranges)), key=lambda n: ranges[n][0] - ranges[n][1]):
            (low, high), shorter = ranges[place], None
            if keys is not None and 2 * self.count < size <= most and size * (high - low) > roomy:
                shorter, size = _slots(keys, size), self.count + 1  # Most keys so far are unused.
            self._digits.append(digit := _Digit(place, low, high, shorter))
            keys, size = digit.appended(keys, columns), size * (high - low + 1)
        assert keys is not None
        self._slots = _slots(keys, size) if size <= most else None
        return keys

    def find(self, columns: Keys) -> Array:
        """For each row of these columns, the row that stands for its equals here, or -1."""
        if not self.count or not len(columns[0]):
            return np.full(len(columns[0]), -1)
        keys, outside = None, []
        for digit in self._digits:
            keys, column = digit.appended(keys, columns), columns[digit.place]
            if column.min() < digit.low or column.max() > digit.high:
                outside.append((column < digit.low) | (column > digit.high))
        rows = self._rows(fingerprints(columns) if keys is None else keys)
        for beyond in outside:
            rows[beyond] = -1
        return rows

    def _rows(self, keys: Array) -> Array:
        if self._slots is not None:
            return np.subtract(self._slots.take(keys, mode="clip"), 1, dtype=np.int64)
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
