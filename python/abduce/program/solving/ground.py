"""A ground program, as the calls to clingo's backend that make it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import clingo

Ground = tuple[str, tuple[Any, ...], list[int]]
"""A method of clingo's backend, its arguments, and the literals among them."""


class Recorder(clingo.Observer):
    def __init__(self) -> None:
        self.statements: list[Ground] = []
        self.facts: set[int] = set()
        self.is_whole = False
        """Whether a statement ties the groups together in some other way than by their atoms."""

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        if len(head) == 1 and not body and not choice:
            self.facts.add(head[0])
        else:
            self.statements.append(("add_rule", (head, body, choice), [*head, *body]))

    def weight_rule(
        self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        literals = [*head, *(literal for literal, _ in body)]
        self.statements.append(("add_weight_rule", (head, lower_bound, body, choice), literals))

    def minimize(self, priority: int, literals: Sequence[tuple[int, int]]) -> None:
        self.statements += [("add_minimize", (priority, [term]), [term[0]]) for term in literals]

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        self.statements.append(("add_external", (atom, value), [atom]))

    def acyc_edge(self, node_u: int, node_v: int, condition: Sequence[int]) -> None:
        self.statements.append(("add_acyc_edge", (node_u, node_v, condition), [*condition]))
        self.is_whole = True

    def groups(self) -> list[list[Ground]]:
        parent: dict[int, int] = {}

        def root(atom: int) -> int:
            while (above := parent.setdefault(atom, atom)) != atom:
                parent[atom] = atom = parent.setdefault(above, above)
            return atom

        for _, _, literals in self.statements:
            first = root(abs(literals[0])) if literals else 0
            for literal in literals[1:]:
                parent[root(abs(literal))] = first
        found = defaultdict(list)
        for statement in self.statements:
            found[0 if self.is_whole else root(abs(next(iter(statement[2]), 0)))].append(statement)
        return sorted(found.values(), key=len)
