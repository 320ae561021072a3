"""Fusion models that the released code fitted."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import abduce
from abduce.cli import main
from abduce.demo.folders import write_labelled
from abduce.fusion import shards
from abduce.fusion.sharded_run import ShardedRun
from abduce.program.language.source import Source
from released.archives import contents
from released.edits import EDITS, METHODS
from released.generated import CASES, KINDS, f1, rows_of, scene

TOLERANCE = 0.005


def fused(fuser, predictions, rules="", **options):
    own = [Source("mine.lp", rules)] if rules else []
    return rows_of(fuser.fuse(predictions, rules=own, **options).detections)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("kind", KINDS)
def test_results_are_the_released_ones(released, recorded, kind, case):
    fuser, labelled, was = (
        abduce.Fuser.load(released / kind),
        scene(kind, case),
        recorded[kind][case],
    )
    assert fused(fuser, labelled.predictions, method="paper") == was["paper"]
    rows = fused(fuser, labelled.predictions)
    assert f1(rows, labelled.truth) == pytest.approx(
        f1(was["default"], labelled.truth), abs=TOLERANCE
    )
    scores = {tuple(row[:6]): row[6] for row in was["default"]}
    gaps = [abs(row[6] - scores[tuple(row[:6])]) for row in rows if tuple(row[:6]) in scores]
    assert len(gaps) >= 0.99 * len(rows)
    assert np.mean(gaps) < 1000 * TOLERANCE


@pytest.mark.parametrize("case", ["clean", "flipped"])
def test_the_flipped_scene_takes_the_network_for_attacks(released, case):
    result = abduce.Fuser.load(released / "joint").fuse(scene("joint", case).predictions)
    assert bool(result.reasoning.atoms["under_attack/0"].shape[1]) == (case == "flipped")


@pytest.mark.parametrize("kind", KINDS)
def test_shards_give_the_whole_scenes_result(released, monkeypatch, kind):
    fuser = abduce.Fuser.load(released / kind)
    aligned = fuser.align(scene(kind, "flipped").predictions)
    whole = rows_of(fuser.prepare(aligned).fuse().detections)
    monkeypatch.setattr(shards, "MEASURING_ROWS", len(aligned) // 5)
    monkeypatch.setattr(shards, "REASONING_ROWS", len(aligned) // 3 + 1)
    assert isinstance(run := fuser.prepare(aligned), ShardedRun)
    assert rows_of(run.fuse().detections) == whole


@pytest.mark.parametrize("kind", KINDS)
def test_saving_gives_format_2_with_the_same_results(released, tmp_path, caplog, kind):
    files, predictions = contents(released), scene(kind, "flipped", 30).predictions
    caplog.set_level("INFO", "abduce")
    fuser = abduce.Fuser.load(released / kind)
    assert len(caplog.messages) == 1 and "needs `abduce fit` again" in caplog.text
    fuser.save(tmp_path / "saved")
    assert json.loads((tmp_path / "saved" / "manifest.json").read_text())["format"] == 2
    saved = abduce.Fuser.load(tmp_path / "saved")
    for method in METHODS:
        assert fused(saved, predictions, method=method) == fused(fuser, predictions, method=method)
    assert contents(released) == files


def run(words):
    assert main(words.split()) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_commands_run(released, tmp_path, monkeypatch, capsys, kind):
    files = contents(released)
    monkeypatch.chdir(tmp_path)
    Path("model").symlink_to(released / kind)
    write_labelled(Path("scene"), scene(kind, "flipped", 3))
    run("check model scene/predictions")
    assert "no errors, no warnings" in capsys.readouterr().out
    run("explain model scene/predictions --object 0")
    assert "the networks opinion" in capsys.readouterr().out
    run("evaluate model scene")
    assert "F1" in capsys.readouterr().out
    for method in METHODS:
        assert_stock_clingo_agrees(method)
    assert contents(released) == files


@pytest.mark.parametrize("name", ["helper narrowed", "trusted", "bar raised", "viable", "label"])
def test_an_edited_folder_exports(released, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    EDITS[name].apply(shutil.copytree(released / "joint", Path("model")))
    write_labelled(Path("scene"), scene("joint", "clean", 2))
    assert_stock_clingo_agrees("default")


def assert_stock_clingo_agrees(method):
    run(f"fuse model scene/predictions --method {method} -o {method}.json --export {method}")
    clingo = [sys.executable, "-m", "clingo", *Path(method).glob("*.lp")]
    Path("answer.txt").write_bytes(subprocess.run(clingo, capture_output=True).stdout)
    run(f"answer {method} answer.txt -o again_{method}.json")
    labels = json.loads(Path(f"{method}.json").read_text())
    assert labels and json.loads(Path(f"again_{method}.json").read_text()) == labels


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_and_label_constraints_work(released, kind):
    fuser, predictions = abduce.Fuser.load(released / kind), scene(kind, images=10).predictions
    plain = fused(fuser, predictions)
    others = {tuple(row[:6]) for row in plain if row[1] != 1}
    assert len(others) < len(plain)
    rows = fused(fuser, predictions, ':- label("car", O).')
    assert all(row[1] != 1 for row in rows) and others <= {tuple(row[:6]) for row in rows}
    reason = 'reason("car", O, doubtful) :- object(O). weight(doubtful, -9000).'
    rows = fused(fuser, predictions, reason)
    assert sum(row[6] for row in rows if row[1] == 1) < 0.7 * sum(r[6] for r in plain if r[1] == 1)


@pytest.mark.parametrize(
    "rule", ['error("b", C, O) :- predicts("b", C, O).', 'never_accept("b", C) :- class(C).']
)
@pytest.mark.parametrize("kind", KINDS)
def test_withdrawing_a_model_is_like_leaving_its_file_out(released, recorded, kind, rule):
    labelled = scene(kind)
    rows = fused(abduce.Fuser.load(released / kind), labelled.predictions, rule)
    assert (
        f1(rows, labelled.truth) >= f1(recorded[kind]["missing"]["default"], labelled.truth) - 0.01
    )
