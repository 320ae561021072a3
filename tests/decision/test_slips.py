"""Rules that run, but that a user is told about, and what a ruled-out label leaves behind."""

import clingo
import numpy as np
import pytest

import abduce
from abduce import Detections, ImageInfo, InputError
from abduce.fusion.export import read_answer
from abduce.program.language.source import Source
from abduce.workbench.check import check
from knowledge_cases import FAR, HERE, THERE, fuse, labels, seen, street_fuser

NIGHT = 'on_image(O, I), image_attribute(I, "light", "night")'


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        ('weight(the_class_is("carr"), 5).', 'did you mean "car"'),
        ("weight(the_class_is(car), 5).", 'did you mean "car"'),
        ('bar("car", 3, 700).', "no rule reads bar/3"),
        (f'error("a", C, O) :- predicts("a", C, O), {NIGHT}.', "derive no_say"),
    ],
)
def test_a_likely_slip_is_named_at_its_own_line(rule, warning):
    (found,) = check([Source("mine.lp", f"\n{rule}")], street_fuser()).warnings
    assert found.startswith("mine.lp:2")
    assert warning in found


def test_no_say_withdraws_a_model_from_an_image_on_which_it_saw_nothing():
    predictions = {"a": seen(("car", HERE, 0.7, 1)), "b": seen(("car", FAR, 0.9, 2))}
    images = {n: ImageInfo(attributes={"light": light}) for n, light in ((1, "night"), (2, "day"))}
    rule = f'no_say("b", C, O) :- candidate_label(C, O), {NIGHT}.'
    silent = fuse(predictions, rule, images=images).reasoning.table("silent", str, str, int)[0]
    assert silent.tolist() == ["a"]


@pytest.mark.parametrize("rule", [':- label("car", O).', 'dropped("car", O) :- object(O).'])
def test_a_label_that_is_ruled_out_is_not_among_the_candidates(rule):
    fused = fuse({"a": seen(("car", HERE), ("tree", FAR))}, rule)
    assert [fused.classes[label] for label in fused.ranked().label] == ["tree"]


def test_a_rejected_candidate_scores_below_its_bar():
    both = {name: seen(("car", HERE), ("bus", HERE, 0.85), ("tree", FAR)) for name in "ab"}
    fused = fuse(both, "nothing(100).")
    assert len(fused.ranked().score) == 3
    assert len(fused.ranked(0.1).score) == len(fused.decisions.score) == 2


@pytest.mark.parametrize("rule", ['is_a("car", "car").', 'is_a("car", "bus"). is_a("bus", "car").'])
def test_a_circle_of_kinds_loses_no_label(rule):
    predictions = {"a": seen(("car", HERE), ("bus", THERE))}
    assert labels(fuse(predictions, rule)) == labels(fuse(predictions))


@pytest.mark.parametrize("name", ["same_label_iou", "lowest_bar"])
def test_a_setting_for_boxes_is_refused_for_classifiers(name):
    predictions = {"a": Detections(np.arange(2), np.array(["cat", "dog"], object))}
    with pytest.raises(InputError, match=f"mine.lp:1.*{name} has no effect"):
        fuse(predictions, f"set({name}, 500).")


def test_a_correction_that_undoes_itself_is_named():
    rule = 'corrected(M, "car", O, "bus") :- predicts(M, "car", O).'
    with pytest.raises(InputError, match=r"(?s)mine.lp:1.*read detects/3"):
        fuse({"a": seen(("car", HERE), ("bus", FAR))}, rule)


def test_an_export_passes_check_and_grounds_in_silence(tmp_path):
    fuse({"a": seen(("car", HERE))}).export(tmp_path / "export")
    files, said = sorted((tmp_path / "export").glob("*.lp")), []
    assert not check(list(map(Source.read, files))).warnings
    control = clingo.Control(logger=lambda _, message: said.append(message))
    for path in files:
        control.load(str(path))
    control.ground()
    assert said == []


def test_an_edit_to_an_export_cannot_read_what_was_not_measured(tmp_path):
    fuse({"a": seen(("car", HERE))}).export(tmp_path / "export")
    (tmp_path / "export" / "mine.lp").write_text(":- label(_, O), inside(O, _, _).")
    with pytest.raises(InputError, match=r"mine.lp:1.*holds no inside/3"):
        read_answer(tmp_path / "export", "Answer: 1\n\nOPTIMUM FOUND\n")


def test_a_reason_added_to_a_shipped_file_needs_a_weight():
    fuser, path = street_fuser(), "default/reasons_votes.lp"
    text = f"{fuser.files[path].text}reason(C, O, lonesome) :- label_vote(C, O, 1).\n"
    edited = abduce.Fuser(fuser.learned, {**fuser.files, path: Source(path, text)})
    (found,) = check([], edited).warnings
    assert "lonesome has no weight" in found
