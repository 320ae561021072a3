"""Running a rule test under each of its methods and solvers."""

from collections.abc import Iterator
from pathlib import Path

from abduce.fusion.fuser import Fuser
from abduce.fusion.measure.evidence import Method
from abduce.fusion.model.rule_files import for_method, unfitted_rules
from abduce.fusion.reasoning import Deduction, Rules
from abduce.fusion.reasoning.files import deduce_files, deduce_stated
from abduce.program import relations
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source, screen
from abduce.support.errors import InputError
from abduce.support.resources import ENCODINGS
from abduce.testing.directives import RuleTest
from abduce.testing.expectations import unmet

_STAND_INS = {"measured_reliability/4": "equal_shares.lp", "doubt/4": "scores_at_their_word.lp"}


def failures(path: Path | str) -> list[str]:
    """What the test expects and does not get, each with its explanation.

    A mistake in the test or in the rules raises an InputError instead.
    """
    test = RuleTest.read(Path(path))
    runs: dict[str, list[str]] = {}
    for name, deduction in _deductions(test):
        for solver in test.solvers:
            reasoning = deduction.abduce(test.delta, solver, shortcut=False)
            for step in unmet(reasoning, test.expected):
                runs.setdefault(str(step), []).append(f"{name}{solver}")
    # Runs that fail alike share one explanation.
    several = len(test.solvers) > 1 or len(test.methods) > 1
    return [
        f"{text}\n  (under {', '.join(names)})" if several else text for text, names in runs.items()
    ]


def _deductions(test: RuleTest) -> Iterator[tuple[str, Deduction]]:
    if not test.methods:
        yield "", deduce_files(test.sources(), test.time_limit, test.own_domain)
    for method in test.methods:
        yield f"{method} with ", _with_decision(test, method)


def _with_decision(test: RuleTest, method: Method) -> Deduction:
    """The test's facts stand for all that Python would measure. Most that it omits are empty."""
    sources = test.sources()
    own = {source.name for source in screen(sources)}
    program = Program(sources)
    missing = _STAND_INS.keys() - program.facts.keys() - program.deriving.keys()
    names = ["detected.lp", *(_STAND_INS[predicate] for predicate in sorted(missing))]
    sources += (Source.read(ENCODINGS / "fusion" / name) for name in names)
    if test.model:
        fuser = Fuser.load(test.model)
        rules = fuser.rules(method, sources)
        epsilon = fuser.learned.paper_epsilon if method == "paper" else fuser.learned.epsilon
    else:
        rules, epsilon = Rules([*for_method(unfitted_rules(), method).values(), *sources]), 0
    stated = rules.facts.keys() | rules.deriving.keys()
    if "predicts/3" in rules.facts and "detects/3" not in stated:
        raise InputError(f"{test.source.name}: under a method, state detects/3, not predicts/3")
    read = {p for rule in rules.rules if rule.source not in own for p in rule.shape.reads}
    absent = read - stated - {"budget/2"}
    facts = {p: tuple(relations.empty(p)) for p in absent if relations.arity(p)}
    return deduce_stated(rules, facts, epsilon, test.time_limit)
