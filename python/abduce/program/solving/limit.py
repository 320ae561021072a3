"""A limit on the effort of a search."""

import math
import time

CONFLICTS = 200_000
"""The default limit on one search, in the solver's conflicts: some seconds on a hard program."""


class Limit:
    """Seconds where the user gave some; otherwise work, which is the same on every machine."""

    def __init__(self, seconds: float | None, work: float) -> None:
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._work = work if seconds is None else math.inf
        self.spent = 0.0

    @property
    def work(self) -> float:
        """The work left."""
        return self._work - self.spent

    @property
    def seconds(self) -> float | None:
        """The time left, if time is limited."""
        if self._deadline == math.inf:
            return None
        return max(self._deadline - time.monotonic(), 0.0)

    @property
    def reached(self) -> bool:
        return self.work <= 0 or self.seconds == 0

    def spend(self, work: float) -> None:
        self.spent += work

    def affords(self, work: float, share: float) -> bool:
        """Whether a step that cannot be interrupted fits in its share, and in what is left."""
        seconds = self.seconds
        return work <= min(share, self.work, math.inf if seconds is None else seconds * 1e6)
