"""`abduce check`, `explain` and `compare`, and the assertion helpers."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import abduce
from abduce import testing
from abduce.cli import main
from abduce.workbench.explain import explain_atom, explain_object

# Each model's (class, place, score). Object 0 is a disputed car, 1 a bus, and 2 a faint ghost.
SEEN = {
    "fog": [("car", 0, 0.9), ("bus", 1, 0.9), ("car", 2, 0.1)],
    "rain": [("car", 0, 0.95), ("bus", 1, 0.8)],
    "snow": [("bus", 0, 0.6), ("bus", 1, 0.85)],
}
DISTRUST = '\nerror(Model,"bus",O) :- score(Model,"bus",O,Score), Score < 860.\n'
TASK = (
    'predicts("a","car",1). predicts("a","car",3).\npredicts("b","bus",1). predicts("b","bus",2).\n'
)


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Run a command in a folder with `model`, `scene`, `own.lp` and `task.lp`."""
    monkeypatch.chdir(tmp_path)
    for name, rows in SEEN.items():
        label, place, score = map(np.array, zip(*rows, strict=True))
        box = np.array([[100.0 * number, 10, 40, 30] for number in place])
        found = abduce.Detections(np.full(len(rows), 7), label, box, score)
        abduce.write_detections(Path("scene") / f"{name}.json", found)
    abduce.unfitted(abduce.read_predictions(["scene"])).save("model")
    Path("own.lp").write_text(DISTRUST)
    Path("task.lp").write_text(TASK)

    def command(*words, status=0):
        capsys.readouterr()
        found = main(words)
        output, messages = capsys.readouterr()
        assert found == status, messages
        return output + (messages if status else "")

    return command


def cited(text, atom):
    """The line of a rule file that the explanation gives for the atom."""
    path, line = re.search(rf"  {re.escape(atom)}  \[(.+):(\d+)\]", text).groups()
    return Path(path).read_text(encoding="utf-8").splitlines()[int(line) - 1]


def test_check_passes_the_shipped_rules_and_sound_ones(run):
    for words in (["model"], ["model", "--method", "paper"], ["own.lp"], ["task.lp"]):
        assert run("check", *words, "--strict") == "no errors, no warnings\n"


def test_check_finds_slips_without_running_anything(run):
    Path("own.lp").write_text('error(M,"buss",O) :- scores(M,"buss",O,_).\n:- accept("fog","car").')
    output = run("check", "model", "own.lp")
    assert (
        "own.lp:1: nothing defines scores/4, so this rule can never fire; did you mean score/4?"
        in output
    )
    assert 'own.lp:1: there is no class "buss"; did you mean "bus"?' in output
    assert "only the solver asp can run the rule at own.lp:2" in output
    run("check", "model", "own.lp", "--strict", status=2)


def test_check_reads_hand_edits_of_the_model(run):
    with Path("model/rules/domain.lp").open("a", encoding="utf-8") as file:
        file.write("coexist(A,B) :- class(A).")
    assert re.search(r"domain.lp:\d+.*'B' is unsafe", run("check", "model", status=2))


def test_check_counts_what_each_rule_derives(run):
    Path("more.lp").write_text("error(M,C,O) :- score(M,C,O,S), S < 50.")
    output = run("check", "model", "scene", "own.lp", "more.lp")
    assert "own.lp:2: derives 3 of error/3" in output
    assert "warning: more.lp:1: never fires here: nothing meets S < 50" in output


def test_explain_says_why_one_label_and_why_not_another(run):
    output = run("explain", "model", "scene", "--detection", "snow:1", "--rules", "own.lp")
    assert output.startswith("snow:1 says bus with 0.6 at [0, 10, 40, 30]: flagged as an error")
    number = re.search(r"object (\d+): car \(image 7\)", output)[1]
    why, why_not = output.split("why not bus")
    assert cited(why, f'label("car",{number})').startswith("label(Class, Object) :-")
    assert re.search(r"score of car: 0\.\d+, where it needs 0\.\d+", why)
    assert re.search(r"rain gives it a chance of 0\.\d+, with \d+% of the say", why)
    assert cited(why_not, f'error("snow","bus",{number})') == DISTRUST.strip()
    assert "Score < 860 (600 < 860)" in why_not


def test_explain_a_rejected_ghost_and_a_class_that_no_model_gave(run):
    listed = run("explain", "model", "scene", "--in-image", "7")
    number = re.search(r"object (\d+) at \[200, 10, 40, 30\]: no label \(fog car\)", listed)[1]
    output = run("explain", "model", "scene", "--object", number, "--why-not", "bus")
    assert re.search(r"needs Score >= Bar \(\d+ >= \d+\)", output)
    assert f'needs detects(Model,"bus",{number})' in output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--object", "99"], "no object 99"),
        (["--detection", "fog:4"], "fog has no row 4"),
        (["--detection", "hail:1"], "the models are fog, rain, snow"),
        (["--object", "0", "--why-not", "boat"], "the classes are bus, car"),
        (["--in-image", "8"], "on the image 8"),
        (["--atom", "lable(_,_)"], "no rule or fact mentions lable/2"),
        (["--atom", "a :- b"], "is not one atom"),
        ([], "give --object"),
    ],
)
def test_explain_refuses_what_is_not_there(run, words, message):
    assert message in run("explain", "model", "scene", *words, status=2)


def test_explain_a_pair_that_the_budget_excludes(run):
    output = run("explain", "task.lp", "--delta", "0", "--object", "2")
    assert "accepting it too would give Con 1 at Pred 4, past the budget δ = 0" in output
    Path("own.lp").write_text('never_accept("b",C) :- class(C).')
    output = run("explain", "task.lp", "own.lp", "--delta", "1", "--atom", 'assign("bus",2)')
    assert 'never_accept("b","bus")  [own.lp:1]' in output


def test_explain_the_rules_that_clash(run):
    Path("own.lp").write_text('always_accept("fog","car").\nnever_accept(M,"car") :- model(M).')
    output = run("explain", "model", "scene", "--rules", "own.lp")
    assert 'always_accept("fog","car") comes from own.lp:1' in output
    assert 'never_accept("fog","car") comes from own.lp:2' in output


def test_explain_under_rules_that_change_the_task():
    rules = """{ strict }. :- not strict.
        band(O,(O+1)*2) :- assign(_,O), strict, 1 { predicts(_,_,O) },
                           O < P : predicts("a",_,P), P > 2."""
    outcome = testing.solve(TASK, rules, delta=1)
    assert "strict, chosen by abduction  [text 2:1]" in str(explain_atom(outcome, "band(1,4)"))
    assert "needs ((O+1)*2) = 5" in str(explain_atom(outcome, "band(1,5)"))
    assert "needs 3 < P: " in str(explain_atom(outcome, "band(3,_)"))
    assert explain_object(outcome, 1).text == "object 1: bus, car"


def test_compare_engines(run):
    Path("own.lp").write_text('predicts("b","bus",4).')
    result = json.loads(run("compare", "task.lp", "own.lp", "--delta", "0", "--json"))
    assert {name: answer["pred"] for name, answer in result["runs"].items()} == {
        "asp": 3,
        "ip": 3,
        "hs": 2,
    }
    assert result["differing"][0] == {
        "object": 1,
        "labels": {"asp": ["bus"], "ip": ["bus"], "hs": ["car"]},
    }
    assert "objects that differ: 4" in run("compare", "task.lp", "own.lp", "--delta", "0")


def test_compare_says_which_engine_cannot_take_part(run):
    Path("own.lp").write_text(':- assign("car",3).')
    output = run("compare", "task.lp", "own.lp", "--delta", "0")
    assert "the solver ip cannot represent the rule at own.lp:1" in output


def test_compare_two_rule_sets(run):
    Path("own.lp").write_text('error(M,"bus",O) :- detects(M,"bus",O).')
    shutil.copytree("model", "edited")
    shutil.copy("own.lp", "edited/rules")
    added, edited = (
        json.loads(run("compare", "model", "scene", *words, "--json"))
        for words in (["--with", "own.lp"], ["--against", "edited"])
    )
    assert added == edited
    assert [each["labels"] for each in added["differing"]] == [{"before": ["bus"], "after": []}]
    assert [label for label, _ in added["shared"]] == ["car"]


def test_compare_optimal_hypotheses(run):
    Path("own.lp").write_text('predicts("c","van",9).')
    result = json.loads(
        run("compare", "task.lp", "own.lp", "--delta", "0", "--optima", "5", "--json")
    )
    assert [answer["accepted"] for answer in result["runs"].values()] == [
        [["a", "car"], ["c", "van"]],
        [["b", "bus"], ["c", "van"]],
    ]
    assert result["shared"] == [["van", 9]]
    assert result["notes"] == ["these are all the optimal hypotheses"]


@pytest.mark.parametrize(
    ("assertion", "message"),
    [
        (lambda run: testing.assert_holds(run, 'assign("bus",2)'), "past the budget"),
        (lambda run: testing.assert_not_holds(run, 'assign("car",_)'), "helper.lp:"),
        (lambda run: testing.assert_labels(run, 1, "bus"), "why not bus"),
        (lambda run: testing.assert_labels(run, 1), "why car"),
        (
            lambda run: testing.assert_same_labels(run, testing.solve(TASK, delta=1)),
            "objects that differ: 2",
        ),
        (lambda run: testing.assert_infeasible(run), "the status is optimal"),
        (lambda run: testing.assert_clean(TASK, "eror(1,2,3)."), "did you mean error/3"),
        (
            lambda run: testing.assert_labels(testing.solve(TASK, ":- class(_)."), 1),
            "cannot hold together",
        ),
        (
            lambda run: testing.assert_engines_agree(testing.solve(TASK, ":- assign(_,2).")),
            "cannot represent",
        ),
    ],
)
def test_a_failed_assertion_explains_itself(assertion, message):
    with pytest.raises(AssertionError, match=message):
        assertion(testing.solve(TASK))


def test_assertions_take_a_fused_scene(run):
    fuser, predictions = abduce.Fuser.load("model"), abduce.read_predictions(["scene"])
    fused = fuser.fuse(predictions, delta=0)
    testing.assert_clean(Path("own.lp"), model=fuser)
    testing.assert_engines_agree(fused)
    testing.assert_same_labels(fused, fuser.fuse(predictions, delta=0, solver="ip"))
    testing.assert_not_holds(fused, "conflict(_,_,_,_)")
