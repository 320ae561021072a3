"""Which facts and atoms can matter to some rules, whatever a solver chooses.

Each rule is relaxed: its choices are all taken, and any condition that could turn false is left
out. What the relaxed rules derive holds every answer set.

A helper predicate matters only where another rule reads it. So that demand is passed down to the
helper's rules as one more condition, as in the magic-set rewriting.
"""

from collections.abc import Callable, Collection, Iterator, Sequence, Set
from functools import partial
from itertools import count
from typing import NamedTuple

from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.syntax import Atom, Literal, Statement, Term, variables_of
from abduce.program.relations import Table

Reach = tuple[tuple[int, ...], Table]
"""Some places of a predicate, and the values that can stand there. The rest may be anything."""

_ANY = Term.variable("_")


class _Probe(NamedTuple):
    predicate: str
    places: tuple[int, ...]
    reach: str
    stake: str | None
    """For an objective whose tuples are known: the same, with the tuple of each instance."""


class Touch(NamedTuple):
    """A bound on what one atom in a rule can stand for."""

    rule: Statement
    predicate: str
    reach: Reach
    stakes: Callable[[], Table] | None
    """In an objective: the rows of the reach, then a weight, a priority and what tells apart the
    tuples that the atom can bear on."""


class Relevance:
    """For `rules`, which derive the `unsettled` predicates. All other predicates are known.

    It is `asked` about some of the rules. Only those read or derive the `helpers`, which plain
    rules define without recursion.
    """

    def __init__(
        self,
        rules: Sequence[Statement],
        asked: Sequence[Statement],
        unsettled: Collection[str],
        helpers: Set[str],
        constants: str = "",
    ) -> None:
        self.unsettled, self._unbounded = frozenset(unsettled), set[str]()
        self._asked, self._helpers = asked, helpers
        heads = [(rule, *head) for rule in rules for head in _heads(rule)]
        while more := {
            atom.predicate
            for _, atom, scope in heads
            if atom.predicate not in self._unbounded
            and not self._relaxed(scope)[1].issuperset(variables_of(atom.arguments))
        }:
            self._unbounded |= more
        self._lines = [
            rule.fill(f"{atom} :- {self._relaxed(scope)[0]}.")
            for rule, atom, scope in heads
            if atom.predicate not in self._unbounded
        ]
        self._probes: dict[Statement, list[_Probe]] = {rule: [] for rule in asked}
        self._demands: dict[tuple[str, tuple[int, ...]], str] = {}
        self._names = (f"__reach{number}" for number in count())
        for rule in asked:
            if not rule.shape.derives & helpers:
                self._probe(rule, ())
        self._program = Program([Source("the relaxed rules", constants + "\n".join(self._lines))])

    def _probe(self, rule: Statement, demand: Sequence[Literal]) -> None:
        heads = () if demand else _heads(rule)
        atoms = [(Literal(str(atom), atom, binds=True), scope) for atom, scope in heads]
        for literal, scope in (*atoms, *_reads(rule)):
            atom = literal.atom
            assert atom
            if literal.binds or atom.predicate in self.unsettled:
                body, bound = self._relaxed([*demand, *scope])
            else:  # A fact that blocks an instance must be given, wherever the rest can hold.
                body, bound = self._relaxed([x for x in scope if x.binds or not x.atom])
            known = {
                place: term
                for place, term in enumerate(atom.arguments)
                if bound.issuperset(term.variables) and all(x != "_" for x in term.walk())
            }
            places, terms, stake = (*known,), [*known.values()], None
            if rule.shape.kind == "objective" and bound >= {*variables_of(rule.shape.terms)}:
                tuple_ = [*rule.shape.terms[:2], *variables_of(rule.shape.terms[2:])]
                stake = self._define(next(self._names), [*terms, *tuple_], body, rule)
            reach = self._define(next(self._names), terms, body, rule)
            self._probes[rule].append(_Probe(atom.predicate, places, reach, stake))
            if atom.predicate in self._helpers:
                self._define(self._demand(atom.predicate, places), terms, body, rule)

    def _demand(self, helper: str, places: tuple[int, ...]) -> str:
        """The name of the predicate that holds the values that are wanted at these places."""
        if (helper, places) not in self._demands:
            name = self._demands[helper, places] = next(self._names)
            for rule in self._asked:
                if (head := rule.shape.head) and head.predicate == helper:
                    terms = (head.arguments[place] for place in places)
                    plain = (x if x.is_variable or x.is_constant else _ANY for x in terms)
                    atom = Atom(name, (_ANY, *plain))
                    self._probe(rule, [Literal(str(atom), atom, binds=True)])
        return self._demands[helper, places]

    def _define(self, name: str, terms: Sequence[str], body: str, rule: Statement) -> str:
        self._lines.append(rule.fill(f"{name}({','.join(['0', *terms])}) :- {body}."))
        return f"{name}/{len(terms) + 1}"

    def _relaxed(self, scope: Sequence[Literal]) -> tuple[str, set[str]]:
        """The literals that can be kept, and the variables that they give values to."""
        atoms = (x.atom for x in scope if x.binds and x.atom)
        bound = {
            str(term)
            for atom in atoms
            if atom.predicate not in self._unbounded
            for term in atom.arguments
            if term.is_variable
        }

        def is_kept(literal: Literal) -> bool:
            if literal.elements or not bound.issuperset(literal.variables):
                return False
            unsure = self._unbounded if literal.binds else self.unsettled
            return not literal.atom or literal.atom.predicate not in unsure

        kept = [literal for literal in scope if literal.text and is_kept(literal)]
        if len(kept) < len(scope) and not bound.issubset(variables_of(x for x in kept if x.binds)):
            return self._relaxed(kept)
        return "; ".join(literal.text for literal in kept) or "#true", bound

    def reach(self, known: Database) -> Iterator[Touch]:
        """For each atom in the rules that were asked about."""
        possible = Overlay.upon(known, self._program, self.unsettled)

        def rows(probe: str) -> Table:
            return possible[probe][1:]

        for rule, probes in self._probes.items():
            for predicate, places, reach, stake in probes:
                stakes = partial(rows, stake) if stake else None
                yield Touch(rule, predicate, (places, rows(reach)), stakes)


class Overlay(Database):
    """Other rules for some predicates of a database, which supplies the rest."""

    known: Database
    unsettled: Collection[str]

    @classmethod
    def upon(cls, known: Database, program: Program, unsettled: Collection[str]) -> Database:
        atoms = cls(program, {}, known.time_limit)
        atoms.known, atoms.unsettled = known, unsettled
        return atoms

    def measured(self, predicate: str) -> Table:
        is_open = predicate in self.unsettled or predicate.startswith("__reach")
        return self.known.stated(predicate) if is_open else self.known[predicate]


def within(table: Table, reach: Reach) -> Table:
    """The atoms that the bound allows."""
    places, values = reach
    if not places or not values.shape[1]:
        return table if values.shape[1] else table[:, :0]
    return table.compress(relations.find([table[place] for place in places], values) >= 0, axis=1)


def _heads(rule: Statement) -> Iterator[tuple[Atom, Sequence[Literal]]]:
    """Each atom that the rule can make true, with the literals that this takes."""
    shape = rule.shape
    conditions = shape.body[-1].elements if shape.kind == "choice" else ()
    paired = len(conditions) == len(shape.heads)
    for number, atom in enumerate(shape.heads):
        yield atom, (*shape.body, *(conditions[number] if paired else ()))


def _reads(rule: Statement) -> Iterator[tuple[Literal, Sequence[Literal]]]:
    body = rule.shape.body
    for literal in body:
        if literal.atom:
            yield literal, body
        for element in literal.elements:
            # In `a : b`, the instances of b matter where a fails too.
            conditions = element[1:] if literal.text and not literal.aggregate else element
            yield from ((inner, (*body, *conditions)) for inner in element if inner.atom)
