import json
import re
from dataclasses import replace

import numpy as np
import pytest

import abduce
from abduce import InputError
from abduce.cli import main
from abduce.evaluate.overlap import overlap
from abduce.formats import write_truth
from abduce.program.language.source import Source
from abduce.regions import Regions
from knowledge_cases import ROAD, street, street_fuser


def picks(fuser, model, epsilon=0):
    text = fuser.files[f"dk/picked_{model}.lp"].text
    found = re.findall(r'^picked\("\w+", "(\w+)", (.*), (\d+), (\d+)\)\.', text, re.MULTILINE)
    return {(c, name) for c, name, low, high in found if int(low) <= epsilon <= int(high)}


def flagged(fused):
    return set(zip(*fused.reasoning.table("error_at", str, str, int, int)[:3], strict=True))


def write(folder, labelled):
    write_truth(folder / "truth.json", labelled.truth)
    for name, found in labelled.predictions.items():
        abduce.write_detections(folder / "predictions" / f"{name}.json", found)
    return str(folder)


def test_the_learner_picks_for_each_model_and_class():
    fuser = street_fuser()
    assert picks(fuser, "a") == {("car", 'off("road")')}
    assert picks(fuser, "b") <= {("car", 'off("road")'), ("tree", "large(1000)")}
    assert ("tree", "large(1000)") in picks(fuser, "b", 100)
    assert 'off("road"), 0, 900).  % flags 40 wrong, 0 right' in fuser.files["dk/picked_a.lp"].text


def test_epsilon_caps_the_right_predictions_that_a_condition_may_flag():
    rule = """condition(M,C,O,blunt) :- box_centre(M,C,O,X,_), X > 50.
              condition(M,C,O,blunt) :- predicts(M,C,O), on_image(O,I), I < 4."""
    fuser = abduce.fit(street(1, ["a"]), conditions=Source("blunt.lp", rule))
    assert picks(fuser, "a", 50) == set()
    assert picks(fuser, "a", 100) == {("car", "blunt")}


@pytest.mark.parametrize("method", ["default", "paper"])
def test_union_and_intersection(method):
    scene = street(3, images=8)
    fused = {
        choice: street_fuser()
        .using(choice)
        .fuse(scene.predictions, method=method, regions=ROAD, epsilon=0.1)
        for choice in ("lvp", "dk", "union", "intersection")
    }
    lvp, dk, union, intersection = map(flagged, fused.values())
    assert (union, intersection) == (lvp | dk, lvp & dk)
    assert len(dk) >= 24
    assert (fused["dk"].detections.box[:, 0] < 30).all()

    aligned = street_fuser().align(scene.predictions, truth=scene.truth, regions=ROAD)
    (row,) = overlap(street_fuser(), aligned, method=method, epsilons=[0.1])
    assert [row["lvp only"], row["dk only"], row["both"]] == [
        *map(len, (lvp - dk, dk - lvp, lvp & dk))
    ]
    assert row["F1 dk"] > 0.9


@pytest.mark.heavy
def test_the_thresholds_alone_are_those_of_a_fit_without_conditions():
    plain = abduce.fit([street(1, ["a"]), street(2, ["b"])])
    predictions = street(3, images=8).predictions
    for method in ("default", "paper"):
        one, other = (
            fuser.using("lvp").fuse(predictions, method=method, epsilon=0.2)
            for fuser in (plain, street_fuser())
        )
        assert flagged(one) == flagged(other) != set()
        assert np.array_equal(one.detections.box, other.detections.box)
    with pytest.raises(InputError, match="fitted with --conditions"):
        plain.using("dk")


def test_ablating_error_rules_ablates_the_conditions_too():
    scene = street_fuser().align(street(3, images=2).predictions, regions=ROAD)
    assert flagged(street_fuser().prepare(scene, without={"error rules"}).fuse()) == set()


def test_fit_edit_and_fuse_from_the_command_line(tmp_path, capsys):
    labelled, scene = write(tmp_path / "labelled", street(1)), write(tmp_path / "s", street(3))
    regions = tmp_path / "labelled" / "regions.json"
    regions.write_text(json.dumps({'a "road"': [[0, 0], [200, 0], [200, 100], [0, 100]]}))
    (tmp_path / "limit.lp").write_text("widest(50).")
    (mine := tmp_path / "mine.lp").write_text(
        '#include "limit.lp".\n'
        'condition(M,C,O,"très large") :- box_width(M,C,O,W), widest(L), W > L.'
    )
    model, output = tmp_path / "model", tmp_path / "fused.json"
    fit = ["fit", labelled, "-o", str(model), "--conditions", "regions", "--conditions", str(mine)]
    assert main(fit) == 0
    mine.unlink()
    for name in "ab":  # They share the images, and both find every car.
        picked = (model / "rules" / "dk" / f"picked_{name}.lp").read_text(encoding="utf-8")
        assert '"car": 40 right and 40 wrong' in picked

    def fuse(*more):
        words = ["fuse", str(model), scene, "-o", str(output), "--errors", "dk", *more]
        assert main([*words, "--method", "paper", "--regions", str(regions)]) == 0
        return len(json.loads(output.read_text()))

    assert fuse() == 80
    limit = model / "rules" / "dk" / "candidates_limit.lp"
    limit.write_text("widest(500).")
    assert fuse() == 120
    assert "warning" not in capsys.readouterr().err

    assert main(["overlap", str(model), scene, "--regions", str(regions), "--json"]) == 0
    assert {row["dk only"] + row["both"] for row in json.loads(capsys.readouterr().out)} == {80}
    assert main(["fuse", str(model), scene, "-o", str(output)]) == 2
    assert "add --regions" in capsys.readouterr().err


@pytest.mark.heavy
def test_a_coarse_model_is_fitted_on_coarse_truth_and_joins_a_hierarchy():
    coarse, names = street(1, ["a"], 20), {1: "vehicle", 2: "tree"}
    fuser = abduce.fit(
        [replace(coarse, truth=replace(coarse.truth, categories=names)), street(2, ["b"], 20)]
    )
    predictions = street(3, images=5).predictions
    fused = fuser.fuse(predictions, rules=Source("mine.lp", 'is_a("car", "vehicle").'))
    on_the_road = fused.decisions.label[fused.decisions.box[:, 1] < 100]
    assert [fused.classes[label] for label in on_the_road] == ["car"] * 5
    assert fused.answer.conflicts == 0


def test_each_labelled_set_has_its_own_regions():
    upside_down = Regions.from_polygons({"road": [[0, 100], [200, 100], [200, 200], [0, 200]]})
    sets = [street(2, ["b"], 20), street(1, ["a"], 20)]
    fuser = abduce.fit(sets, conditions="regions", regions=[upside_down, ROAD])
    assert picks(fuser, "a") == {("car", 'off("road")')}
    assert picks(fuser, "b") == {("car", 'on("road")')}
    with pytest.raises(InputError, match="3 sets of regions were given for 2"):
        abduce.fit(sets, conditions="regions", regions=[ROAD] * 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("condition(O, big) :- box_area(O, A), A > 5.", "no rule defines condition"),
        ("condition(M,C,O,big) :- box_area(M,C,O,A), A > 0.5.", ":1: 0.5 is a decimal"),
        ("condition(M,C,O,x) :- predicts(M,C,O), assign(C,O).", ":1: a condition is tested before"),
        ("condition(M,C,O,x) :- error_at(M,C,O,_).", ":1: a condition is tested before"),
        ("condition(M,C,O,(O,1..400)) :- predicts(M,C,O).", "past the limit"),
    ],
)
def test_mistakes_in_a_conditions_file(text, cause):
    with pytest.raises(InputError, match=f"mine.lp.*{cause}"):
        abduce.fit(street(1, ["a"], 2), conditions=Source("mine.lp", text))
