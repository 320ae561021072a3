"""`abduce test` and its format. Most of all, a wrong expectation must never pass."""

from pathlib import Path

import pytest

from abduce import testing
from abduce.cli import main
from fitted_world import fuser

FACTS = """predicts("a","car",1). predicts("b","bus",1..2). score("b","bus",2,400).
error(M,C,O) :- score(M,C,O,S), S < 300.
"""


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The command on a test with these lines from line 3 on: its exit status and all it says."""
    monkeypatch.chdir(tmp_path)

    def run(*lines, facts=FACTS, place="case.lp"):
        Path("case.lp").write_text(facts + "\n".join(lines), encoding="utf-8")
        status = main(["test", place])
        return status, "".join(capsys.readouterr())

    return run


def test_every_kind_of_expectation_can_pass(run):
    assert run(
        "#const last = 2. %! delta: 1/3",
        "%! solvers: asp, ip",
        "%! time-limit: 60",
        "%! status: optimal",
        "%! pred: 3",
        "%! conflicts: 1",
        '%! accepted: ("b","bus"), ("a","car")',
        '%! holds: assign("car",1). assign(_,1+1)',
        '%! not: error(_,_,_). assign("car",2..3).',
        '%! exactly assign/2: assign("bus",1..last).',
        '%! exactly assign/2: assign("car",_).',
        "%! exactly error/3:",
        '%* %! pred: 9\n*% note("%! pred: 9").',
    ) == (0, "ok case.lp\n1 passed\n")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('holds: error("b","bus",2).', "needs S < 300 (400 < 300)  [case.lp:2]"),
        ('holds: assign("bus",1..3).', 'expected assign("bus",3)'),
        ('not: assign("car",_).', 'predicts("a","car",1)  [case.lp:1]'),
        ('exactly assign/2: assign("bus",_).', 'expected no assign("car",1)'),
        ('exactly assign/2: assign(_,1..2). assign("van",1).', 'expected assign("van",1)'),
        ("exactly assign/2:", 'expected no assign("bus",2)'),
        ('accepted: ("a","car")', 'expected no accept("b","bus")'),
        ("accepted:", 'expected no accept("a","car")'),
        ("pred: 2", "expected pred 2, but it is 3"),
        ("conflicts: 0", "Pred 3, Con 1, accepting a/car, b/bus"),
        ("status: infeasible", "but it is optimal"),
    ],
)
def test_a_failure_is_explained(run, line, said):
    status, output = run(f"%! {line}")
    assert status == 1
    assert "FAILED case.lp\ncase.lp:3: expected" in output
    assert said in output
    with pytest.raises(AssertionError, match=r"case\.lp:3: expected"):
        testing.assert_passes("case.lp")


def test_a_failure_names_the_solvers_that_fail(run):
    status, output = run("%! delta: 0", "%! solvers: asp ip hs", "%! pred: 2")
    assert (status, output.count("expected")) == (1, 1)
    assert "(under hs)" in output


def test_with_no_answer_set_nothing_passes(run):
    status, output = run(":- score(_,_,_,400).", "%! not: error(_,_,_).")
    assert status == 1
    assert "case.lp:3: :- score(_,_,_,400)." in output


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("hold: a.", "did you mean holds?"),
        ("holds a.", "NAME: VALUE"),
        ("exactly: assign(_,_).", "NAME/ARITY"),
        ("holds:", "takes atoms"),
        ("not: % to do", "takes atoms"),
        ("not: eror(_,_,_).", "no rule or fact mentions eror/3"),
        ("exactly eror/3:", "no rule or fact mentions eror/3"),
        ("exactly error/3: assign(_,_).", "not an atom of error/3"),
        ("not: assign(C,1).", "unsafe"),
        ("not: assign(f(_),1).", "whole argument"),
        ("not: assign(_,3..1).", "stands for no atom"),
        ("not: assign(_,1) :- a.", "is not an atom"),
        ("not: assign(_,1) assign(_,2)", "syntax error"),
        ("not: score(_,_,_,0.4).", "write 400"),
        ("accepted: a/car", "takes pairs"),
        ("accepted: (a,vélo)", "takes pairs"),
        ("pred: many", "a whole number"),
        ("status: good", "optimal"),
        ("delta: 1/0", "a share"),
        ("time-limit: 0", "above 0"),
        ("solvers: asp cbc", "asp, ip"),
        ("method: best", "default"),
        ("load: missing.lp", "there is no missing.lp"),
    ],
)
def test_a_mistake_is_named_with_its_line(run, line, said):
    status, output = run(f"%! {line}", "%! conflicts: 1")
    assert status == 2
    assert "case.lp:3" in output
    assert said in output


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["%! delta: 0", "% pred: 3"], "case.lp: expects nothing"),
        (["%! pred: 3", "%! pred: 2"], "case.lp:4: pred is given on line 3 already"),
        (["%! status: infeasible", "%! pred: 0"], "case.lp:4: with the status infeasible"),
        (["%! method: paper", "%! pred: 3"], "state detects/3"),
        (["%! solvers: ip", "%! pred: 0", ":- accept(_,_)."], "ip cannot represent"),
    ],
)
def test_a_test_that_cannot_be_run(run, lines, said):
    status, output = run(*lines)
    assert status == 2
    assert said in output


def test_a_folder_holds_tests_and_what_they_load(run):
    Path("parts").mkdir()
    Path("parts/loaded.lp").write_text('#include "included.lp".')
    Path("parts/included.lp").write_text('never_accept("a","car").')
    lines = ("%! load: parts/loaded.lp", "%! pred: 2")
    assert run(*lines, place=".") == (0, "ok case.lp\n1 passed\n")
    Path("parts/forgotten.lp").write_text("% holds: a.")
    status, output = run(*lines, place=".")
    assert status == 2
    assert "forgotten.lp: expects nothing" in output
    assert "1 passed, 1 could not run" in output
    Path("empty").mkdir()
    assert "holds no rule tests" in run(place="empty")[1]
    assert "no such file or folder" in run(place="missing")[1]


def test_stated_measures_run_under_the_shipped_decision(run):
    facts = """detects("a","car",1). score("a","car",1,900). nothing(0).
    detects("b","bus",1). score("b","bus",1,600). %! method: paper\n"""
    expected = '%! exactly label/2: label("car",1).'
    assert run(expected, facts=facts) == (0, "ok case.lp\n1 passed\n")
    status, output = run(expected, 'error("a","car",1).', facts=facts)
    assert status == 1
    assert 'expected no label("bus",1)' in output


def test_a_test_runs_under_a_models_rules_with_its_hand_edits(run):
    fuser().save("model")
    model, label = fuser().models[0], fuser().learned.classes[0]
    facts = f'detects("{model}","{label}",1).\n%! model: model\n%! method: default paper\n'
    lines = (f'%! holds: assign("{label}",1).', f"%! not: epsilon({fuser().learned.epsilon + 1}).")
    assert run(*lines, facts=facts, place=".") == (0, "ok case.lp\n1 passed\n")
    Path("model/rules/mine.lp").write_text("error(M,C,O) :- detects(M,C,O).")
    status, output = run(*lines, facts=facts)
    assert status == 1
    assert "mine.lp:1" in output
