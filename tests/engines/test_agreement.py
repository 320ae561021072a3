"""The engines against brute force, the per-object rules and each other."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pulp
import pytest

from abduce.engines import ip, optimal_hypotheses, solve
from abduce.engines.asp import grouped, states, tree
from abduce.engines.asp.whole_program import solve_program
from abduce.engines.checker import recount
from abduce.engines.groups import group
from abduce.engines.solving import checked
from abduction_cases import per_object_program, random_problem, valid_hypotheses

PATHS = {
    "relaxed": [(grouped, "_FEW_OPTIONS", 0)],
    "branched": [(grouped, "_FEW_OPTIONS", 0), (tree, "_LEAF", 1), (tree, "_SPARSE_LEAF", 1)],
    "depth first": [(grouped, "_FEW_OPTIONS", 0), (tree, "_SPARSE_LEAF", 2), (tree, "_MEMORY", 0)],
    "no states": [(grouped, "_FEW_OPTIONS", 0), (states, "MOST", 0)],
    "plain": [(grouped, "_FEW_OPTIONS", 10**6)],
}


def seeds(first, quick, heavy):
    slow = range(first + quick, first + quick + heavy)
    return [
        *range(first, first + quick),
        *(pytest.param(seed, marks=pytest.mark.heavy) for seed in slow),
    ]


def solve_by(path, problem, call=solve):
    """Send a small problem down a path of the ASP engine that only large ones take."""
    with pytest.MonkeyPatch.context() as patch:
        for setting in PATHS[path]:
            patch.setattr(*setting)
        return call(problem)


def assert_is_first(answer, valid):
    if valid:
        assert (answer.status, answer.bound) == ("optimal", valid[0][0])
        assert (answer.pred, answer.conflicts, answer.accepted) == valid[0]
    else:
        assert (answer.status, answer.bound, answer.accepted) == ("infeasible", None, {})


@pytest.mark.parametrize("seed", seeds(0, 24, 150))
def test_exact_engines_give_the_first_hypothesis_in_the_tie_order(seed):
    problem = random_problem(seed)
    valid = valid_hypotheses(problem)
    assert_is_first(solve(problem, "ip"), valid)
    assert_is_first(solve(problem, "asp"), valid)
    for path in PATHS:
        assert_is_first(solve_by(path, problem), valid)


@pytest.mark.parametrize("seed", seeds(100, 20, 60))
def test_the_per_object_rules_give_the_same_answer(seed):
    problem = random_problem(seed, copies=False)
    assert solve_program(per_object_program(problem))[0] == solve(problem)


@pytest.mark.filterwarnings("ignore:PULP_CBC_CMD")
@pytest.mark.parametrize("backend", ["highs", "cbc"])
@pytest.mark.parametrize("seed", seeds(200, 4, 10))
def test_the_per_object_ip_gives_the_same_answer(seed, backend):
    if backend == "cbc" and not any(
        "CBC" in name or "COIN" in name for name in pulp.listSolvers(True)
    ):
        pytest.skip("CBC is not installed")
    problem = random_problem(seed)
    assert checked(problem, ip.search(group(problem, merge=False), None, backend)) == solve(problem)


@pytest.mark.parametrize("seed", seeds(300, 1, 20))
def test_asp_and_ip_agree_beyond_brute_force(seed):
    problem = random_problem(seed, models=4, classes=4, objects=16)
    assert solve(problem) == solve_by("branched", problem) == solve(problem, "ip")


@pytest.mark.parametrize("seed", range(400, 440))
def test_hs_is_feasible_and_no_better(seed):
    problem = random_problem(seed, constraints=False)
    greedy = solve(problem, "hs")
    assert (greedy.status, greedy.bound) == ("feasible", None)
    assert recount(problem, greedy.accepted).feasible
    assert greedy.pred <= solve(problem).pred


@pytest.mark.parametrize("seed", seeds(500, 6, 10))
def test_row_order_repeated_rows_and_object_numbers_change_nothing(seed):
    problem = random_problem(seed, copies=False)
    random = np.random.default_rng(seed)
    rows = random.permutation(np.r_[: len(problem.model), :5])
    number = random.permutation(14) * 10**8 - 5 * 10**8
    links = problem.links.copy()
    links[:, 1::2] = number[links[:, 1::2]]
    shuffled = replace(
        problem,
        model=problem.model[rows].astype(np.int8),
        label=problem.label[rows].astype(np.int8),
        object=number[problem.object[rows]].astype(np.int32),
        survives=problem.survives[rows],
        links=links[:, [2, 3, 0, 1]],
        covered=number[problem.covered],
    )
    for solver in ("asp", "ip") if len(problem.covered) else ("asp", "ip", "hs"):
        assert solve(shuffled, solver) == solve(problem, solver)


@pytest.mark.parametrize("seed", range(600, 606))
def test_odd_names_come_back_exactly(seed):
    problem = replace(random_problem(seed, copies=False, constraints=False), delta=Fraction(1, 10))
    models = sorted(["a).b(", "Zé\\n", "\n%*"][: len(problem.models)])
    classes = sorted(["stop sign", "stop-sign", '12" vélo'][: len(problem.classes)])
    problem = replace(problem, models=tuple(models), classes=tuple(classes))
    valid = valid_hypotheses(problem)
    for answer in (
        solve(problem),
        solve(problem, "ip"),
        solve_program(per_object_program(problem))[0],
    ):
        assert_is_first(answer, valid)


@pytest.mark.parametrize("seed", seeds(700, 12, 30))
def test_other_optimal_hypotheses_are_listed_in_the_tie_order(seed):
    problem = random_problem(seed, objects=6)
    problem = replace(problem, survives=problem.survives[:, :1], epsilons=(0,))
    valid = valid_hypotheses(problem)
    best = [hypothesis for hypothesis in valid if hypothesis[0] == valid[0][0]]
    for path in ("plain", "relaxed"):
        optima = solve_by(path, problem, lambda problem: optimal_hypotheses(problem, 4))
        assert [(one.pred, one.conflicts, one.accepted) for one in optima.answers] == best[:4]
        assert optima.complete == (len(best) <= 4)
