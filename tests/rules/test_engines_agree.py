"""The check that the engines agree runs them, even where every pair fits the budget."""

import numpy as np
import pulp
import pytest

from abduce import testing
from abduce.engines import hs, ip, solving
from abduce.engines.asp import grouped, open_part
from abduce.engines.search import Best

NO_CONFLICT = 'predicts("a","car",1). predicts("b","bus",2).'


def accepts_nothing(groups, seconds):
    best = Best(groups)
    best.tighten(0)
    return best


@pytest.mark.parametrize("broken", [[grouped], [ip], [grouped, ip]])
def test_a_broken_engine_fails_it(monkeypatch, broken):
    run = testing.solve(NO_CONFLICT)
    testing.assert_engines_agree(run)
    for engine in broken:
        monkeypatch.setattr(engine, "search", accepts_nothing)
    monkeypatch.setattr(hs, "greedy", lambda groups: np.zeros_like(groups.options))
    with pytest.raises(AssertionError, match="Pred"):
        testing.assert_engines_agree(run)


@pytest.mark.parametrize(
    ("owner", "name"), [(open_part, "shoot"), (pulp.LpProblem, "solve"), (solving, "_greedy")]
)
def test_clingo_the_integer_program_and_the_greedy_search_all_run(monkeypatch, owner, name):
    def broken(*_, **__):
        raise RuntimeError("it ran")

    run = testing.solve(NO_CONFLICT)
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(RuntimeError, match="it ran"):
        testing.assert_engines_agree(run)
