import subprocess
import sys

import numpy as np
import pytest

import abduce
from abduce import Detections, ImageInfo, InputError
from abduce.fusion.vocabulary import VOCABULARY
from knowledge_cases import FAR, HERE, ROAD, THERE, fuse, labels, seen


def atoms(fused, name, *kinds):
    return sorted(zip(*(c.tolist() for c in fused.reasoning.table(name, *kinds)), strict=True))


def test_size_and_position_of_a_prediction_and_of_its_object():
    fused = fuse({"a": seen(("car", (10, 10, 20, 10))), "b": seen(("car", (12, 10, 20, 10)))})
    key = str, str, int
    assert atoms(fused, "box", *key, *[int] * 4) == [
        ("a", "car", 0, 10, 10, 20, 10),
        ("b", "car", 0, 12, 10, 20, 10),
    ]
    assert atoms(fused, "box", *[int] * 5) == [(0, 11, 10, 20, 10)]
    assert atoms(fused, "box_centre", int, int, int) == [(0, 21, 15)]
    for name, value in {"width": 20, "height": 10, "area": 200, "aspect": 2000}.items():
        assert atoms(fused, f"box_{name}", int, int) == [(0, value)]
        assert atoms(fused, f"box_{name}", *key, int)[0] == ("a", "car", 0, value)


def test_boxes_in_fractions_are_in_thousandths_of_the_image():
    fused = fuse({"a": seen(("car", (0.1, 0.2, 0.25, 0.5)))})
    assert atoms(fused, "box", *[int] * 5) == [(0, 100, 200, 250, 500)]
    assert atoms(fused, "image_size", int, int, int) == [(1, 1000, 1000)]


def test_overlap_and_containment_stay_within_an_image():
    bus, wheel = ("bus", (0, 0, 40, 10)), ("wheel", (30, 5, 10, 10))
    fused = fuse({"a": seen(bus, wheel, ("wheel", wheel[1], 0.9, 2), ("bus", FAR))})
    image = dict(atoms(fused, "on_image", int, int))
    number = {(width, image[o]): o for o, width in atoms(fused, "box_width", int, int)}
    big, small = number[40, 1], number[10, 1]
    assert set(atoms(fused, "overlap", int, int, int)) == {(big, small, 111), (small, big, 111)}
    assert set(atoms(fused, "inside", int, int, int)) == {(big, small, 125), (small, big, 500)}


def test_images_keep_the_callers_ids():
    rows = [("car", HERE, 0.9, image) for image in ('a").b(', 7, 2**40)]
    rule = 'error(M,C,O) :- predicts(M,C,O), on_image(O, (7; "1099511627776")).'
    fused = fuse({"a": seen(*rows)}, rule)
    assert fused.detections.image.tolist() == ['a").b(']
    assert 'a").b(' in fused.reasoning.table("on_image", int, str)[1]


def test_a_rule_drops_boxes_at_the_edge_and_needs_the_size():
    predictions = {"a": seen(("car", HERE), ("car", THERE))}
    rule = "error(M,C,O) :- box(M,C,O,X,_,W,_), on_image(O,I), image_size(I,Width,_), X+W >= Width."
    assert labels(fuse(predictions, rule, images={1: ImageInfo(None, 70, 50)})) == [("car", 10, 10)]
    with pytest.raises(InputError, match=r"mine.lp:1: .*size of image 1 is not known"):
        fuse(predictions, rule)


def test_attributes_keep_text_and_scale_numbers_by_the_predicate():
    found = seen(
        ("car", HERE, 0.9),
        ("car", THERE, 0.8),
        note=np.array(['12" pipe', ""], object),
        code=np.array(["007", "0.5"], object),
        lane=np.array([2, 3]),
        hidden=np.array([0.25, np.nan]),
        parked=np.array([True, False]),
    )
    fused = fuse({"a": found, "b": seen(("car", HERE))})
    whole = fused.reasoning.atoms.source("", ["attribute/5"]).text.replace(
        'attribute("a","car",', ""
    )
    assert set(whole.splitlines()) == {
        *(r'0,"note","12\" pipe").', '0,"code","007").', '1,"code","0.5").', '0,"hidden",0).'),
        *('0,"lane",2).', '1,"lane",3).', '0,"parked",1).', '1,"parked",0).'),
    }
    finer = {row[2:] for row in atoms(fused, "attribute_thousandths", str, str, int, str, int)}
    assert finer >= {(0, "hidden", 250), (1, "lane", 3000)}
    assert {name for _, name, _ in finer} == {"hidden", "lane", "parked"}


def test_image_attributes_decide():
    predictions = {"a": seen(("car", HERE, 0.9, 1), ("car", HERE, 0.9, 2), ("car", HERE, 0.9, 3))}
    images = {
        1: ImageInfo(attributes={"light": "night", "altitude": 60.5}),
        2: ImageInfo(attributes={"light": "day", "altitude": 130}),
    }
    for test, kept in {
        'image_attribute(I,"light","night")': [2, 3],
        'image_attribute(I,"altitude",A), A > 100': [1, 3],
        'image_attribute_thousandths(I,"altitude",60500)': [2, 3],
    }.items():
        rule = f"error(M,C,O) :- predicts(M,C,O), on_image(O,I), {test}."
        assert fuse(predictions, rule, images=images).detections.image.tolist() == kept


def test_slips_with_attributes_are_named(caplog):
    found = {"a": seen(("car", HERE), time=np.array([2**41]), hidden=np.array([0.25]))}
    fuse(found, 'error(M,C,O) :- attribute(M,C,O,"hiden",1).')
    assert "no detection has an attribute called hiden (there are time, hidden)" in caplog.text
    fuse(found, 'error(M,C,O) :- attribute(M,C,O,"hidden",V), V > 500.')
    assert "attribute_thousandths/5 keeps its decimals" in caplog.text
    with pytest.raises(InputError, match="time has values that do not fit"):
        fuse(found, 'error(M,C,O) :- attribute(M,C,O,"time",T), T > 5.')


def test_a_classifier_has_attributes_but_no_boxes():
    votes = Detections(
        np.array([1, 2]), np.array(["cat", "dog"]), attributes={"n": np.array([1, 2])}
    )
    fused = fuse({"a": votes}, 'error(M,C,O) :- attribute(M,C,O,"n",1).')
    assert fused.detections.image.tolist() == [2]
    with pytest.raises(InputError, match="have no boxes"):
        fuse({"a": votes}, "error(M,C,O) :- predicts(M,C,O), not box_area(O,_).")


def test_a_rule_file_may_take_a_name_for_itself():
    predictions = {"a": seen(("car", HERE), ("car", THERE))}
    rule = 'region(1, "mine"). error(M,C,O) :- predicts(M,C,O), region(O,_).'
    assert len(labels(fuse(predictions, rule))) == 1


def test_every_predicate_is_measured_on_an_empty_scene_and_exported(tmp_path):
    predictions = {"a": seen(("car", HERE))}
    nothing = Detections(np.empty(0, int), np.empty(0, int), np.empty((0, 4)), np.empty(0))
    empty = abduce.unfitted(predictions).fuse({"a": nothing})
    assert not any(empty.reasoning.atoms[predicate].size for predicate in VOCABULARY)

    fuse(predictions, 'error(M,C,O) :- region(M,C,O,"lake").', regions=ROAD).export(tmp_path)
    (facts,) = (path.read_text() for path in tmp_path.glob("*_facts.lp"))
    assert 'region("a","car",0,"road").' in facts
    assert "box(0,10,10,20,10)." in facts
    assert "box_area" not in facts


def test_the_usual_run_imports_only_what_it_reads():
    script = """
import sys, numpy as np, abduce
found = {"a": abduce.Detections(np.array([1]), np.array([1]), np.full((1, 4), 9.0), np.ones(1))}
assert len(abduce.unfitted(found).fuse(found).detections) == 1
print([name for name in sys.modules if name.endswith(("geometry", "attributes", "regions"))])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"
