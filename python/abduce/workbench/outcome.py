"""What the workbench examines: a fused scene, or the solution of rule files alone."""

from collections import defaultdict

from abduce.fusion.fused import Fused
from abduce.fusion.reasoning import Reasoning
from abduce.scene.data import Id
from abduce.scene.naming import as_number

Outcome = Fused | Reasoning
Labelling = dict[Id, frozenset[str]]
"""The classes of each object that has any."""


def reasoning_of(outcome: Outcome) -> Reasoning:
    return outcome.reasoning if isinstance(outcome, Fused) else outcome


def label_predicate(reasoning: Reasoning) -> str:
    """With no decision rules, the assignments are the labels."""
    program = reasoning.atoms.program
    return "label" if "label/2" in {*program.deriving, *program.facts} else "assign"


def labelling(outcome: Outcome) -> Labelling:
    reasoning = reasoning_of(outcome)
    found = defaultdict(set)
    if reasoning.answer.status in ("optimal", "feasible"):
        for label, number in zip(
            *reasoning.table(label_predicate(reasoning), str, str), strict=True
        ):
            found[as_number(number)].add(label)
    return {number: frozenset(labels) for number, labels in found.items()}
