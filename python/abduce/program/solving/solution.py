"""The best answer set of a program, in one call."""

from collections.abc import Mapping, Sequence
from typing import Literal

import clingo

from abduce.program import driver, relations
from abduce.program.language.source import Source
from abduce.program.relations import ArgumentKind, Table
from abduce.program.solving.limit import CONFLICTS, Limit
from abduce.program.solving.shots import searched
from abduce.scene.data import Array
from abduce.support.bundles import bundle

Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@bundle
class Solution:
    status: Status
    """A program with no objective is `optimal` once it has any answer set."""
    atoms: Mapping[str, Table]
    """The shown atoms, by predicate. One with no atoms is left out."""
    costs: Mapping[int, int]
    """By priority, the highest first."""

    def __getitem__(self, predicate: str) -> Table:
        return self.atoms.get(predicate, relations.empty(predicate))

    def table(self, name: str, *kinds: ArgumentKind) -> tuple[Array, ...]:
        """A predicate's shown atoms: a column for each argument, read as its kind."""
        predicate = f"{name}/{len(kinds)}"
        return relations.to_columns(predicate, self[predicate], kinds)


def optimise(
    program: str | Sequence[Source],
    work: float = CONFLICTS,
    time_limit: float | None = None,
    options: Sequence[str] = (),
) -> Solution:
    """Ground and solve. A mistake in the program raises an InputError at its file and line.

    The search ends after `work` conflicts, which is the same on every machine. A `time_limit`, in
    seconds, takes the place of that. Neither stops grounding: see `driver.try_grounding`.
    `options` are clingo's own, such as `--opt-strategy=usc`.
    """
    limit = Limit(time_limit, work)
    sources = [Source("the program", program)] if isinstance(program, str) else program
    return best_of(driver.ground(sources, options), limit)


def best_of(control: clingo.Control, limit: Limit) -> Solution:
    """`optimise` for a program that is ground already. The limit's work counts conflicts."""
    with searched(control, limit.work, limit) as handle:
        exhausted, model = handle.get().exhausted, handle.last()
        if model is None:
            return Solution("infeasible" if exhausted else "unknown", {}, {})
        costs = dict(zip(model.priority, model.cost, strict=True))
        status: Status = "optimal" if exhausted or not costs else "feasible"
        return Solution(status, relations.read(str(model)), costs)
