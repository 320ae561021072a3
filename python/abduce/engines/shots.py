"""Calls to clingo's solver under a limit, as the steps of a multi-shot search."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import clingo

from abduce.engines.search import Limit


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
    """Optimise, and pass on the best model. Returns whether the search space was exhausted.

    The call may spend `work`, at `price` for each of the solver's conflicts. Only models that
    hold the `assumptions` and cost no more than `cost` count.
    """
    if limit.reached:
        return False
    conflicts = min(work, limit.work) / price
    settings: Any = control.configuration.solve
    settings.solve_limit = str(math.ceil(conflicts)) if math.isfinite(conflicts) else "umax"
    settings.opt_mode = ",".join(["opt", *map(str, cost)])
    settings.models = "0"
    with cast(clingo.SolveHandle, control.solve(assumptions, async_=True)) as handle:
        # Short waits let Ctrl-C through.
        while not handle.wait(min(0.2, limit.seconds if limit.seconds is not None else 1)):
            if limit.reached:
                handle.cancel()
        exhausted = handle.get().exhausted
        if (model := handle.last()) is not None:
            on_last(model)
    limit.spend(price * (10 + control.statistics["solving"]["solvers"]["conflicts"]))
    return exhausted
