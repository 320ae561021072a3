"""The *states* of a class: every way to choose its pairs. Sums over all of them at once.

A group fails in a state when it fails under the first half of the models and under the second. So a
sum over groups for every state is two small matrix products, and no table of groups × states is
needed. Callers pass whole numbers, which keeps the products exact on any machine.
"""

from itertools import product

import numpy as np

from abduce.engines.groups import Groups, examples, flat, number_rows
from abduce.scene.data import Array

MOST = 2**20
"""The most states, over all classes, that are worth listing."""


def listable(groups: Groups) -> bool:
    classes, models, epsilons = groups.options.shape
    if classes * (epsilons + 1) ** models > MOST:
        return False
    halves = np.split(groups.support, [models // 2], axis=1)
    left, right = (len(examples(number_rows(flat(half)))) for half in halves)
    return bool(classes * left * right <= 4 * MOST)


class States:
    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        middle = groups.options.shape[1] // 2
        self._halves = _Half(groups, slice(middle)), _Half(groups, slice(middle, None))
        left, right = self._halves
        self._shape = len(groups.options), len(left.fails), len(right.fails)
        self._cell = np.ravel_multi_index((groups.label, left.pattern, right.pattern), self._shape)
        self._own = [groups.of_class(label) for label in range(len(groups.options))]
        both = left.allowed[:, :, None] & right.allowed[:, None, :]
        self.allowed = both.reshape(len(both), -1)
        """Classes × states."""

    def totals(self, values: Array) -> Array:
        """Classes × states: the sum of the values of the groups that hold."""
        cells = np.bincount(self._cell, values, np.prod(self._shape)).reshape(self._shape)
        return self._totals(cells)

    def class_totals(self, label: int, values: Array) -> Array:
        """One row of `totals`, from the values of that class's groups."""
        _, rows, columns = self._shape
        cell = self._cell[self._own[label]] - label * rows * columns
        return self._totals(np.bincount(cell, values, rows * columns).reshape(1, rows, columns))[0]

    def _totals(self, cells: Array) -> Array:
        left, right = self._halves
        failing = (left.fails.T @ cells @ right.fails).reshape(len(cells), -1)
        # State 0 accepts nothing, so every group fails in it.
        return np.asarray(failing[:, :1] - failing)

    def failing(self, weights: Array) -> Array:
        """For each group, the sum of the weights (classes × states) of the states it fails in."""
        left, right = self._halves
        square = weights.reshape(len(weights), len(left.choices), len(right.choices))
        return np.asarray((left.fails @ square @ right.fails.T).ravel()[self._cell])

    def holding(self, label: int, state: Array | int) -> Array:
        """The class's groups × the states: which hold."""
        left, right = self._halves
        row, column = divmod(state, len(right.choices))
        own = self._own[label]
        return np.asarray(
            left.fails[:, row][left.pattern[own]] * right.fails[:, column][right.pattern[own]] == 0
        )

    def where_holds(self, group: int) -> Array:
        """The states in which a group holds."""
        left, right = (half.fails[half.pattern[group]] for half in self._halves)
        return np.asarray(np.outer(left, right).ravel() == 0)

    def choices(self, states: Array) -> Array:
        """States × models × ε values."""
        left, right = self._halves
        row, column = np.divmod(states, len(right.choices))
        return np.concatenate([left.choices[row], right.choices[column]], axis=1)

    def undominated(self, label: int, states: Array) -> Array:
        """Of the states in which the same groups hold, the one that the tie order puts first."""
        choices = self.choices(states)
        accepted = np.asarray(choices.any(axis=2))
        keys = [-accepted.sum(axis=1), *(~accepted).T, *choices.argmax(axis=2).T]
        states = states[np.lexsort(keys[::-1])]
        effect = number_rows(self.holding(label, states).T)
        return np.asarray(states[np.unique(effect, return_index=True)[1]])

    def of_choice(self, choice: Array) -> Array:
        """The state of each class."""
        _, models, epsilons = choice.shape
        digits = choice @ np.arange(1, epsilons + 1)
        return np.asarray(digits @ (epsilons + 1) ** np.arange(models)[::-1])


class _Half:
    """The choices for some of the models, and the patterns of support that fail under each."""

    def __init__(self, groups: Groups, models: slice) -> None:
        options, support = groups.options[:, models], flat(groups.support[:, models])
        _, count, epsilons = options.shape
        digits = np.array(list(product(range(epsilons + 1), repeat=count)), int)
        self.choices = digits[:, :, None] == np.arange(1, epsilons + 1)
        self.pattern = number_rows(support)
        self.fails = 1.0 - (support[examples(self.pattern)] @ flat(self.choices).T)
        unavailable = flat(~options) @ flat(self.choices).T
        self.allowed = ~(unavailable | groups.required[:, models] @ (digits == 0).T)
