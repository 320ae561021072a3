"""How a `#sum` stands to what a rule asks of it, which is all that the rule can see of the sum."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from abduce.program.grounding.cases import Cases, Projection
from abduce.program.language.syntax import Aggregate, Literal, Statement, Term, variables_of
from abduce.program.language.terms import LARGEST
from abduce.program.relations import TERMS, code
from abduce.scene.data import Array


@dataclass(frozen=True)
class Quota:
    """`Least <= #sum { ... }`, where each tuple stems from one fact that holds its weight."""

    least: Term
    weights: tuple[tuple[int, int, int], ...]
    """For each element: the view, the argument that is the weight, and its sign."""
    whole: bool
    """Whether every fact in the view counts, and counts once."""

    @classmethod
    def of(
        cls, literal: Literal, rule: Statement, known: Set[str], view_of: Mapping[int, int]
    ) -> "Quota | None":
        total = literal.aggregate
        if not (total and total.left and total.function.startswith("#sum")) or literal.negations:
            return None
        least, relation = total.left
        if relation not in ("<", "<=") or not (least in known or least.is_constant):
            return None
        weights = []
        for counted, element in zip(total.tuples, literal.elements, strict=True):
            if not counted:
                return None
            weight, names = _unsigned(counted[0]), set(variables_of(counted)) - known
            sign = 1 if weight is counted[0] else -1
            found = [
                (view_of[id(x)], x.atom.arguments.index(weight), sign)
                for x in element
                if x.binds and x.atom and {weight, *names} <= set(x.atom.arguments)
            ]
            if not found:
                return None
            weights.append(found[0])
        return cls(least, tuple(weights), _counts_each_fact(literal, total, rule, known))

    def within_reach(self, rule: Statement, cases: Cases, views: list[Projection]) -> Array:
        """Whether the positive weights alone could meet the quota, for each case."""
        most = np.zeros(cases.count)
        for number, place, sign in self.weights:
            view = views[number]
            gains = np.maximum(sign * view.facts[place], 0)
            most += np.bincount(view.group, gains, len(view.group) + 1)[view.of_case]
        least = self._least(rule, cases)
        return (most >= least) | (least >= TERMS)

    def standing(self, rule: Statement, cases: Cases, views: list[Projection]) -> Array | None:
        """For a `whole` sum of numbers that fit: whether it is below, at or above the quota."""
        sums, sizes, least = np.zeros(cases.count), 0.0, self._least(rule, cases)
        for number, place, sign in self.weights:
            view = views[number]
            weights, groups = view.facts[place], len(view.group) + 1
            sizes += np.bincount(view.group, abs(weights), groups).max()
            sums += sign * np.bincount(view.group, weights, groups)[view.of_case]
        if max(sizes, np.max(least)) > LARGEST:
            return None
        return np.sign(sums.astype(np.int64) - least)

    def _least(self, rule: Statement, cases: Cases) -> Array | int:
        return code(rule.fill(self.least)) if self.least.is_constant else cases.values[self.least]


def _unsigned(weight: Term) -> Term:
    return weight.parts[0] if weight.operator == "-" and len(weight.parts) == 1 else weight


def _counts_each_fact(literal: Literal, total: Aggregate, rule: Statement, known: Set[str]) -> bool:
    """It has one guard, and each element is one plain atom whose own variables the tuple lists."""
    if total.function == "#sum+" or total.right:
        return False
    outside = variables_of(rule.shape.terms_without(literal))
    tuples = [(_unsigned(weight), *rest) for weight, *rest in total.tuples]
    for terms, (first, *others) in zip(tuples, literal.elements, strict=True):
        if others or not (atom := first.atom) or not atom.is_plain:
            return False
        own, listed = atom.key - known, {t for t in terms if not t.is_constant} - known
        if "_" in own or own != listed or not own.isdisjoint(outside):
            return False
    return all(_differ(one, other, rule) for one, other in combinations(tuples, 2))


def _differ(one: Sequence[Term], other: Sequence[Term], rule: Statement) -> bool:
    """Whether no tuple can stem from both elements: it would count only once."""
    return len(one) != len(other) or any(
        a.is_constant and b.is_constant and rule.fill(a) != rule.fill(b)
        for a, b in zip(one[1:], other[1:], strict=True)
    )
