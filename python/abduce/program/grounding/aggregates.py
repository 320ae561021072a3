"""Aggregates and conditional literals, for all the rows of a rule at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from abduce.program import relations
from abduce.program.grounding.joins import Condition, Conjunction, IndexedTable, Lookup, Scope
from abduce.program.grounding.values import NeedsClingo, Rows, compare, fitting, value_of
from abduce.program.index import Index
from abduce.program.language.syntax import Literal, Term, variables_of
from abduce.program.relations import TERMS, code
from abduce.scene.data import Array

_CASE = "__Case"
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_EXTREMES = {"#min": (np.minimum, TERMS, "#sup"), "#max": (np.maximum, -TERMS, "#inf")}


class _Elements:
    """What stands between the braces."""

    def __init__(self, literal: Literal, scope: Scope) -> None:
        self.literal, self.rule = literal, scope.rule
        if literal.aggregate:
            self.function, tuples = literal.aggregate.function, literal.aggregate.tuples
            bodies: Sequence[Sequence[Literal]] = literal.elements
        else:  # It holds unless its conditions do while its first literal does not.
            self.function, tuples, bodies = "#count", ((),), [_exceptions(*literal.elements[0])]
        if not self.function:
            raise NeedsClingo
        shape = scope.rule.shape
        outer = variables_of(t for x in shape.body for t in x.outer_terms)
        inner = variables_of(
            [*(x for body in bodies for x in body), *(t for x in tuples for t in x)]
        )
        self.shared = [str(name) for name in inner if name in outer]
        self.parts = [
            (
                Conjunction(body, [_CASE, *variables_of(terms)], scope, [_CASE, *self.shared]),
                [value_of(term, scope.rule, scope.defined) for term in terms],
                {_CASE, *self.shared, *terms},
            )
            for body, terms in zip(bodies, tuples, strict=True)
        ]

    def values(self, rows: Rows, lookup: Lookup) -> Array:
        """The aggregate's value in each row. Rows that agree on what it reads are one case."""
        columns, case, count = [rows.spread(rows.columns[name]) for name in self.shared], None, 1
        if columns and rows.key.issubset(self.shared):
            count = rows.count
        elif columns:
            index = Index(columns)
            columns, count = [column[index.leaders] for column in columns], len(index.leaders)
            case = index.leaders.searchsorted(index.group)
        cases = IndexedTable(np.array([np.arange(count), *columns]))

        by_length, distinct = defaultdict(list), False
        for body, terms, telling in self.parts:
            if (found := body.rows(lookup, cases)).count:
                tuples = [found.columns[_CASE], *(term(found) for term in terms)]
                table = np.array([found.spread(column) for column in tuples])
                if found.undefined is not None:
                    table = table[:, ~found.spread(found.undefined)]
                by_length[len(terms)].append(table)
                distinct = len(self.parts) == 1 and found.key <= telling
        if not distinct and self.function not in _EXTREMES:  # Equal tuples count once.
            by_length.update({n: [relations.union(tables)] for n, tables in by_length.items()})
        values = self._combined([table for own in by_length.values() for table in own], count)
        return values[0] if not columns else values if case is None else values[case]

    def _combined(self, tables: list[Array], count: int) -> Array:
        """The tables hold a case and a tuple in each column."""
        if self.function in _EXTREMES:
            extreme, start, empty = _EXTREMES[self.function]
            values = np.full(count, start)
            for table in (table for table in tables if table.size):
                if len(table) < 2 or table[1].max() >= TERMS:
                    raise NeedsClingo
                extreme.at(values, table[0], table[1])
            values[values == start] = code(empty)
            return values
        sums, sizes = np.zeros(count), np.zeros(count)
        for table in tables:
            if self.function == "#count":
                sums += np.bincount(table[0], None, count)
            elif len(table) > 1:
                weights = np.where(table[1] < TERMS, table[1], 0.0)
                weights = np.maximum(weights, 0) if self.function == "#sum+" else weights
                sums += np.bincount(table[0], weights, count)
                sizes += np.bincount(table[0], abs(weights), count)
        fitting(sizes, self.rule, self.literal.text)
        return sums.astype(np.int64)


def _exceptions(first: Literal, *conditions: Literal) -> list[Literal]:
    terms = first.outer_terms
    if any(term.parts for term in terms) or ("_" in terms and not first.negations) or not terms:
        raise NeedsClingo
    return [*conditions, replace(first, negations=1 + first.negations % 2, binds=False)]


def nested(literal: Literal, scope: Scope) -> Condition:
    """An aggregate or a conditional literal as a condition of the rule around it."""
    elements, aggregate = _Elements(literal, scope), literal.aggregate
    guards: list[tuple[str, Term]] = []
    if aggregate and aggregate.left:
        guards.append((_TURNED[aggregate.left.relation], aggregate.left.term))
    if aggregate and aggregate.right:
        guards.append((aggregate.right.relation, aggregate.right.term))
    bounds = [(relation, value_of(term, scope.rule, scope.defined)) for relation, term in guards]
    gives = next((str(term) for term in literal.equated if term.is_variable), None)
    needs = {*elements.shared, *variables_of(term for _, term in guards if term != gives)}

    def test(rows: Rows, _: Sequence[IndexedTable], lookup: Lookup, live: frozenset[str]) -> None:
        values = elements.values(rows, lookup)
        if gives and gives not in rows.columns:
            rows.columns[gives] = values
            if len(bounds) == 1:
                return
        holds = np.True_ if aggregate else values == 0
        for relation, bound in bounds:
            holds = holds & compare(values, relation, bound(rows))
        rows.keep(~holds if aggregate and literal.negations == 1 else holds, live)

    return Condition(frozenset(needs), test, gives, is_dear=True)
