"""The abduction task as arrays, and an engine's answer to it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from abduce.program.solving import Status
from abduce.scene.data import Array

Solver = Literal["asp", "ip", "hs"]
Encoding = Literal["shipped", "edited", "other objective"]
"""The search's rule files: as shipped, edited but still maximising Pred, or with another aim."""


@dataclass(frozen=True)
class Problem:
    """What deduction leaves: one row for each `predicts` atom, flagged or not.

    `models` and `classes` are sorted by name; `model` and `label` index them. The pairs that a
    hypothesis may accept are those with a row, and those in `required`.
    """

    models: tuple[str, ...]
    classes: tuple[str, ...]
    model: Array
    label: Array
    object: Array
    survives: Array
    """Rows × ε values: true where the prediction has no error at that ε."""
    delta: Fraction
    epsilons: tuple[int, ...] = (0,)
    """In thousandths, rising."""
    exclusive: Array | None = None
    """Classes × classes, symmetric: which conflict on one object. None means any two."""
    links: Array = field(default_factory=lambda: np.empty((0, 4), np.int64))
    """Further pairs of assign atoms that conflict: (class, object, class, object) a row."""
    required: frozenset[tuple[int, int]] = frozenset()
    """(model, class) pairs that must be accepted."""
    forbidden: frozenset[tuple[int, int]] = frozenset()
    covered: Array = field(default_factory=lambda: np.empty(0, np.int64))
    """Objects that must keep at least one label."""
    copies: Array | None = None
    """For each object number, how many identical objects it stands for. None means one.

    A link between two objects joins every copy of one to every copy of the other.
    """


@dataclass(frozen=True)
class Answer:
    status: Status
    pred: int
    conflicts: int
    bound: int | None
    """No hypothesis within the budget has a higher Pred."""
    accepted: dict[tuple[str, str], int]
    """The ε chosen for each accepted (model, class) pair, in name order."""


@dataclass(frozen=True)
class Optima:
    answers: list[Answer]
    """In the tie order, so the first is what `solve` returns. Empty unless Pred is proven."""
    complete: bool
    """Whether it is proven that there are no more."""
