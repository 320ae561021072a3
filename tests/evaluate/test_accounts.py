"""What each rule is worth against the truth, and what lies behind the mistakes."""

import json

import pytest

from abduce.cli import main
from abduce.evaluate.accounts import rule_accounts
from abduce.evaluate.judged import Judged
from abduce.evaluate.mistakes import mistakes
from abduce.formats import write_truth
from abduce.program.language.source import Source
from planted_ghosts import fitted, planted

RULES = """glaring(C, O) :- attribute(_, C, O, "glare", 1).
error(M, C, O) :- predicts(M, C, O), glaring(C, O).
dropped("car", O) :- on_image(O, 0).  % Harmful.
dropped("car", O) :- on_image(O, 999).
"""


def scene_of(fuser, labelled):
    return fuser.align(labelled.predictions, truth=labelled.truth)


def test_each_rule_that_has_an_effect_of_its_own_gets_an_account():
    fuser, labelled = fitted(""), planted(1)
    scene = scene_of(fuser, labelled)
    helpful, harmful, idle = rule_accounts(fuser, {"": scene}, [Source("mine.lp", RULES)])
    assert [account["place"][-1] for account in (helpful, harmful, idle)] == [*"234"]
    assert len(helpful["fixed"]) > 100 > 20 > len(helpful["broken"])
    assert 0.1 < helpful["interval"][0] < helpful["f1_change"] < helpful["interval"][1] < 0.3
    assert len(harmful["broken"]) in range(1, (labelled.truth.image == 0).sum() + 1)
    assert {(entry["image_id"], entry["what"]) for entry in harmful["broken"]} == {(0, "lost")}
    assert harmful["f1_change"] < 0
    assert (idle["fixed"], idle["broken"], idle["interval"]) == ([], [], [0, 0])


def test_so_do_the_reasons_that_a_model_keeps():
    glare, second = rule_accounts(fitted(), {"": scene_of(fitted(), planted(1))})
    assert "in_glare" in glare["rule"]
    plain, kept = (
        Judged(f.prepare(scene_of(f, planted(1))).fuse()) for f in (fitted(""), fitted())
    )
    assert glare["f1_change"] == pytest.approx(kept.f1 - plain.f1, abs=0.01)
    assert glare["interval"][0] > 0.1
    assert second["interval"][0] <= 0 <= second["interval"][1]


def test_mistakes_come_with_their_causes_and_reasons():
    judged = Judged(fitted().prepare(scene_of(fitted(), planted(1))).fuse())
    found = mistakes(judged)
    assert len(found["missed"]) == len(judged.missed) > 0
    assert {(entry["what"], entry["reasons"][0]) for entry in found["missed"]} == {
        ("its score is below the bar", "in glare")
    }
    assert {entry["what"] for entry in found["false"]} == {"nothing is there"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled = planted(1, images=30)
    write_truth(tmp_path / "scene/truth.json", labelled.truth)
    (tmp_path / "scene/predictions").mkdir()
    for name, found in labelled.predictions.items():
        columns = found.image, found.label, found.box, found.score, found.attributes["glare"]
        keys = "image_id", "category_id", "bbox", "score", "glare"
        rows = zip(*(column.tolist() for column in columns), strict=True)
        records = [dict(zip(keys, row, strict=True)) for row in rows]
        (tmp_path / f"scene/predictions/{name}.json").write_text(json.dumps(records))
    (tmp_path / "mine.lp").write_text(RULES)
    fitted("").save("model")
    return tmp_path


def test_evaluate_prints_both(folder, capsys):
    assert main(["evaluate", "model", "scene", "--methods", "default", "--rules", "mine.lp"]) == 0
    text = capsys.readouterr().out
    assert "Missed objects of the default method: " in text
    assert 'mine.lp:3: dropped("car", O) :- on_image(O, 0).\n  fixed 0, broke ' in text


def test_compare_gives_an_account_of_new_rules_and_of_edited_files(folder, capsys):
    words = ["compare", "model", "scene/predictions", "--truth", "scene/truth.json", "--json"]
    assert main([*words, "--with", "mine.lp"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["f1"]["after"] > report["f1"]["before"] + 0.1
    assert len(report["rules"]) == 3

    fitted("").save("edited")
    policy = folder / "edited/rules/policy.lp"
    policy.write_text(policy.read_text().replace("lowest_bar, 200", "lowest_bar, 990"))
    assert main([*words, "--against", "edited"]) == 0
    (account,) = json.loads(capsys.readouterr().out)["rules"]
    assert account["place"].endswith("policy.lp")
    assert account["f1_change"] < -0.5
