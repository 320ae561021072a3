"""Auditing records with a fitted model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from abduce.audit.abduction import OPTIONS, Abduction
from abduce.audit.attributes import contradictions, with_corrections
from abduce.audit.axioms import Evidence
from abduce.audit.causes import Causes
from abduce.audit.diagnosis import add_abduced
from abduce.audit.explanations import candidates
from abduce.audit.grading import Grader
from abduce.audit.judgement import Judgement
from abduce.audit.model import Model
from abduce.audit.records import Records
from abduce.audit.repair import STRICT
from abduce.audit.suspects import list_suspects
from abduce.audit.verdicts import Verdict
from abduce.program import driver
from abduce.program.driver import Source
from abduce.support.errors import InputError
from abduce.support.progress import progress
from abduce.support.resources import ENCODINGS

_CHUNK = 1000


def check(
    model: Model,
    records: Records,
    *,
    evidence: Sequence[Evidence] = (),
    rules: Sequence[Source] = (),
    suspects: int = 3,
    most_fields: int = 3,
    alarm: bool = False,
    export: Path | None = None,
) -> list[Verdict]:
    """A verdict for each record, judged without reference to the others.

    `rules` are side constraints on abduction. With `alarm`, a network on the residuals raises the
    alarm and the axioms explain it. `export` is a folder for the abduction task.
    """
    if suspects < 1 or most_fields < 1:
        raise InputError("the numbers of suspects and of altered fields must be at least 1")
    if alarm and model.figures.alarm is None:
        raise InputError("the model has no alarm, because it was not trained")
    grader, causes = Grader(model, records), Causes()
    verdicts: list[Verdict] = []
    encoding, facts = [], []
    for start in progress(range(0, len(records), _CHUNK), "auditing"):
        rows = grader.rows[start : start + _CHUNK]
        judged = Judgement(grader, rows, evidence, alarm)
        found = candidates(grader, rows, causes, most_fields, evidence)
        contradicted = contradictions(grader, rows, evidence, judged.further)
        abduction = Abduction(grader, rows, found, judged.degrees, rules, contradicted)
        chosen = abduction.explain(suspects)
        listed = list_suspects(grader, rows, judged.violating, found, chosen, causes, evidence)
        for row, entries in contradicted.items():
            place = row - start
            corrected = [e for e in entries if (row, e.attribute) in abduction.corrected]
            others = listed[place] if judged.violating[place] or row in records.unusable else []
            sound = bool((judged.every[place] > STRICT).sum() == len(corrected))
            listed[place] = with_corrections(grader, row, corrected, others, sound)
        for verdict, its_suspects in zip(judged.verdicts(), listed, strict=True):
            verdict.suspects = its_suspects
            verdicts.append(verdict)
        add_abduced(grader, verdicts[start:], judged.degrees)
        if export:
            encoding = [*abduction.encoding(), Source.read(ENCODINGS / "audit" / "show.lp")]
            facts.append(abduction.facts(np.arange(len(rows)), abduction.possible, True))
    if export:
        driver.export([*encoding, Source("records.lp", "".join(facts))], export, OPTIONS)
    return verdicts
