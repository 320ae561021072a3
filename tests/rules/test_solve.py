"""`abduce solve`, and the rule files that trip similar tools."""

import json
import random
from pathlib import Path

import pytest

from abduce.cli import main
from abduce.program.grounding import database
from abduce.program.language.terms import fact

INSTANCES = Path(__file__).resolve().parents[3] / "shared" / "data" / "instances"

FACTS = """predicts("a","car",1). predicts("a","car",2). predicts("b","bus",1).
score("a","car",1,900). score("a","car",2,400). score("b","bus",1,700).
"""


@pytest.fixture
def solve(tmp_path, capsys, monkeypatch):
    """Run the command on FACTS and a rule file. Gives the result (None on exit 2) and messages."""
    monkeypatch.chdir(tmp_path)

    def run(rules="", *options, facts=FACTS, delta="0"):
        Path("facts.lp").write_text(facts, encoding="utf-8")
        Path("rules.lp").write_bytes(rules.encode() if isinstance(rules, str) else rules)
        status = main(["solve", "facts.lp", "rules.lp", "--delta", delta, *options])
        output, messages = capsys.readouterr()
        assert status == (0 if output else 2)
        return json.loads(output or "null"), messages

    return run


@pytest.mark.parametrize("solver", ["asp", "ip"])
def test_the_result(solve, solver):
    expected = {
        "status": "optimal",
        "pred": 2,
        "conflicts": 0,
        "bound": 2,
        "accepted": [["a", "car"]],
    }
    assert solve("", "--solver", solver) == (expected, "")
    assert solve("", "--solver", solver, delta="1/3")[0]["pred"] == 3
    assert solve("", "--solver", solver, delta="0.333")[0]["pred"] == 2


def test_hs_claims_no_bound(solve):
    result, _ = solve("", "--solver", "hs")
    assert (result["status"], result["bound"]) == ("feasible", None)


@pytest.mark.parametrize("delta", ["-0.1", "nan", "inf", "1/0", "0,05", "1e999999999"])
def test_a_bad_budget(solve, delta):
    with pytest.raises(SystemExit, match="2"):
        solve(delta=delta)


@pytest.mark.parametrize("solver", ["asp", "ip", "hs"])
@pytest.mark.parametrize("copies", [1, 20])
def test_odd_names_come_back_exactly(solve, solver, copies):
    names = [
        "Car",
        "traffic light",
        "traffic-light",
        "vélo",
        '12" pipe',
        "a).b(",
        "a\\n",
        "% 0.5",
        "#script",
        "%* $0",
    ]
    facts = "".join(
        fact("predicts", name, name, place * 100 + copy) + "\n"
        for place, name in enumerate(names if copies == 1 else names[:-1])
        for copy in range(copies)
    )
    rule = "error(M,C,O) :- predicts(M,C,O), M != C."
    result, messages = solve(rule, "--solver", solver, facts=facts)
    assert result["accepted"] == [[n, n] for n in sorted(names if copies == 1 else names[:-1])]
    assert messages == ""


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("error(M,C,O) :- score(M,C,O,S), S < 0.6.", "0.6 is a decimal; rules take integers"),
        ("error(M,C,O) :- score(M,C,O,S), S < .65.", "write 650"),
        ('error(M,C,O) :- score(M,C,O,S), S < "0.6".', "write 600"),
        ('error(M,C,O) :- score(M,C,O,S), S < "0,6".', "write 600"),
        ('error(M,C,O) :- score(M,C,O,S), "600" > S.', "write 600 without quotes"),
        ('low("0.6").\nerror(M,C,O) :- score(M,C,O,S), low(T), S < T.', "write 600"),
        ('#const low = "0.6".\nerror(M,C,O) :- score(M,C,O,S), S < low.', "write 600"),
        ("error(M,C,O) :- score(M,C,Object,S).", "'O' is unsafe"),
        ("error(M,C,O) :- score(M,C,O,S) S < 5.", "syntax error"),
        ("error(M,“car”,O) :- score(M,C,O,S).", "straight double quotes"),
        ("coexist(vélo,car).", "'é'"),
        ("weight(4294967297).", "does not fit clingo's 32-bit"),
        ("error(M,C,O) :- score(M,C,O,S), S * 3000000 < 0.", "can reach 2700000000"),
        ("error(M,C,O) :- score(M,C,O,S), X = S * S, X * X < 0.", "past clingo's 32-bit"),
        ("error(M,C,O) :- score(M,C,O,_), 0 > #sum { 2000000000,N : score(N,_,O,_) }.", "32-bit"),
        ("p(1). p(X*2) :- p(X). error(M,C,O) :- predicts(M,C,O), p(0).", "32-bit"),
        ("#script (python)\nopen('ran', 'w')\n#end.", "#script is not allowed"),
        ("error(M,C,@f(O)) :- predicts(M,C,O).", "must not run code"),
        ('#include "missing.lp".', "no file missing.lp"),
        ("#program step(t).", "base program"),
        (f"p({'f(' * 200}1{')' * 200}).", "nest more than"),
        pytest.param(f"p({'1+' * 100_000}1).", "brackets and operators", id="tangle"),
        ("error(M,C,O) :- predicts(M,C,O), budget(0,_).", "only the rules of the search"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(solve, rule, message):
    result, messages = solve(f'% 0.5 "\n%* #script %* é *% *%\n{rule}\n')
    assert result is None
    assert "rules.lp:3" in messages
    assert message in messages
    assert not Path("ran").exists()


def test_large_weights_that_fit_are_exact(solve):
    rule = "error(M,C,O) :- score(M,C,O,_), 2000000000 = #sum { 1000000000,N : score(N,_,O,_) }."
    assert solve(rule, delta="1")[0]["pred"] == 1


def test_a_budget_with_many_digits_is_scaled_exactly(solve):
    own = ':- accept("a","bus").'
    assert solve(own, delta="0.333333333333333")[0]["pred"] == 2
    assert solve(own, delta="0.333333333333334")[0]["pred"] == 3


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("error(M,C,O) :- scor(M,C,O,1).", "this rule can never fire; did you mean score/4?"),
        ("error(M,C,O) :- score(M,C,O).", "nothing defines score/3"),
        ('eror("a","car",1).', "has no effect; did you mean error/3?"),
        ('error(M,"Car",O) :- predicts(M,"Car",O).', 'no class "Car"; did you mean "car"?'),
        ('never_accept("a",car).', 'no class car; did you mean "car"?'),
    ],
)
def test_a_misspelling_is_warned_of(solve, rule, message):
    result, messages = solve(f"\n{rule}")
    assert result["pred"] == 2
    assert "warning: rules.lp:2: " in messages
    assert message in messages


@pytest.mark.parametrize(
    "rule",
    [
        "n(0). n(f(X)) :- n(X). must_cover(O) :- n(O).",
        "must_cover(O) :- O = 1..2000000000.",
        "n(0) :- accept(_,_). n(f(X)) :- n(X). :- n(1).",
    ],
)
def test_endless_grounding_is_stopped(solve, rule, monkeypatch):
    monkeypatch.setattr(database, "SHORTEST_LIMIT", 0)
    result, messages = solve(rule, "--time-limit", "0.3")
    assert result is None
    assert "stopped after 0.3 s" in messages
    assert "rules.lp:1: " in messages


def test_a_vast_join_is_stopped_too(solve, monkeypatch):
    monkeypatch.setattr(database, "SHORTEST_LIMIT", 0)
    facts = "".join(f'predicts("a","car",{number}).\n' for number in range(20_000))
    rule = "error(M,C,O) :- predicts(M,C,O), predicts(M,C,P), O \\ 9999 = P / 7."
    assert "rules.lp:1: error(" in solve(rule, "--time-limit", "0.3", facts=facts)[1]


@pytest.mark.parametrize("solver", ["asp", "ip"])
def test_rules_that_cannot_hold_together_are_named_with_their_objects(solve, solver):
    rules = 'must_cover(1).\nmust_cover(2).\nnever_accept("a",C) :- class(C).'
    result, messages = solve(rules, "--solver", solver)
    assert result["status"] == "infeasible"
    assert "must_cover(2) comes from rules.lp:2" in messages
    assert 'never_accept("a","car") comes from rules.lp:3' in messages
    assert "must_cover(1)" not in messages


def test_a_clash_with_the_budget_names_the_conflict(solve):
    _, messages = solve('always_accept("a","car").\n:- not assign("bus",1).')
    assert 'rules.lp:2: :- not assign("bus",1).' in messages
    assert '"bus" on object 1 conflicts with "car" on object 1' in messages


def test_a_broken_constraint_on_the_facts_names_them(solve):
    result, messages = solve(":- score(M,C,O,S), S < 500.", "--solver", "hs")
    assert result["status"] == "infeasible"
    assert 'with M = "a", C = "car", O = 2, S = 400' in messages


def test_a_loop_through_negation_is_named(solve):
    result, messages = solve("\nodd :- not odd.")
    assert result["status"] == "infeasible"
    assert "rules.lp:2: odd :- not odd." in messages


def test_a_file_saved_on_windows(solve):
    rule = "% Low scores\nerror(M,C,O) :-\n\tscore(M,C,O,S), S < 800.\n"
    assert solve(b"\xef\xbb\xbf" + rule.replace("\n", "\r\n").encode()) == solve(rule)
    assert solve(rule)[0]["pred"] == 1
    assert "save it as UTF-8" in solve(rule.encode("utf-16"))[1]


def test_long_runs_of_facts_mean_what_they_say(solve):
    run = "".join(f'predicts("a",kind,{number}).\n' for number in range(30))
    assert solve(facts=f"%*\n{run}*%")[0]["pred"] == 0
    assert solve(facts=f"never :-\n{run}")[0]["pred"] == 29
    assert solve('#const kind = "car".', facts=run)[0]["accepted"] == [["a", "car"]]
    assert solve(facts=run.replace("\n", ' x(1).  % predicts("b","bus",77).\n\n'))[0]["pred"] == 30
    assert "facts.lp:31:" in solve(facts=f"{run}oops(X).")[1]


def test_the_time_limit_gives_the_best_answer_so_far(solve):
    draw = random.Random(0)
    facts = "".join(
        fact("predicts", f"m{draw.randrange(8)}", f"c{draw.randrange(30)}", draw.randrange(1500))
        + "\n"
        for _ in range(6000)
    )
    result, _ = solve("", "--time-limit", "0.2", facts=facts, delta="0.2")
    assert result["status"] == "feasible"
    assert 0 < result["pred"] < result["bound"]
    assert result["conflicts"] <= 0.2 * result["pred"]


def test_an_export_can_be_solved_again(solve, capsys):
    result, _ = solve("", "--export", "out", delta="1/3")
    assert main(["solve", *map(str, Path("out").glob("*.lp")), "--delta", "1/3"]) == 0
    assert json.loads(capsys.readouterr().out) == result


@pytest.mark.skipif(not INSTANCES.is_dir(), reason="needs the shared data")
@pytest.mark.parametrize(
    ("name", "delta", "optimum"), [("weather", "0.005", 8276), ("weather_flipped", "0.05", 8736)]
)
def test_known_optima(solve, name, delta, optimum):
    result, _ = solve(facts=(INSTANCES / f"{name}.lp").read_text(), delta=delta)
    assert (result["status"], result["pred"]) == ("optimal", optimum)
