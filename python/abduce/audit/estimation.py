"""First estimates from a fleet that holds errors: initial bands, and each group's trend."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from abduce.audit.axioms import VIOLATED, Flags, Floats
from abduce.audit.grading import band_degree, stated_band
from abduce.audit.knowledge import Knowledge
from abduce.audit.model import FORMAT, Band, Figures, Group
from abduce.audit.records import CLASS, REGIME, Records
from abduce.audit.units import slip_factors

SMALLEST_GROUP = 4
MOST_INDICATORS = 40
GROSS = 6.0
"""A fleet value this many robust spreads from its class is taken for an error."""

# These were chosen on an aircraft fleet, with whole families left out.
FAMILY_DISCOUNT = 0.6  # Each of n variants of one design counts as n^−0.6 records.
OTHER_CLASS, OTHER_REGIME = 0.5, 0.1  # What a record of another kind counts for in a trend.
PRIOR_RECORDS = 2.0  # What the relations count for in a trend.
NEW_FAMILY = 2.2  # The variance of a new family, over that of the fleet.
NOISE = 0.01  # Rounding in every declared figure.
ROBUST_TAIL = 10.0

Key = tuple[str, str]


@dataclass(frozen=True)
class Estimate:
    """Untrained figures. `centre` and `spread` put each group's residuals on one scale."""

    figures: Figures
    centre: Floats
    spread: Floats


def family_weights(records: Records) -> Floats:
    sizes = Counter(records.families)
    return np.array([sizes[family] for family in records.families], float) ** -FAMILY_DISCOUNT


def groups_of(records: Records) -> dict[Key, Flags]:
    """The members of the whole fleet, of each regime, and of each class in a regime, in turn."""
    regimes, classes = np.array(records.labels(REGIME)), np.array(records.labels(CLASS))
    keys = {("", ""), *((regime, "") for regime in regimes), *zip(regimes, classes, strict=True)}
    found = {}
    for regime, name in sorted(keys, key=lambda key: (bool(key[1]), key)):
        members = (classes == name) & (regimes == regime) if name else regimes == regime
        if not regime and not name:
            found["", ""] = np.ones(len(records), bool)
        elif members.sum() >= SMALLEST_GROUP:
            found[str(regime), str(name)] = members
    return found


def _finite_columns(table: Floats) -> list[Floats]:
    return [column[np.isfinite(column)] for column in table.T]


def _deviations(logarithms: Floats, groups: dict[Key, Flags]) -> tuple[Floats, Floats]:
    """Each value's distance from the median of its narrowest group, and that group's spread."""
    deviation, spread = np.full_like(logarithms, np.nan), np.ones_like(logarithms)
    for members in groups.values():
        for relation, column in enumerate(_finite_columns(logarithms[members])):
            if len(column) >= SMALLEST_GROUP:
                middle = np.median(column)
                deviation[members, relation] = logarithms[members, relation] - middle
                spread[members, relation] = 1.4826 * np.median(np.abs(column - middle))
    typical = [np.median(np.abs(c)) * 1.4826 if len(c) else 0 for c in _finite_columns(deviation)]
    return deviation, np.maximum(np.maximum(spread, typical), 0.05)


def screen(knowledge: Knowledge, fleet: Records) -> Flags:
    """The cells to leave out: in each grossly wrong record, the field most to blame, repeatedly."""
    reads = knowledge.reads[: len(knowledge.relations)].astype(float)
    groups, dropped = groups_of(fleet), np.zeros(fleet.values.shape, bool)
    for _ in range(4):
        logarithms = knowledge.logarithms(np.where(dropped, np.nan, fleet.values))
        distance = np.abs(np.divide(*_deviations(logarithms, groups)))
        for number, relation in enumerate(knowledge.relations):
            if relation.formula.comparison:
                degrees = band_degree(logarithms[:, number], *stated_band(relation))
                held = 0 * degrees if relation.kind == "definitional" else np.nan
                distance[:, number] = np.where(degrees > VIOLATED, np.inf, held)
        share = (distance > GROSS / 2) @ reads / (~np.isnan(distance) @ reads + 0.5)
        blame = share * ((distance > GROSS) @ reads > 0)
        rows = np.flatnonzero(blame.any(axis=1))
        dropped[rows, blame[rows].argmax(axis=1)] = True
    return dropped


def widened_range(column: Floats) -> tuple[float, float]:
    """[0.88 · least, 1.12 · greatest], in logarithms."""
    return float(column.min()) + math.log(0.88), float(column.max()) + math.log(1.12)


def estimate(knowledge: Knowledge, fleet: Records) -> Estimate:
    """Figures from a screened fleet."""
    groups, weights = groups_of(fleet), family_weights(fleet)
    logarithms = knowledge.logarithms(fleet.values)
    deviation, _ = _deviations(logarithms, groups)
    indicators, table = _with_indicators(knowledge, fleet)
    regimes, classes = np.array(fleet.labels(REGIME)), np.array(fleet.labels(CLASS))
    counts = np.isfinite(np.hstack([logarithms, fleet.values])).sum(axis=0)
    shape = (len(groups), len(knowledge.axioms))
    centre, spread, fitted = np.zeros(shape), np.ones(shape), []
    for number, ((regime, name), members) in enumerate(groups.items()):
        kin = groups.get((regime, ""), groups["", ""])
        typical = np.array([_root_mean_square(c) for c in _finite_columns(deviation[kin])])
        bands = {}
        for place, axiom in enumerate(knowledge.axioms):
            if counts[place] < SMALLEST_GROUP:
                continue
            if axiom.kind == "statistical":
                bands[axiom.name] = Band(-3.5, 3.5, 2.0)
            elif axiom.learned:
                middle, width, limits = _first_band(
                    logarithms[:, place], weights, (members, kin, groups["", ""]), typical[place]
                )
                centre[number, place], spread[number, place] = middle, width
                bands[axiom.name] = Band(*limits, 3 / width)
        nearness = np.where((regimes == regime) | (not regime), 1.0, OTHER_REGIME)
        nearness *= np.where((classes == name) | (not name), 1.0, OTHER_CLASS)
        share = weights * nearness * weights[kin].sum() / (weights @ nearness)
        prior = _prior(knowledge, fleet.values[kin], typical, len(indicators))
        mean, covariance = _student(table, share, prior, len(knowledge.fields))
        fitted.append(
            Group(regime, name, int(members.sum()), _short(mean), _short(covariance), bands)
        )
    figures = Figures(
        FORMAT,
        "",
        {field.name: field.unit for field in knowledge.fields},
        {r.name: r.formula.text for r in knowledge.relations if r.kind == "physical"},
        indicators,
        slip_factors(knowledge),
        fitted,
    )
    return Estimate(figures, centre, spread)


def _short(array: Floats) -> list:
    return np.round(array, 8).tolist()


def _root_mean_square(column: Floats) -> float:
    return math.sqrt(np.minimum(column**2, 0.25).mean()) + NOISE if len(column) else math.nan


def _first_band(
    column: Floats, weights: Floats, choices: tuple[Flags, ...], typical: float
) -> tuple[float, float, tuple[float, float]]:
    """The centre, spread and widened range from the first choice of records that has enough."""
    usable = (members & np.isfinite(column) for members in choices)
    known = next(members for members in usable if members.sum() >= SMALLEST_GROUP)
    values, shares = column[known], weights[known]
    middle = float(np.average(values, weights=shares))
    usual = 0.2 if math.isnan(typical) else typical
    variance = (shares @ (values - middle) ** 2 + 8 * usual**2) / (shares.sum() + 7)
    return middle, math.sqrt(variance), widened_range(values)


def _with_indicators(knowledge: Knowledge, fleet: Records) -> tuple[list[Key], Floats]:
    """The logarithms of the fields, and a 0/1 column for each common value of an attribute."""
    labels = {name: np.array(fleet.labels(name)) for name in (REGIME, *knowledge.attributes)}
    counts = Counter((name, str(v)) for name, column in labels.items() for v in column if v)
    common = sorted((key for key, n in counts.items() if n > 1), key=lambda k: (-counts[k], k))
    indicators = sorted(common[:MOST_INDICATORS])
    columns = [np.where(labels[n] == "", np.nan, labels[n] == value) for n, value in indicators]
    return indicators, np.column_stack([np.log(fleet.values), *columns])


def _prior(knowledge: Knowledge, values: Floats, spreads: Floats, indicators: int) -> Floats:
    """The covariance that the relations alone imply, linearised at a typical record."""
    size, step = len(knowledge.fields), 1e-4
    typical = np.array([np.log(c).mean() if len(c) else np.nan for c in _finite_columns(values)])
    moved = knowledge.logarithms(np.exp(typical + step * np.eye(size + 1, size)))
    with np.errstate(invalid="ignore"):
        slopes = (moved[:-1] - moved[-1]) / step / spreads
    used = np.isfinite(slopes).all(axis=0) & ~knowledge.of_kind("hard")[: len(spreads)]
    prior = 0.5 * np.eye(size + indicators)
    prior[:size, :size] = np.linalg.inv(slopes[:, used] @ slopes[:, used].T + 0.3 * np.eye(size))
    return prior


def _student(table: Floats, weights: Floats, prior: Floats, fields: int) -> tuple[Floats, Floats]:
    """Expectation-maximisation for a Student t with missing values, shrunk towards the prior."""
    known = ~np.isnan(table)
    filled = np.where(known, table, 0.0)
    mean = weights @ filled / np.maximum(weights @ known, 1e-9)
    covariance = np.diag((np.where(known, table - mean, 0.0) ** 2).mean(axis=0) + 1e-3)
    patterns: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(~known.all(axis=1)).tolist():
        patterns.setdefault(known[row].tobytes(), []).append(row)
    for step in range(10):
        precision, unseen = np.linalg.inv(covariance), np.zeros_like(covariance)
        offset = np.where(known, table - mean, 0.0)
        for rows in map(np.array, patterns.values()):
            gaps = np.flatnonzero(~known[rows[0]])
            left = np.linalg.inv(precision[np.ix_(gaps, gaps)])
            offset[np.ix_(rows, gaps)] = -offset[rows] @ precision[:, gaps] @ left
            unseen[np.ix_(gaps, gaps)] += left * weights[rows].sum()
        misfit = (offset @ precision * offset).sum(axis=1)
        trust = weights * ((ROBUST_TAIL + fields) / (ROBUST_TAIL + misfit) if step > 1 else 1)
        shift = trust @ offset / trust.sum()
        mean, offset = mean + shift, offset - shift
        scatter = (offset * trust[:, None]).T @ offset + unseen * trust.sum() / weights.sum()
        covariance = (scatter + PRIOR_RECORDS * prior) / (trust.sum() + PRIOR_RECORDS)
        covariance += NOISE**2 * np.eye(len(mean))
    return mean, NEW_FAMILY * (covariance + covariance.T) / 2
