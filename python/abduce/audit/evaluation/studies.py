"""The studies of `audit evaluate`. Each gives tables of scores by method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from abduce.audit import heads
from abduce.audit.axioms import VIOLATED
from abduce.audit.check import check
from abduce.audit.corruption import Corruptions, corrupt
from abduce.audit.diagnosis import implicated
from abduce.audit.estimation import screen
from abduce.audit.evaluation import measures
from abduce.audit.evaluation.falsification import evasion
from abduce.audit.evaluation.measures import CLEAN, Scores
from abduce.audit.evaluation.methods import Auditor, CrispRules, FellegiHolt, Mahalanobis, Method
from abduce.audit.fit import SMALLEST_FLEET, fit
from abduce.audit.grading import Grader
from abduce.audit.knowledge import Knowledge
from abduce.audit.model import Model
from abduce.audit.records import CLASS, Records
from abduce.support.errors import InputError

Table = tuple[str, dict[str, Scores]]
AUDITOR, ALARM = "abduce", "MLP alarm, explained by abduce"


def _with_controls(clean: Records, wrong: Corruptions) -> Corruptions:
    source = np.concatenate([np.arange(len(clean)), wrong.source])
    values = np.vstack([clean.values, wrong.records.values])
    return Corruptions(
        clean.take(source).with_values(values),
        source,
        np.concatenate([np.full(len(clean), CLEAN), wrong.kinds]),
        clean.values[source],
        np.vstack([np.zeros(clean.values.shape, bool), wrong.altered]),
    )


@dataclass(frozen=True)
class Evaluation:
    """Fit on `fleet`, and test on corruptions of `records`, which should be of other families."""

    knowledge: Knowledge
    fleet: Records
    records: Records
    edits: Corruptions | None = None
    count: int = 2000
    impute: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.clean) < SMALLEST_FLEET or self.count < 1:
            raise InputError(f"give at least {SMALLEST_FLEET} sound test records and 1 corruption")

    @cached_property
    def model(self) -> Model:
        return fit(self.knowledge, self.fleet, seed=self.seed)

    @cached_property
    def methods(self) -> dict[str, Method]:
        initial = fit(self.knowledge, self.fleet, trained=False)
        return {
            AUDITOR: Auditor(self.model),
            "abduce, initial bands": Auditor(initial),
            ALARM: Auditor(self.model, alarm=True),
            "crisp rules": CrispRules(initial),
            "Fellegi-Holt": FellegiHolt(initial),
            "Mahalanobis": Mahalanobis(self.fleet),
        }

    @cached_property
    def clean(self) -> Records:
        """The test records that have no gross error of their own."""
        spoilt = screen(self.knowledge, self.records).any(axis=1)
        spoilt |= (~np.isnan(self.records.values)).sum(axis=1) < 2
        spoilt[list(self.records.unusable)] = True
        return self.records.take(np.flatnonzero(~spoilt))

    def _trial(self, clean: Records) -> Corruptions:
        count = max(self.count * len(clean) // len(self.clean), 1)
        return _with_controls(clean, corrupt(self.knowledge, clean, count, self.seed + 1))

    @cached_property
    def trial(self) -> Corruptions:
        return self._trial(self.clean)

    def _edited(self, title: str, trial: Corruptions) -> Iterator[Table]:
        alarms = {name: method.judge(trial.records) for name, method in self.methods.items()}
        yield f"{title}: detection", {n: measures.detection(a, trial) for n, a in alarms.items()}
        methods = {n: method for n, method in self.methods.items() if n != ALARM}
        methods["abduce, least change"] = Auditor(self.model, least=True)
        found = {name: measures.localisation(method, trial) for name, method in methods.items()}
        yield f"{title}: altered fields found, and mean log error after repair", found

    def fields(self) -> Iterator[Table]:
        yield from self._edited("Generated corruptions", self.trial)
        if self.edits is not None:
            yield from self._edited("Given edits", self.edits)

    def constraints(self) -> Iterator[Table]:
        """A generator label marks a relation that an edit took outside its widened range.

        The ranges are never the trained bands. They span all records, as in the paper, or the test
        records alone. A corruption that leaves no range has no such label, and is set aside.
        """
        trial, values = self.trial, self.trial.records.values
        touched = measures.intervention_labels(self.knowledge, trial)
        names = (AUDITOR, "abduce, initial bands", "crisp rules")
        degrees = {
            n: d for n in names if (d := self.methods[n].judge(trial.records).degrees) is not None
        }
        grader = Grader(self.model, trial.records)
        odds = heads.rank_constraints(
            self.model.figures.second_head,
            [axiom.name for axiom in self.knowledge.axioms],
            grader.degrees(grader.rows, values),
        )
        degrees["abduce, second head"] = np.logaddexp(0, odds[:, : touched.shape[1]])
        abduced = implicated(grader, check(self.model, trial.records), degrees[AUDITOR])
        labellings = {"intervention labels": (touched, np.ones(len(values), bool))}
        for span, records in (("all", self.fleet.followed_by(self.clean)), ("test", self.clean)):
            oracle = Grader(fit(self.knowledge, records, trained=False), trial.records)
            broken = touched & (oracle.relation_degrees(oracle.rows, values) > VIOLATED)
            kept = broken.any(axis=1) | (trial.kinds == CLEAN)
            labellings[f"generator labels from the ranges of {span} records"] = broken, kept
        for title, (labels, rows) in labellings.items():
            scores = {n: measures.diagnosis(d[rows], labels[rows]) for n, d in degrees.items()}
            scores["abduce, abduced"] = measures.diagnosis(
                degrees[AUDITOR][rows], labels[rows], abduced[rows]
            )
            yield f"Constraints, {title}", scores

    def hidden(self) -> Iterator[Table]:
        trial, random = self.trial, np.random.default_rng(self.seed)
        table: dict[str, Scores] = {name: {} for name in self.methods}
        for rate in (0.1, 0.3, 0.5):
            values = np.where(random.random(trial.truth.shape) < rate, np.nan, trial.records.values)
            if self.impute:
                grader = Grader(self.model, trial.records)
                gaps = np.isnan(values) & trial.records.applies
                values = np.where(gaps, grader.trends.predict(grader.rows, values)[0], values)
            for name, method in self.methods.items():
                scores = measures.detection(method.judge(trial.records.with_values(values)), trial)
                table[name][f"AUROC {rate:.0%}"] = scores["AUROC"]
                table[name][f"false alarms {rate:.0%}"] = scores["false alarms"]
        yield f"Fields hidden at random, and {'imputed' if self.impute else 'masked'}", table

    def classes(self) -> Iterator[Table]:
        classes, tested = np.array(self.fleet.labels(CLASS)), np.array(self.clean.labels(CLASS))
        table = {}
        for name in sorted(set(classes) & set(tested) - {""}):
            others = self.fleet.take(np.flatnonzero(classes != name))
            if len(others) >= SMALLEST_FLEET:
                trial = self._trial(self.clean.take(np.flatnonzero(tested == name)))
                methods = replace(self, fleet=others).methods
                for method in (AUDITOR, ALARM, "crisp rules", "Mahalanobis"):
                    scores = measures.detection(methods[method].judge(trial.records), trial)
                    scores["scale found"] = measures.localisation(methods[method], trial).get(
                        "scale", np.nan
                    )
                    table[f"{name}: {method}"] = scores
        yield "A whole class left out of the fleet", table

    def falsification(self) -> Iterator[Table]:
        lies = corrupt(
            self.knowledge, self.clean, self.count // 20 + 1, self.seed + 2, {"scale": 1}
        )
        names = (AUDITOR, ALARM, "crisp rules", "Mahalanobis")
        yield "Lies that pass", {n: evasion(self.knowledge, self.methods[n], lies) for n in names}


def as_text(title: str, table: dict[str, Scores]) -> str:
    columns = list(dict.fromkeys(name for scores in table.values() for name in scores))
    width = max(map(len, table), default=0)
    lines = [title, "  ".join([" " * width, *(name.rjust(5) for name in columns)])]
    for method, scores in table.items():
        cells = (
            f"{scores.get(name, np.nan):.3f}".replace("nan", "-").rjust(max(len(name), 5))
            for name in columns
        )
        lines.append("  ".join([method.ljust(width), *cells]))
    return "\n".join(lines) + "\n"
