"""The other hypotheses that reach the optimal Pred."""

from dataclasses import dataclass

from abduce.data import Array
from abduce.engines import asp
from abduce.engines.groups import group
from abduce.engines.problem import Answer, Problem
from abduce.engines.search import Best, Limit
from abduce.engines.shots import shoot
from abduce.engines.solving import checked


@dataclass(frozen=True)
class Optima:
    answers: list[Answer]
    """In the tie order, so the first is what `solve` returns. Empty unless Pred is proven."""
    complete: bool
    """Whether it is proven that there are no more."""


def optimal_hypotheses(
    problem: Problem, limit: int = 10, time_limit: float | None = None
) -> Optima:
    """Up to `limit` hypotheses with the optimal Pred.

    Hypotheses that differ only in an ε that flags the same predictions count as one.
    """
    groups = group(problem)
    search = asp.Search(groups, Limit(time_limit, 2 * asp.WORK))
    search.finish()
    if search.best.status != "optimal":
        return Optima([], search.best.status == "infeasible")
    pred = search.best.pred
    part = search.rivals(every_tie=True)
    assert part is not None
    control = part.ground(groups.allowance(pred))
    options = [atom.literal for atom in control.symbolic_atoms.by_signature("accept_at", 2)]
    options = [literal for literal in options if literal]
    answers: list[Answer] = []
    found: list[tuple[Array, list[int]]] = []
    while True:
        exhausted = shoot(
            control,
            search.limit,
            lambda model: found.append(
                (part.choice(model), [x if model.is_true(x) else -x for x in options])
            ),
            price=part.price,
            cost=[int(part.size.sum()) - pred],
        )
        if not exhausted or not found or len(answers) >= limit:
            return Optima(answers, exhausted and not found)
        choice, literals = found[-1]
        found.clear()
        best = Best(groups, choice)
        best.tighten(pred)
        answers.append(checked(problem, best))
        with control.backend() as backend:
            backend.add_rule([], literals)
