"""From the explanations that clingo chose to each record's list of suspects."""

import math
from collections.abc import Sequence

import numpy as np

from abduce.audit.axioms import Evidence, Flags, Rows
from abduce.audit.causes import Cause, Causes
from abduce.audit.explanations import SuspectSets
from abduce.audit.grading import Grader
from abduce.audit.repair import as_typed, least_change, passes, significant
from abduce.audit.verdicts import Suspect

UNUSABLE_CELL = Cause("unusable_cell", "not a positive number", exact=False)


def list_suspects(
    grader: Grader,
    rows: Rows,
    violating: Flags,
    found: SuspectSets,
    chosen: list[list[int]],
    causes: Causes,
    evidence: Sequence[Evidence],
) -> list[list[Suspect]]:
    """`violating` says whether the usable values of each row violate anything."""
    records = grader.records
    # An unusable cell joins every explanation, and is the best one if nothing else is wrong.
    spoilt = np.zeros(found.order[:, 0].shape, bool)
    for place, row in enumerate(rows.tolist()):
        spoilt[place, list(records.unusable.get(row, ()))] = True
    alone = np.asarray(spoilt.any(axis=1))
    picks = [
        (place, choice, rank)
        for place, choices in enumerate(chosen)
        for rank, choice in enumerate(
            [-1] if alone[place] and not (violating[place] and choices) else choices, 1
        )
    ]
    places, choices, ranks = np.array(picks, np.intp).reshape(-1, 3).T
    at, spoilt = rows[places], spoilt[places]
    order = found.order[places, choices] * (choices >= 0)[:, None]
    values, low, high = (
        np.where(order > 0, part[places, choices], records.values[at])
        for part in (found.repaired, found.low, found.high)
    )
    cause = np.where(spoilt, causes.number(UNUSABLE_CELL), found.cause[places, choices])
    if len(gaps := np.flatnonzero(spoilt.any(axis=1))):
        likely, spread = grader.trends.predict(at[gaps], values[gaps])
        for part, side in ((values, 0), (low, -1.75), (high, 1.75)):
            part[gaps] = np.where(spoilt[gaps], likely * np.exp(side * spread), part[gaps])

    altered = (order > 0) | (spoilt & ~np.isnan(values))
    exact = np.array([listed.exact for listed in causes.listed])[cause]
    typed, low, high = (as_typed(grader, part, exact) for part in (values, low, high))
    reached = passes(grader, at, typed, altered, evidence)
    least = np.full_like(typed, np.nan)
    wanted = np.flatnonzero(reached & violating[places] & (ranks == 1))
    least[wanted] = least_change(grader, at[wanted], typed[wanted], altered[wanted], evidence)
    declared = significant(records.values[at] / records.factors, 12)

    pick, field = np.nonzero(altered)
    in_turn = np.lexsort((order[pick, field], pick))
    pick, field = pick[in_turn], field[in_turn]
    members: list[dict[str, float]] = [{} for _ in picks]
    for number, column, repair in zip(
        pick.tolist(), field.tolist(), typed[pick, field].tolist(), strict=True
    ):
        members[number][records.columns[column]] = repair
    suspects: list[dict[str, Suspect]] = [{} for _ in rows]
    cells = (part[pick, field].tolist() for part in (declared, low, high, least, cause))
    for number, column, was, lowest, highest, nearest, why in zip(
        pick.tolist(), field.tolist(), *cells, strict=True
    ):
        name, (place, _, rank), reason = records.columns[column], picks[number], causes.listed[why]
        if name not in suspects[place]:
            together = dict(members[number])
            suspects[place][name] = Suspect(
                name,
                together.pop(name),
                records.unusable[at[number]][column] if reason == UNUSABLE_CELL else was,
                (lowest, highest),
                reason.name,
                reason.detail,
                reason.exact,
                rank,
                together,
                bool(reached[number]),
                None if math.isnan(nearest) else nearest,
            )
    return [list(listed.values()) for listed in suspects]
