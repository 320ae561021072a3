"""What the degrees say about each record: verdicts, diagnosis keys, alerts and notes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from abduce.audit import heads
from abduce.audit.attributes import about_fields
from abduce.audit.axioms import (
    VIOLATED,
    Axiom,
    Evidence,
    Floats,
    Rows,
    degree,
    smooth_maximum,
    violating,
)
from abduce.audit.grading import Grader
from abduce.audit.knowledge import UNUSABLE
from abduce.audit.nearest import nearest
from abduce.audit.records import CLASS
from abduce.audit.verdicts import Alert, Neighbour, Outcome, Stratum, Verdict, Violation

_UNUSABLE_DEGREE = float(degree(np.array(np.inf)))


def _outcomes(degrees: Floats) -> tuple[list[Outcome], list[float]]:
    """With nothing to check, the score is ln 2: a truth of one half."""
    scores = smooth_maximum(degrees)
    words = np.where(violating(degrees), "incoherent", "coherent")
    outcomes = np.where(np.isnan(scores), "unchecked", words)
    return outcomes.tolist(), np.nan_to_num(scores, nan=VIOLATED).tolist()


class Judgement:
    """The degrees of some rows in every stratum, and all that follows without abduction."""

    def __init__(
        self, grader: Grader, rows: Rows, evidence: Sequence[Evidence], alarm: bool
    ) -> None:
        self.grader, self.rows, self.evidence = grader, rows, evidence
        self.records, knowledge = grader.records, grader.knowledge
        self.values = self.records.values[rows]
        self.degrees = grader.degrees(rows, self.values)
        self.applies = ~(~self.records.applies[rows] @ knowledge.reads.T)
        self.further = [source.degrees(rows, self.values) for source in evidence]
        spoilt = [row in self.records.unusable for row in rows.tolist()]
        cells = np.where(spoilt, _UNUSABLE_DEGREE, np.nan)[:, None]
        self.every = np.hstack([cells, self.degrees, *self.further])
        self.axioms = [
            Axiom(UNUSABLE, "hard", ()),
            *knowledge.axioms,
            *(axiom for source in evidence for axiom in source.axioms),
        ]
        self.own = np.hstack([cells, self._alarm() if alarm else self.degrees])
        numeric = [
            d[:, about_fields(grader, e.axioms)]
            for e, d in zip(evidence, self.further, strict=True)
        ]
        self.violating = violating(np.hstack([self.own[:, 1:], *numeric]))
        """Whether each row violates anything that a change of its numbers could mend."""

    def _alarm(self) -> Floats:
        """The network's degree in place of the learned axioms'. Stated relations still decide."""
        grader, alarm = self.grader, self.grader.model.figures.alarm
        assert alarm is not None
        learned = np.array([axiom.learned for axiom in grader.knowledge.axioms])
        inputs = heads.positions(
            grader.residuals(self.rows, self.values), *grader.bands(self.rows)[:2]
        )
        odds = heads.alarm_odds(alarm, [axiom.name for axiom in grader.knowledge.axioms], inputs)
        masked = np.isnan(self.degrees[:, learned]).all(axis=1)
        return np.column_stack([self.degrees[:, ~learned], np.where(masked, np.nan, degree(odds))])

    def outcomes(self) -> tuple[list[Outcome], list[float]]:
        """The verdict and the score of each row, over all strata."""
        return _outcomes(np.hstack([self.own, *self.further]))

    def verdicts(self) -> list[Verdict]:
        """These have no suspects yet."""
        knowledge, records = self.grader.knowledge, self.records
        outcomes, scores = self.outcomes()
        names, everyone = [a.name for a in knowledge.axioms], [a.name for a in self.axioms]
        unchecked = (np.isnan(self.degrees) & self.applies).tolist()
        truths, available = np.exp(-self.every).round(4).tolist(), (~np.isnan(self.every)).tolist()
        violations, diagnoses = self._violations(), self._diagnoses()
        alerts, neighbours, strata = self._alerts(), self._neighbours(), self._strata()
        return [
            Verdict(
                records.ids[row],
                outcomes[place],
                scores[place],
                [violation.name for violation in violations[place]],
                list(compress(names, unchecked[place])),
                [],
                diagnoses[place] if outcomes[place] == "incoherent" else {},
                violations[place],
                dict(compress(zip(everyone, truths[place], strict=True), available[place])),
                alerts[place],
                neighbours[place],
                self._notes(row),
                strata[place],
            )
            for place, row in enumerate(self.rows.tolist())
        ]

    def _ranking(self) -> Rows:
        """Axioms by falling degree, but violated constraints before statistical axioms."""
        constraint = np.array([axiom.kind != "statistical" for axiom in self.axioms])
        lift = 1e6 * (constraint & (self.every > VIOLATED))
        return np.argsort(-(self.every + lift), axis=1, kind="stable")

    def _violations(self) -> list[list[Violation]]:
        records, names = self.records, self.grader.knowledge.names
        columns = dict(zip(names, records.columns, strict=True))
        precision = self.grader.trends.at(self.rows, self.values).precision
        own = np.sqrt(np.diagonal(precision, 0, 1, 2))
        leaning = (
            np.abs(precision) / np.where(own > 0, own, np.inf)[:, None] * (1 - np.eye(len(names)))
        )
        leaders = np.argsort(-leaning, axis=2, kind="stable")[..., :3]
        ranking = self._ranking()
        found: list[list[Violation]] = [[] for _ in self.rows]
        places, turns = np.nonzero(np.take_along_axis(self.every, ranking, axis=1) > VIOLATED)
        numbers = ranking[places, turns]
        degrees = self.every[places, numbers].round(3).tolist()
        for place, number, size in zip(places.tolist(), numbers.tolist(), degrees, strict=True):
            axiom, given = self.axioms[number], []
            fields = [columns.get(name, name) for name in axiom.fields]
            if axiom.kind == "statistical":
                field = names.index(axiom.fields[0])
                given = [
                    records.columns[f] for f in leaders[place, field] if leaning[place, field, f]
                ]
            elif axiom.name == UNUSABLE:
                fields = [records.columns[f] for f in records.unusable[self.rows[place]]]
            found[place].append(Violation(axiom.name, axiom.kind, size, fields, given))
        return found

    def _diagnoses(self) -> list[dict[str, str]]:
        names = [axiom.name for axiom in self.grader.knowledge.axioms]
        odds = heads.rank_constraints(self.grader.model.figures.second_head, names, self.degrees)
        found = [{"largest_violation": self.axioms[n].name} for n in self._ranking()[:, 0].tolist()]
        for place in np.flatnonzero(np.isfinite(odds).any(axis=1)):
            found[place]["second_head"] = names[odds[place].argmax()]
        return found

    def _alerts(self) -> list[list[Alert]]:
        knowledge = self.grader.knowledge
        names = [axiom.name for axiom in knowledge.axioms]
        critical = np.array([field.critical for field in knowledge.fields])
        absent = np.isnan(self.values) & self.records.applies[self.rows] & critical
        found: list[list[Alert]] = [[] for _ in self.rows]
        for place, field in np.argwhere(absent):
            unchecked = list(compress(names, knowledge.reads[:, field] & self.applies[place]))
            found[place].append(Alert(self.records.columns[field], unchecked))
        return found

    def _neighbours(self) -> list[Neighbour | None]:
        fleet = self.grader.model.fleet
        if fleet is None:
            return [None] * len(self.rows)
        twins, distances = nearest(fleet.values, self.values)
        return [
            Neighbour(fleet.ids[twin], distance) if distance >= 0 else None
            for twin, distance in zip(twins.tolist(), distances.round(4).tolist(), strict=True)
        ]

    def _notes(self, row: int) -> list[str]:
        records, groups = self.records, self.grader.model.figures.groups
        notes = [
            f"{records.columns[field]} holds {text!r}, which is not a positive number"
            for field, text in records.unusable.get(row, {}).items()
        ]
        group = groups[self.grader.trends.group[row]]
        name = records.attributes[CLASS][row] if CLASS in records.attributes else ""
        if not group.system_class and (name or groups[-1].system_class):
            cause = (
                f"the fleet has too few records of class {name!r}" if name else "no class is given"
            )
            notes.append(
                f"{cause}, so the pooled bands of all {group.regime or 'fleet'} records apply"
            )
        return notes + [note for source in self.evidence for note in source.notes(row)]

    def _strata(self) -> list[dict[str, Stratum]]:
        found: list[dict[str, Stratum]] = [{} for _ in self.rows]
        if not self.evidence:
            return found
        own = ("record", self.grader.knowledge.axioms, self.own, self.degrees, self.applies)
        further = [
            (source.name, source.axioms, degrees, degrees, np.ones(degrees.shape, bool))
            for source, degrees in zip(self.evidence, self.further, strict=True)
        ]
        for stratum, axioms, deciding, degrees, applies in (own, *further):
            names = [axiom.name for axiom in axioms]
            for place, (outcome, score) in enumerate(zip(*_outcomes(deciding), strict=True)):
                row = degrees[place]
                violated = [names[n] for n in np.argsort(-row, kind="stable") if row[n] > VIOLATED]
                unchecked = list(compress(names, np.isnan(row) & applies[place]))
                found[place][stratum] = Stratum(outcome, score, violated, unchecked)
        return found
