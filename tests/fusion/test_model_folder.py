"""The model folder: it round-trips, edits take effect, and damage is named."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import abduce
from abduce import Fuser, InputError, Labelled
from abduce.cli import main
from fitted_world import fuser, view
from knowledge_cases import street


@pytest.fixture
def folder(tmp_path):
    fuser().save(tmp_path / "model")
    return tmp_path / "model"


def fused(model, **options):
    found = model.fuse(view().labelled.predictions, **options).detections
    return np.column_stack([found.image, found.label, found.box, found.score]).tolist()


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_saved_model_gives_the_same_output(folder, method):
    assert fused(Fuser.load(folder), method=method) == fused(fuser(), method=method) != []
    assert {path.suffix for path in folder.rglob("*.*")} == {"", ".json", ".lp", ".npy"}


@pytest.mark.parametrize("method", ["default", "paper"])
def test_editing_a_learned_limit_takes_effect(folder, method):
    def with_limit(limit):
        """The models that are trusted for cars, and the scores of the output."""
        path = folder / "rules" / method / "errors_snow.lp"
        path.write_text(re.sub(r'("car", 500), \d+\)', rf"\1, {limit})", path.read_text()))
        model = Fuser.load(folder)
        found = model.fuse(view().labelled.predictions, method=method, epsilon=0.5, delta=1)
        models, labels, _ = found.reasoning.table("trusted", str, str, int)
        return set(models[labels == "car"]), found.detections.score.tolist()

    (lenient, before), (strict, after) = with_limit(1001), with_limit(0)
    assert lenient - strict == {"snow"}
    assert before != after


def test_a_rule_file_dropped_into_the_folder_is_run(folder):
    (folder / "rules" / "mine.lp").write_text("error(M,C,O) :- predicts(M,C,O).")
    assert fused(Fuser.load(folder)) == []


def test_fitting_again_keeps_hand_edits_beside_the_new_model(folder):
    fuser().save(folder)
    assert [path.name for path in folder.parent.iterdir()] == ["model"]
    (folder / "rules" / "mine.lp").write_text("% mine")
    fuser().save(folder)
    assert (folder.with_name("model.previous") / "rules" / "mine.lp").read_text() == "% mine"


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "manifest.json").write_text("keep")
    with pytest.raises(InputError, match="holds other files"):
        fuser().save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"format": 99}, "has format 99"),
        ({"classes": 3}, r"\$\.classes"),
        ({"kind": ""}, "not a model"),
        ({"members": [{"calibration": 0.5}]}, r"an array.*\$\.members\[0\]\.calibration"),
    ],
)
def test_a_spoilt_manifest_is_named(folder, change, cause):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        Fuser.load(folder)


def test_a_replaced_array_is_refused(folder):
    path = next((folder / "arrays").iterdir())
    np.save(path, np.array([{}], object), allow_pickle=True)
    with pytest.raises(InputError, match=f"{path.name} is missing or damaged"):
        Fuser.load(folder)


def test_odd_model_names_stay_text_and_stay_in_the_folder(tmp_path):
    names = ["../x", '12" pipe\n:- a.', "../X"]
    labelled = street(0, names)
    abduce.fit(labelled).save(tmp_path / "model")
    answer = Fuser.load(tmp_path / "model").fuse(labelled.predictions).answer
    assert {model for model, _ in answer.accepted} == set(names)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_labelled_sets_may_number_their_classes_differently(tmp_path):
    first, second = street(1, ["a"]), street(2, ["b"])
    truth = replace(second.truth, label=3 - second.truth.label, categories={1: "tree", 2: "car"})
    own = replace(second.predictions["b"], label=3 - second.predictions["b"].label)
    abduce.fit([first, Labelled(truth, {"b": own})]).save(tmp_path / "model")
    found = Fuser.load(tmp_path / "model").fuse({"b": own}).detections
    expected = abduce.fit([first, second]).fuse(second.predictions).detections
    assert found.label.tolist() == expected.label.tolist() != []


def test_an_output_never_replaces_an_input(tmp_path, capsys):
    for name, found in street(0).predictions.items():
        abduce.write_detections(tmp_path / f"{name}.json", found)
    first, before = str(tmp_path / "a.json"), (tmp_path / "a.json").read_bytes()
    for given in ([str(tmp_path)], [first, str(tmp_path / "b.json")]):
        assert main(["fuse", *given, "-o", first]) == 2
        assert "is also an input" in capsys.readouterr().err
    assert (tmp_path / "a.json").read_bytes() == before


@pytest.mark.parametrize("name", ["decision.lp", "default/errors_{}.lp", "default/weights.lp"])
def test_a_missing_rule_file_is_named(folder, name):
    (path := folder / "rules" / name.format(fuser().models[0])).unlink()
    with pytest.raises(InputError, match=rf"{path.name}: is missing"):
        Fuser.load(folder)


def test_a_rule_file_in_a_subfolder_takes_effect(folder):
    (folder / "rules/mine/more").mkdir(parents=True)
    (folder / "rules/mine/more/strict.lp").write_text("nothing(1001).")
    assert not len(Fuser.load(folder).fuse(view().labelled.predictions).detections)


def test_a_member_that_was_removed_from_the_manifest_is_named(folder):
    manifest = json.loads((path := folder / "manifest.json").read_text())
    gone = manifest["members"].pop()["name"]
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=f"manifest.json: does not list the model {gone}"):
        Fuser.load(folder)


@pytest.mark.parametrize("name", ["car\r", "c\r\nar"])
def test_a_carriage_return_in_a_class_name_makes_the_round_trip(tmp_path, name):
    labelled = street(0, images=25)
    truth = replace(labelled.truth, categories={1: name, 2: "tree"})
    (fitted := abduce.fit(replace(labelled, truth=truth))).save(tmp_path)
    before, after = (
        f.fuse(labelled.predictions).detections for f in (fitted, Fuser.load(tmp_path))
    )
    assert after.categories[1] == name
    assert after.score.tolist() == before.score.tolist()
