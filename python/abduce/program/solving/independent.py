"""Optimising a program whose ground rules fall into groups that share no atom, group by group.

One search over them all would try each hard group again for every choice in the others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import clingo

from abduce.program import driver, relations
from abduce.program.language.source import Source
from abduce.program.solving.limit import CONFLICTS, Limit
from abduce.program.solving.shots import searched, true_in
from abduce.program.solving.solution import Solution, Status

_BY_CORES = "--opt-strategy=usc,one,stratify"
_BATCH = 2000
"""Small groups are solved together, up to this many statements."""
_GLANCE = 2000
"""Conflicts that any group may take, even once the work for the hard ones is spent."""

Ground = tuple[str, tuple[Any, ...], list[int]]
"""A method of clingo's backend, its arguments, and the literals among them."""


class _Recorder(clingo.Observer):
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


def optimise_apart(
    sources: Sequence[Source], shown: Collection[str], time_limit: float | None = None
) -> Solution:
    """As `optimise`, with the atoms of the `shown` predicates."""
    control = driver.ground(sources, observer=(recorder := _Recorder()))
    search, statuses = _Parts(recorder.facts, Limit(time_limit, CONFLICTS)), set[Status]()
    for batch in _batches(recorder.groups()):
        together = [statement for group in batch for statement in group]
        if len(batch) == 1 or not search.proves(together, _GLANCE, _BY_CORES):
            statuses.update(map(search.settle, batch))
        if failed := statuses & {"infeasible", "unknown"}:
            return Solution(min(failed), {}, {})
    signatures = (predicate.rpartition("/") for predicate in shown)
    atoms = [
        atom.symbol
        for name, _, arity in signatures
        for atom in control.symbolic_atoms.by_signature(
            name.lstrip("-"), int(arity), name[0] != "-"
        )
        if atom.is_fact or atom.literal in search.true
    ]
    found = relations.read(" ".join(map(str, atoms)))
    return Solution("feasible" if "feasible" in statuses else "optimal", found, search.costs)


def _batches(groups: list[list[Ground]]) -> Iterator[list[list[Ground]]]:
    batch: list[list[Ground]] = []
    size = 0
    for group in groups:
        if batch and size + len(group) > _BATCH:
            yield batch
            batch, size = [], 0
        batch.append(group)
        size += len(group)
    if batch:
        yield batch


class _Parts:
    def __init__(self, facts: set[int], limit: Limit) -> None:
        self.facts, self.limit = facts, limit
        self.true: set[int] = set(facts)
        self.costs: defaultdict[int, int] = defaultdict(int)
        self._best: tuple[list[int], list[int], list[int]] | None = None
        """The cost, its priorities and the true atoms of the best model of the present group."""

    def settle(self, group: list[Ground]) -> Status:
        """Cores prove most groups at once. Improving on a model does better on the rest."""
        self._best = None
        for conflicts, options in ((_GLANCE, [_BY_CORES]), (self.limit.work / 4 + _GLANCE, [])):
            if self._exhausts(group, max(conflicts, _GLANCE), options):
                return "optimal" if self._keep() else "infeasible"
        return "feasible" if self._keep() else "unknown"

    def proves(self, statements: list[Ground], conflicts: float, *options: str) -> bool:
        self._best = None
        return self._exhausts(statements, conflicts, options) and self._keep()

    def _exhausts(self, statements: list[Ground], conflicts: float, options: Sequence[str]) -> bool:
        control = clingo.Control(list(options))
        atoms = sorted({abs(literal) for _, _, literals in statements for literal in literals})
        with control.backend() as backend:
            own = {atom: backend.add_atom() for atom in atoms}
            own |= {-atom: -number for atom, number in own.items()}
            for atom in self.facts.intersection(atoms):
                backend.add_rule([own[atom]])
            for method, arguments, _ in statements:
                getattr(backend, method)(*_renumbered(method, arguments, own))
        # After the time limit, a group still gets its first glance, so that there is an answer.
        limit = self.limit if conflicts > _GLANCE and self._best else None
        with searched(control, conflicts, limit) as handle:
            exhausted, model = handle.get().exhausted, handle.last()
            if model is not None and (self._best is None or model.cost < self._best[0]):
                true = set(true_in(model, map(own.__getitem__, atoms)))
                self._best = model.cost, model.priority, [a for a in atoms if own[a] in true]
            proven = exhausted or (model is not None and not model.cost)
        self.limit.spend(0 if proven else conflicts)
        return proven

    def _keep(self) -> bool:
        if self._best:
            for cost, priority in zip(*self._best[:2], strict=True):
                self.costs[priority] += cost
            self.true.update(self._best[2])
        return self._best is not None


def _renumbered(method: str, arguments: tuple[Any, ...], own: dict[int, int]) -> list[Any]:
    """Lists hold literals, alone or with weights. Of single numbers, only an external is one."""
    if method == "add_external":
        return [own[arguments[0]], arguments[1]]
    return [
        [(own[x[0]], x[1]) if isinstance(x, tuple) else own[x] for x in argument]
        if isinstance(argument, list)
        else argument
        for argument in arguments
    ]
