"""Single calls to clingo's solver, which can be the steps of a multi-shot search."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import clingo

from abduce.program.solving.limit import CONFLICTS, Limit
from abduce.support.errors import InputError

_GLANCE = 200
"""Most calls end within this many conflicts, sooner than clingo's statistics can be read."""


@contextmanager
def searched(
    control: clingo.Control,
    conflicts: float,
    limit: Limit | None = None,
    assumptions: Sequence[int] = (),
    cost: Sequence[int] = (),
) -> Iterator[clingo.SolveHandle]:
    """A search that has ended: by itself, after so many of the solver's conflicts, or at the limit.

    Only models that hold the `assumptions` and cost no more than `cost` count. Ctrl-C stops the
    search and raises KeyboardInterrupt, so no caller sees what it had found by then.
    """
    settings: Any = control.configuration.solve
    settings.solve_limit = str(math.ceil(conflicts)) if math.isfinite(conflicts) else "umax"
    settings.opt_mode = ",".join(["opt", *map(str, cost)])
    try:
        handle = cast(clingo.SolveHandle, control.solve(assumptions, async_=True))
    except RuntimeError as error:  # Such as weights that add up past its integers.
        raise InputError(f"clingo stopped: {error}") from None
    with handle:
        while not handle.wait(0.05):  # Short waits let Ctrl-C through.
            if limit and limit.reached:
                handle.cancel()
        yield handle


def shoot(
    control: clingo.Control,
    limit: Limit,
    on_last: Callable[[clingo.Model], None],
    *,
    price: float,
    work: float = math.inf,
    assumptions: Sequence[int] = (),
    cost: Sequence[int] = (),
) -> bool:
    """Optimise, and pass on the best model, perhaps after a worse one.

    The call may spend `work`, at `price` for each of the solver's conflicts. Returns whether the
    search was exhausted.
    """
    allowed = min(work, limit.work) / price
    for conflicts in (min(allowed, _GLANCE), allowed - _GLANCE):
        if limit.reached or conflicts <= 0:
            break
        with searched(control, conflicts, limit, assumptions, cost) as handle:
            exhausted = handle.get().exhausted
            if (model := handle.last()) is not None:
                on_last(model)
                cost = model.cost
        if conflicts > _GLANCE:
            conflicts = control.statistics["solving"]["solvers"]["conflicts"]
        limit.spend(price * conflicts / (4 if exhausted and conflicts <= _GLANCE else 1))
        if exhausted:
            return True
    return False


def core(control: clingo.Control, assumptions: Sequence[int]) -> list[int] | None:
    """Some of the assumptions that cannot hold together, or None if that is not proven of any."""
    with searched(control, CONFLICTS, assumptions=assumptions) as handle:
        return sorted(set(handle.core()) & set(assumptions)) if handle.get().unsatisfiable else None


def first_model(
    control: clingo.Control, assumptions: Sequence[int], among: Sequence[int]
) -> list[int]:
    """Which of some literals are true in one model of a program that has no objective."""
    with searched(control, CONFLICTS, assumptions=assumptions) as handle:
        model = handle.last()
        return [] if model is None else true_in(model, among)


def true_in(model: clingo.Model, literals: Iterable[int]) -> list[int]:
    # An atom that the grounder has ruled out has the literal 0.
    return [literal for literal in literals if literal and model.is_true(literal)]
