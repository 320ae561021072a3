"""The constraint that abduction points to: a relation that strains and reads a leading suspect."""

from collections.abc import Sequence

import numpy as np

from abduce.audit.axioms import Floats
from abduce.audit.grading import Grader
from abduce.audit.verdicts import Verdict

DISCOUNT = 0.1
"""What is left of a relation's degree for each step down the explanations."""


def implicated(grader: Grader, verdicts: Sequence[Verdict], degrees: Floats) -> Floats:
    """Each relation's degree, discounted by the rank of the best suspect that it reads.

    It is 0 for a relation that is masked or reads no suspect.
    """
    relations = len(grader.knowledge.relations)
    fields = {column: number for number, column in enumerate(grader.records.columns)}
    weights = np.zeros((len(verdicts), 1, len(grader.knowledge.fields)))
    for place, verdict in enumerate(verdicts):
        for suspect in verdict.suspects:
            if suspect.field in fields:
                weights[place, 0, fields[suspect.field]] = DISCOUNT ** (suspect.rank - 1)
    best = (weights * grader.knowledge.reads[:relations]).max(axis=2)
    return np.nan_to_num(degrees[:, :relations] * best)


def add_abduced(grader: Grader, verdicts: Sequence[Verdict], degrees: Floats) -> None:
    """Name the most implicated relation of each incoherent record, if it has one."""
    for verdict, weights in zip(verdicts, implicated(grader, verdicts, degrees), strict=True):
        if verdict.verdict == "incoherent" and weights.any():
            verdict.diagnosis["abduced"] = grader.knowledge.relations[weights.argmax()].name
