"""The ASP engine: clingo finds and proves the optimum, helped by starts and bounds.

The search goes in rounds of growing effort. Each round looks for a better start, and has clingo
search what the dual bounds leave: branch by branch, all at once, and near the best so far.
"""

import math
from itertools import count, cycle

import numpy as np

from abduce.engines import hs
from abduce.engines.asp.annealing import Annealing
from abduce.engines.asp.open_part import FACT_WORK, Core, Part
from abduce.engines.asp.relaxation import counting_bound
from abduce.engines.asp.states import States, listable
from abduce.engines.asp.tree import Tree
from abduce.engines.budget import ensure_countable
from abduce.engines.groups import Groups
from abduce.engines.search import Best
from abduce.program.solving import Limit
from abduce.scene.data import Array
from abduce.support.progress import progress

WORK = 20e6
"""The default limit. Steps are priced so that one unit takes about a microsecond."""

_FIRST_SHARE = 1e4
_FEW_OPTIONS = 10
"""Up to this many, clingo needs no help."""

_STATED = 10_000
"""The most states that are worth stating to clingo."""

_NEIGHBOURHOOD = 14
"""The options that one step of the neighbourhood search frees."""


def search(groups: Groups, seconds: float | None = None) -> Best:
    run = Search(groups, Limit(seconds, WORK))
    run.finish()
    return run.best


class Search:
    def __init__(self, groups: Groups, limit: Limit) -> None:
        self.groups, self.limit, self.best = groups, limit, Best(groups)
        self.random = np.random.default_rng(0)
        self.tree: Tree | None = None

    def finish(self) -> bool:
        """Search until the limit. Returns whether the answer is proven, ties included."""
        groups, best, limit = self.groups, self.best, self.limit
        ensure_countable(int(groups.size.sum()), int(groups.clashes.sum()))
        if best.bound < 0:
            return True
        best.offer(hs.greedy(groups))
        best.tighten(counting_bound(groups))
        if groups.options.sum() <= _FEW_OPTIONS:
            return self._prove(math.inf)
        # A model seldom contradicts itself, so each alone is a good start under a tight budget.
        for model in range(groups.options.shape[1]):
            best.offer(groups.alone(model))
        if listable(groups):
            self.tree = Tree(States(groups), best, limit)
            annealing = Annealing(self.tree.states)
        share, rising = _FIRST_SHARE, False
        for _ in progress(count(), "abduction rounds"):
            if limit.reached:
                break
            if self.tree is not None:
                before = best.pred
                annealing.improve(best, limit, share / (1 if rising else 4), self.tree.latest)
                rising = best.pred > before
                if self.tree.grow(3 * share):
                    return True
            if self._prove(share if self.tree and not groups.covers else 8 * share):
                return True
            if share > 8 * _FIRST_SHARE or self.tree is None:
                self._search_neighbourhoods(share / 2 if self.tree else 16 * share)
            share *= 2
        return False

    def rivals(self, every_tie: bool = False) -> Part | None:
        """The part in which a hypothesis can match or beat the best so far; None if none can."""
        groups, target, bound = self.groups, max(self.best.pred, 0), self.best.bound
        if self.tree is not None:
            if (ceiling := self.tree.root.ceiling.narrowed(target, bound)) is None:
                return None
            if ceiling.alive.sum() <= _STATED:
                return Core(ceiling, ceiling.room(target, bound), every_tie)
        return Part.around(groups, np.zeros_like(groups.options), np.ones_like(groups.required))

    def _prove(self, work: float) -> bool:
        """Give clingo the whole of what is left, if the work covers its grounding."""
        if self.limit.reached or work < len(self.groups.cliques.member):
            return False
        self.limit.spend(len(self.groups.cliques.member) / 2)
        if (part := self.rivals()) is not None:
            if not self.limit.affords(FACT_WORK * part.length, work):
                return False
            if not part.optimise(self.best, self.limit, work, max(self.best.pred, 0)):
                return False
        self.best.tighten(-1)
        return True

    def _search_neighbourhoods(self, work: float) -> None:
        """Let clingo choose a few related pairs anew, with the rest held as in the best so far."""
        best, limit = self.best, self.limit
        stop = limit.spent + work
        for by_model in cycle([True, False]):
            if best.choice is None or limit.reached or limit.spent >= stop:
                return
            free = self._neighbourhood(best.choice, by_model)
            Part.around(self.groups, best.choice, free).optimise(best, limit, 30_000, best.pred)

    def _neighbourhood(self, choice: Array, by_model: bool) -> Array:
        """Some pairs of two classes that clash, or of two models, accepted ones for preference."""
        groups, random = self.groups, self.random
        score = random.random(groups.required.shape) + 0.3 * choice.any(axis=2)
        if by_model or len(groups.first) == 0:
            score[:, random.integers(score.shape[1], size=2)] += 1
        else:
            clash = random.integers(len(groups.first))
            score[groups.label[[groups.first[clash], groups.second[clash]]]] += 1
        order = np.argsort(-score, axis=None, kind="stable")
        options = groups.options.sum(axis=2).ravel()[order]
        free = np.zeros(score.size, bool)
        free[order[options.cumsum() - options < _NEIGHBOURHOOD]] = True
        return free.reshape(score.shape)
