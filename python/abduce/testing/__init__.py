"""One-line assertions for tests of your own rules. Each failure explains itself.

An `outcome` is what `Fuser.fuse` or `solve` returns.
"""

from fractions import Fraction
from pathlib import Path
from typing import get_args

from abduce.engines.problem import Solver
from abduce.fusion.fused import Fused
from abduce.fusion.fuser import Fuser
from abduce.fusion.measure.evidence import Method
from abduce.fusion.reasoning import Reasoning
from abduce.fusion.reasoning.files import deduce_files
from abduce.program.grounding.provenance import Goal
from abduce.program.language.source import Source
from abduce.testing.directives import find_rule_tests as find_rule_tests
from abduce.testing.running import failures as failures
from abduce.workbench.check import check
from abduce.workbench.compare import compare, compare_engines
from abduce.workbench.explain import explain_atom, explain_object
from abduce.workbench.outcome import Outcome, labelling, reasoning_of

__tracebackhide__ = True  # pytest then shows the line of the user's test.


def solve(*programs: str | Path, delta: float | Fraction = 0, solver: Solver = "asp") -> Reasoning:
    """`abduce solve` on files (give a `Path`) and on rules written in place (give a `str`)."""
    return deduce_files(_sources(programs)).abduce(Fraction(str(delta)), solver)


def assert_passes(path: Path | str) -> None:
    """A rule test, which is an `.lp` file with `%!` comments, gets what it expects."""
    found = failures(path)
    _require(not found, *found)


def assert_clean(
    *programs: str | Path, model: Fuser | None = None, method: Method = "default"
) -> None:
    """`abduce check` has no warning."""
    warnings = check(_sources(programs), model, method).warnings
    _require(not warnings, *warnings)


def assert_holds(outcome: Outcome, atom: str) -> None:
    """An atom such as `error("fog",_,12)` is true."""
    if not _is_true(outcome, atom):
        raise AssertionError(explain_atom(outcome, atom))


def assert_not_holds(outcome: Outcome, atom: str) -> None:
    if _is_true(outcome, atom):
        raise AssertionError(explain_atom(outcome, atom))


def assert_labels(outcome: Outcome, number: int, *classes: str) -> None:
    """The object has exactly these labels, or none if none are given."""
    _solved(outcome)
    if labelling(outcome).get(number, frozenset()) != set(classes):
        raise AssertionError(explain_object(outcome, number, classes))


def assert_same_labels(first: Outcome, second: Outcome) -> None:
    """Two runs on one scene label every object alike."""
    comparison = compare({"first": _solved(first), "second": _solved(second)})
    _require(not comparison.differing, comparison)


def assert_engines_agree(outcome: Outcome) -> None:
    """All three engines run. ASP and IP give the same answer, and HS does no better."""
    comparison, own = compare_engines(outcome), reasoning_of(outcome).answer
    answers = {name: run.answer for name, run in comparison.runs.items()}
    _require("asp" in answers and answers["asp"] == answers.get("ip"), comparison)
    best = answers["asp"]
    _require(answers.get("hs", best).pred <= best.pred, comparison)
    _require(own.status != "optimal" or own == best, f"the run itself gave {own}", comparison)
    if isinstance(outcome, Fused) and (diagnosis := outcome.run.diagnosis):
        asp, ip, hs = map(diagnosis.solved_by, get_args(Solver))
        _require(asp == ip and hs[1] >= asp[1], "the diagnoses differ", asp, ip, hs)


def assert_infeasible(outcome: Outcome) -> None:
    """The rules cannot hold together."""
    answer = reasoning_of(outcome).answer
    _require(
        answer.status == "infeasible", f"the status is {answer.status}, with {answer.accepted}"
    )


def _sources(programs: tuple[str | Path, ...]) -> list[Source]:
    return [
        Source.read(program) if isinstance(program, Path) else Source(f"text {number}", program)
        for number, program in enumerate(programs, 1)
    ]


def _solved(outcome: Outcome) -> Reasoning:
    reasoning = reasoning_of(outcome)
    if reasoning.answer.status == "infeasible":
        raise AssertionError(reasoning.clash())
    _require(reasoning.answer.status != "unknown", "the solver found no hypothesis")
    return reasoning


def _is_true(outcome: Outcome, atom: str) -> bool:
    atoms = _solved(outcome).atoms
    return bool(Goal.read(atoms, atom).true_in(atoms))


def _require(condition: bool, *details: object) -> None:
    if not condition:
        raise AssertionError("\n".join(["", *map(str, details)]))
