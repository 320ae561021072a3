"""One entry to the three engines. Every answer that leaves it has been recounted."""

import numpy as np

from abduce.engines import hs
from abduce.engines.checker import recount
from abduce.engines.groups import acceptable, group, named
from abduce.engines.problem import Answer, Optima, Problem, Solver
from abduce.engines.search import Best
from abduce.support.errors import InputError


def solve(
    problem: Problem, solver: Solver = "asp", time_limit: float | None = None, shortcut: bool = True
) -> Answer:
    """The hypothesis with the highest Pred within the budget, or the best found within the limit.

    Ties go to fewer conflicts, then more accepted pairs, then the pairs first by model and class
    name, then the lower ε. Without `time_limit`, in seconds, the limit counts work.
    With `shortcut`, ASP and IP do not run when every pair fits the budget.
    """
    if solver not in ("asp", "ip", "hs"):
        raise InputError(f"unknown solver {solver!r}: choose asp, ip or hs")
    _refuse_nonsense(problem, time_limit)
    if solver == "hs":
        return _greedy(problem)
    if shortcut and (answer := _everything(problem)):
        return answer
    if solver == "ip":
        from abduce.engines import ip

        return checked(problem, ip.search(group(problem), time_limit))
    from abduce.engines.asp import grouped

    return checked(problem, grouped.search(group(problem), time_limit))


def optimal_hypotheses(
    problem: Problem, limit: int = 10, time_limit: float | None = None
) -> Optima:
    """Up to `limit` hypotheses with the optimal Pred.

    Hypotheses that differ only in an ε that flags the same predictions count as one.
    """
    from abduce.engines.asp import optima

    _refuse_nonsense(problem, time_limit)
    found, complete = optima.search(group(problem), limit, time_limit)
    return Optima([checked(problem, best) for best in found], complete)


def _refuse_nonsense(problem: Problem, time_limit: float | None) -> None:
    if problem.delta < 0:
        raise InputError(f"δ must be zero or more, not {float(problem.delta)}")
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"the time limit must be zero or more seconds, not {time_limit}")


def checked(problem: Problem, best: Best) -> Answer:
    """The outcome of a search as an answer, once the checker agrees with it."""
    if best.choice is None:
        return Answer(best.status, 0, 0, best.bound if best.bound >= 0 else None, {})
    accepted = named(problem, best.choice)
    count = recount(problem, accepted)
    found = (count.pred, count.conflicts)
    if not count.feasible or found != (best.pred, best.conflicts) or count.pred > best.bound:
        raise RuntimeError(
            f"the engine reported Pred {best.pred}, Con {best.conflicts} and the bound "
            f"{best.bound}, but the checker found {count}"
        )
    return Answer(best.status, count.pred, count.conflicts, best.bound, accepted)


def _everything(problem: Problem) -> Answer | None:
    """Every pair at the lowest ε, if that is valid and loses no prediction: nothing can beat it."""
    if (problem.survives[:, 1:] > problem.survives[:, :1]).any():
        return None
    choice = np.zeros((len(problem.classes), len(problem.models), len(problem.epsilons)), bool)
    choice[:, :, 0] = acceptable(problem)
    accepted = named(problem, choice)
    count = recount(problem, accepted)
    if not count.feasible:
        return None
    return Answer("optimal", count.pred, count.conflicts, count.pred, accepted)


def _greedy(problem: Problem) -> Answer:
    if len(problem.covered):
        raise InputError("HS cannot keep objects covered (must_cover): use the solver asp or ip")
    best = Best(group(problem))
    best.offer(hs.greedy(best.groups))
    if best.choice is None:
        return Answer("unknown", 0, 0, None, {})
    answer = checked(problem, best)
    return Answer("feasible", answer.pred, answer.conflicts, None, answer.accepted)
