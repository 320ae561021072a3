"""The one way into clingo's solver."""

import signal
import subprocess

import clingo
import pytest

from abduce.program import driver
from abduce.program.language.source import Source
from abduce.program.solving import optimise
from abduce.support.errors import InputError

PIGEONS = "{ in(P,1..14) } 1 :- P = 1..15. :- in(P,H), in(Q,H), P < Q. placed(P) :- in(P,_). "
EVERY_PIGEON = PIGEONS + ":- P = 1..15, not placed(P)."
MOST_PIGEONS = PIGEONS + "#maximize { 1,P : placed(P) }."


def test_an_optimum_with_its_atoms_and_costs():
    solution = optimise(
        """weight("a).b(",3). weight("c d",2). weight(e,1). 2 { take(N,W) : weight(N,W) } 2.
        #maximize { W@7,N : take(N,W) }. #minimize { 1,N : take(N,_) }.
        #show take/2. #show "a string". #show 5."""
    )
    assert (solution.status, solution.costs) == ("optimal", {7: -5, 0: 2})
    assert set(zip(*solution.table("take", str, int), strict=True)) == {("a).b(", 3), ("c d", 2)}
    assert solution["weight/2"].shape == (2, 0)


def test_with_no_objective_any_answer_set_is_optimal():
    solution = optimise("{ a(1..60) }. b.")
    assert (solution.status, solution.costs, solution["b/0"].shape[1]) == ("optimal", {}, 1)


def test_no_answer_set():
    assert optimise("a. :- a.").status == "infeasible"


@pytest.mark.parametrize("limit", [{"work": 500}, {"time_limit": 0.05}])
def test_at_the_limit_nothing_is_claimed(limit):
    assert optimise(EVERY_PIGEON, **limit).status == "unknown"
    assert optimise(MOST_PIGEONS, **limit).status in ("feasible", "unknown")


def test_at_the_limit_the_best_so_far_comes_back():
    solution = optimise(MOST_PIGEONS, work=500)
    assert solution.status == "feasible"
    assert solution.costs == {0: -solution["placed/1"].shape[1]}


def test_a_mistake_is_named_at_its_file_and_line():
    with pytest.raises(InputError, match=r"second\.lp:2:.*unsafe"):
        optimise([Source("first.lp", "a.\nb."), Source("second.lp", "c.\nd(X).")])


def test_weights_past_32_bits_are_refused():
    with pytest.raises(InputError, match="clingo stopped"):
        optimise("{ a }. #minimize { 2000000000,1 : a; 2000000000,2 : a }.")


def test_ctrl_c_during_the_search_gives_no_answer(monkeypatch):
    wait = clingo.SolveHandle.wait

    def interrupted(handle, timeout):
        finished = wait(handle, timeout)
        signal.raise_signal(signal.SIGINT)
        return finished

    monkeypatch.setattr(clingo.SolveHandle, "wait", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            optimise(MOST_PIGEONS, work=float("inf"))
    finally:
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_that_only_a_child_process_sees_gives_no_answer(monkeypatch):
    stopped = subprocess.CompletedProcess([], 0, b"UNKNOWN\n", b"*** Info : INTERRUPTED by signal!")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: stopped)
    with pytest.raises(KeyboardInterrupt):
        driver.derive("a.", 5)
