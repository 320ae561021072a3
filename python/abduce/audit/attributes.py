"""Attributes, such as a wing's position, that further evidence contradicts.

No number can repair one, so clingo corrects each beside the explanation of the fields.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abduce.audit.axioms import VIOLATED, Axiom, Evidence, Flags, Floats, Rows
from abduce.audit.grading import Grader
from abduce.audit.records import CLASS
from abduce.audit.verdicts import Suspect


@dataclass(frozen=True)
class Contradiction:
    attribute: str
    shown: str
    source: str


def contradictions(
    grader: Grader, rows: Rows, evidence: Sequence[Evidence], degrees: Sequence[Floats]
) -> dict[int, list[Contradiction]]:
    """By row. `degrees` are those of each source, on the declared values of these rows."""
    found: dict[int, list[Contradiction]] = {}
    for source, its_degrees in zip(evidence, degrees, strict=True):
        for place, number in np.argwhere(its_degrees > VIOLATED).tolist():
            axiom, row = source.axioms[number], int(rows[place])
            if axiom.fields[0] in grader.knowledge.attributes:
                entry = Contradiction(axiom.fields[0], source.shown(row, axiom), source.name)
                found.setdefault(row, []).append(entry)
    return found


def about_fields(grader: Grader, axioms: Sequence[Axiom]) -> Flags:
    return np.array([a.fields[0] not in grader.knowledge.attributes for a in axioms], bool)


def with_corrections(
    grader: Grader, row: int, corrected: list[Contradiction], others: list[Suspect], sound: bool
) -> list[Suspect]:
    """The corrected attributes, then `others`, which explain what else the record violates.

    `sound` says whether every other axiom meets the stricter threshold.
    """
    records = grader.records
    # These choose the record's bands, so nothing is promised of it once they have changed.
    deciding = {CLASS}.union(*grader.knowledge.regimes.values())
    return [
        Suspect(
            field=records.attribute_columns.get(entry.attribute, entry.attribute),
            repair=entry.shown,
            declared=records.attributes[entry.attribute][row],
            range=None,
            cause="wrong_value",
            detail=f"from the {entry.source} evidence",
            exact=True,
            rank=1,
            together={},
            reached=sound and deciding.isdisjoint(other.attribute for other in corrected),
            least_change=None,
        )
        for entry in corrected
    ] + others
