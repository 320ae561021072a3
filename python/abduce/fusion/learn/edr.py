"""The error detection rule (EDR) learner."""

from dataclasses import dataclass

import numpy as np

from abduce.fusion.model.learned import EPSILONS
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array

FEWEST = 20
"""A class with fewer training detections than this gets no rule and no forest."""
_GRID = np.arange(SCALE - 10, 0, -10)


@dataclass(frozen=True)
class Threshold:
    epsilon: int
    limit: int
    wrong: int
    """POS: the wrong training predictions that it flags."""
    right: int
    """NEG."""


@dataclass(frozen=True)
class PairRules:
    label: str
    right: int
    wrong: int
    rules: tuple[Threshold, ...]


def select(conditions: Array, wrong: Array, most_right: int) -> list[int]:
    """Conditions (rows of booleans) to join by "or", flagging at most `most_right` right ones.

    Each round takes the one that flags the most wrong predictions, and then the fewest right ones,
    among those that raise the precision of what is left.
    """
    chosen: list[int] = []
    left = np.ones(len(wrong), bool)
    while len(conditions) and len(wrong) >= FEWEST:
        wrong_left, right_left = (left & wrong).sum(), (left & ~wrong).sum()
        pos, neg = (
            np.count_nonzero(conditions & (left & kind), axis=1) for kind in (wrong, ~wrong)
        )
        useful = (neg <= most_right) & (neg * wrong_left < pos * right_left)
        if not useful.any():
            break
        chosen.append(best := int(np.lexsort((neg, -pos, ~useful))[0]))
        left &= ~conditions[best]
        most_right -= int(neg[best])
    return chosen


def most_right(epsilon: int, objects: int) -> int:
    """ε caps the loss of recall."""
    return epsilon * objects // SCALE


def learn_thresholds(
    label: str, values: Array, wrong: Array, objects: int, cautious: bool = False
) -> PairRules:
    """For each ε, the threshold on one measure that the learner picks.

    When the measure is a calibrated doubt, `cautious` spares predictions whose chance is above
    ten times ε: alone they lose, but together with other models' they may not.
    """
    conditions = values >= _GRID[:, None]
    rules = []
    for epsilon in EPSILONS[1:]:
        offered = conditions[: epsilon if cautious else None]
        if chosen := select(offered, wrong, most_right(epsilon, objects)):
            flagged = conditions[max(chosen)]
            counts = int((flagged & wrong).sum()), int((flagged & ~wrong).sum())
            rules.append(Threshold(epsilon, int(_GRID[max(chosen)]), *counts))
    return PairRules(label, int((~wrong).sum()), int(wrong.sum()), tuple(rules))
