"""The budget Con ≤ δ·Pred in whole numbers small enough for a solver."""

import math
from fractions import Fraction

from abduce.program.language.terms import LARGEST
from abduce.support.errors import InputError


def simplest(delta: Fraction, most_pred: int, most_conflicts: int) -> Fraction:
    """A ratio of small terms that admits exactly the (Pred, Con) counts that δ admits.

    Con / Pred is a fraction whose denominator is at most `most_pred`, so it is within δ exactly
    when it is within the largest such fraction below δ.
    """
    return round_down(min(delta, Fraction(most_conflicts)), max(most_pred, 1))


def round_down(ratio: Fraction, denominator: int) -> Fraction:
    """The largest fraction up to `ratio` whose denominator is at most `denominator`."""
    nearest = ratio.limit_denominator(denominator)
    if nearest <= ratio:
        return nearest
    # Step to the left neighbour a/b in the Farey sequence: it solves top·b − bottom·a = 1.
    top, bottom = nearest.as_integer_ratio()
    below = denominator - (denominator - pow(top, -1, bottom)) % bottom
    return Fraction((top * below - 1) // bottom, below)


def fits(ratio: Fraction, most_pred: int, most_conflicts: int) -> bool:
    """Whether the weights of the budget's #sum add up to a 32-bit integer."""
    top, bottom = ratio.as_integer_ratio()
    return top * max(most_pred, 1) + bottom * max(most_conflicts, 1) <= LARGEST


def ensure_countable(most_pred: int, most_conflicts: int) -> None:
    """Refuse counts that leave no room in 32 bits for even the coarsest budget."""
    if most_pred + most_conflicts > LARGEST // 4:
        raise InputError(
            f"{most_pred} assignments and {most_conflicts} possible conflicts are too many for "
            f"clingo's 32-bit integers: together they may be {LARGEST // 4}"
        )


def loosened(ratio: Fraction, most_pred: int, most_conflicts: int) -> Fraction:
    """The ratio itself if it fits, or else one just above it that does."""
    if fits(ratio, most_pred, most_conflicts):
        return ratio
    denominator = (LARGEST - most_pred) // math.ceil(ratio * most_pred + most_conflicts + 1)
    if denominator < 1:
        raise _too_heavy(ratio, most_pred, most_conflicts)
    return -round_down(-ratio, denominator)


def budget_fact(delta: Fraction, most_pred: int, most_conflicts: int) -> str:
    """The `budget(Top,Bottom).` fact of a program with at most so many assign and clash atoms."""
    ratio = delta
    if not fits(ratio, most_pred, most_conflicts):
        ratio = simplest(delta, most_pred, most_conflicts)
    if not fits(ratio, most_pred, most_conflicts):
        raise _too_heavy(delta, most_pred, most_conflicts)
    return f"budget({ratio.numerator},{ratio.denominator})."


def _too_heavy(delta: Fraction, most_pred: int, most_conflicts: int) -> InputError:
    return InputError(
        f"δ = {float(delta)} over {most_pred} assignments and {most_conflicts} possible "
        "conflicts needs weights past clingo's 32-bit integers: give δ with fewer digits"
    )
