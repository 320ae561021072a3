import json
import shutil

import numpy as np
import pytest

from abduce.cli import main

pytestmark = pytest.mark.usefixtures("here")

NO_WBF = ("--methods", "models,votes,ip,hs,asp,default")


def evaluate(capsys, *words):
    assert main(["evaluate", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def by_method(report, protocol="deployment"):
    return {r["method"]: r for r in report["results"] if r["protocol"] == protocol}


def test_every_method_is_scored_under_both_protocols(capsys):
    report = evaluate(capsys, "model", "first", *NO_WBF)
    ours, assisted = by_method(report), by_method(report, "truth-assisted")
    assert ours.keys() == assisted.keys() and len(ours) == 3 + 2 + 4 + 6 + 1
    singles = [ours[f"model: {name}"]["f1"] for name in ("fog", "rain", "snow")]
    assert ours["best model"]["f1"] == max(singles)
    assert ours["macro average"]["f1"] == pytest.approx(np.mean(singles))
    assert sum(ours["vote: plurality"]["confusion"][-1]) > 0
    for method in ("model: fog", "vote: plurality", "paper: ASP+TB", "default"):
        assert sum(assisted[method]["confusion"][-1]) == 0, "a ghost survived"
        assert 0 < assisted[method]["recall"] <= report["ceilings"]["first"]["coverage"]


def test_the_exact_engines_score_alike_when_the_budget_binds(capsys):
    words = ("model", "first", "--methods", "ip,asp", "--protocol", "deployment")
    tight, loose = (by_method(evaluate(capsys, *words, "--delta", d)) for d in (0.01, 1))
    assert tight["paper: ASP"]["confusion"] != loose["paper: ASP"]["confusion"]
    for suffix in ("", "+TB"):
        assert tight[f"paper: IP{suffix}"]["confusion"] == tight[f"paper: ASP{suffix}"]["confusion"]


def test_the_default_row_is_the_score_of_what_fuse_writes(capsys, tmp_path):
    assert main(["fuse", "model", "first", "-o", str(tmp_path / "fused.json")]) == 0
    truth = ("--truth", "first/truth.json")
    written = by_method(evaluate(capsys, tmp_path / "fused.json", *truth, "--methods", "models"))
    row = by_method(evaluate(capsys, "model", "first", "--methods", "default"))["default"]
    assert row["f1"] == written["model: fused"]["f1"] > 0.3
    assert row["confusion"] == written["model: fused"]["confusion"]


def test_own_rules_change_the_figures(capsys, tmp_path):
    (tmp_path / "rules.lp").write_text('never_accept(Model, "car") :- model(Model).')
    words = ("model", "first", "--methods", "default", "--rules", tmp_path / "rules.lp")
    report = evaluate(capsys, *words)
    given = np.sum(by_method(report)["default"]["confusion"], axis=0)
    assert given[report["classes"].index("car")] == 0 < given[report["classes"].index("tree")]


def test_rules_read_the_masks_of_a_scene_under_attack(capsys, tmp_path):
    (tmp_path / "rules.lp").write_text('error(M, C, O) :- region(M, C, O, "verge").')
    words = ("model", "first", "--methods", "asp", "--flip", 0.1, "--protocol", "truth-assisted")
    reports = evaluate(capsys, *words), evaluate(capsys, *words, "--rules", tmp_path / "rules.lp")
    tree = reports[0]["classes"].index("tree")
    before, after = (report["results"][-1]["confusion"][tree][tree] for report in reports)
    assert before > 0 == after


def test_the_tables_name_the_protocol_and_average_the_scenes(capsys, tmp_path):
    words = ["model", "first", "second", "--methods", "votes", "-o", str(tmp_path / "out.json")]
    assert main(["evaluate", *words]) == 0
    text, report = capsys.readouterr().out, json.loads((tmp_path / "out.json").read_text())
    assert text.index("Protocol deployment") < text.index("Protocol truth-assisted")
    f1 = [r["f1"] for r in report["results"] if r["method"] == "vote: strict"][:2]
    line = next(line for line in text.splitlines() if line.startswith("vote: strict"))
    assert line.split()[4] == f"{np.mean(f1):.3f}"


def test_a_classifier_table_is_scored_by_item(capsys, tmp_path):
    rows = [
        "label,p,q,r",
        "cat,cat,cat,dog",
        "dog,dog,cat,dog",
        "dog,cat,cat,dog",
        "cat,cat,cat,cat",
    ]
    (tmp_path / "items.csv").write_text("\n".join(rows))
    report = evaluate(capsys, tmp_path / "items.csv")
    assert list(report["protocols"]) == ["deployment"]
    accuracy = {method: row["accuracy"] for method, row in by_method(report).items()}
    assert (accuracy["model: q"], accuracy["vote: plurality"]) == (0.5, 0.75)
    assert report["ceilings"]["items.csv"]["oracle_recall"] == 1


def test_models_that_see_nothing_score_zero(capsys, tmp_path):
    shutil.copy("first/truth.json", tmp_path)
    (tmp_path / "predictions").mkdir()
    for name in ("fog", "rain", "snow"):
        (tmp_path / "predictions" / f"{name}.json").write_text("[]")
    assert {r["f1"] for r in evaluate(capsys, "model", tmp_path, *NO_WBF)["results"]} == {0}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["model"], "give a labelled scene"),
        (["model", "nowhere"], "nowhere"),
        (["first", "--methods", "hs"], "needs a fitted MODEL"),
        (["model", "first", "--forge"], "--flip"),
    ],
)
def test_bad_input_leaves_the_earlier_report(words, cause, capsys, tmp_path):
    (tmp_path / "out.json").write_text("earlier")
    assert main(["evaluate", *words, "-o", str(tmp_path / "out.json")]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "out.json").read_text() == "earlier"
