"""A fusion program, and the part of it that makes up the abduction task."""

import logging
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from abduce.engines.problem import Encoding
from abduce.fusion.reasoning.shipped import missing_from
from abduce.program.grounding.database import Database
from abduce.program.language import lint
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.syntax import Statement
from abduce.program.relations import text_of
from abduce.support.errors import InputError
from abduce.support.resources import ENCODINGS, LOGIC

_CANDIDATES = frozenset({"pair/2", "pair_rank/3"})
_RESULTS = ("label/2", "backs/4", "trusted/3", "viable/2", "corrected/4")
# Where a rule file may bring in a new name.
_MODELS = (("predicts/3", 0), ("model/1", 0))
_CLASSES = (("predicts/3", 1), ("class/1", 0), ("is_a/2", 1))
_MOST_WARNINGS = 10

log = logging.getLogger(__name__)


@cache
def stock_domain() -> tuple[Source, ...]:
    """Π_helper and Π_dom as shipped."""
    return tuple(Source.read(LOGIC / "fusion" / name) for name in ("helper.lp", "domain.lp"))


@cache
def encodings() -> tuple[Source, ...]:
    names = ("abduce.lp", "objective.lp", "show.lp")
    return tuple(Source.read(ENCODINGS / "fusion" / name) for name in names)


class Rules(Program):
    """The given sources, Π_helper and Π_dom among them, with the search encodings."""

    def __init__(self, sources: Iterable[Source]) -> None:
        sources = list(sources)
        super().__init__([*sources, *missing_from(sources, encodings())])
        lint.refuse_quoted_numbers(self)
        self.warned = False
        for rule in self.rules:
            if "budget/2" in rule.shape.reads and rule not in self.abduction:
                raise InputError(f"{rule.place}: only the rules of the search can read budget/2")

    def warnings(
        self, supplied: Collection[str], models: Collection[str], classes: Collection[str]
    ) -> list[str]:
        """Likely slips, given the predicates that Python supplies and the names, as terms."""
        found = [*lint.unknown_predicates(self, {*supplied, "epsilon/1", "budget/2"}, _RESULTS)]
        for kind, known, makers in (("model", models, _MODELS), ("class", classes, _CLASSES)):
            if known or "predicts/3" in self.facts:
                found += lint.unknown_names(self, kind, makers[0], known, makers)
        return found

    def warn_once(self, atoms: Database) -> None:
        if not self.warned:
            self.warned = True
            models, fitted, classes = (
                set(map(text_of, atoms.stated(predicate)[0].tolist()))
                for predicate in ("model/1", "fitted_model/1", "class/1")
            )
            warnings = self.warnings(atoms.facts, models | fitted, classes)
            for warning in warnings[:_MOST_WARNINGS]:
                log.warning("warning: %s", warning)
            if len(warnings) > _MOST_WARNINGS:
                log.warning("there are more warnings: `abduce check` lists them all")

    @cached_property
    def checks(self) -> list[Statement]:
        """The constraints that hold or fail whatever the hypothesis is."""
        constraints = (rule for rule in self.searching if rule.shape.is_constraint)
        return [rule for rule in constraints if not rule.shape.reads & self.guessed]

    @cached_property
    def chosen(self) -> frozenset[str]:
        """The predicates that the search settles. The other guessed ones are the decision."""
        involved = (p for rule in self.searching for p in rule.shape.reads | rule.shape.derives)
        return self.closure(involved) & self.guessed

    @cached_property
    def abduction(self) -> list[Statement]:
        searching = set(self.searching) - set(self.checks)
        return [r for r in self.rules if r in searching or r.shape.derives & self.chosen]

    @cached_property
    def departure(self) -> str | None:
        """The first way in which the task differs from the one that all three engines solve."""
        own, stock = self._task, _stock()._task
        if extra := [rule for meaning, rule in own.items() if meaning not in stock]:
            return f"the rule at {extra[0]}"
        if missing := [rule for meaning, rule in stock.items() if meaning not in own]:
            return f"a program without the rule {missing[0].text}"
        for word, definition in _stock().definitions.items():
            if (mine := self.definitions.get(word)) is None:
                return f"a program without {definition.text}"
            if mine.fill(mine.shape.terms[0]) != definition.fill(definition.shape.terms[0]):
                return f"the constant at {mine}"
        if stated := sorted(self.facts.keys() & (self.chosen | _CANDIDATES)):
            return f"the facts of {stated[0]}"
        return None

    @cached_property
    def encoding(self) -> Encoding:
        """How far the search is still the shipped one."""
        if {source.text for source in encodings()} <= {source.text for source in self.sources}:
            return "shipped"
        aims = (r for r in _stock().rules if r.shape.kind == "objective")
        kept = all(r.meaning in self._task for r in aims if "assign/2" in r.shape.reads)
        return "edited" if kept else "other objective"

    @cached_property
    def _task(self) -> dict[object, Statement]:
        candidates = [rule for rule in self.rules if rule.shape.derives & _CANDIDATES]
        return {rule.meaning: rule for rule in (*self.abduction, *candidates)}


@cache
def _stock() -> Rules:
    return Rules(stock_domain())
