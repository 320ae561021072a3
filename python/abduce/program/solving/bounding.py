"""A lower bound on the cost of a ground program, from an integer program that relaxes it.

clingo proves little about a large count, as it reasons one conflict at a time. The relaxation is
the program's completion: each rule holds, and each true atom has a rule that supports it. Every
answer set meets that, so one that costs no more than the bound is optimal.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import clingo
import highspy
import numpy as np

from abduce.program.solving.ground import Ground
from abduce.program.solving.limit import Limit
from abduce.scene.data import Array
from abduce.support import interrupts

_NODES = 50
"""The relaxation is given up when it needs more branching than this."""
_ROUNDING = 1e-9
_TRUE = 1
"""The column that is always 1. Columns count from 1, and a minus sign negates one."""

Sum = Iterable[tuple[int, int]]
"""Literals with weights."""


@dataclass(frozen=True)
class Bound:
    costs: dict[int, int]
    """By priority. No answer set is better."""
    true: frozenset[int]
    """The atoms that reach it, which need not be an answer set."""


def bound_of(statements: Sequence[Ground], facts: Set[int], limit: Limit) -> Bound | None:
    """None if the relaxation has no solution, or none that is soon proven the best."""
    relaxed = _Completion(statements, facts)
    solver, costs, point = _loaded(relaxed), {}, None
    for priority in sorted(relaxed.objectives, reverse=True):
        weights = relaxed.vector(relaxed.objectives[priority])
        solver.changeColsCost(relaxed.size, np.arange(relaxed.size), weights)
        if (point := _narrowed(solver, weights, limit)) is None:
            return None
        costs[priority] = int(weights @ point)
    if point is None:
        return None
    true = (atom for atom, x in relaxed.columns.items() if point[abs(x) - 1] == (x > 0))
    return Bound(costs, frozenset(true))


def _narrowed(solver: Any, weights: Array, limit: Limit) -> Array | None:
    """A best point. From now on the solver allows none that is worse by these weights."""
    if not _solved(solver, limit, fractions=True):
        return None
    found, lowest = solver.getSolution(), solver.getInfo().objective_function_value
    point, prices = np.array(found.col_value), np.abs(found.col_dual)
    corner = np.rint(point)
    if np.abs(point - corner).max() > _ROUNDING:
        if not _solved(solver, limit, fractions=False):
            return None
        point = np.array(solver.getSolution().col_value)
        if weights @ np.rint(point) - solver.getInfo().mip_dual_bound > 0.5:
            return None
    best = np.rint(point).astype(np.int64)
    # Moving a column off that corner costs its price at least. Few are left for the next priority.
    fixed = np.flatnonzero(prices > weights @ best - lowest + 0.5)
    solver.changeColsBounds(len(fixed), fixed, corner[fixed], corner[fixed])
    used = np.flatnonzero(weights)
    solver.addRow(-np.inf, weights @ best, len(used), used, weights[used])
    return best


def _loaded(relaxed: "_Completion") -> Any:
    solver: Any = highspy.Highs()
    for option in (("output_flag", False), ("mip_rel_gap", 0.0), ("mip_max_nodes", _NODES)):
        solver.setOptionValue(*option)
    size, every = relaxed.size, np.arange(relaxed.size)
    solver.addVars(size, every == _TRUE - 1, np.ones(size))
    solver.changeColsIntegrality(size, every, np.ones(size, np.uint8))
    starts, columns, weights = [], list[int](), list[int]()
    for row in relaxed.rows:
        starts.append(len(columns))
        columns += (cells := _linear(row))
        weights += cells.values()
    least, most = np.zeros(len(starts)), np.full(len(starts), np.inf)
    solver.addRows(len(starts), least, most, len(columns), starts, columns, weights)
    return solver


def _solved(solver: Any, limit: Limit, fractions: bool) -> bool:
    solver.setOptionValue("solve_relaxation", fractions)
    if limit.seconds is not None:
        solver.setOptionValue("time_limit", limit.seconds / 2)
    # Raised in the callback, Ctrl-C would be lost in HiGHS.
    with interrupts.kept(held=True) as pending:
        solver.cbMipInterrupt.subscribe(lambda event: event.interrupt(bool(pending)))
        solver.run()
        solver.cbMipInterrupt.clear()
    return bool(solver.getModelStatus() == highspy.HighsModelStatus.kOptimal)


class _Completion:
    """Rows that each say that a weighted sum of literals is at least 0."""

    def __init__(self, statements: Sequence[Ground], facts: Set[int]) -> None:
        self.size = _TRUE
        self.rows: list[Sum] = []
        self.objectives = defaultdict[int, list[tuple[int, int]]](list)
        self._supports = defaultdict[int, list[int]](list)
        atoms = sorted({abs(x) for _, _, literals in statements for x in literals})
        same = _synonyms(statements)
        self.columns = {atom: _TRUE for atom in atoms if atom in facts}
        for atom in atoms:
            self._place(atom, same)
        for method, arguments, _ in statements:
            if method == "add_rule":
                self._rule(
                    arguments[0], self._all_of(map(self._column, arguments[1])), arguments[2]
                )
            elif method == "add_weight_rule":
                head, least, body, choice = arguments
                self._rule(head, self._at_least(least, self._weighted(body)), choice)
            elif method == "add_minimize":
                self.objectives[arguments[0]] += self._weighted(arguments[1])
            elif method == "add_external" and arguments[1] != clingo.TruthValue.False_:
                self._supports[arguments[0]].append(_TRUE)
        for atom in atoms:
            if atom not in facts:
                self._clause([-self.columns[atom], *self._supports[atom]])

    def _fresh(self) -> int:
        self.size += 1
        return self.size

    def _place(self, atom: int, same: Mapping[int, int]) -> None:
        """Give the atom a column, which it shares with its synonyms."""
        chain: dict[int, None] = {}
        while atom not in self.columns and atom in same and atom not in chain:
            chain[atom], atom = None, abs(same[atom])
        if atom not in self.columns:
            self.columns[atom] = self._fresh()
        for link in reversed(chain):
            self.columns.setdefault(link, self._column(same[link]))

    def _column(self, literal: int) -> int:
        return self.columns[literal] if literal > 0 else -self.columns[-literal]

    def _weighted(self, terms: Sum) -> list[tuple[int, int]]:
        return [(self._column(literal), weight) for literal, weight in terms]

    def _clause(self, literals: Iterable[int]) -> None:
        own = set(literals) - {-_TRUE}
        if _TRUE not in own and not any(-x in own for x in own):
            self.rows.append([*((x, 1) for x in sorted(own)), (_TRUE, -1)])

    def _rule(self, head: Sequence[int], body: int, choice: bool) -> None:
        if not choice:
            self._clause([-body, *map(self._column, head)])
        for atom in head:
            self._supports[atom].append(body)

    def _all_of(self, literals: Iterable[int]) -> int:
        own = sorted(set(literals) - {_TRUE})
        if len(own) < 2:
            return own[0] if own else _TRUE
        holds = self._fresh()
        self._clause([holds, *(-x for x in own)])
        for literal in own:
            self._clause([-holds, literal])
        return holds

    def _at_least(self, least: int, terms: list[tuple[int, int]]) -> int:
        holds = self._fresh()
        lowest, highest = (sum(pick(w, 0) for _, w in terms) for pick in (min, max))
        self.rows.append([*terms, (_TRUE, -least), (-holds, least - lowest)])
        against = [(x, -weight) for x, weight in terms]
        self.rows.append([*against, (_TRUE, least - 1), (holds, highest - least + 1)])
        return holds

    def vector(self, terms: Sum) -> Array:
        weights, cells = np.zeros(self.size, np.int64), _linear(terms)
        weights[list(cells)] = list(cells.values())
        return weights


def _linear(terms: Sum) -> dict[int, int]:
    """The weight of each column, counted from 0, with `not x` as 1 - x."""
    cells = defaultdict[int, int](int)
    for literal, weight in terms:
        if literal < 0:
            cells[_TRUE - 1] += weight
        cells[abs(literal) - 1] += weight if literal > 0 else -weight
    return cells


def _synonyms(statements: Sequence[Ground]) -> dict[int, int]:
    """The atoms whose only rule has one literal for its body, each with that literal."""
    rules, same = Counter[int](), {}
    for method, arguments, _ in statements:
        if method in ("add_rule", "add_weight_rule", "add_external"):
            rules.update(arguments[:1] if method == "add_external" else arguments[0])
        match method, arguments:
            case "add_rule", ([atom], [literal], False):
                same[atom] = literal
    return {atom: literal for atom, literal in same.items() if rules[atom] == 1}
