"""A bound that spares clingo the cases in which a `#sum` cannot reach what the rule asks of it."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from abduce.data import Array
from abduce.program.cases import Cases, View
from abduce.program.syntax import VARIABLE, Literal, Statement, split
from abduce.program.tables import TERMS, code


@dataclass(frozen=True)
class Quota:
    """`Least <= #sum { ... }`, where each tuple stems from one fact that holds its weight."""

    least: str
    weights: tuple[tuple[int, int, int], ...]
    """For each element: the view, the argument that is the weight, and its sign."""

    @classmethod
    def of(cls, literal: Literal, known: Set[str], view_of: Mapping[int, int]) -> "Quota | None":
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
        return cls(guard[1], tuple(weights))

    def within_reach(self, rule: Statement, cases: Cases, views: list[View]) -> Array:
        """Whether the positive weights alone could meet the quota, for each case."""
        most = np.zeros(cases.count)
        for number, place, sign in self.weights:
            view = views[number]
            gains = np.maximum(sign * view.facts[place], 0)
            most += np.bincount(view.group, gains, len(view.group) + 1)[view.of_case]
        least = cases.values[self.least] if self.least[0] != "$" else code(rule.fill(self.least))
        return (most >= least) | (least >= TERMS)
