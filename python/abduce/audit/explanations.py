"""Candidate explanations: sets of fields, each with its best repair and the violation left.

Costs are negative log-probabilities, so prices and violations add up. clingo makes the choice.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from abduce.audit.axioms import VIOLATED, Evidence, Flags, Floats, Rows, violating
from abduce.audit.causes import UNIT_SLIP, Cause, Causes, error_density, unit_slips, weigh
from abduce.audit.grading import Grader
from abduce.audit.nearest import nearest
from abduce.audit.trends import TAIL, Trend

PRICE = 3.5
"""The price of a field before any is learned."""

BEAMS = (8, 2)
"""How many pairs are tried, and how many sets of each larger size."""

PHYSICAL_SHARE = 0.2
"""The trend already holds most of what a physical relation says, so its degree counts for less."""

UNRESOLVED = 1.5
"""The further cost of each constraint that a repair leaves violated."""

SWAPPED_FIELDS = 0.03
SIBLING = 50.0
"""Above 1, because the repair is a known record, which is far likelier than the trend says."""

SAME = 0.005
MEASURED = 1.05
"""The range of a repair that further evidence has measured, as a factor either way."""


@dataclass(frozen=True)
class SuspectSets:
    """Arrays over records, candidates and fields. A candidate that does not apply leaves ∞."""

    left: Floats
    order: Rows
    """0 for a field that is kept; 1, 2 and so on for altered fields, the most suspect first."""
    repaired: Floats
    low: Floats
    high: Floats
    cause: Rows

    @property
    def altered(self) -> Flags:
        return self.order > 0

    @property
    def bits(self) -> NDArray[np.int64]:
        """Each set of fields as one number."""
        return self.altered @ (1 << np.arange(self.order.shape[2], dtype=np.int64))


def prices(grader: Grader) -> Floats:
    learned = grader.model.figures.prices
    return np.array(
        [learned.get(f.name, PRICE) - math.log(f.error_rate) for f in grader.knowledge.fields]
    )


def candidates(
    grader: Grader,
    rows: Rows,
    causes: Causes,
    most_fields: int = 3,
    evidence: Sequence[Evidence] = (),
) -> SuspectSets:
    values = grader.records.values[rows]
    trend = grader.trends.at(rows, values)
    parts = [
        _estimated(grader, causes, values, trend, sets, possible)
        for sets, possible in _likeliest_sets(trend, most_fields)
    ]
    proposed = [
        _exact(grader, values, trend, *move) for move in _proposed(grader, causes, rows, evidence)
    ]
    contradicted = _contradicted(grader, rows, evidence)
    _prefer_measured(causes, contradicted, parts[0], proposed)
    parts += proposed
    moves = [*_from_twin(grader, causes, values)]
    if most_fields > 1:
        moves += [
            *_swapped(grader, causes, values, trend),
            *_all_slipped(grader, causes, values, trend),
        ]
    parts += [_exact(grader, values, trend, *move) for move in moves]
    found = SuspectSets(
        *(np.concatenate([getattr(p, f.name) for p in parts], axis=1) for f in fields(SuspectSets))
    )

    if contradicted.any():  # Where only the evidence objects, other fields explain nothing.
        only = contradicted.any(axis=1) & ~violating(grader.degrees(rows, values))
        found.left[only[:, None] & ~(found.altered & contradicted[:, None]).any(axis=2)] = np.inf

    record, place = np.nonzero(np.isfinite(found.left))
    repaired = found.repaired[record, place]
    physical = grader.knowledge.of_kind("physical")[: len(grader.knowledge.relations)]
    degrees = grader.relation_degrees(rows[record], repaired)
    left = np.nansum(degrees * np.where(physical, PHYSICAL_SHARE, 1.0), axis=1)
    left += UNRESOLVED * (degrees > VIOLATED).sum(axis=1)
    for source in evidence:
        left += np.nansum(source.costs(rows[record], repaired), axis=1)
        left += UNRESOLVED * (source.degrees(rows[record], repaired) > VIOLATED).sum(axis=1)
    found.left[record, place] += left
    found.left[~np.isfinite(found.left) | _repeated(found.bits, found.left)] = np.inf
    return found


def _repeated(bits: NDArray[np.int64], cost: Floats) -> Flags:
    """The sets that another candidate of the same record reaches more cheaply."""
    order = np.lexsort((cost, bits), axis=1)
    ranked = np.take_along_axis(bits, order, axis=1)
    repeated = np.zeros(bits.shape, bool)
    np.put_along_axis(repeated, order[:, 1:], ranked[:, 1:] == ranked[:, :-1], axis=1)
    return repeated


def _likeliest_sets(trend: Trend, most_fields: int) -> Iterator[tuple[Rows, Flags]]:
    """Every single field, then by beam search the larger sets that remove the most misfit."""
    count, size = trend.declared.shape
    records = np.arange(count)[:, None]
    sets = np.broadcast_to(np.arange(size)[None, :, None], (count, size, 1))
    possible = trend.declared & (trend.count > 1)[:, None]
    yield sets, possible
    own = np.diagonal(trend.precision, axis1=1, axis2=2)[:, None]
    for members in range(1, min(most_fields, size - 1)):
        across = trend.precision[records[..., None], sets]
        block = np.take_along_axis(across, sets[:, :, None], axis=3)
        inverse = _inverse(np.where(possible[..., None, None], block, np.eye(members)))
        pull = trend.pull[records[..., None], sets]
        shift = (inverse * pull[:, :, None]).sum(axis=3)
        rest = trend.pull[:, None] - (across * shift[..., None]).sum(axis=2)
        room = own - (across * (inverse @ across)).sum(axis=2)
        free = (sets[..., None] != np.arange(size)).all(axis=2) & trend.declared[:, None]
        free &= (possible & (trend.count > members + 1)[:, None])[..., None]
        if members == 1:
            free &= np.triu(np.ones((size, size), bool))
        # A third or later field must remove some misfit of its own.
        free &= (members == 1) | (rest**2 > room)
        gain = (shift * pull).sum(axis=2)[..., None] + rest**2 / np.where(free, room, 1.0)
        gain = np.where(free, gain, -np.inf).reshape(count, -1)
        if members > 1:
            bits = (1 << sets).sum(axis=2)[..., None] | (1 << np.arange(size))
            gain[_repeated(bits.reshape(count, -1), -gain)] = -np.inf
        kept = np.argsort(-gain, axis=1, kind="stable")[:, : BEAMS[min(members, len(BEAMS)) - 1]]
        sets = np.concatenate([sets[records, kept // size], (kept % size)[..., None]], axis=2)
        possible = np.isfinite(gain[records, kept])
        yield sets, possible


def _inverse(blocks: Floats) -> Floats:
    return 1 / blocks if blocks.shape[-1] == 1 else np.asarray(np.linalg.inv(blocks), float)


def _surprise(misfit: Floats, count: Rows) -> Floats:
    """−ln of a Student t density of `count` dimensions, but for its determinant."""
    constant = np.array([math.lgamma((TAIL + n) / 2) for n in range(count.max(initial=0) + 1)])
    spread = count / 2 * math.log(TAIL * math.pi) - constant[count]
    return spread + (TAIL + count) / 2 * np.log1p(misfit / TAIL)


def _estimated(
    grader: Grader, causes: Causes, values: Floats, trend: Trend, sets: Rows, possible: Flags
) -> SuspectSets:
    """Sets whose true values the trend estimates, one field after another."""
    record, place = np.nonzero(possible)
    members, each = sets[record, place], np.arange(len(record))
    block = trend.precision[record[:, None, None], members[:, :, None], members[:, None]]
    pull = trend.pull[record[:, None], members]
    inverse = _inverse(block)
    shift = (inverse * pull[:, None]).sum(axis=2)
    rest = np.maximum(trend.misfit[record] - (shift * pull).sum(axis=1), 0)
    kept = trend.count[record] - members.shape[1]
    left = _surprise(rest, kept) - _surprise(trend.misfit, trend.count)[record]
    left += np.linalg.slogdet(block)[1] / 2
    inverse *= ((TAIL + rest) / (TAIL + kept))[:, None, None]

    repaired = values[record]
    declared = np.take_along_axis(repaired, members, axis=1)
    low, high = repaired.copy(), repaired.copy()
    order, cause = np.zeros(repaired.shape, np.intp), np.zeros(repaired.shape, np.intp)
    turns = np.argsort(-(shift**2) / np.diagonal(inverse, 0, 1, 2), axis=1, kind="stable")
    for step, turn in enumerate(turns.T):
        field, across = members[each, turn], inverse[each, turn]
        variance = across[each, turn]
        waiting = np.take_along_axis(order, members, axis=1) == 0
        so_far = np.take_along_axis(repaired, members, axis=1)
        guess = np.where(waiting, declared * np.exp(-shift), so_far)
        np.put_along_axis(repaired, members, guess, axis=1)
        repaired[each, field] = declared[each, turn]
        for number in np.unique(field):
            at = np.flatnonzero(field == number)
            found = weigh(
                grader, causes, number, repaired[at], shift[at, turn[at]], np.sqrt(variance[at])
            )
            left[at] += found.cost
            repaired[at, number], cause[at, number] = found.value, found.cause
            low[at, number], high[at, number], order[at, number] = found.low, found.high, step + 1
        settled = np.log(declared[each, turn] / repaired[each, field]) - shift[each, turn]
        shift = shift + across * (settled / variance)[:, None]
        inverse = inverse - across[:, :, None] * across[:, None] / variance[:, None, None]

    def spread_out(part: NDArray, absent: float) -> NDArray:
        whole = np.full(possible.shape + part.shape[1:], absent, part.dtype)
        whole[record, place] = part
        return whole

    parts = (order, repaired, low, high, cause)
    return SuspectSets(spread_out(left, np.inf), *(spread_out(part, 0) for part in parts))


Move = tuple[Floats, Floats, Rows]
"""One accident that fixes every true value: those values, its prior, and each field's cause."""


def _misfit_after(trend: Trend, shift: Floats) -> Floats:
    return Trend(trend.offset - shift, trend.precision, trend.declared).misfit


def _exact(
    grader: Grader, values: Floats, trend: Trend, repaired: Floats, prior: Floats, cause: Rows
) -> SuspectSets:
    shift = np.nan_to_num(np.log(values / repaired))
    altered = shift != 0
    possible = altered.any(axis=1) & (prior > 0) & (trend.count > 1)
    left = _surprise(_misfit_after(trend, shift), trend.count) - _surprise(
        trend.misfit, trend.count
    )
    left -= np.log(np.where(possible, prior, 1.0))
    # One accident altered them all, so all but one field's price is given back.
    count = np.maximum(altered.sum(axis=1), 1)
    left -= (altered * prices(grader)).sum(axis=1) * (count - 1) / count
    strength = np.abs(shift) * np.sqrt(np.diagonal(trend.precision, 0, 1, 2))
    order = (np.argsort(np.argsort(-strength, axis=1, kind="stable"), axis=1) + 1) * altered
    repaired = np.where(altered, repaired, values)
    left, repaired = np.where(possible, left, np.inf)[:, None], repaired[:, None]
    return SuspectSets(
        left, order[:, None], repaired, repaired.copy(), repaired.copy(), (cause * altered)[:, None]
    )


def _swapped(grader: Grader, causes: Causes, values: Floats, trend: Trend) -> Iterator[Move]:
    """The best exchange of two fields that have one unit."""
    units = [field.unit for field in grader.knowledge.fields]
    pairs = [p for p in itertools.combinations(range(len(units)), 2) if units[p[0]] == units[p[1]]]
    if not pairs:
        return
    first, second = np.array(pairs).T
    gap = np.log(values[:, first] / values[:, second])
    precision, each = trend.precision, np.arange(len(values))
    stiffness = precision[:, first, first] + precision[:, second, second]
    stiffness -= 2 * precision[:, first, second]
    gain = 2 * gap * (trend.pull[:, first] - trend.pull[:, second]) - gap**2 * stiffness
    best = np.where(np.abs(gap) > SAME, gain, -np.inf).argmax(axis=1)
    repaired, cause = values.copy(), np.zeros(values.shape, np.intp)
    with_field = [
        causes.number(Cause("swapped_fields", f"with {c}")) for c in grader.records.columns
    ]
    for one, other in ((first[best], second[best]), (second[best], first[best])):
        repaired[each, one], cause[each, one] = values[each, other], np.array(with_field)[other]
    yield repaired, SWAPPED_FIELDS * (np.abs(gap[each, best]) > SAME), cause


def _all_slipped(grader: Grader, causes: Causes, values: Floats, trend: Trend) -> Iterator[Move]:
    """The best slip of all fields of one unit, or of every field into its first listed slip."""
    units = np.array([field.unit for field in grader.knowledge.fields])
    slips = {str(unit): unit_slips(grader, unit) for unit in units}
    options = [
        {unit: slip} for unit in slips if (units == unit).sum() > 1 for slip in slips[unit][::2]
    ]
    options.append({unit: listed[0] for unit, listed in slips.items() if listed})
    factors = np.array([[o[u][0] if u in o else 1.0 for u in units] for o in options])
    numbers = np.array([[causes.number(o[u][2]) if u in o else 0 for u in units] for o in options])
    misfits = [_misfit_after(trend, -np.log(factor) * trend.declared) for factor in factors]
    best = np.argmin(misfits, axis=0)
    yield values * factors[best], np.full(len(values), UNIT_SLIP / len(options)), numbers[best]


def _from_twin(grader: Grader, causes: Causes, values: Floats) -> Iterator[Move]:
    """A record that is a fleet record but for one field, where it has a sibling variant's value."""
    fleet = grader.model.fleet
    if fleet is None:
        return
    twin, _ = nearest(fleet.values, values)
    gap = np.abs(np.log(values / fleet.values[twin]))
    repaired, cause = values.copy(), np.zeros(values.shape, np.intp)
    families = np.array(fleet.families)
    for row in np.flatnonzero(((gap > SAME).sum(axis=1) == 1) & ((gap <= SAME).sum(axis=1) > 2)):
        field = int(np.nanargmax(gap[row]))
        same = np.abs(np.log(fleet.values[:, field] / values[row, field])) <= SAME
        for sibling in np.flatnonzero(same & (families == families[twin[row]]))[:1]:
            detail = f"the value of {fleet.ids[sibling]} in a record of {fleet.ids[twin[row]]}"
            repaired[row, field] = fleet.values[twin[row], field]
            cause[row, field] = causes.number(Cause("sibling_value", detail))
    yield repaired, np.full(len(values), SIBLING), cause


def _proposed(
    grader: Grader, causes: Causes, rows: Rows, evidence: Sequence[Evidence]
) -> Iterator[Move]:
    """The values that further evidence points to."""
    values = grader.records.values[rows]
    for source in evidence:
        for name, proposal in source.proposals().items():
            field = grader.knowledge.names.index(name)
            repaired = values.copy()
            repaired[:, field] = value = np.where(proposal[rows] > 0, proposal[rows], np.nan)
            whole = grader.knowledge.fields[field].whole
            shift = np.log(values[:, field] / value)
            prior = error_density(shift) * (1 / value if whole else 0.15) * (np.abs(shift) > SAME)
            cause = Cause("wrong_value", f"from the {source.name} evidence", exact=whole)
            yield repaired, prior, np.full(values.shape, causes.number(cause))


def _contradicted(grader: Grader, rows: Rows, evidence: Sequence[Evidence]) -> Flags:
    """The fields that a violated axiom of further evidence reads."""
    values, names = grader.records.values[rows], grader.knowledge.names
    found = np.zeros(values.shape, bool)
    for source in evidence:
        reads = np.array([[name in axiom.fields for name in names] for axiom in source.axioms])
        found |= (source.degrees(rows, values) > VIOLATED) @ reads
    return found


def _prefer_measured(
    causes: Causes, contradicted: Flags, singles: SuspectSets, proposed: list[SuspectSets]
) -> None:
    """Where evidence contradicts a field and measures it, the trend's guess at it is withdrawn."""
    inexact = np.array([not cause.exact for cause in causes.listed])
    for part in proposed:
        measured = (part.altered & np.isfinite(part.left)[..., None])[:, 0]
        guessed = singles.altered & inexact[singles.cause] & (measured & contradicted)[:, None]
        singles.left[guessed.any(axis=2)] = np.inf
        spread = np.where(part.altered & inexact[part.cause], MEASURED, 1.0)
        part.low[:], part.high[:] = part.repaired / spread, part.repaired * spread
