"""The atoms of a program's stratified part, derived when they are first asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Self

import numpy as np

from abduce.program import driver, relations
from abduce.program.grounding.deriving import CompiledRule
from abduce.program.grounding.growth import is_vast
from abduce.program.grounding.joins import IndexedTable, Lookup
from abduce.program.grounding.overflow import refuse_overflow
from abduce.program.grounding.values import NeedsClingo
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.stages import PARAMETERS, Stage
from abduce.program.language.syntax import Atom, Statement
from abduce.program.relations import ArgumentKind, Facts, Table
from abduce.scene.data import Array
from abduce.support.errors import InputError

SHORTEST_LIMIT = 2.0
"""A child process needs a moment to start, however short the user's limit."""
_LONG_CHAIN = 50
_KEPT_TEXT = 4096
_KEPT_INPUTS = 128
_KEPT_RELATIONS = 12


class Database:
    """A program with facts. Predicates that depend on a choice need `given` that choice."""

    def __init__(self, program: Program, facts: Facts, time_limit: float | None = None) -> None:
        self.program = program
        self.facts = facts
        self.time_limit = time_limit
        self._known: dict[str, Table] = {}
        self._inputs: dict[str, Table] = {}
        self._relations: dict[int, IndexedTable] = {}
        self._base: Database | None = None
        self._open: Collection[str] = ()

    def given(
        self, chosen: Mapping[str, Table], following: Collection[str] | None = None
    ) -> "Database":
        """The answer set that has these atoms for the predicates that the solver chose.

        Only the `following` predicates are derived anew: by default, all that depend on a choice.
        """
        answer = Database(self.program, self.facts, self.time_limit)
        answer._known, answer._inputs, answer._relations = (
            dict(chosen),
            self._inputs,
            self._relations,
        )
        answer._base, answer._open = self, self.program.guessed if following is None else following
        return answer

    def knowing(self, atoms: Mapping[str, Table]) -> Self:
        """The same program and facts, with these predicates as another engine derived them."""
        fresh = type(self)(self.program, self.facts, self.time_limit)
        fresh._known, fresh._inputs = dict(atoms), self._inputs
        return fresh

    def table(self, name: str, *kinds: ArgumentKind) -> tuple[Array, ...]:
        """A predicate's atoms, in no set order: a column for each argument, read as its kind."""
        predicate = f"{name}/{len(kinds)}"
        return relations.to_columns(predicate, self[predicate], kinds)

    def __getitem__(self, predicate: str) -> Table:
        if predicate in self._known:
            return self._known[predicate]
        if self._base and predicate not in self._open:
            return self._base[predicate]
        if predicate not in self.program.deriving:
            return self._known.setdefault(predicate, self.stated(predicate))
        if not self._base and predicate in self.program.guessed:
            raise InputError(f"{predicate} depends on a choice, so it is known only after solving")
        needs, cycle = self.program.needs(predicate), self.program.cycle(predicate)
        if self.program.depth(predicate) > _LONG_CHAIN:
            # Work upwards, to keep Python's stack shallow.
            for other in sorted(needs - cycle, key=lambda p: len(self.program.needs(p))):
                self[other]
        derived = {member: self._without_recursion(member) for member in cycle or [predicate]}
        self._known |= self._with_recursion(derived) if cycle else derived
        return self._known[predicate]

    def measured(self, predicate: str) -> Table:
        """The facts that Python supplies."""
        if predicate not in self._inputs:
            columns = self.facts.get(predicate)
            self._inputs[predicate] = (
                relations.empty(predicate)
                if columns is None
                else relations.from_columns(predicate, columns() if callable(columns) else columns)
            )
        return self._inputs[predicate]

    def stated(self, predicate: str) -> Table:
        """The facts from Python and from the rule files."""
        in_files = predicate in self.program.facts
        return self._merged(predicate, []) if in_files else self.measured(predicate)

    def _merged(self, predicate: str, derived: list[Table]) -> Table:
        parts = [self.measured(predicate), *derived]
        if predicate in self.program.facts:
            parts.append(self.program.facts[predicate])
        parts = [part for part in parts if part.shape[1]] or parts[:1]
        return parts[0] if len(parts) == 1 else relations.union(parts)

    def _without_recursion(self, predicate: str) -> Table:
        stages = self.program.stages(predicate)
        derived = [(stage.mark, table) for stage in stages if (table := self.fire(stage)).shape[1]]
        if len(derived) < 2 or not all(mark for mark, _ in derived):
            return self._merged(predicate, [table for _, table in derived])
        by_mark = defaultdict(list)  # Atoms with different marks need no test for repeats.
        for mark, table in derived:
            by_mark[mark].append(table)
        parts = [own[0] if len(own) == 1 else relations.union(own) for own in by_mark.values()]
        apart = len({mark[0] for mark in by_mark if mark}) == 1
        return self._merged(predicate, [np.concatenate(parts, axis=1)] if apart else parts)

    def _relation(self, table: Table) -> IndexedTable:
        """One for each table, so that its indexes last while it is in use."""
        known = (
            self._relations.pop(id(table)) if id(table) in self._relations else IndexedTable(table)
        )
        self._relations[id(table)] = known
        if len(self._relations) > _KEPT_RELATIONS:
            del self._relations[next(iter(self._relations))]
        return known

    def fire(self, stage: Stage) -> Table:
        """What one stage derives, each atom once."""
        shape = stage.rule.shape
        assert shape.head

        def lookup(read: str) -> IndexedTable:
            own = stage.parameters if read.startswith(PARAMETERS) else None
            return self._relation(self[read] if own is None else own)

        # Measuring is dear, so look first at what is not measured.
        for atom in sorted(shape.required, key=lambda a: callable(self.facts.get(a.predicate))):
            if not _matching(stage.rule, atom, lookup).count:
                return relations.empty(shape.head.predicate)
        try:
            if not stage.compiled:
                stage.compiled.append(CompiledRule(stage.rule, self.program.definitions))
            return stage.compiled[0].derive(lookup)
        except NeedsClingo:
            return self._by_clingo(stage, lookup)

    def _by_clingo(self, stage: Stage, lookup: Lookup) -> Table:
        rule, shape = stage.rule, stage.rule.shape
        assert shape.head
        facts = {read: lookup(read).table for read in shape.reads}
        refuse_overflow(rule, facts, self.program.definitions)
        read = (relations.write(a.predicate, _matching(rule, a, lookup).table) for a in shape.atoms)
        text = f"{rule.text}{''.join(dict.fromkeys(read))}#show {shape.head.predicate}."
        if (derived := stage.results.get(text)) is None:
            vast = is_vast(rule, facts, text.count("\n"))
            found = self._run(stage.originals, vast, text)
            derived = relations.read_one(shape.head.predicate, found)
            if len(text) < _KEPT_TEXT and len(stage.results) < _KEPT_INPUTS:
                stage.results[text] = derived
        return derived

    def _with_recursion(self, start: dict[str, Table]) -> dict[str, Table]:
        rules = [r for p in start for r in self.program.deriving[p] if r.shape.reads & start.keys()]
        if not any(table.shape[1] for table in start.values()):
            return start
        facts = {p: self[p] for rule in rules for p in rule.shape.reads - start.keys()} | start
        lines = [*(rule.text for rule in rules), *(f"#show {predicate}." for predicate in start)]
        vast = any(is_vast(rule, facts) for rule in rules)
        found = relations.read(self._run(rules, vast, "\n".join([*lines, _written(facts)])))
        for rule in rules:
            refuse_overflow(rule, facts | found, self.program.definitions)
        return {predicate: found.get(predicate, relations.empty(predicate)) for predicate in start}

    def _run(self, rules: Sequence[Statement], vast: bool, text: str) -> str:
        text = self.program.constants + text
        suspects = rules if vast else self._endless(rules)
        try:
            return driver.derive(text, self._grounding_limit if suspects else None)
        except TimeoutError:
            raise self._stopped(suspects) from None

    def try_grounding(
        self, rules: Sequence[Statement], sources: Sequence[Source], unsettled: Set[str]
    ) -> None:
        """Before a solver gets the sources, make sure that these rules in them ground in time."""
        facts = {p: self[p] for r in rules for p in r.shape.reads - unsettled}
        for rule in rules:
            refuse_overflow(rule, facts, self.program.definitions)
        large = [rule for rule in rules if is_vast(rule, facts)]
        if suspects := self._endless(rules) or large:
            try:
                driver.try_grounding("\n".join(s.text for s in sources), self._grounding_limit)
            except TimeoutError:
                raise self._stopped(suspects) from None

    def _endless(self, rules: Sequence[Statement]) -> list[Statement]:
        return [rule for rule in rules if rule in self.program.endless]

    @property
    def _grounding_limit(self) -> float:
        if self.time_limit is None:
            return driver.GROUNDING_LIMIT
        return max(self.time_limit, SHORTEST_LIMIT)

    def _stopped(self, rules: Sequence[Statement]) -> InputError:
        listed = "".join(f"\n  {rule}" for rule in rules[:5])
        return InputError(
            f"grounding was stopped after {self._grounding_limit:g} s. Bound what this rule "
            f"derives, or raise --time-limit:{listed}"
        )

    def source(self, name: str, predicates: Iterable[str], derived: bool = False) -> Source:
        """As a file of facts: what Python supplies for the predicates, or all that holds."""
        read = self.__getitem__ if derived else self.measured
        return Source(name, _written({p: read(p) for p in sorted(predicates)}))


def _matching(rule: Statement, atom: Atom, lookup: Lookup) -> IndexedTable:
    """The facts that have the atom's strings and numbers."""
    constants = tuple([(place, relations.code(rule.constants[n])) for place, n in atom.constants])
    return lookup(atom.predicate).where(constants)


def _written(facts: Mapping[str, Table]) -> str:
    return "".join(relations.write(predicate, table) for predicate, table in facts.items())
