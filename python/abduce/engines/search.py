"""What the exact engines share: the state of their search."""

import numpy as np

from abduce.engines.groups import Groups
from abduce.program.solving import Status
from abduce.scene.data import Array


class Best:
    """The best valid choice seen so far, and a proven bound on Pred."""

    def __init__(self, groups: Groups, start: Array | None = None) -> None:
        self.groups = groups
        self.choice: Array | None = None
        self.pred = -1
        self.conflicts = 0
        self.bound = int(groups.size.sum())
        """Below zero once it is proven that no choice is valid."""
        self.offer(np.zeros_like(groups.options) if start is None else start)
        if () in groups.covers or (groups.required & ~groups.options.any(axis=2)).any():
            self.bound = -1

    def offer(self, choice: Array) -> bool:
        """Keep the choice if it is valid and comes before the best so far in the tie order."""
        groups = self.groups
        pred, conflicts = groups.count(choice)
        if pred < self.pred or conflicts > groups.allowance(pred) or not groups.permits(choice):
            return False
        if self.choice is not None and (-pred, conflicts, *_ties(choice)) >= (
            -self.pred,
            self.conflicts,
            *_ties(self.choice),
        ):
            return False
        self.choice, self.pred, self.conflicts = choice.copy(), pred, conflicts
        return True

    def tighten(self, bound: int) -> None:
        """Record that no choice better than the best so far has a Pred above `bound`."""
        self.bound = max(min(self.bound, bound), self.pred)

    @property
    def status(self) -> Status:
        if self.choice is None:
            return "infeasible" if self.bound < 0 else "unknown"
        return "optimal" if self.pred == self.bound else "feasible"


def _ties(choice: Array) -> tuple[int, bytes, list[int]]:
    """More accepted pairs, then the pairs first by name, then the lower ε."""
    by_name = choice.transpose(1, 0, 2)
    accepted = by_name.any(axis=2)
    return -int(accepted.sum()), (~accepted).tobytes(), by_name.argmax(axis=2).ravel().tolist()
