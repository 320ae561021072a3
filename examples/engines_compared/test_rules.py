"""Tests of a rule file, with the engines compared.

usage: pytest examples/engines_compared
"""

from pathlib import Path

from abduce import testing
from abduce.workbench.compare import compare_engines

SCENE = Path(__file__).with_name("scene.lp")
RULES = Path(__file__).with_name("rules.lp")


def test_the_rules_have_no_slips():
    testing.assert_clean(SCENE, RULES)


def test_a_faint_bus_is_an_error():
    run = testing.solve(SCENE, RULES)
    testing.assert_holds(run, 'error("rain","bus",3)')
    testing.assert_labels(run, 3, "car")


def test_the_engines_agree():
    testing.assert_engines_agree(testing.solve(SCENE, RULES, delta=0.2))


def test_the_greedy_search_falls_short():
    """HS takes dusk's one bus first, and then has no budget for noon's three cars."""
    comparison = compare_engines(testing.solve(SCENE, RULES))
    assert {name: run.answer.pred for name, run in comparison.runs.items()} == {
        "asp": 5,
        "ip": 5,
        "hs": 3,
    }
    assert comparison.differing[1] == {"asp": ["car"], "ip": ["car"], "hs": ["bus"]}


def test_both_models_cannot_be_right():
    trust = 'always_accept("dusk","bus"). always_accept("noon","car").'
    testing.assert_infeasible(testing.solve(SCENE, RULES, trust))
