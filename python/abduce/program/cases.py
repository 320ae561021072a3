"""The cases in which a rule may fire: the facts of its largest positive atoms, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from abduce.data import Array
from abduce.program.syntax import Atom, Statement
from abduce.program.tables import Table, code, match

_FAN_OUT = 6


@dataclass
class View:
    """The facts of one atom in groups, and the group that agrees with each case (or -1)."""

    facts: Table
    group: Array
    of_case: Array


@dataclass
class Cases:
    values: dict[str, Array]
    """Each variable's value in each case."""
    count: int
    key: set[str]
    """Variables whose values tell all the cases apart."""
    covered: set[int]
    """The body literals that every case satisfies."""

    def keep(self, rows: Array) -> None:
        self.values = {name: column[rows] for name, column in self.values.items()}
        self.count = len(rows)

    def narrow(self, possible: Array, views: list[View]) -> None:
        """Drop the cases in which the rule cannot fire, so that they cost nothing further."""
        if not possible.all():
            self.keep(rows := np.flatnonzero(possible))
            for view in views:
                view.of_case = view.of_case[rows]

    def view(self, atom: Atom, table: Table) -> View:
        shared = [place for place, name in enumerate(atom.arguments) if name in self.values]
        if not shared or not table.size:
            size = table.shape[1]
            return View(table, np.zeros(size, np.int64), np.full(self.count, 0 if size else -1))
        own = [self.values[atom.arguments[place]] for place in shared]
        of_case, group = match(own, [table[place] for place in shared])
        return View(table, group, of_case)


def matching(rule: Statement, atom: Atom, facts: Mapping[str, Table]) -> Table:
    """The facts that have the atom's constants."""
    table = facts[atom.predicate]
    for place, argument in enumerate(atom.arguments):
        if argument[0] == "$":
            table = table.compress(table[place] == code(rule.fill(argument)), axis=1)
    return table


def cases_of(rule: Statement, facts: Mapping[str, Table]) -> Cases:
    """Start from the largest plain atom, and add those that have few facts for each case.

    These are a second measure of the same detection, say, or a rival label on the same object.
    """
    atoms = [(n, atom, matching(rule, atom, facts)) for n, atom in rule.shape.plain_atoms]
    atoms.sort(key=lambda entry: entry[2].shape[::-1])
    number, atom, table = atoms.pop()
    cases = Cases(dict(_variables(atom, table)), table.shape[1], set(), {number})
    cases.key = {name for name in atom.arguments if name[0] != "$"}
    for number, atom, table in atoms:  # The smallest first, as it may rule out the most.
        view, size = cases.view(atom, table), table.shape[1]
        if (view.group == np.arange(size)).all():
            rows = view.of_case
            if cases.count and rows.min() < 0:
                cases.keep(np.flatnonzero(rows >= 0))
                rows = rows[rows >= 0]
        elif _FAN_OUT * size >= cases.count and _pairs(view) <= _FAN_OUT * cases.count:
            case, rows = expand(view.of_case, view.group, size)
            cases.keep(case)
            cases.key |= {name for name in atom.arguments if name[0] != "$"}
        else:
            continue
        for name, column in _variables(atom, table):
            if name not in cases.values:
                cases.values[name] = column[rows]
        cases.covered.add(number)
    return cases


def _variables(atom: Atom, table: Table) -> list[tuple[str, Array]]:
    named = zip(atom.arguments, table, strict=True)
    return [(name, column) for name, column in named if name != "_" and name[0] != "$"]


def _pairs(view: View) -> int:
    return int(np.bincount(view.group, minlength=len(view.group) + 1)[view.of_case].sum())


def expand(wanted: Array, owner: Array, groups: int) -> tuple[Array, Array]:
    """Every (i, j) with `wanted[i] == owner[j]`. A `wanted` of -1 has none."""
    counts = np.bincount(owner, minlength=groups + 1)
    repeats = counts[wanted]
    case = np.arange(len(wanted)).repeat(repeats)
    offset = counts.cumsum()[wanted] - repeats.cumsum()
    return case, owner.argsort(kind="stable")[offset[case] + np.arange(len(case))]
