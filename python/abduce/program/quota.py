"""How a `#sum` stands to what a rule asks of it, which is all that the rule can see of the sum."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from abduce.data import Array
from abduce.program.cases import Cases, View
from abduce.program.syntax import VARIABLE, Literal, Statement, split
from abduce.program.tables import TERMS, code
from abduce.program.terms import LARGEST


@dataclass(frozen=True)
class Quota:
    """`Least <= #sum { ... }`, where each tuple stems from one fact that holds its weight."""

    least: str
    weights: tuple[tuple[int, int, int], ...]
    """For each element: the view, the argument that is the weight, and its sign."""
    whole: bool
    """Whether every fact in the view counts, and counts once."""

    @classmethod
    def of(
        cls, literal: Literal, rule: Statement, known: Set[str], view_of: Mapping[int, int]
    ) -> "Quota | None":
        guard = re.fullmatch(r"(\S+) <=? #sum\+? ", literal.terms[0]) if literal.terms else None
        if not guard or not (guard[1] in known or guard[1][0] == "$"):
            return None
        weights = []
        for counted, element in zip(literal.terms[2:], literal.elements, strict=True):
            signed = split(counted or "$", ",")[0]
            weight, names = signed.removeprefix("-"), set(VARIABLE.findall(counted)) - known
            found = [
                (view_of[id(x)], x.atom.arguments.index(weight), 1 if weight == signed else -1)
                for x in element
                if x.binds and x.atom and {weight, *names} <= set(x.atom.arguments)
            ]
            if not found:
                return None
            weights.append(found[0])
        return cls(guard[1], tuple(weights), _counts_each_fact(literal, rule, known))

    def within_reach(self, rule: Statement, cases: Cases, views: list[View]) -> Array:
        """Whether the positive weights alone could meet the quota, for each case."""
        most = np.zeros(cases.count)
        for number, place, sign in self.weights:
            view = views[number]
            gains = np.maximum(sign * view.facts[place], 0)
            most += np.bincount(view.group, gains, len(view.group) + 1)[view.of_case]
        least = self._least(rule, cases)
        return (most >= least) | (least >= TERMS)

    def standing(self, rule: Statement, cases: Cases, views: list[View]) -> Array | None:
        """For a `whole` sum of numbers that fit: whether it is below, at or above the quota."""
        ((number, place, sign),) = self.weights
        view, least = views[number], self._least(rule, cases)
        weights, groups = view.facts[place], len(view.group) + 1
        if max(np.bincount(view.group, abs(weights), groups).max(), np.max(least)) > LARGEST:
            return None
        sums = np.bincount(view.group, weights, groups).astype(np.int64)
        return np.sign(sign * sums[view.of_case] - least)

    def _least(self, rule: Statement, cases: Cases) -> Array | int:
        return cases.values[self.least] if self.least[0] != "$" else code(rule.fill(self.least))


def _counts_each_fact(literal: Literal, rule: Statement, known: Set[str]) -> bool:
    """It has one guard and one plain atom, and the tuple lists that atom's own variables."""
    if "#sum+" in literal.terms[0] or literal.terms[1] or [*map(len, literal.elements)] != [1]:
        return False
    atom, terms = literal.elements[0][0].atom, split(literal.terms[2].removeprefix("-"), ",")
    assert atom
    own = atom.key - known
    outside = VARIABLE.findall(rule.shape.text.replace(literal.text, "", 1))
    return (
        atom.is_plain and "_" not in own and own == set(terms) - known and own.isdisjoint(outside)
    )
