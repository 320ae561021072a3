"""The IP engine: the task as an integer program in PuLP, solved by HiGHS or CBC."""

import math
from typing import Any, Literal

import highspy
import numpy as np
import pulp

from abduce.engines import hs
from abduce.engines.groups import Groups
from abduce.engines.search import Best
from abduce.program.solving import Limit
from abduce.scene.data import Array
from abduce.support import interrupts
from abduce.support.errors import InputError

Backend = Literal["highs", "cbc"]

WORK = 50_000
"""The default limit, in branch-and-bound nodes."""

_DIGITS = 2**16
"""The widest range of one tie-breaking objective, which keeps it clear of the tolerances."""


def search(
    groups: Groups, seconds: float | None = None, backend: Backend = "highs", ties: bool = True
) -> Best:
    """Maximise Pred and then, with `ties`, settle each level of the tie order in turn."""
    best = Best(groups)
    if best.bound < 0:
        return best
    best.offer(hs.greedy(groups))  # What stands if the limit comes before a better solution.
    program = _Program(best, Limit(seconds, WORK), backend)
    proven, lowest = program.minimise(-program.pred)
    if proven:
        best.tighten(best.pred)
    elif math.isfinite(lowest):
        best.tighten(math.floor(1e-4 - lowest))
    if proven and ties and best.choice is not None:
        program.break_ties()
    return best


class _Program:
    def __init__(self, best: Best, limit: Limit, backend: Backend) -> None:
        self.best, self.limit, self.backend = best, limit, backend
        groups = best.groups
        # Variables are named by number: PuLP would give `stop sign` and `stop-sign` one name.
        self.model = model = pulp.LpProblem("abduction", pulp.LpMinimize)
        self.places = [tuple(place) for place in np.argwhere(groups.options).tolist()]
        self.accept = {
            place: model.add_variable(f"accept{number}", 0, 1, "Integer")
            for number, place in enumerate(self.places)
        }
        self.pairs: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for place in sorted(self.places, key=lambda place: (place[1], place[0], place[2])):
            self.pairs.setdefault(place[:2], []).append(place)
        for pair, places in self.pairs.items():
            accepted = pulp.lpSum(self.accept[place] for place in places)
            if groups.required[pair]:
                model += accepted == 1
            elif len(places) > 1:
                model += accepted <= 1

        # A group holds exactly when one of its supporters is accepted.
        holds = [model.add_variable(f"holds{number}", 0, 1) for number in range(len(groups.size))]
        supporters: list[dict[int, list[Any]]] = [{} for _ in holds]
        labels = groups.label.tolist()
        for number, source, epsilon in np.argwhere(groups.support).tolist():
            option = self.accept[labels[number], source, epsilon]
            supporters[number].setdefault(source, []).append(option)
        for variable, by_model in zip(holds, supporters, strict=True):
            for options in by_model.values():
                model += variable >= pulp.lpSum(options)
            model += variable <= pulp.lpSum(by_model.values())
        for cover in groups.covers:
            model += pulp.lpSum(holds[number] for number in cover) >= 1

        clashes: list[Any] = []
        for first, second in zip(groups.first.tolist(), groups.second.tolist(), strict=True):
            clashes.append(model.add_variable(f"clash{len(clashes)}", 0, 1))
            model += clashes[-1] >= holds[first] + holds[second] - 1

        # Whole-number totals keep rounding errors out of the budget's large coefficients.
        self.pred = model.add_variable("pred", 0, int(groups.size.sum()), "Integer")
        self.conflicts = model.add_variable("con", 0, int(groups.clashes.sum()), "Integer")
        model += self.pred == _weighted(holds, groups.size)
        model += self.conflicts >= _weighted(clashes, groups.clashes)
        model += groups.delta.denominator * self.conflicts <= groups.delta.numerator * self.pred

    def break_ties(self) -> None:
        best = self.best
        self.model += self.pred >= best.pred
        self.model += self.conflicts <= best.conflicts
        accepted = pulp.lpSum(self.accept.values())
        if not self.minimise((len(self.pairs) + 1) * self.conflicts - accepted)[0]:
            return
        assert best.choice is not None
        self.model += self.conflicts <= best.conflicts
        self.model += accepted >= int(best.choice.sum())

        # Any tie that is left differs from the best so far; usually there is none.
        kept = [self.accept[place] for place in self.places if best.choice[place]]
        proven, shared = self.minimise(pulp.lpSum([*kept, 0 * self.pred]))
        if not proven or shared > len(kept) - 0.5:
            return
        by_name = [dict.fromkeys(places, -1) for places in self.pairs.values()]
        by_epsilon = [{place: place[2] for place in places} for places in self.pairs.values()]
        levels = by_name + [level for level in by_epsilon if any(level.values())]
        while levels:
            weights: dict[tuple[int, ...], int] = {}
            span = 1
            while levels and span < _DIGITS:
                level = levels.pop(0)
                base = max(map(abs, level.values())) + 1
                weights = {place: weight * base for place, weight in weights.items()}
                for place, weight in level.items():
                    weights[place] = weights.get(place, 0) + weight
                span *= base
            objective = pulp.lpSum(weight * self.accept[place] for place, weight in weights.items())
            if not self.minimise(objective)[0]:
                return
            self.model += objective <= sum(
                weight for place, weight in weights.items() if best.choice[place]
            )

    def minimise(self, objective: Any) -> tuple[bool, float]:
        """Offer the solution. Returns whether the search finished, and a bound on the objective."""
        if self.limit.reached:
            return False, -math.inf
        self.model.setObjective(pulp.lpSum([objective]))
        solved, finished, lowest = self._highs() if self.backend == "highs" else self._cbc()
        if solved:
            choice = np.zeros_like(self.best.groups.options)
            for place, variable in self.accept.items():
                choice[place] = (variable.varValue or 0) > 0.5
            self.best.offer(choice)
            # A solution that holds only within the solver's tolerances proves nothing.
            pred, conflicts = self.best.groups.count(choice)
            finished &= pred == round(self.pred.varValue)
            finished &= conflicts <= self.best.groups.allowance(pred)
        return finished and (solved or self.best.choice is None), lowest

    def _highs(self) -> tuple[bool, bool, float]:
        # PuLP 3 fails on the status that HiGHS's own node limit gives, so interrupt it instead.
        def stop(_kind: object, _message: object, state: Any, reply: Any, _data: object) -> None:
            reply.user_interrupt = bool(pending) or state.mip_node_count > self.limit.work

        solver = pulp.HiGHS(
            msg=False,
            gapRel=0,
            timeLimit=self.limit.seconds,
            callbackTuple=(stop, None),
            callbacksToActivate=[highspy.cb.HighsCallbackType.kCallbackMipInterrupt],
        )
        # Raised in the callback, Ctrl-C would be lost in HiGHS and pass for a limit.
        with interrupts.kept(held=True) as pending:
            self.model.solve(solver)
        status, info = self.model.solverModel.getModelStatus(), self.model.solverModel.getInfo()
        self.limit.spend(max(info.mip_node_count, 0))
        states = highspy.HighsModelStatus
        stopped = status in (states.kOptimal, states.kTimeLimit, states.kInterrupt)
        return (
            info.primal_solution_status == highspy.kSolutionStatusFeasible,
            status in (states.kOptimal, states.kInfeasible),
            info.mip_dual_bound if stopped else -math.inf,
        )

    def _cbc(self) -> tuple[bool, bool, float]:
        # PuLP 3 bundles CBC and keeps the outcome on the model; PuLP 4 returns it.
        bundled = hasattr(pulp, "PULP_CBC_CMD")
        nodes = int(self.limit.work) if math.isfinite(self.limit.work) else None
        solver = (pulp.PULP_CBC_CMD if bundled else pulp.COIN_CMD)(
            msg=False, gapRel=0, timeLimit=self.limit.seconds, maxNodes=nodes
        )
        if not solver.available():
            raise InputError('CBC is not installed: run pip install "pulp[cbc]"')
        result = self.model.solve(solver)
        if bundled:
            optimal = self.model.sol_status == pulp.LpSolutionOptimal
            solved = optimal or self.model.sol_status == pulp.LpSolutionIntegerFeasible
            infeasible = result == pulp.LpStatusInfeasible
        else:
            optimal, solved = result.status == pulp.LpSolveStatus.Optimal, result.has_solution
            infeasible = result.status == pulp.LpSolveStatus.Infeasible
        lowest = (self.model.objective.value() or 0) if optimal else -math.inf
        return solved, optimal or (infeasible and not self.limit.reached), lowest


def _weighted(variables: list[Any], weights: Array) -> Any:
    return pulp.lpSum(
        weight * variable for variable, weight in zip(variables, weights.tolist(), strict=True)
    )
