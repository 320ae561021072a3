"""HS: the paper's greedy search (its Algorithm 1), with the size of a set taken as its Pred."""

import numpy as np

from abduce.engines.groups import Groups
from abduce.scene.data import Array


def greedy(groups: Groups) -> Array:
    """Visit the pairs by model and class name; take each at the ε that raises Pred most in budget.

    Required pairs are taken from the outset, at their highest ε, so the result may be over budget.
    """
    choice = np.zeros_like(groups.options)
    for label, model, epsilon in np.argwhere(groups.options & groups.required[:, :, None]):
        choice[label, model] = False
        choice[label, model, epsilon] = True
    holds = groups.holding(choice)
    pred, conflicts = groups.count(choice)
    touching = [groups.touching(label) for label in range(len(choice))]

    for model, label in np.argwhere(groups.options.any(axis=2).T):
        own = groups.of_class(label)
        near = touching[label]
        first, second, clashes = groups.first[near], groups.second[near], groups.clashes[near]
        other_pred = pred - int(groups.size[own] @ holds[own])
        other_conflicts = conflicts - int(clashes @ (holds[first] & holds[second]))
        trial = choice[label].copy()
        for epsilon in np.flatnonzero(groups.options[label, model]):
            trial[model] = False
            trial[model, epsilon] = True
            holds[own] = (groups.support[own] & trial).any(axis=(1, 2))
            new_pred = other_pred + int(groups.size[own] @ holds[own])
            new_conflicts = other_conflicts + int(clashes @ (holds[first] & holds[second]))
            if new_pred > pred and new_conflicts <= groups.allowance(new_pred):
                choice[label], pred, conflicts = trial, new_pred, new_conflicts
        holds[own] = (groups.support[own] & choice[label]).any(axis=(1, 2))
    return choice
