"""What one rule derives, worked out on whole columns. It is what clingo's grounder would derive."""

from collections.abc import Mapping

import numpy as np

from abduce.program import relations
from abduce.program.grounding.aggregates import nested
from abduce.program.grounding.joins import Conjunction, Lookup, Scope
from abduce.program.grounding.values import value_of
from abduce.program.language.syntax import Statement, variables_of
from abduce.program.relations import Table


class CompiledRule:
    """Raises NeedsClingo, now or later, if the rule is beyond joins, arithmetic and aggregates."""

    def __init__(self, rule: Statement, defined: Mapping[str, Statement]) -> None:
        assert rule.shape.head
        self.head = head = rule.shape.head
        scope = Scope(rule, defined, nested)
        self.body = Conjunction(rule.shape.body, variables_of(head.arguments), scope)
        self.terms = [value_of(term, rule, defined) for term in head.arguments]
        plain = {str(term): place for place, term in enumerate(head.arguments) if term.is_variable}
        self.plain = frozenset(plain)
        self.copied = [
            atom.predicate
            for atom in rule.shape.required
            if atom.arguments == head.arguments and len(plain) == len(head.arguments) > 0
        ]
        """The predicates whose atoms it may pass on as they are."""

    def derive(self, lookup: Lookup) -> Table:
        """Each atom once."""
        rows = self.body.rows(lookup)
        if not rows.count:
            return relations.empty(self.head.predicate)
        distinct = rows.key <= self.plain
        for source in map(lookup, self.copied):
            if distinct and source.count == rows.count:
                return source.table
        table = np.empty((len(self.terms), rows.count), np.int64)
        for place, term in enumerate(self.terms):
            table[place] = term(rows)
        if rows.undefined is not None:
            table = table.compress(~rows.spread(rows.undefined), axis=1)
        return table if distinct else relations.union([table])
