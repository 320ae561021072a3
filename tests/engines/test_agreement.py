import pytest

from abduce.engines import solve
from abduce.engines.whole_program import solve_program
from abduction_cases import per_object_program, random_problem, valid_hypotheses


@pytest.mark.parametrize("seed", range(60))
def test_exact_engines_give_the_first_hypothesis_in_the_tie_order(seed):
    problem = random_problem(seed)
    valid = valid_hypotheses(problem)
    for solver in ("asp", "ip"):
        answer = solve(problem, solver)
        if valid:
            assert (answer.status, answer.bound) == ("optimal", valid[0][0])
            assert (answer.pred, answer.conflicts, answer.accepted) == valid[0]
        else:
            assert (answer.status, answer.bound, answer.accepted) == ("infeasible", None, {})


@pytest.mark.parametrize("seed", range(60))
def test_the_per_object_rules_give_the_same_answer(seed):
    problem = random_problem(seed, copies=False)
    assert solve_program(per_object_program(problem))[0] == solve(problem)
