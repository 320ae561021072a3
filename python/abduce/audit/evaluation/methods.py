"""The auditor and the methods that it is compared with, behind one interface."""

from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from abduce.audit.axioms import VIOLATED, Flags, Floats, Rows
from abduce.audit.check import check
from abduce.audit.grading import Grader
from abduce.audit.judgement import Judgement
from abduce.audit.model import Model
from abduce.audit.records import REGIME, Records


@dataclass(frozen=True)
class Alarms:
    score: Floats
    flagged: Flags
    degrees: Floats | None = None
    """Of the relations, for a method that judges them."""


@dataclass(frozen=True)
class Blame:
    suspects: Rows
    """The first two fields for each record, or −1."""
    repaired: Floats
    """The record with the first suspect repaired."""


class Method(Protocol):
    def judge(self, records: Records) -> Alarms: ...

    def blame(self, records: Records) -> Blame: ...


@dataclass(frozen=True)
class Auditor:
    model: Model
    alarm: bool = False
    least: bool = False
    """Repair by the least change that passes, where there is one."""

    def judge(self, records: Records) -> Alarms:
        grader = Grader(self.model, records)
        judged = Judgement(grader, grader.rows, (), self.alarm)
        outcomes, scores = judged.outcomes()
        relations = judged.degrees[:, : len(self.model.knowledge.relations)]
        return Alarms(np.array(scores), np.array(outcomes) == "incoherent", relations)

    def blame(self, records: Records) -> Blame:
        suspects, repaired = np.full((len(records), 2), -1), records.values.copy()
        for row, verdict in enumerate(check(self.model, records, suspects=2, alarm=self.alarm)):
            for place, suspect in enumerate(verdict.suspects[:2]):
                suspects[row, place] = field = records.columns.index(suspect.field)
                if not place:
                    value = (self.least and suspect.least_change) or suspect.repair
                    repaired[row, field] = value * records.factors[field]
        return Blame(suspects, repaired)


@dataclass(frozen=True)
class CrispRules:
    """The relations with their initial bands. The field in most violations is blamed."""

    initial: Model

    def _broken(self, grader: Grader, rows: Rows, values: Floats) -> Flags:
        return grader.relation_degrees(rows, values) > VIOLATED

    def judge(self, records: Records) -> Alarms:
        grader = Grader(self.initial, records)
        broken = self._broken(grader, grader.rows, records.values)
        return Alarms(broken.sum(axis=1) * 1.0, broken.sum(axis=1) > 0, broken.astype(float))

    def _reads(self) -> Flags:
        return self.initial.knowledge.reads[: len(self.initial.knowledge.relations)]

    def blame(self, records: Records) -> Blame:
        grader = Grader(self.initial, records)
        votes = self._broken(grader, grader.rows, records.values) @ (self._reads() * 1.0)
        votes += np.random.default_rng(0).random(votes.shape) - np.isnan(records.values)
        return Blame(np.argsort(-votes, axis=1)[:, :2], records.values)


class FellegiHolt(CrispRules):
    """The fewest fields whose change satisfies every crisp rule, with ties broken at random.

    A single field is tested on a grid of values, and takes the nearest that works. Failing that,
    any pair that touches every broken rule is taken.
    """

    def blame(self, records: Records) -> Blame:
        grader, values, random = (
            Grader(self.initial, records),
            records.values,
            np.random.default_rng(0),
        )
        broken, reads = self._broken(grader, grader.rows, values), self._reads()
        steps = np.geomspace(0.02, 7.5, 60)
        factors = np.exp(np.column_stack([steps, -steps]).ravel())
        works = np.full(values.shape, np.nan)
        for field in range(values.shape[1]):
            rows = np.flatnonzero(broken.any(axis=1) & ~broken[:, ~reads[:, field]].any(axis=1))
            trial = np.repeat(values[rows], len(factors), axis=0)
            trial[:, field] *= np.tile(factors, len(rows))
            fails = self._broken(grader, np.repeat(rows, len(factors)), trial).any(axis=1)
            good = ~fails.reshape(-1, len(factors))
            works[rows, field] = np.where(good.any(axis=1), factors[good.argmax(axis=1)], np.nan)
        pairs = np.array(list(combinations(range(values.shape[1]), 2)))
        covers = ~(broken @ ~reads[:, pairs].any(axis=2)) & ~np.isnan(values[:, pairs]).any(axis=2)
        suspects, repaired = np.full((len(records), 2), -1), values.copy()
        for row in np.flatnonzero(broken.any(axis=1)):
            if len(single := np.flatnonzero(works[row] > 0)):
                suspects[row, 0] = field = random.choice(single)
                repaired[row, field] *= works[row, field]
            elif covers[row].any():
                suspects[row] = random.permutation(random.choice(pairs[covers[row]]))
        return Blame(suspects, repaired)


class Mahalanobis:
    """One Gaussian over the logarithms for each regime, with an alarm at its 99th percentile."""

    def __init__(self, fleet: Records) -> None:
        regimes, logs = np.array(fleet.labels(REGIME)), np.log(fleet.values)
        self._gaussians = {}
        for regime in {"", *fleet.labels(REGIME)}:
            part = np.ma.masked_invalid(logs[(regimes == regime) | (not regime)])
            offset = (part - part.mean(axis=0)).filled(0)
            covariance = offset.T @ offset / len(part) + 1e-4 * np.eye(logs.shape[1])
            self._gaussians[regime] = part.mean(axis=0).filled(np.nan), covariance

    def _fit(self, records: Records) -> tuple[Floats, Floats, Floats]:
        """The tail probability's −ln, and each field's excess over its prediction and z-score."""
        from scipy.stats import chi2

        surprise, (excess, z) = np.zeros(len(records)), np.zeros((2, *records.values.shape))
        cases: dict[tuple[str, bytes], list[int]] = {}
        for row, regime in enumerate(records.labels(REGIME)):
            cases.setdefault((regime, np.isnan(records.values[row]).tobytes()), []).append(row)
        for (regime, _), rows in cases.items():
            mean, covariance = self._gaussians.get(regime, self._gaussians[""])
            known = np.flatnonzero(~np.isnan(records.values[rows[0]] + mean))
            precision = np.linalg.inv(covariance[np.ix_(known, known)])
            cells = np.ix_(np.array(rows), known)
            offset = np.log(records.values[cells]) - mean[known]
            pull = offset @ precision
            excess[cells], z[cells] = (
                pull / precision.diagonal(),
                pull / precision.diagonal() ** 0.5,
            )
            distance = (pull * offset).sum(axis=1)
            surprise[rows] = np.minimum(-chi2.logsf(distance, max(len(known), 1)), distance)
        return surprise, excess, z

    def judge(self, records: Records) -> Alarms:
        surprise = self._fit(records)[0]
        return Alarms(surprise, surprise > np.log(100))

    def blame(self, records: Records) -> Blame:
        _, excess, z = self._fit(records)
        suspects = np.argsort(-np.abs(z), axis=1)[:, :2]
        first = np.arange(z.shape[1]) == suspects[:, :1]
        return Blame(suspects, records.values * np.exp(-excess * first))
