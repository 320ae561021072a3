"""clingo's integers wrap silently at 32 bits, so a rule that could pass them is refused."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from abduce.program.grounding.growth import group_sizes
from abduce.program.language.syntax import VARIABLE, Atom, Literal, Statement, split
from abduce.program.language.terms import LARGEST
from abduce.program.relations import TERMS, Table
from abduce.support.errors import InputError

_OPERATORS = ("**", "*", "/", "\\", "..", "+", "-", "&", "?", "^")


def refuse_overflow(rule: Statement, facts: Mapping[str, Table], constants: str) -> None:
    """Bound each term and sum by the largest values among the facts that the rule reads."""
    if rule.shape.computes:
        _Sizes(rule, facts, constants).check()


class _Sizes:
    def __init__(self, rule: Statement, facts: Mapping[str, Table], constants: str) -> None:
        self.rule, self.facts = rule, facts
        self.defined = dict(re.findall(r"#const ([\w']+) = (\S+?)\.(?=#| \[|$)", constants))

    def check(self) -> None:
        shape = self.rule.shape
        sizes = self._scope(shape.body, {})
        for literal in shape.body:
            for element in literal.elements:
                self._scope(element, sizes)
            if "#sum" in literal.text:
                self._sum(literal, sizes, exactly=False)
        for atom in shape.heads:
            for argument in atom.arguments:
                self._size(argument, sizes)

    def _scope(self, literals: Iterable[Literal], outer: Mapping[str, int]) -> dict[str, int]:
        """The largest magnitude of each variable. Checks the literals' own terms on the way."""
        sizes, literals = dict(outer), list(literals)
        for atom in self._known(literals):
            table = self.facts[atom.predicate]
            tops = np.abs(table).max(axis=1, initial=0, where=table < TERMS).tolist()
            for name, top in zip(atom.arguments, tops, strict=True):
                if name[0] != "$":
                    sizes[name] = min(top, sizes.get(name, top))
        given = set(sizes)
        for _ in literals:  # An assignment may use one that comes after it.
            for literal in literals:
                for left, relation, right in literal.compared:
                    one, other = self._size(left, sizes), self._size(right, sizes)
                    if relation == "=":
                        pair = ((left, other), (right, one))
                        sizes |= {
                            name: size
                            for name, size in pair
                            if name not in given and VARIABLE.fullmatch(name)
                        }
                if (
                    literal.terms
                    and (result := re.match(r"(\w+) = ", literal.text))
                    and result[1] not in given
                ):
                    sizes[result[1]] = self._sum(
                        literal, sizes, exactly=self._computed_with(result[1])
                    )
            if not any(literal.compared for literal in literals):
                break
        for atom in (literal.atom for literal in literals if literal.atom):
            for argument in atom.arguments:
                self._size(argument, sizes)
        return sizes

    def _computed_with(self, name: str) -> bool:
        return bool(re.search(rf"[-+*]{name}\b|\b{name}[-+*]", self.rule.shape.text))

    def _known(self, literals: Iterable[Literal]) -> list[Atom]:
        return [x.atom for x in literals if x.binds and x.atom and x.atom.predicate in self.facts]

    def _sum(self, aggregate: Literal, outer: Mapping[str, int], exactly: bool) -> int:
        """A bound on an aggregate's value. Counting its tuples per case is done only if needed."""
        kind, total = aggregate.terms[0], 0
        for counted, element in zip(aggregate.terms[2:], aggregate.elements, strict=True):
            weight = (
                self._size(split(counted or "$", ",")[0], self._scope(element, outer))
                if "#" in kind and "#count" not in kind
                else 1
            )
            if "#m" in kind:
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
            return self._sum(aggregate, outer, exactly=True)
        return self._fitting(total, aggregate.text) if "#sum" in kind else min(total, LARGEST)

    def _size(self, term: str, sizes: Mapping[str, int]) -> int:
        term = term.strip("|").lstrip("-~")
        if term in self.defined:
            return self._size(self.defined[term], sizes)
        if "(" not in term:
            number = self.rule.fill(term).lstrip("-") if term != "$" else ""
            return int(number) if number.isdigit() else sizes.get(term, 0)
        inside = term[term.index("(") + 1 : term.rindex(")")]
        if term[0] != "(" or len(split(inside, ",")) > 1:
            for argument in split(inside, ","):
                self._size(argument, sizes)
            return 0
        for operator in _OPERATORS:
            parts = [part for part in split(inside, operator) if part]
            if len(parts) > 1:
                left, right = self._size(parts[0], sizes), self._size(parts[-1], sizes)
                divisor = right if parts[-1].startswith("$") else 1
                size = {
                    "**": left ** min(right, 32),
                    "*": left * right,
                    "/": left // max(divisor, 1),
                    "\\": min(left, right),
                    "..": max(left, right),
                }.get(operator, left + right)
                return self._fitting(size, term)
        return self._size(inside, sizes)

    def _fitting(self, size: int, part: str) -> int:
        if size > LARGEST:
            raise InputError(
                f"{self.rule.place}: {self.rule.fill(part)} can reach {size}, past clingo's "
                f"32-bit integers (at most {LARGEST}): use smaller weights, or divide earlier"
            )
        return size
