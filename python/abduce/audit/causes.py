"""How a single value goes wrong, and what it probably was before.

A shift is ln(declared / true). The trend gives a Student t for it; the priors here weigh it.
"""

import math
from dataclasses import dataclass

import numpy as np

from abduce.audit.axioms import VIOLATED, Floats, Rows
from abduce.audit.grading import Grader, band_degree, stated_band
from abduce.audit.knowledge import Relation
from abduce.audit.trends import TAIL

UNIT_SLIP = 0.2
DECIMAL_SHIFTS = {10: 0.05, 100: 0.008, 1000: 0.004}
SWAPPED_DIGITS = 0.02
WRONG_VALUE = 0.6

# The density of any other error, by the factor that it is wrong by.
_FACTORS = np.log([1, 1.06, 1.15, 2, 2.7, 10, 1e3, 1e9])
_DENSITY = np.log([0.03, 0.05, 0.62, 0.62, 0.08, 0.015, 1e-3, 1e-4]) + math.log(WRONG_VALUE)
_NODES = np.linspace(-4, 4, 17)
_PEAK = math.gamma((TAIL + 1) / 2) / math.gamma(TAIL / 2) / math.sqrt(TAIL * math.pi)
_SMALL_COUNT = 8


@dataclass(frozen=True)
class Cause:
    name: str
    detail: str = ""
    exact: bool = True


UNKNOWN = Cause("wrong_value", exact=False)


class Causes:
    """Numbers for causes, so that arrays can hold them."""

    def __init__(self) -> None:
        self.listed = [UNKNOWN]
        self._numbers = {UNKNOWN: 0}

    def number(self, cause: Cause) -> int:
        if cause not in self._numbers:
            self._numbers[cause] = len(self.listed)
            self.listed.append(cause)
        return self._numbers[cause]


@dataclass(frozen=True)
class Weighed:
    """For each record: −ln of the prior's support for the shift, and the likeliest true value."""

    cost: Floats
    value: Floats
    low: Floats
    high: Floats
    cause: Rows


def error_density(shift: Floats) -> Floats:
    return np.exp(np.interp(np.abs(shift), _FACTORS, _DENSITY))


def unit_slips(grader: Grader, unit: str) -> list[tuple[float, float, Cause]]:
    """The factor that undoes each slip, its share of all slips, and its description.

    Each listed unit is half as likely as the one before, and a value is more often left in it
    than converted twice.
    """
    others = grader.model.figures.slips.get(unit, {})
    total = sum(0.5**place for place in range(len(others)))
    return [
        (
            size**power,
            0.5**place / total * share,
            Cause("unit_slip", f"{other} and {unit} mixed up"),
        )
        for place, (other, size) in enumerate(others.items())
        for power, share in ((1, 0.7), (-1, 0.3))
    ]


def _exact(grader: Grader, field: int, declared: Floats) -> list[tuple[Floats, Floats, Cause]]:
    """The true value under each cause that fixes one, with the cause's prior."""
    ones = np.ones_like(declared)
    slips = unit_slips(grader, grader.knowledge.fields[field].unit)
    found = [(declared * size, UNIT_SLIP * share * ones, cause) for size, share, cause in slips]
    for size, prior in DECIMAL_SHIFTS.items():
        dropped = Cause("dropped_digit", f"{size} times too small")
        added = Cause("extra_digit", f"{size} times too large")
        found += [(declared * size, prior * ones, dropped), (declared / size, prior * ones, added)]
    to_unit = grader.records.factors[field]
    typed = declared / to_unit * (1 + 1e-12)
    lead = 10 ** np.floor(np.log10(typed))
    for place, words in enumerate(("first and second", "second and third")):
        first, second = (np.floor(typed / lead * 10 ** (place + n)) % 10 for n in (0, 1))
        possible = (first != second) & ((second > 0) | (place > 0))
        change = possible * (second - first) * 9 * lead / 10 ** (place + 1) * to_unit
        cause = Cause("swapped_digits", f"its {words} digits")
        found.append((declared + change, SWAPPED_DIGITS * possible, cause))
    return found


def _solve(relation: Relation, columns: list[Floats], field: int, start: Floats) -> Floats:
    """The field's value that makes a definition hold, by Newton's method; NaN if there is none."""

    def residual(value: Floats) -> Floats:
        return relation.formula.logarithm([*columns[:field], value, *columns[field + 1 :]])

    value, step = start, 1e-6
    for _ in range(5):
        here = residual(value)
        slope = (residual(value * math.exp(step)) - here) / step
        value = value * np.exp(np.clip(-here / slope, -3, 3))
    return np.where(np.abs(residual(value)) < 1e-4, value, np.nan)


@np.errstate(all="ignore")
def weigh(
    grader: Grader, causes: Causes, field: int, values: Floats, shift: Floats, spread: Floats
) -> Weighed:
    """Weigh the hypothesis that `field` is wrong, given the trend's `shift` and `spread` for it.

    The prior is summed over a grid of values around the expected one and over the exact causes.
    Hard and definitional relations discount the values that they rule out.
    """
    declared, grid = values[:, field], len(_NODES)
    expected = declared * np.exp(-shift)
    nodes = expected[:, None] * np.exp(spread[:, None] * _NODES)
    width = np.repeat(spread[:, None] * (_NODES[1] - _NODES[0]), grid, axis=1)
    whole = grader.knowledge.fields[field].whole
    counted = whole & (expected < _SMALL_COUNT)
    nodes[counted] = np.arange(1, grid + 1)
    width[counted] = (nodes[counted] != declared[counted, None]) / nodes[counted]
    logs = np.log(nodes)
    prior = error_density(np.log(declared)[:, None] - logs) * width

    stated = [
        relation
        for relation in grader.knowledge.relations
        if relation.formula.comparison and field in relation.formula.reads
    ]
    columns = list(values.T)
    defined, tolerance, source = (
        np.full_like(declared, np.nan),
        np.zeros_like(declared),
        0 * counted,
    )
    for relation in reversed([r for r in stated if r.kind == "definitional"]):
        broken = band_degree(relation.formula.logarithm(columns), *stated_band(relation)) > VIOLATED
        solved = np.where(broken, _solve(relation, columns, field, expected), np.nan)
        found = ~np.isnan(solved)
        defined[found], tolerance[found] = solved[found], relation.tolerance
        source[found] = causes.number(Cause("wrong_value", f"recomputed from {relation.name}"))
    is_defined = ~np.isnan(defined)
    defined = np.where(is_defined, defined, declared)
    exact = _exact(grader, field, declared)
    nodes = np.column_stack([nodes, defined, *(value for value, _, _ in exact)])
    near = error_density(np.log(declared / defined)) * tolerance
    prior = np.column_stack([prior, near, *(share for _, share, _ in exact)])
    if whole:
        prior[:, grid + 1 :] *= np.abs(nodes - np.round(nodes))[:, grid + 1 :] < 1e-6

    distance = np.log(nodes / expected[:, None]) / spread[:, None]
    likelihood = np.exp(-(TAIL + 1) / 2 * np.log(1 + distance**2 / TAIL)) * (
        _PEAK / spread[:, None]
    )
    trial = [nodes if n == field else column[:, None] for n, column in enumerate(columns)]
    against = np.zeros((len(nodes), 1))
    for relation in stated:
        against = against + np.nan_to_num(
            band_degree(relation.formula.logarithm(trial), *stated_band(relation))
        )
    allowed = np.exp(against.min(axis=1, keepdims=True) - against)
    weight = prior * likelihood * allowed + 1e-300
    total, rows = weight.sum(axis=1), np.arange(len(values))

    value = np.exp(np.average(logs, axis=1, weights=weight[:, :grid]))
    value = np.where(counted, nodes[rows, weight[:, :grid].argmax(axis=1)], value)
    recomputed = is_defined & (allowed[:, grid if stated else 0] > 0.5)
    value, cause = np.where(recomputed, defined, value), source * recomputed
    best = weight[:, grid + 1 :].argmax(axis=1)
    named = weight[rows, grid + 1 + best] > total / 2
    value = np.where(named, nodes[rows, grid + 1 + best], value)
    cause = np.where(named, np.array([causes.number(c) for _, _, c in exact])[best], cause)

    mass = np.cumsum((likelihood * allowed)[:, :grid] * width + 1e-300, axis=1)
    low, high = (nodes[rows, (mass >= p * mass[:, -1:]).argmax(axis=1)] for p in (0.05, 0.95))
    low = np.where(recomputed, defined / (1 + tolerance), low)
    high = np.where(recomputed, defined * (1 + tolerance), high)
    if whole:
        value, low, high = (np.maximum(np.round(part), 1) for part in (value, low, high))
    return Weighed(-np.log(total), value, np.minimum(low, value), np.maximum(high, value), cause)
