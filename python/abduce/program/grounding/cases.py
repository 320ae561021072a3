"""The cases in which a rule may fire: the facts of its largest positive atoms, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from abduce.program.language.syntax import Atom, Statement
from abduce.program.relations import Table, code, match
from abduce.scene.data import Array

_FAN_OUT = 6
_CHEAP = 2_000
"""So many cases cost less than one call to clingo, whatever they grew from."""


@dataclass
class Projection:
    """The facts of one atom in groups, and the group that agrees with each case (or -1)."""

    facts: Table
    group: Array
    of_case: Array


@dataclass
class Cases:
    values: dict[str, Array]
    """Each variable's value in each case."""
    count: int
    key: frozenset[str]
    """Variables whose values tell all the cases apart."""
    covered: set[int]
    """The body literals that every case satisfies."""

    def keep(self, rows: Array) -> None:
        self.values = {name: column[rows] for name, column in self.values.items()}
        self.count = len(rows)

    def narrow(self, possible: Array, views: list[Projection]) -> None:
        """Drop the cases in which the rule cannot fire, so that they cost nothing further."""
        if len(rows := possible.nonzero()[0]) < self.count:
            self.keep(rows)
            for view in views:
                view.of_case = view.of_case[rows]

    def view(self, atom: Atom, table: Table) -> Projection:
        shared = [(place, name) for place, name in atom.variables if name in self.values]
        if not shared or not table.size:
            size, of_case = table.shape[1], np.zeros(self.count, np.int64)
            return Projection(table, np.zeros(size, np.int64), of_case if size else of_case - 1)
        own = [self.values[name] for _, name in shared]
        of_case, group = match(own, [table[place] for place, _ in shared])
        return Projection(table, group, of_case)


def matching(rule: Statement, atom: Atom, table: Table) -> Table:
    """The facts that have the atom's constants."""
    for place, number in atom.constants:
        table = table.compress(table[place] == code(rule.constants[number]), axis=1)
    return table


def cases_of(rule: Statement, facts: Mapping[str, Table]) -> Cases:
    """Start from the largest plain atom, and add those that have few facts for each case.

    These are a second measure of the same detection, say, or a rival label on the same object.
    """
    atoms = [(n, a, matching(rule, a, facts[a.predicate])) for n, a in rule.shape.plain_atoms]
    atoms.sort(key=lambda entry: entry[2].shape[::-1])
    number, atom, table = atoms.pop()
    values = {name: table[place] for place, name in atom.variables}
    cases = Cases(values, table.shape[1], atom.key, {number})
    for number, atom, table in atoms:  # The smallest first, as it may rule out the most.
        view, size = cases.view(atom, table), table.shape[1]
        if not np.count_nonzero(view.group != np.arange(size)):
            cases.narrow(view.of_case >= 0, [view])
            rows = view.of_case
        elif _worth_joining(view, cases.count):
            case, rows = expand(view.of_case, view.group, size)
            cases.keep(case)
            cases.key |= atom.key
        else:
            continue
        for place, name in atom.variables:
            if name not in cases.values:
                cases.values[name] = table[place][rows]
        cases.covered.add(number)
    return cases


def _worth_joining(view: Projection, cases: int) -> bool:
    if cases > max(_FAN_OUT * len(view.group), _CHEAP):
        return False
    pairs = np.bincount(view.group, minlength=len(view.group) + 1)[view.of_case].sum()
    return bool(pairs <= max(_FAN_OUT * cases, _CHEAP))


def expand(wanted: Array, owner: Array, groups: int) -> tuple[Array, Array]:
    """Every (i, j) with `wanted[i] == owner[j]`. A `wanted` of -1 has none."""
    counts = np.bincount(owner, minlength=groups + 1)
    repeats = counts[wanted]
    case = np.arange(len(wanted)).repeat(repeats)
    offset = counts.cumsum()[wanted] - repeats.cumsum()
    return case, owner.argsort(kind="stable")[offset[case] + np.arange(len(case))]
