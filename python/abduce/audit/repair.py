"""Repairs as a user would type them, and whether they pass."""

from collections.abc import Sequence

import numpy as np

from abduce.audit.axioms import Evidence, Flags, Floats, Rows
from abduce.audit.grading import Grader

STRICT = -np.log(0.8)
"""A repair has reached its target when every available axiom is at least 0.8 true."""


def significant(values: Floats, digits: int) -> Floats:
    """Rounded so that they print with no more than this many significant digits."""
    with np.errstate(all="ignore"):
        places = np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values))), posinf=0, neginf=0)
        scale = 10.0 ** np.abs(places)
        return np.where(
            places > 0, np.round(values * scale) / scale, np.round(values / scale) * scale
        )


def as_typed(grader: Grader, values: Floats, exact: Flags | bool) -> Floats:
    """Values in the units of the input's columns: estimates to four digits, exact ones to six."""
    typed = values / grader.records.factors
    typed = np.where(exact, significant(typed, 6), significant(typed, 4))
    whole = np.array([field.whole for field in grader.knowledge.fields])
    return np.where(whole, np.maximum(np.round(typed), 1), typed)


def passes(
    grader: Grader, rows: Rows, typed: Floats, altered: Flags, evidence: Sequence[Evidence]
) -> Flags:
    """Whether each record meets the stricter threshold once its altered fields read `typed`."""
    values = np.where(altered, typed * grader.records.factors, grader.records.values[rows])
    degrees = np.hstack(
        [grader.degrees(rows, values), *(e.degrees(rows, values) for e in evidence)]
    )
    return ~(degrees > STRICT).any(axis=1)


def least_change(
    grader: Grader, rows: Rows, typed: Floats, altered: Flags, evidence: Sequence[Evidence]
) -> Floats:
    """The shortest step towards a passing repair, in logarithms, that passes too. By bisection."""
    declared = grader.records.values[rows] / grader.records.factors
    step = np.nan_to_num(np.log(declared / typed))
    best, near, far = typed.copy(), np.zeros(len(rows)), np.ones(len(rows))
    for _ in range(8):
        middle = (near + far) / 2
        trial = as_typed(
            grader, typed * np.exp(step * middle[:, None]) * grader.records.factors, False
        )
        good = passes(grader, rows, trial, altered, evidence)
        best[good] = trial[good]
        near, far = np.where(good, middle, near), np.where(good, far, middle)
    return best
