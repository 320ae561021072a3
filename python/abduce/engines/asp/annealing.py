"""Starting points for clingo: simulated annealing over the states of the classes.

Conflicts have a price, which rises while the hypothesis is over budget and falls while it is under.
"""

import numpy as np

from abduce.engines.asp.relaxation import Relaxation
from abduce.engines.asp.states import States
from abduce.engines.search import Best
from abduce.program.solving import Limit
from abduce.scene.data import Array


class Annealing:
    def __init__(self, states: States) -> None:
        self.states = states
        groups = states.groups
        self.random = np.random.default_rng(0)
        self.runs = 0
        self.gains = states.totals(groups.size)
        self.barred = np.where(states.allowed, 0, -np.inf)
        self.own = [groups.of_class(label) for label in range(len(groups.options))]
        self.outer: list[tuple[Array, Array, Array]] = []
        """For each class, its clashes with other classes: own group, other group, conflicts."""
        self.inner = np.zeros_like(self.gains)
        """Classes × states: the conflicts within a class, which only links can make."""
        for label, own in enumerate(self.own):
            near = groups.touching(label)
            first, second, clashes = groups.first[near], groups.second[near], groups.clashes[near]
            within = groups.label[first] == groups.label[second]
            mine = np.where(groups.label[first] == label, first, second)
            other = first + second - mine
            self.outer.append(((mine - own.start)[~within], other[~within], 1.0 * clashes[~within]))
            for state in np.flatnonzero(states.allowed[label]).tolist() if within.any() else ():
                holds = states.holding(label, state)
                both = holds[first[within] - own.start] & holds[second[within] - own.start]
                self.inner[label, state] = clashes[within] @ both
        self.sweep_work = 35 * len(self.own) + len(groups.first) / 100 + states.allowed.size / 15

    def improve(self, best: Best, limit: Limit, work: float, guide: Relaxation) -> None:
        """Start from each model alone, and then in turn from the guide, a model and the best."""
        groups, states = best.groups, self.states
        models = groups.options.shape[1]
        stop = limit.spent + work
        while limit.spent < stop and not limit.reached:
            turn, self.runs = self.runs, self.runs + 1
            kind = turn % 4 if turn > models else min(turn, 1)
            if kind == 0 or best.choice is None:
                start = guide.ceiling.regret.argmin(axis=1)
            elif kind == 1:
                model = turn - 1 if turn <= models else turn // 4 % models
                start = states.of_choice(groups.alone(model))
            else:
                start = states.of_choice(best.choice)
            heat = 0.01 if turn <= models else self.random.choice([0.001, 0.003, 0.01, 0.03, 0.1])
            self._cool(best, limit, start, guide.price, heat, min(12 + turn, 100))

    def _cool(
        self, best: Best, limit: Limit, start: Array, price: float, heat: float, sweeps: int
    ) -> None:
        """Cool down from a state for each class. `heat` is a share of a class's highest Pred."""
        states, groups = self.states, best.groups
        current, delta = start.copy(), float(groups.delta)
        holds = 1.0 * groups.holding(states.choices(current))
        pred, conflicts = groups.count(states.choices(current))
        record, record_states = -1.0, None
        scale = heat * self.gains.max(axis=1)
        for sweep in range(sweeps):
            if limit.reached:
                break
            limit.spend(self.sweep_work)
            warmth = (1 - (sweep + 1) / sweeps) ** 2
            noise = (
                self.random.gumbel(size=self.gains.shape) * (warmth * scale[:, None]) + self.barred
            )
            step = 1 + (0.02 + 0.1 * warmth) / len(current)
            for label in self.random.permutation(len(current)).tolist():
                own, (mine, other, clashes) = self.own[label], self.outer[label]
                pressure = np.bincount(mine, clashes * holds[other], own.stop - own.start)
                gains, costs = (
                    self.gains[label],
                    states.class_totals(label, pressure) + self.inner[label],
                )
                preds = gains + (pred - gains[current[label]])
                totals = costs + (conflicts - costs[current[label]])
                slack = delta * preds - totals

                # The best state within the budget is worth noting, whichever one is taken next.
                valid = np.where(slack >= -1e-9, preds, -1) + self.barred[label]
                if valid[state := valid.argmax()] > record:
                    record, record_states = valid[state], current.copy()
                    record_states[label] = state

                state = int((preds + price * slack + noise[label]).argmax())
                if state != current[label]:
                    current[label], pred, conflicts = state, preds[state], totals[state]
                    holds[own] = states.holding(label, state)
                price = price * step if slack[state] < 0 else price / step
        if record_states is not None:
            best.offer(states.choices(record_states))
