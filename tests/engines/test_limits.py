"""Statuses and bounds at a limit, and weights that press on 32 bits."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from abduce.engines import ip, solve
from abduce.engines.asp import grouped, whole_program
from abduce.engines.asp.relaxation import Ceiling, counting_bound
from abduce.engines.asp.states import States
from abduce.engines.budget import budget_fact, round_down
from abduce.engines.checker import recount
from abduce.engines.groups import group
from abduce.support.errors import InputError
from abduction_cases import per_object_program, random_problem, valid_hypotheses


def hard_problem():
    problem = random_problem(301, models=4, classes=6, objects=25, constraints=False, copies=False)
    return replace(problem, delta=Fraction(1, 3))


@pytest.fixture(scope="module")
def optimum():
    answer = solve(hard_problem())
    assert answer.status == "optimal"
    return answer.pred


def assert_honest(answer, optimum):
    assert answer.status == "feasible"
    assert answer.pred <= optimum <= answer.bound
    assert recount(hard_problem(), answer.accepted).pred == answer.pred


@pytest.mark.parametrize("solver", ["asp", "ip"])
def test_no_time_gives_a_feasible_answer_no_worse_than_hs(solver, optimum):
    answer = solve(hard_problem(), solver, time_limit=0)
    assert_honest(answer, optimum)
    assert answer.pred >= solve(hard_problem(), "hs").pred


@pytest.mark.parametrize(
    ("engine", "solver", "work"),
    [(grouped, "asp", 20_000), pytest.param(ip, "ip", 0.5, marks=pytest.mark.heavy)],
)
def test_the_work_limit_stops_at_one_honest_answer(monkeypatch, optimum, engine, solver, work):
    monkeypatch.setattr(engine, "WORK", work)
    answer = solve(hard_problem(), solver)
    assert_honest(answer, optimum)
    assert solver == "ip" or solve(hard_problem(), solver) == answer


def test_a_whole_program_stops_at_its_limit(monkeypatch, optimum):
    sources = per_object_program(hard_problem())
    assert whole_program.solve_program(sources, time_limit=0)[0].status == "unknown"
    monkeypatch.setattr(whole_program, "WORK", 20_000)
    assert_honest(whole_program.solve_program(sources)[0], optimum)


@pytest.mark.parametrize("solver", ["asp", "ip", "hs"])
@pytest.mark.parametrize("seconds", [-1, math.nan])
def test_a_senseless_time_limit_is_refused(solver, seconds):
    with pytest.raises(InputError, match="time limit"):
        solve(replace(random_problem(1, constraints=False), delta=Fraction(9)), solver, seconds)


@pytest.mark.parametrize("seed", range(25))
def test_any_multipliers_give_a_true_bound(seed):
    problem = random_problem(seed, constraints=False)
    groups, random = group(problem), np.random.default_rng(seed)
    states, optimum = States(groups), valid_hypotheses(problem)[0][0]
    assert counting_bound(groups) >= optimum
    for fine in random.integers(1, 2**20, size=10).tolist():
        slope = random.integers(2 * fine, size=len(groups.cliques.weight))
        ceiling = Ceiling.over(states, states.allowed, fine, slope)
        assert ceiling.bound >= optimum
        assert ceiling.narrowed(optimum, ceiling.bound).bound >= optimum


@pytest.mark.parametrize("seed", range(12))
def test_huge_counts_on_the_edge_of_the_budget_stay_exact(seed):
    problem = random_problem(seed, constraints=False)
    copies = np.random.default_rng(seed).integers(10**6, 10**7, size=14)
    problem = replace(problem, copies=copies, links=problem.links[:0], delta=Fraction(1, 4))
    pred, conflicts, _ = valid_hypotheses(problem)[0]
    for shift in (0, Fraction(1, 10**20)):
        problem = replace(problem, delta=max(Fraction(conflicts, pred) - shift, Fraction(0)))
        first = valid_hypotheses(problem)[0]
        answer = solve(problem)
        assert (answer.status, answer.pred, answer.conflicts, answer.accepted) == (
            "optimal",
            *first,
        )
        answer = solve(problem, "ip")
        assert answer.pred <= first[0] <= answer.bound


def test_counts_past_32_bits_are_refused():
    problem = replace(hard_problem(), copies=np.full(25, 10**9))
    with pytest.raises(InputError, match="32-bit"):
        solve(problem)


def test_round_down_finds_the_largest_fraction():
    for ratio in (Fraction(top, 997) for top in range(-40, 1200, 37)):
        for most in (1, 2, 7, 60):
            candidates = (
                Fraction(math.floor(ratio * bottom), bottom) for bottom in range(1, most + 1)
            )
            assert round_down(ratio, most) == max(candidates)


def test_the_budget_fact_is_exact_or_refused():
    assert budget_fact(Fraction("0.05"), 10**6, 10**6) == "budget(1,20)."
    assert budget_fact(Fraction("0.0500000000001"), 1000, 1000) == "budget(1,20)."
    assert budget_fact(Fraction("0.0499999999999"), 100, 1000) == "budget(4,81)."
    assert budget_fact(Fraction(10**12), 100, 30) == "budget(30,1)."
    with pytest.raises(InputError, match="fewer digits"):
        budget_fact(Fraction("0.123456789"), 10**6, 10**6)
