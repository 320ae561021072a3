"""A rule that goes to clingo is refused if it could pass 32 bits, where its integers wrap."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from abduce.program.grounding.growth import group_sizes
from abduce.program.grounding.values import too_large
from abduce.program.language.syntax import Atom, Literal, Statement, Term
from abduce.program.language.terms import LARGEST
from abduce.program.relations import TERMS, Table

Definitions = Mapping[str, Statement]
"""The #const statement of each word."""


def refuse_overflow(rule: Statement, facts: Mapping[str, Table], defined: Definitions) -> None:
    """Bound each term and sum by the largest values among the facts that the rule reads."""
    if rule.shape.computes:
        _Sizes(rule, facts, defined).check()


class _Sizes:
    def __init__(self, rule: Statement, facts: Mapping[str, Table], defined: Definitions) -> None:
        self.rule, self.facts, self.defined = rule, facts, defined

    def check(self) -> None:
        shape = self.rule.shape
        sizes = self._scope(shape.body, {})
        for literal in shape.body:
            for element in literal.elements:
                self._scope(element, sizes)
            if literal.aggregate and literal.aggregate.function.startswith("#sum"):
                self._sum(literal, sizes, exactly=False)
        for term in (*(term for atom in shape.heads for term in atom.arguments), *shape.terms):
            self._size(term, sizes)

    def _scope(self, literals: Iterable[Literal], outer: Mapping[str, int]) -> dict[str, int]:
        """The largest magnitude of each variable. Checks the literals' own terms on the way."""
        sizes, literals = dict(outer), list(literals)
        for atom in self._known(literals):
            table = self.facts[atom.predicate]
            tops = np.abs(table).max(axis=1, initial=0, where=table < TERMS).tolist()
            for name, top in zip(atom.arguments, tops, strict=True):
                if not name.is_constant:
                    sizes[name] = min(top, sizes.get(name, top))
        given = set(sizes)
        for _ in literals:  # An assignment may use one that comes after it.
            for literal in literals:
                for left, relation, right in literal.compared:
                    one, other = self._size(left, sizes), self._size(right, sizes)
                    if relation == "=" and not literal.negations:
                        pair = ((left, other), (right, one))
                        sizes |= {
                            name: size
                            for name, size in pair
                            if name not in given and name.is_variable
                        }
                for name in literal.equated if literal.aggregate else ():
                    if name.is_variable and name not in given:
                        sizes[name] = self._sum(literal, sizes, exactly=self._computed_with(name))
            if not any(literal.compared for literal in literals):
                break
        for atom in (literal.atom for literal in literals if literal.atom):
            for argument in atom.arguments:
                self._size(argument, sizes)
        return sizes

    def _computed_with(self, name: str) -> bool:
        return any(name in term.parts for term in self.rule.shape.operations)

    def _known(self, literals: Iterable[Literal]) -> list[Atom]:
        return [x.atom for x in literals if x.binds and x.atom and x.atom.predicate in self.facts]

    def _sum(self, literal: Literal, outer: Mapping[str, int], exactly: bool) -> int:
        """A bound on an aggregate's value. Counting its tuples per case is done only if needed."""
        assert literal.aggregate
        kind, total = literal.aggregate.function, 0
        for counted, element in zip(literal.aggregate.tuples, literal.elements, strict=True):
            weight = 1
            if kind not in ("", "#count"):
                weight = self._size(counted[0], self._scope(element, outer)) if counted else 0
            if kind in ("#min", "#max"):
                total = max(total, weight)
                continue
            bound = {a for atom in self.rule.shape.required for a in atom.arguments} - {"_"}
            counts = []
            for atom in self._known(element):
                table = self.facts[atom.predicate]
                if exactly and table.size:
                    counts.append(int(group_sizes(atom, table, bound).max()))
                elif not bound.issuperset(atom.arguments):
                    counts.append(table.shape[1])
                bound |= set(atom.arguments) - {"_"}
            total += weight * math.prod(counts)
        if total > LARGEST and not exactly:
            return self._sum(literal, outer, exactly=True)
        return self._fitting(total, literal.text) if kind[:4] == "#sum" else min(total, LARGEST)

    def _size(self, term: Term, sizes: Mapping[str, int]) -> int:
        if term.is_constant:
            number = self.rule.fill(term).lstrip("-")
            return int(number) if number.isdigit() else 0
        if definition := self.defined.get(term):
            others = {word: s for word, s in self.defined.items() if word != term}
            return _Sizes(definition, {}, others)._size(definition.shape.terms[0], {})
        if not term.parts:
            return sizes.get(term, 0)
        parts = [self._size(part, sizes) for part in term.parts]
        if term.kind == "function":
            return 0
        if len(parts) == 1:
            return parts[0]
        left, right = parts
        divisor = right if term.parts[1].is_constant else 1
        size = {
            "**": left ** min(right, 32),
            "*": left * right,
            "/": left // max(divisor, 1),
            "\\": min(left, right),
            "..": max(left, right),
        }.get(term.operator, left + right)
        return self._fitting(size, term)

    def _fitting(self, size: int, part: str) -> int:
        if size > LARGEST:
            raise too_large(self.rule, part, size)
        return size
