"""The ways to make a conjunction of literals true, found by joining tables."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from abduce.program.grounding.growth import VAST
from abduce.program.grounding.values import NeedsClingo, Rows, test_of, value_of
from abduce.program.index import Index
from abduce.program.language.syntax import Atom, Literal, Statement, Term
from abduce.program.relations import Table
from abduce.support.bundles import bundle

_TRUE = np.True_
_KEPT_INDEXES = 3


class IndexedTable:
    """A table, with what has been worked out to look things up in it."""

    def __init__(self, table: Table) -> None:
        self.table, self.count = table, table.shape[1]
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._selections: dict[tuple[tuple[int, int], ...], IndexedTable] = {}

    def where(self, constants: tuple[tuple[int, int], ...]) -> "IndexedTable":
        """The atoms with these codes at these places."""
        if not constants or not self.count:
            return self
        if constants not in self._selections:
            table = self.table
            for place, value in constants:
                table = table.compress(table[place] == value, axis=1)
            self._selections[constants] = IndexedTable(table)
        return self._selections[constants]

    def index(self, places: tuple[int, ...], lookups: int) -> Index:
        if places not in self._indexes:
            if len(self._indexes) >= _KEPT_INDEXES:
                self._indexes.clear()
            self._indexes[places] = Index([self.table[place] for place in places], lookups)
        return self._indexes[places]

    @cached_property
    def spans(self) -> list[int]:
        """For each argument, a bound on the number of different values, from a sample."""
        sample = self.table[:, :: self.count // 64 + 1]
        return (sample.max(axis=1) - sample.min(axis=1) + 1).tolist()


Lookup = Callable[[str], IndexedTable]
Step = Callable[[Rows, Sequence[IndexedTable], Lookup, frozenset[str]], None]
"""Changes the rows. It gets the positive atoms' facts, and the variables that are still needed."""


@bundle
class PlainAtom:
    """An atom whose arguments are constants, `_` and different variables."""

    predicate: str
    constants: tuple[tuple[int, int], ...]
    variables: dict[str, int]
    """The place of each."""
    has_anonymous: bool = False


@bundle
class Condition:
    """Anything but a positive atom. It applies once the variables that it `needs` have values."""

    needs: frozenset[str]
    step: Step
    gives: str | None = None
    """A variable that it gives a value to. If that has one already, the two must be equal."""
    is_dear: bool = False


@dataclass
class Scope:
    """What the parts of one rule share while they are compiled."""

    rule: Statement
    defined: Mapping[str, Statement]
    nested: Callable[[Literal, "Scope"], Condition]
    """Compiles an aggregate or a conditional literal."""
    _numbers: Iterator[int] = field(default_factory=count)

    def fresh(self) -> Term:
        return Term.variable(f"__T{next(self._numbers)}")


class Conjunction:
    """Compiled once. The order of its joins is chosen for the sizes of the tables."""

    def __init__(
        self,
        literals: Sequence[Literal],
        wanted: Sequence[str],
        scope: Scope,
        given: Sequence[str] = (),
    ) -> None:
        """`given` names the columns of a further table, which `rows` is handed."""
        self.scope, self.wanted = scope, frozenset(wanted)
        self.atoms: list[PlainAtom] = []
        self.conditions: list[list[Condition]] = []
        """For each, the ways in which it can be applied."""
        self.negated: list[PlainAtom] = []
        for literal in literals:
            self._add(literal)
        if given:
            self.atoms.append(PlainAtom("", (), {name: n for n, name in enumerate(given)}))
        self._plans: dict[tuple[int, ...], list[tuple[Step, frozenset[str]]]] = {}

    def _add(self, literal: Literal) -> None:
        if literal.atom and literal.binds:
            self.atoms.append(self._pattern(literal.atom))
        elif literal.atom:
            pattern = self._pattern(literal.atom)
            self.negated += [pattern] * (literal.negations == 1)
            step = _presence(pattern, literal.negations != 1)
            self.conditions.append([Condition(frozenset(pattern.variables), step)])
        elif literal.compared and (len(literal.compared) == 1 or literal.negations != 1):
            for left, relation, right in literal.compared:
                self._compare(left, relation, right, literal.negations)
        elif literal.elements:
            self.conditions.append([self.scope.nested(literal, self.scope)])
        elif literal.text != "#true":
            raise NeedsClingo

    def _pattern(self, atom: Atom) -> PlainAtom:
        constants, variables = [], dict[str, int]()
        for place, term in enumerate(atom.arguments):
            if term.kind in ("constant", "word"):
                value = value_of(term, self.scope.rule, self.scope.defined)(rows := Rows({}, 1))
                if rows.undefined is not None:
                    raise NeedsClingo
                constants.append((place, int(value)))
            elif term.is_variable and term not in variables:
                variables[str(term)] = place
            elif term.kind != "anonymous":
                variables[str(name := self.scope.fresh())] = place
                self._compare(name, "=", term, 0)
        anonymous = any(term.kind == "anonymous" for term in atom.arguments)
        return PlainAtom(atom.predicate, tuple(constants), variables, anonymous)

    def _compare(self, left: Term, relation: str, right: Term, negations: int) -> None:
        rule, defined = self.scope.rule, self.scope.defined
        test = test_of(left, relation, right, rule, defined)

        def check(rows: Rows, _: Sequence[IndexedTable], __: Lookup, live: frozenset[str]) -> None:
            rows.keep(~test(rows) if negations == 1 else test(rows), live)

        ways = [Condition(frozenset(left.variables + right.variables), check)]
        for name, term in ((left, right), (right, left)) * (relation == "=" and not negations):
            if name.is_variable:
                step = _assignment(str(name), value_of(term, rule, defined))
                ways.append(Condition(frozenset(term.variables), step, str(name)))
        self.conditions.append(ways)

    def rows(self, lookup: Lookup, given: IndexedTable | None = None) -> Rows:
        facts = [
            given if given and not atom.predicate else lookup(atom.predicate).where(atom.constants)
            for atom in self.atoms
        ]
        rows = Rows({}, int(all(own.count for own in facts) and not self._absurd(facts, lookup)))
        if not rows.count:
            return rows
        sizes = tuple([(own.count - 1).bit_length() + 3 >> 2 for own in facts])
        if sizes not in self._plans:
            self._plans[sizes] = self._plan(facts)
        for step, live in self._plans[sizes]:
            step(rows, facts, lookup, live)
            if not rows.count:
                break
        return rows

    def _absurd(self, facts: Sequence[IndexedTable], lookup: Lookup) -> bool:
        """Whether it asks for atoms that are in a table and also not in that very table."""
        return any(
            own is lookup(other.predicate)
            for other in self.negated
            for atom, own in zip(self.atoms, facts, strict=True)
            if atom.variables == other.variables and not other.constants
        )

    def _plan(self, facts: Sequence[IndexedTable]) -> list[tuple[Step, frozenset[str]]]:
        """Scan the largest table, test as early as possible, and join what multiplies least."""
        atoms, conditions = list(range(len(self.atoms))), list(self.conditions)
        bound: set[str] = set()
        steps: list[tuple[Step, frozenset[str]]] = []
        scanned = False

        def growth(number: int) -> float:
            own, variables = facts[number], self.atoms[number].variables
            if own.count == 1 or not scanned:
                return -math.inf if own.count == 1 else -own.count
            if bound.issuperset(variables):
                return 0
            spans = (own.spans[place] for name, place in variables.items() if name in bound)
            return own.count / math.prod(spans)

        while atoms or conditions:
            ready = [(w, ways) for ways in conditions for w in ways if w.needs <= bound]
            number = min(atoms, key=growth, default=None)
            if number is not None and (not scanned or growth(number) <= 1):
                ready = [entry for entry in ready if not entry[0].is_dear]
            if ready:
                way, ways = min(ready, key=lambda entry: entry[0].is_dear)
                conditions = [other for other in conditions if other is not ways]
                steps.append((way.step, way.needs.union([way.gives] * (way.gives in bound))))  # type: ignore[list-item]
                bound.update([way.gives] if way.gives else [])
            elif number is None:
                raise NeedsClingo
            else:
                atoms.remove(number)
                atom = self.atoms[number]
                steps.append((_join(number, atom, bound), frozenset(bound & atom.variables.keys())))
                bound.update(atom.variables)
                scanned |= facts[number].count > 1
        if not bound >= self.wanted:
            raise NeedsClingo
        plan, live = [], self.wanted
        for step, needs in reversed(steps):
            plan.append((step, live))
            live |= needs
        return plan[::-1]


def _assignment(name: str, value: Callable[[Rows], Table]) -> Step:
    def assign(rows: Rows, _: Sequence[IndexedTable], __: Lookup, live: frozenset[str]) -> None:
        rows.columns[name] = value(rows)
        if rows.undefined is not None:
            rows.keep(_TRUE, live)

    return assign


def _presence(atom: PlainAtom, wanted: bool) -> Step:
    names, places = list(atom.variables), tuple(atom.variables.values())

    def test(rows: Rows, _: Sequence[IndexedTable], lookup: Lookup, live: frozenset[str]) -> None:
        own = lookup(atom.predicate).where(atom.constants)
        if not own.count or not places:
            rows.count *= bool(own.count) == wanted
            return
        found = own.index(places, rows.count).find([rows.spread(rows.columns[n]) for n in names])
        rows.keep(found >= 0 if wanted else found < 0, live)

    return test


def _join(number: int, atom: PlainAtom, bound: set[str]) -> Step:
    shared = [name for name in atom.variables if name in bound]
    places = tuple(atom.variables[name] for name in shared)
    new = {name: place for name, place in atom.variables.items() if name not in bound}
    telling = {*new, *["_"] * atom.has_anonymous}

    def join(rows: Rows, facts: Sequence[IndexedTable], _: Lookup, live: frozenset[str]) -> None:
        own, table = facts[number], facts[number].table
        wanted = [(name, place) for name, place in new.items() if name in live]
        if own.count == 1:
            for name, place in zip(shared, places, strict=True):
                if rows.count:
                    rows.keep(rows.columns[name] == table[place, 0], live.union(shared))
            rows.columns.update({name: table[place, 0] for name, place in wanted})
            return
        if not shared and not wanted:
            return
        if not shared and rows.count == 1:
            rows.columns = {name: column.flat[0] for name, column in rows.columns.items()}
            rows.columns.update({name: table[place] for name, place in wanted})
            rows.count, rows.key = own.count, set(telling)
            return
        if not shared:
            if rows.count * own.count > VAST:
                raise NeedsClingo
            row, found = np.divmod(np.arange(rows.count * own.count), own.count)
            rows.take(row, live)
            rows.key |= telling
        else:
            index = own.index(places, rows.count)
            found = index.find([rows.spread(rows.columns[name]) for name in shared])
            if wanted and not index.is_unique:
                if index.sizes[found].sum() > VAST:
                    raise NeedsClingo
                row, found = index.expand(found)
                rows.take(row, live)
                rows.key |= telling
            elif len(row := (found >= 0).nonzero()[0]) < rows.count:
                rows.take(row, live)
                found = found[row]
        rows.columns.update({name: table[place].take(found) for name, place in wanted})

    return join
