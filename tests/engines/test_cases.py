"""Small cases whose answers can be worked out by eye, and the shared instances."""

import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from abduce.engines import Answer, Problem, solve
from abduce.engines.asp import grouped
from abduce.engines.asp.whole_program import solve_program
from abduce.engines.checker import Count, recount
from abduce.program.driver import Source
from abduce.support.errors import InputError
from abduction_cases import per_object_program

INSTANCES = Path(__file__).parents[3] / "shared" / "data" / "instances"


def stated(rows, delta, **more):
    models, classes = (sorted({row[column] for row in rows}) for column in (0, 1))
    numbered = [(models.index(m), classes.index(c), int(o)) for m, c, o in rows]
    more.setdefault("survives", np.ones((len(rows), 1), bool))
    columns = np.array(numbered, int).reshape(-1, 3).T
    return Problem(tuple(models), tuple(classes), *columns, delta=Fraction(delta), **more)


# Model a calls object 1 a car; b calls it and two others trucks.
DISPUTE = [("a", "car", 1), ("b", "truck", 1), ("b", "truck", 2), ("b", "truck", 3)]
BOTH = {("a", "car"): 0, ("b", "truck"): 0}


def test_hs_is_honest_about_constraints():
    both = stated(DISPUTE, "0", required=frozenset({(0, 0), (1, 1)}))
    assert solve(both, "hs").status == "unknown"
    assert solve(both).status == "infeasible"
    assert solve(replace(both, required=frozenset({(1, 1)})), "hs").accepted == {("b", "truck"): 0}
    with pytest.raises(InputError, match="must_cover"):
        solve(stated(DISPUTE, "0", covered=np.array([2])), "hs")


@pytest.mark.parametrize("solver", ["asp", "ip", "hs"])
def test_no_predictions_and_no_survivors(solver):
    assert solve(stated([], "0.1"), solver).accepted == {}
    assert solve(stated(DISPUTE, "0.1", survives=np.zeros((4, 1), bool)), solver).pred == 0


def test_the_checker_counts_a_conflict_once_however_it_is_stated():
    links = np.array([[0, 1, 1, 1], [1, 2, 0, 1], [0, 1, 1, 2], [1, 3, 1, 3], [0, 9, 1, 3]])
    assert recount(stated(DISPUTE * 2, "0.5", links=links), BOTH) == Count(4, 2, True)
    assert recount(stated(DISPUTE, "0.49", links=links), BOTH) == Count(4, 2, False)


def test_an_answer_that_the_checker_disputes_never_leaves(monkeypatch):
    def boastful(groups, seconds, search=grouped.search):
        best = search(groups, seconds)
        best.pred += 1
        return best

    monkeypatch.setattr(grouped, "search", boastful)
    with pytest.raises(RuntimeError, match="checker"):
        solve(stated(DISPUTE, "0"))


def test_a_whole_program_obeys_any_rule_and_returns_its_atoms():
    rules = Source("mine.lp", ':- #count { O : assign("truck", O) } > 2. #show assign/2.')
    answer, atoms = solve_program([*per_object_program(stated(DISPUTE, "1")), rules])
    assert (answer, atoms) == (Answer("optimal", 1, 0, 1, {("a", "car"): 0}), 'assign("car",1)')


def test_an_objective_above_pred_is_refused():
    rules = Source("mine.lp", "#minimize { 1@2000000, M, C : accept(M, C) }.")
    with pytest.raises(InputError, match="first objective"):
        solve_program([*per_object_program(stated(DISPUTE, "1")), rules])


def test_solvers_are_imported_only_when_needed():
    script = """
import sys, numpy as np
from fractions import Fraction
from abduce.engines import Problem, solve
two = np.arange(2)
ROWS = two, two, 0 * two, np.ones((2, 1), bool)
for delta, unused in (1, "abduce.engines.asp"), (0, "pulp"):
    solve(Problem(("a", "b"), ("x", "y"), *ROWS, Fraction(delta)))
    assert unused not in sys.modules and "highspy" not in sys.modules, unused
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(not INSTANCES.is_dir(), reason="the shared data is absent")
@pytest.mark.parametrize("solver", ["asp", pytest.param("ip", marks=pytest.mark.heavy)])
@pytest.mark.parametrize(
    ("name", "delta", "optimum"),
    [
        ("weather", "0.005", 8276),
        ("weather_flipped", "0.05", 8736),
        ("weather_flipped", "0.1", 10173),
        ("voc", "0.02", 5682),
        ("voc", "0.05", 6395),
    ],
)
def test_the_known_optima_are_proven(solver, name, delta, optimum):
    if (solver, name) == ("ip", "voc"):
        pytest.skip("the IP takes minutes here; benchmarks/engines.py runs it")
    text = (INSTANCES / f"{name}.lp").read_text(encoding="utf-8")
    problem = stated(re.findall(r'predicts\("(.*)","(.*)",(\d+)\)', text), delta)
    answer = solve(problem, solver)
    assert (answer.status, answer.pred) == ("optimal", optimum)
    assert solver == "asp" or answer == solve(problem)
