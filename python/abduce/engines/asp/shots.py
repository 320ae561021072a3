"""Calls to clingo's solver under a limit, as the steps of a multi-shot search."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import clingo

from abduce.engines.search import Limit

OPTIONS = ("--configuration=trendy",)

_GLANCE = 200
"""Most calls end within this many conflicts, sooner than clingo's statistics can be read."""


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

    The call may spend `work`, at `price` for each of the solver's conflicts. Only models that
    hold the `assumptions` and cost no more than `cost` count. Returns whether the search was
    exhausted.
    """
    settings: Any = control.configuration.solve
    settings.models = "0"
    allowed = min(work, limit.work) / price
    for conflicts in (min(allowed, _GLANCE), allowed - _GLANCE):
        if limit.reached or conflicts <= 0:
            break
        settings.solve_limit = str(math.ceil(conflicts)) if math.isfinite(conflicts) else "umax"
        settings.opt_mode = ",".join(["opt", *map(str, cost)])
        with cast(clingo.SolveHandle, control.solve(assumptions, async_=True)) as handle:
            # Short waits let Ctrl-C through.
            while not handle.wait(0.05):
                if limit.reached:
                    handle.cancel()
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
