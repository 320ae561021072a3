"""Which facts and atoms can matter to some rules, whatever a solver chooses.

Each rule is relaxed: its choices are all taken, and any condition that could turn false is left
out. What the relaxed rules derive holds every answer set.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import count

from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.syntax import Atom, Literal, Statement, variables_of
from abduce.program.relations import Table

Reach = tuple[tuple[int, ...], Table]
"""Some places of a predicate, and the values that can stand there. The rest may be anything."""


class Relevance:
    """For `rules`, which derive the `unsettled` predicates. All other predicates are known."""

    def __init__(
        self, rules: Sequence[Statement], unsettled: Collection[str], constants: str = ""
    ) -> None:
        self.unsettled, self._unbounded = frozenset(unsettled), set[str]()
        heads = [(rule, *head) for rule in rules for head in _heads(rule)]
        while more := {
            atom.predicate
            for _, atom, scope in heads
            if atom.predicate not in self._unbounded
            and not self._relaxed(scope)[1].issuperset(variables_of(atom.arguments))
        }:
            self._unbounded |= more
        lines = [
            rule.fill(f"{atom} :- {self._relaxed(scope)[0]}.")
            for rule, atom, scope in heads
            if atom.predicate not in self._unbounded
        ]
        self._probes: dict[Statement, list[tuple[str, tuple[int, ...], str]]] = {}
        numbers = count()
        for rule in rules:
            self._probes[rule] = []
            for atom, scope in (*_heads(rule), *_reads(rule)):
                body, bound = self._relaxed(scope)
                known = {
                    place: term
                    for place, term in enumerate(atom.arguments)
                    if bound.issuperset(term.variables) and all(x != "_" for x in term.walk())
                }
                name = f"__reach{next(numbers)}"
                self._probes[rule].append((atom.predicate, (*known,), f"{name}/{len(known) + 1}"))
                lines.append(rule.fill(f"{name}({','.join(['0', *known.values()])}) :- {body}."))
        self._program = Program([Source("the relaxed rules", constants + "\n".join(lines))])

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

    def reach(
        self, known: Database, rules: Sequence[Statement]
    ) -> Iterator[tuple[Statement, str, Reach]]:
        """For each atom in these rules, a bound on what it can stand for."""
        possible = _Possible(self._program, {}, known.time_limit)
        possible.known, possible.unsettled = known, self.unsettled
        for rule in rules:
            for predicate, places, probe in self._probes[rule]:
                yield rule, predicate, (places, possible[probe][1:])


class _Possible(Database):
    known: Database
    unsettled: frozenset[str]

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


def _reads(rule: Statement) -> Iterator[tuple[Atom, Sequence[Literal]]]:
    body = rule.shape.body
    for literal in body:
        if literal.atom:
            yield literal.atom, body
        for element in literal.elements:
            yield from ((inner.atom, (*body, *element)) for inner in element if inner.atom)
