"""How each candidate's box lies to the others on its image."""

from functools import cached_property

import numpy as np

from abduce.fusion.measure.numbers import largest, thousandths, total
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array
from abduce.scene.matching import overlaps, runs, spans
from abduce.support.bundles import bundle

_MOST_PEERS = 64
_FARTHEST = 12
"""Boxes that do not meet are peers up to this many times the size of the first."""


@bundle
class Surroundings:
    """Candidates, a row each, by image, label and falling `belief`."""

    image: Array
    label: Array
    object: Array
    box: Array
    belief: Array
    """The surest model's. No set of models can give a higher vote."""

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        return runs(self.image * (self.label.max(initial=0) + 1) + self.label)

    def shapes(self) -> tuple[Array, ...]:
        """Logarithms: of each side over its class's mean on the image, and of width over height."""
        firsts, cell = self._cells
        sizes, counts = np.log(self.box[:, 2:].T), np.bincount(cell)
        relative = (size - (total(cell, size, len(firsts)) / counts)[cell] for size in sizes)
        return *map(thousandths, relative), thousandths(sizes[0] - sizes[1])

    def peers(self, own_vote: float, their_vote: float) -> tuple[Array, ...]:
        """Pairs of one class, of which each could have its vote.

        With them come the distance between their centres in sizes of the first, their IoU, and
        the shares of the first and of the second that lie in the other.
        """
        firsts, cell = self._cells
        own_can, they_can = (self.belief >= vote - 1 / SCALE for vote in (own_vote, their_vote))
        peers = np.minimum(np.bincount(cell[they_can], None, len(firsts)), _MOST_PEERS)
        one, other = spans(firsts[cell], firsts[cell] + peers[cell] * own_can)
        x, y, width, height = self.box.T.copy()
        x, y, size = x + width / 2, y + height / 2, width * height
        # Most pairs are too far apart, which their distance from left to right shows cheaply.
        reach = np.maximum(
            _FARTHEST * np.sqrt(size), (width + largest(cell, width, len(firsts))[cell]) / 2
        )
        near = np.flatnonzero(np.abs(x[one] - x[other]) < reach[one])
        one, other = one[near], other[near]
        across, down, own = np.abs(x[one] - x[other]), np.abs(y[one] - y[other]), size[one]
        distance = np.sqrt((across * across + down * down) / own)
        common = shared_length(across, width[one], width[other])
        common *= shared_length(down, height[one], height[other])
        near = np.flatnonzero(((distance < _FARTHEST) | (common > 0)) & (one != other))
        one, other, own, common = one[near], other[near], own[near], common[near]
        shares = common / (own + size[other] - common), common / own, common / size[other]
        return one, other, *map(thousandths, (np.minimum(distance[near], _FARTHEST), *shares))

    def rivals(self, least: float) -> tuple[Array, Array, Array]:
        """Pairs of different classes, both ways round, whose boxes have the `least` IoU."""
        one, other, iou = overlaps(self.image, self.box, least)
        differ = self.label[one] != self.label[other]
        one, other, iou = one[differ], other[differ], thousandths(iou[differ])
        return np.append(one, other), np.append(other, one), np.append(iou, iou)


def shared_length(distance: Array, one: Array, other: Array) -> Array:
    """The common length of two intervals whose middles are this far apart."""
    return np.maximum(np.minimum((one + other) / 2 - distance, np.minimum(one, other)), 0)
