"""Each kind of fault is named and undone, and sound models are left alone."""

from dataclasses import replace

import numpy as np
import pytest

import abduce
from abduce import Detections
from abduce.diagnosis.faults import arguments_of
from abduce.diagnosis.sample import Sample
from abduce.fusion.summary import summary
from abduce.scene.attack import flip_labels
from abduce.scene.breaking import FAULTS, break_models
from abduce.scene.parts import on_images
from faulty_models import (
    astray,
    boxes,
    broken,
    corners,
    f1,
    fitted,
    found,
    fuse,
    late,
    letterboxed,
    renumbered,
    scaled,
    stuck,
    take,
    world,
)

UNDONE = {
    "box_form(corners)": corners,
    "box_form(centres)": boxes(lambda x, y, w, h, *_: (x + w / 2, y + h / 2, w, h)),
    "box_form(corners_rows_first)": boxes(lambda x, y, w, h, *_: (y, x, y + h, x + w)),
    "box_form(height_first)": boxes(lambda x, y, w, h, *_: (x, y, h, w)),
    "scaled(500,500)": scaled(0.5, 0.5),
    "scaled(2000,1500)": scaled(2, 1.5),
    "padded(0,60) scaled(750,750)": scaled(0.75, 0.75, 0, 60),
    "images_late(1)": late(1),
    "images_late(-3)": late(-3),
    "ids_raised(1)": lambda own, _: replace(own, image=own.image + 1),
    "classes_shifted(1)": renumbered(2, 3, 4, 5, 1),
    'class_means("c2","c4") class_means("c4","c2")': renumbered(1, 4, 3, 2, 5),
    "box_form(corners) images_late(2)": [corners, late(2)],
    "box_form(corners) classes_shifted(-1)": [corners, renumbered(5, 1, 2, 3, 4)],
}


@pytest.mark.parametrize("with_fit", [False, True])
@pytest.mark.parametrize("fault", UNDONE)
def test_two_models_with_one_fault_are_named_and_read_as_meant(fault, with_fit):
    fuser = fitted() if with_fit else None
    fused = fuse(broken(world(), b=UNDONE[fault], d=UNDONE[fault]), fuser=fuser)
    # With ids this far apart, one place late is the same as ids that are 1 too high.
    assert found(fused) == dict.fromkeys("bd", fault.replace("ids_raised", "images_late"))
    assert f1(fused, world()) == pytest.approx(f1(fuse(world().predictions, fuser=fuser), world()))
    assert "attack" not in "\n".join(summary(fused))


def test_ids_that_are_raised_past_others():
    ids = np.cumsum(np.random.default_rng(0).integers(1, 4, 90))
    sound = {n: replace(own, image=ids[own.image // 10]) for n, own in world().predictions.items()}
    fused = fuse(sound | {"a": replace(sound["a"], image=sound["a"].image + 2)})
    assert found(fused) == {"a": "ids_raised(2)"}
    assert np.array_equal(fused.detections.box, fuse(sound).detections.box)


def test_different_faults_at_once():
    fused = fuse(broken(world(), a=scaled(2, 2), b=late(1), c=renumbered(2, 3, 4, 5, 1)))
    expected = {"a": "scaled(2000,2000)", "b": "images_late(1)", "c": "classes_shifted(1)"}
    assert found(fused) == expected


def test_any_scale_is_estimated():
    (fault,) = fuse(broken(world(), c=scaled(0.637, 0.637))).faults
    assert arguments_of(*fault.terms) == pytest.approx((637, 637), abs=2)


BY_SIZE = {
    "letterboxed_to(416,416)": letterboxed(416),
    "stretched_to(320,320)": boxes(lambda *box: np.array(box[:4]) * 320 / np.tile(box[4:], (2, 1))),
    "upside_down": boxes(lambda x, y, w, h, _, height: (x, height - y - h, w, h)),
}


@pytest.mark.parametrize("fault", BY_SIZE)
def test_the_images_sizes_undo_a_resizing_exactly(fault):
    fused = fuse(broken(world(), b=BY_SIZE[fault]), images=world().truth.images)
    assert found(fused) == {"b": fault}
    assert fused.detections.box == pytest.approx(fuse(world().predictions).detections.box, abs=1e-3)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("letterboxed_to(416,416)", "padded_by_image"), ("stretched_to(320,320)", "scaled_by_image")],
)
def test_without_the_sizes_it_is_undone_image_by_image(fault, kind):
    fused = fuse(broken(world(), b=BY_SIZE[fault]))
    (own,) = fused.faults
    assert own.model == "b" and kind in own.kinds and "--images" in own.remedy
    assert f1(fused, world()) > f1(fuse(world().predictions), world()) - 0.01


WITHDRAWN = {
    "stuck_on(303,593)": stuck(303, 593),
    "useless_on(303,593)": astray(lambda key, _: 303 <= key <= 593),
    "useless_on(603,893)": lambda own, _: take(own, own.image < 603),
    'useless_where(("light","night"))': astray(lambda _, info: info.attributes["light"] == "night"),
    "useless": astray(lambda *_: True),
}


@pytest.mark.parametrize("fault", WITHDRAWN)
def test_a_model_loses_its_say_just_where_it_is_at_fault(fault):
    images = world().truth.images
    fused = fuse(broken(world(), b=WITHDRAWN[fault]), fuser=fitted(), images=images)
    assert found(fused) == {"b": fault}
    scene = fused.run.scene
    image = np.zeros(fused.run.placing.object.max() + 1, int)
    image[fused.run.placing.object] = scene.image_ids[scene.image]
    weighed = set(zip(*fused.reasoning.table("candidate_label", str, int), strict=True))
    says = zip(*fused.reasoning.table("say", str, str, int, int), strict=True)
    heard = {image[o] for model, c, o, _ in says if model == "b" and (c, o) in weighed}
    if fault.startswith("useless_where"):
        assert heard == {key for key, info in images.items() if info.attributes["light"] == "day"}
    else:
        first, last = arguments_of(fault) or (0, 900)
        assert heard == {key for key in images if not first <= key <= last}


def test_copies_count_once():
    predictions, rng = dict(world().predictions), np.random.default_rng(0)
    own = predictions["b"]
    for name in ("b_1", "b_2"):
        predictions[name] = replace(own, box=own.box * rng.normal(1, 0.005, own.box.shape))
    fused = fuse(predictions)
    assert found(fused) == dict.fromkeys(("b_1", "b_2"), 'copy_of("b")')
    assert np.array_equal(fused.detections.score, fuse(world().predictions).detections.score)


def test_a_class_that_a_model_leaves_out_is_not_held_against_the_others():
    predictions = broken(world(), **dict.fromkeys("abcd", lambda own, _: take(own, own.label != 1)))
    fused = fuse(predictions, fuser=fitted())
    assert found(fused) == dict.fromkeys("abcd", 'does_not_cover("c1")')
    blind = fitted().prepare(fitted().align(predictions), without={"diagnosis"}).fuse()
    assert f1(fused, world()) > 0.93 > 0.85 > f1(blind, world())


def test_flipped_labels_are_tampering_and_nothing_plainer():
    scene = fitted().align(world().predictions, truth=world().truth)
    faults = fitted().prepare(flip_labels(scene, 0.9, models=2)).fuse().faults
    assert faults and {fault.kinds for fault in faults} == {("tampered",)}


def test_a_renumbering_among_eighty_classes_and_eight_models():
    large, order = world(2, "abcdefgh", 1500, 80), np.random.default_rng(0).permutation(80) + 1
    predictions = broken(large, c=renumbered(*order))
    (fault,) = fuse(predictions).faults
    moves = {(f"c{said}", f"c{meant}") for meant, said in enumerate(order, 1) if said != meant}
    assert fault.model == "c" and set(map(arguments_of, fault.terms)) == moves


def test_a_classifier_can_be_renumbered():
    rng, items = np.random.default_rng(0), np.arange(400)
    true = rng.integers(6, size=400)
    said = {n: np.where(rng.random(400) < 0.7, true, rng.integers(6, size=400)) for n in "abc"}
    said["b"] = (said["b"] + 2) % 6
    fused = fuse({name: Detections(items, own) for name, own in said.items()})
    assert found(fused) == {"b": "classes_shifted(2)"}


def test_two_vocabularies_are_no_renumbering():
    a, b = (take(own, own.label == 1) for own in world(1, "ab").predictions.values())
    named = {"a": (a, "car"), "b": (b, "vehicle")}
    predictions = {
        name: replace(own, label=np.full(len(own), label), categories=None)
        for name, (own, label) in named.items()
    }
    assert {fault.kinds for fault in fuse(predictions).faults} == {("does_not_cover",)}


@pytest.mark.parametrize("seed", range(12))
def test_nothing_is_found_in_any_part_of_a_sound_scene(seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(list("abcde"), rng.integers(1, 6), replace=False)
    scene = fitted().align({n: world().predictions[n] for n in names}, truth=world().truth)
    part = on_images(scene, rng.permutation(90) < rng.integers(1, 91))
    run = fitted().prepare(part)
    assert run.diagnosis.faults == () and run.scene is part


@pytest.mark.parametrize("fault", FAULTS)
def test_the_ablations_faults_are_all_found(fault):
    scene = break_models(fitted().align(world().predictions), fault, ["d", "e"])
    assert [own.model for own in fitted().prepare(scene).fuse().faults] == ["d", "e"]


def test_the_sample_does_not_grow_with_the_scene():
    samples = (
        Sample.of(fitted().align(world(1, images=n).predictions), False) for n in (200, 2000)
    )
    small, large = (len(sample.hearing.row) for sample in samples)
    assert large < 1.1 * small


def test_the_papers_method_reads_the_models_as_written():
    predictions = broken(world(), b=corners)
    fused = abduce.unfitted(predictions).fuse(predictions, method="paper")
    assert fused.faults == () and fused.run.scene.box[:, 2].max() > 600
