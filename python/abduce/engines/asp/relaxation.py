"""Upper bounds on Pred by Lagrangian relaxation, and the states that they rule out.

Reward each assign atom and fine each conflict. Bound a clique's n(n − 1)/2 conflicts from below by
a line in n. The classes are then independent, and each can take its best state. Any reward, fine
and slopes give a true *ceiling*, and for every hypothesis

    reward·Pred − fine·Con = ceiling − the regrets of its states − what the lines leave out.

`Relaxation` looks for the lowest ceiling in floating point; `Ceiling` works it out in integers.
"""

import math
from dataclasses import dataclass

import numpy as np

from abduce.engines.asp.states import States
from abduce.engines.groups import Groups
from abduce.scene.data import Array

UNIT = 2**20
"""Reward and fine add up to this. With counts of 32 bits, every sum is exact in a float."""

_ROUND = 20
"""The steps whose mean gives one ceiling."""

_MIX_STEP, _SLOPE_STEP = 60, 0.3
_DEEPEST = -20
"""The lowest liking, from which a state can still come back."""


def counting_bound(groups: Groups) -> int:
    """A bound that needs no states: n labels in a clique make at least n − 1 conflicts."""
    if groups.delta >= 1:
        return int(groups.size.sum())
    cliques = groups.cliques
    free = groups.size - cliques.spread(np.ones(len(cliques.weight)), len(groups.size))
    return math.floor((int(free.clip(0).sum()) + int(cliques.weight.sum())) / (1 - groups.delta))


@dataclass(frozen=True)
class Ceiling:
    """The relaxation at one reward, fine and set of slopes, over the hypotheses of some states."""

    states: States
    reward: int
    fine: int
    slope: Array
    value: int
    regret: Array
    """Classes × states; infinite for a state that is ruled out."""
    always: Array
    sometimes: Array
    """The groups that hold in every state that is left, and those that hold in only some."""

    @classmethod
    def over(cls, states: States, alive: Array, fine: int, slope: Array) -> "Ceiling":
        groups, cliques = states.groups, states.groups.cliques
        failing = states.failing(alive.astype(float))
        always = failing == 0
        sometimes = ~always & (failing < alive.sum(axis=1)[groups.label])
        least = cliques.members_with(always).astype(np.int64)
        most = least + cliques.members_with(sometimes).astype(np.int64)
        slope = slope.clip(fine * least, fine * np.maximum(most - 1, least))
        touch = np.minimum(slope // fine + 1, most)
        intercepts = cliques.weight @ (slope * touch - fine * (touch * (touch - 1) // 2))
        reward = UNIT - fine
        values = states.totals(reward * groups.size - cliques.spread(slope, len(groups.size)))
        values = np.where(alive, values, -np.inf)
        highest = values.max(axis=1, keepdims=True)
        value = int(highest.sum()) + int(intercepts)
        return cls(states, reward, fine, slope, value, highest - values, always, sometimes)

    @property
    def alive(self) -> Array:
        return np.asarray(np.isfinite(self.regret))

    @property
    def height(self) -> float:
        """The bound before any rounding, by which ceilings are compared."""
        rate = self.reward - self.fine * float(self.states.groups.delta)
        return self.value / rate if rate > 0 else math.inf

    @property
    def bound(self) -> int:
        """No hypothesis within the budget has a higher Pred."""
        groups = self.states.groups
        total, rate = int(groups.size.sum()), self.reward - self.fine * groups.delta
        bound = min(total, math.floor(self.value / rate)) if rate > 0 else total
        while (lower := (self.value + self.fine * groups.allowance(bound)) // self.reward) < bound:
            if lower < 0:
                return -1
            bound = lower
        return bound

    def room(self, target: int, bound: int) -> int:
        """The most regret that a hypothesis with a Pred from `target` to `bound` can have."""
        groups = self.states.groups
        least = self.reward * target - self.fine * groups.allowance(bound)
        if (rate := self.reward - self.fine * groups.delta) > 0:
            least = max(least, math.ceil(rate * target))
        return self.value - least

    def narrowed(self, target: int, bound: int) -> "Ceiling | None":
        """Rule out the states that cannot reach the target; None if no hypothesis can."""
        ceiling = self
        while (room := ceiling.room(target, bound)) >= 0:
            alive = ceiling.regret <= room
            if alive.sum() == ceiling.alive.sum():
                return ceiling
            ceiling = Ceiling.over(self.states, alive, self.fine, ceiling.slope)
        return None


@dataclass(frozen=True)
class Point:
    """Where a descent stands, for another to start from."""

    price: float
    """What one conflict is worth in assign atoms."""
    slope: Array
    liking: Array
    """Classes × states: the logarithm of each state's weight in the mix."""


class Relaxation:
    """A primal-dual descent: classes mix their states, and the slopes and the fine answer the mix.

    It uses only arithmetic that IEEE 754 fixes to the last bit, so every machine takes one path.
    """

    def __init__(self, states: States, alive: Array, start: Point | None = None) -> None:
        self.states, self.alive = states, alive
        groups = states.groups
        self.lengths = np.bincount(groups.cliques.clique, minlength=len(groups.cliques.weight))
        start = start or Point(1.0, np.zeros(len(self.lengths)), np.zeros(alive.shape))
        self.price, self.slope = start.price, start.slope.astype(float)
        self.liking = np.where(alive, start.liking.astype(float) / 4, -np.inf)
        self.shares = np.zeros(0)
        """For each group, the share of its class's mix in which it holds."""
        sizes = np.bincount(groups.label, groups.size, len(groups.options))
        self.pace = _MIX_STEP / UNIT / sizes.clip(1)[:, None]
        self.round_work = _ROUND * (130 + alive.size / 30 + len(groups.cliques.member) / 70)
        self.ceiling = self._ceiling(self.price, self.slope)

    @property
    def point(self) -> Point:
        return Point(self.price, self.slope.astype(np.float32), self.liking.astype(np.float32))

    def descend(self) -> None:
        """Take one round of steps, and keep their mean if its ceiling is the lowest so far."""
        prices, slopes = 0.0, np.zeros_like(self.slope)
        for _ in range(_ROUND):
            self._step()
            prices, slopes = prices + self.price, slopes + self.slope
        ceiling = self._ceiling(prices / _ROUND, slopes / _ROUND)
        self.ceiling = min(self.ceiling, ceiling, key=lambda ceiling: ceiling.height)

    def _ceiling(self, price: float, slope: Array) -> Ceiling:
        fine = self._fine(price)
        return Ceiling.over(self.states, self.alive, fine, np.rint(fine * slope).astype(np.int64))

    def _fine(self, price: float) -> int:
        share = price / (1 + price * (1 + float(self.states.groups.delta)))
        return min(max(round(UNIT * share), 1), UNIT - 1)

    def _step(self) -> None:
        states, groups, cliques = self.states, self.states.groups, self.states.groups.cliques
        fine, delta = self._fine(self.price), float(groups.delta)
        fines = cliques.spread(np.rint(fine * self.slope), len(groups.size))
        values = states.totals((UNIT - fine) * groups.size - fines)
        self.liking += values * self.pace
        self.liking -= self.liking.max(axis=1, keepdims=True)
        np.maximum(self.liking, _DEEPEST, out=self.liking, where=self.alive)
        mix = (1 + self.liking / 32).clip(0)
        for _ in range(5):  # Close to exp(liking), which differs between processors.
            mix *= mix
        mix = np.rint(mix * 2**30)
        shares = 1 - states.failing(mix) / mix.sum(axis=1)[groups.label]
        ahead = 2 * shares - self.shares if len(self.shares) else shares
        self.shares = shares

        # The proximal step of the slopes, on a function that is linear between whole numbers.
        held = cliques.members_with(ahead)
        moved = self.slope + _SLOPE_STEP * held
        whole = np.floor(moved / (1 + _SLOPE_STEP)).clip(0)
        self.slope = np.minimum(
            np.maximum(whole, moved - _SLOPE_STEP * (whole + 1)), self.lengths - 1
        )
        touch = np.floor(self.slope) + 1
        conflicts = (cliques.weight * (self.slope * (held - touch) + touch * (touch - 1) / 2)).sum()
        pred = max((groups.size * ahead).sum(), 1.0)
        excess = (conflicts - delta * pred) / (pred * (delta + 0.3 / self.price))
        self.price = min(max(self.price * (1 + min(max(excess, -0.1), 0.1)), 0.01), 1e4)
