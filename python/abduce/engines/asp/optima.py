"""The other hypotheses that reach the optimal Pred, each found by ruling out those before it."""

from abduce.engines.asp import grouped
from abduce.engines.groups import Groups
from abduce.engines.search import Best
from abduce.program.solving import Limit, shoot
from abduce.scene.data import Array


def search(groups: Groups, limit: int, seconds: float | None) -> tuple[list[Best], bool]:
    """The first `limit` in the tie order, and whether it is proven that there are no more."""
    run = grouped.Search(groups, Limit(seconds, 2 * grouped.WORK))
    run.finish()
    if run.best.status != "optimal":
        return [], run.best.status == "infeasible"
    pred = run.best.pred
    part = run.rivals(every_tie=True)
    assert part is not None
    control = part.ground(groups.allowance(pred))
    options = [atom.literal for atom in control.symbolic_atoms.by_signature("accept_at", 2)]
    options = [literal for literal in options if literal]
    answers: list[Best] = []
    found: list[tuple[Array, list[int]]] = []
    while True:
        exhausted = shoot(
            control,
            run.limit,
            lambda model: found.append(
                (part.choice(model), [x if model.is_true(x) else -x for x in options])
            ),
            price=part.price,
            cost=[int(part.size.sum()) - pred],
        )
        if not exhausted or not found or len(answers) >= limit:
            return answers, exhausted and not found
        choice, literals = found[-1]
        found.clear()
        best = Best(groups, choice)
        best.tighten(pred)
        answers.append(best)
        with control.backend() as backend:
            backend.add_rule([], literals)
