"""Splitting the hypotheses into branches, each of which a bound rules out or clingo searches.

A relaxation is loose where it mixes a class's states. Deciding one group that holds in half of the
mix takes that freedom away, and the bounds of the two halves are lower.
"""

import heapq
import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from abduce.engines.asp.open_part import Core
from abduce.engines.asp.relaxation import Ceiling, Point, Relaxation
from abduce.engines.asp.states import States
from abduce.engines.search import Best
from abduce.program.solving import Limit
from abduce.scene.data import Array

_LEAF, _SPARSE_LEAF = 2**6, 2**22
"""clingo takes over a branch with no more hypotheses than this."""

_SPARSE = 300
"""A branch with no more open clashes than this is cheap to ground."""

_MEMORY = 2**28
"""Past this many bytes of waiting branches, the search goes depth first."""


@dataclass(frozen=True, order=True)
class _Branch:
    rank: tuple[int, int]
    """Minus its bound, and then the newest first."""
    alive: Array = field(compare=False)
    start: Point = field(compare=False)


class Tree:
    def __init__(self, states: States, best: Best, limit: Limit) -> None:
        self.states, self.best, self.limit = states, best, limit
        self.root = self.latest = Relaxation(states, states.allowed)
        self._settle(self.root, best.bound, patience=4)
        best.tighten(self.root.ceiling.bound)
        self._serial = count()
        start = self.root.point
        self._waiting = [_Branch((-best.bound, 0), states.allowed, start)]
        self._deep: list[_Branch] = []
        self._room = _MEMORY // (start.slope.nbytes + 2 * start.liking.nbytes + 1000)

    def grow(self, work: float) -> bool:
        """Work on the branches with the highest bounds. Returns whether none is left."""
        stop = self.limit.spent + work
        while self._waiting or self._deep:
            if self.limit.reached or self.limit.spent >= stop:
                return False
            branch = self._deep.pop() if self._deep else heapq.heappop(self._waiting)
            for child in self._split(branch):
                if len(self._waiting) < self._room and not self._deep:
                    heapq.heappush(self._waiting, child)
                else:
                    self._deep.append(child)
            left = [*self._waiting[:1], *self._deep]
            self.best.tighten(max((-branch.rank[0] for branch in left), default=-1))
        return True

    def _split(self, branch: _Branch) -> list[_Branch]:
        """What is left of a branch after one step on it."""
        bound = -branch.rank[0]
        if bound < self.best.pred:
            return []
        relaxation = self.root
        if branch.alive is not self.states.allowed:
            relaxation = self.latest = Relaxation(self.states, branch.alive, branch.start)
            ceiling = self._settle(relaxation, bound, patience=1)
        else:
            ceiling = relaxation.ceiling.narrowed(self._target, bound)
        if ceiling is None:
            return []
        bound = min(bound, ceiling.bound)
        if bound < self._target or (room := ceiling.room(self._target, bound)) < 0:
            return []
        if _is_small(ceiling) or not ceiling.sometimes.any():
            core = Core(ceiling, room)
            return [] if core.optimise(self.best, self.limit, math.inf, self._target) else [branch]
        if self.limit.reached:
            return [branch]

        groups, shares = self.states.groups, relaxation.shares
        doubt = (np.minimum(shares, 1 - shares) + 1e-3) * groups.size
        group = int(np.where(ceiling.sometimes, doubt, -1).argmax())
        label = int(groups.label[group])
        holds, start, children = self.states.where_holds(group), relaxation.point, []
        for side in (~holds, holds) if shares[group] > 0.5 else (holds, ~holds):
            alive = ceiling.alive
            alive[label] &= side
            children.append(_Branch((-bound, -next(self._serial)), alive, start))
        return children

    def _settle(self, relaxation: Relaxation, bound: int, patience: int) -> Ceiling | None:
        """Descend until the branch is small, or `patience` rounds close little of the gap."""
        heights = [relaxation.ceiling.height]
        while True:
            self.limit.spend(relaxation.round_work / 3)
            ceiling = relaxation.ceiling.narrowed(self._target, bound)
            if ceiling is None or self.limit.reached or _is_small(ceiling):
                return ceiling
            enough = 0.3 * max(heights[-1] - self._target, 1) / patience**2
            if len(heights) > patience and not heights[-1 - patience] - heights[-1] > enough:
                return ceiling
            relaxation.descend()
            self.limit.spend(relaxation.round_work)
            heights.append(relaxation.ceiling.height)

    @property
    def _target(self) -> int:
        return max(self.best.pred, 0)


def _is_small(ceiling: Ceiling) -> bool:
    hypotheses = math.prod(ceiling.alive.sum(axis=1).tolist())
    groups = ceiling.states.groups
    clashes = np.count_nonzero(ceiling.sometimes[groups.first] & ceiling.sometimes[groups.second])
    return bool(hypotheses <= (_LEAF if clashes > _SPARSE else _SPARSE_LEAF))
