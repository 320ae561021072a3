"""Optimising a program whose ground rules fall into groups that share no atom, group by group.

One search over them all would try each hard group again for every choice in the others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from functools import partial
from typing import Any

import clingo
from clingo import HeuristicType

from abduce.program import driver, relations
from abduce.program.language.source import Source
from abduce.program.solving.ground import Ground, Recorder
from abduce.program.solving.limit import CONFLICTS, Limit
from abduce.program.solving.shots import searched, true_in
from abduce.program.solving.solution import Solution, Status

_BY_CORES = "--opt-strategy=usc,one,stratify"
_BATCH = 2000
"""Small groups are solved together, up to this many statements."""
_GLANCE = 2000
"""Conflicts that any group may take, even once the work for the hard ones is spent."""
_LONG_COUNT = 100
"""Cores are slow to prove anything about a count of more literals than this."""


def optimise_apart(
    sources: Sequence[Source], shown: Collection[str], time_limit: float | None = None
) -> Solution:
    """As `optimise`, with the atoms of the `shown` predicates."""
    control = driver.ground(sources, observer=(recorder := Recorder()))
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
        """Cores prove most groups at once, and a bound those with large counts.

        Improving on a model does best on the rest.
        """
        self._best = None
        by_cores = partial(self._exhausts, group, _GLANCE, [_BY_CORES])
        by_bound = partial(self._reaches_bound, group)
        counts = (len(literals) for method, _, literals in group if method == "add_weight_rule")
        is_long = max(counts, default=0) > _LONG_COUNT
        first, second = (by_bound, by_cores) if is_long else (by_cores, by_bound)
        if first() or second() or self._exhausts(group, max(self.limit.work / 4, 0) + _GLANCE, []):
            return "optimal" if self._keep() else "infeasible"
        return "feasible" if self._keep() else "unknown"

    def _reaches_bound(self, group: list[Ground]) -> bool:
        """Whether clingo finds an answer set at a lower bound, when it looks there first."""
        if self.limit.reached:
            return False
        from abduce.program.solving.bounding import bound_of

        if (bound := bound_of(group, self.facts, self.limit)) is None:
            return False
        self._exhausts(group, 1, ["--heuristic=Domain"], bound.true)
        if self._best is None:
            return False
        costs = dict(zip(self._best[1], self._best[0], strict=True))
        return all(costs.get(priority, 0) == cost for priority, cost in bound.costs.items())

    def proves(self, statements: list[Ground], conflicts: float, *options: str) -> bool:
        self._best = None
        return self._exhausts(statements, conflicts, options) and self._keep()

    def _exhausts(
        self,
        statements: list[Ground],
        conflicts: float,
        options: Sequence[str],
        first: Set[int] | None = None,
    ) -> bool:
        """With `first`, clingo starts by trying those atoms as true and the rest as false."""
        control = clingo.Control(list(options))
        atoms = sorted({abs(literal) for _, _, literals in statements for literal in literals})
        with control.backend() as backend:
            own = {atom: backend.add_atom() for atom in atoms}
            own |= {-atom: -number for atom, number in own.items()}
            for atom in self.facts.intersection(atoms):
                backend.add_rule([own[atom]])
            for method, arguments, _ in statements:
                getattr(backend, method)(*_renumbered(method, arguments, own))
            if first is not None:
                for atom in atoms:
                    value = HeuristicType.True_ if atom in first else HeuristicType.False_
                    backend.add_heuristic(own[atom], value, 1, 0, [])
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
