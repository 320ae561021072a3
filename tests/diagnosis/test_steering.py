"""Users' rules decide the diagnosis, and every engine gives the same one."""

import re
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import abduce
from abduce import InputError, Labelled
from abduce.cli import main
from abduce.diagnosis import search
from abduce.formats import write_detections
from abduce.fusion import shards
from abduce.fusion.trace import trace
from abduce.program.language.source import Source
from abduce.scene.attack import flip_labels
from abduce.testing import assert_clean, assert_engines_agree, assert_holds
from abduce.workbench.compare import compare
from abduce.workbench.explain import explain_detection, explain_object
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
    renumbered,
    scaled,
    stuck,
    take,
    world,
)

HALF = scaled(0.5, 0.5)


def test_two_equal_explanations_stop_the_run_and_either_can_be_chosen():
    predictions = broken(world(1, "ab"), b=HALF)
    with pytest.raises(InputError, match="equally good") as raised:
        fuse(predictions)
    lines = re.findall(r"force_fault\(.*\)\.", str(raised.value))
    assert sorted(lines) == [
        'force_fault("a", scaled(2000,2000)).',
        'force_fault("b", scaled(500,500)).',
    ]
    assert [len(fuse(predictions, line).faults) for line in lines] == [1, 1]
    assert found(fuse(predictions, 'forbid_fault("a", scaled).')) == {"b": "scaled(500,500)"}
    assert found(fuse(predictions, "forbid_fault(M, scaled) :- model(M).")) == {}


@pytest.mark.parametrize("fault", [late(1), renumbered(2, 1, 3, 4, 5)])
def test_other_faults_of_one_of_two_models_are_undecided_too(fault):
    with pytest.raises(InputError, match=r"either [ab]: .*\n.*\n  or [ab]: "):
        fuse(broken(world(1, "ab"), b=fault))


@pytest.mark.parametrize("fault", [HALF, renumbered(5, 2, 3, 4, 1)])
def test_what_fit_saw_says_which_of_two_has_changed(fault):
    assert set(found(fuse(broken(world(1, "ab"), b=fault), fuser=fitted("ab")))) == {"b"}


def test_it_also_stands_against_a_broken_majority():
    fused = fuse(broken(world(), a=HALF, b=HALF, c=HALF), fuser=fitted())
    assert found(fused) == dict.fromkeys("abc", "scaled(500,500)")


def test_so_do_the_images_sizes_and_a_form_that_has_no_reverse():
    pair = world(1, "ab")
    assert set(found(fuse(broken(pair, b=scaled(2, 2)), images=pair.truth.images))) == {"b"}
    assert found(fuse(broken(pair, a=corners))) == {"a": "box_form(corners)"}


def test_a_forced_fault_is_undone_even_in_one_frame():
    frames = [
        {name: take(own, own.image == 3) for name, own in predictions.items()}
        for predictions in (world().predictions, broken(world(), a=corners))
    ]
    fused = fuse(frames[1], 'force_fault("a", box_form(corners)).', fitted())
    assert fused.detections.box == pytest.approx(fitted().fuse_frame(frames[0]).box)
    assert_holds(fused, 'model_fault("a",box_form(corners))')


def test_a_cost_decides_between_a_fault_and_no_explanation():
    predictions = broken(world(), b=corners)
    assert found(fuse(predictions, "fault_cost(box_form, 3900)."))["b"] == "box_form(corners)"
    dear = fuse(predictions, "fault_cost(box_form, 4100). fault_cost(useless, 1000).")
    assert "box_form(corners)" not in found(dear).values()


def test_a_form_of_ones_own():
    predictions = broken(world(), b=boxes(lambda x, y, w, h, *_: (w, h, x + w, y + h)))
    fused = fuse(predictions, "box_columns(far_corner, width, height, x2, y2).")
    assert [*map(str, fused.faults)] == [
        "b: boxes are width, height, x2, y2, not x, y, width, height"
    ]


def test_a_wider_offset_and_a_kind_of_image_of_ones_own():
    assert found(fuse(broken(world(), b=late(20)), "tried_offset(20).")) == {"b": "images_late(20)"}
    images = {
        key: replace(info, attributes={"lux": key % 30 + key / 1000})
        for key, info in world().truth.images.items()
    }
    predictions = broken(world(), b=astray(lambda key, _: key % 30 == 3))
    rule = 'image_kind(I, dim) :- image_property(I, "lux", Lux), Lux < 10.'
    assert "useless_where(dim)" in found(fuse(predictions, rule, images=images))["b"]


def test_a_kind_of_fault_of_ones_own():
    rules = """
        fault_cost(sloppy, 300).
        explains(M, loose_boxes, sloppy, sloppy) :- box_match(M, "a", IoU, _, _), IoU < 700.
        model_weight(M, 0) :- model_fault(M, sloppy).
    """
    rng = np.random.default_rng(0)
    loose = boxes(lambda x, y, w, h, *_: (x + rng.normal(0, 9, len(x)), y, w, h))
    fused = fuse(broken(world(), c=loose), rules)
    assert found(fused) == {"c": "sloppy"}
    assert "c" not in fused.reasoning.table("speaks", str, str, int)[0]
    assert_clean(rules, model=fitted())


def test_tampering_can_be_ruled_out():
    scene = flip_labels(fitted().align(world().predictions, truth=world().truth), 0.9, models=2)
    for rule in ("forbid_fault(M, tampered) :- model(M).", "fault_cost(tampered, 1000)."):
        fused = fitted().prepare(scene, rules=[Source("mine.lp", rule)]).fuse()
        assert fused.faults == () and not fused.reasoning.atoms["under_attack/0"].shape[1]


MISTAKES = {
    'force_fault("a", scalled(500,500)).': "names no kind of fault; did you mean scaled",
    'force_fault("a", scaled).': r"is not a whole fault: write scaled\(number, number\)",
    'force_fault("a", scaled(0,500)).': "would leave the boxes no size",
    'force_fault("a", box_form(corner)).': "names no form with corner; did you mean corners",
    'force_fault("a", class_means("c1","cow")).': "names no class with cow",
    'force_fault("a", images_late(1;2)).': "second fault of that kind",
    'force_fault("a", useless). forbid_fault("a", useless).': "forbids a fault that force_fault",
    'forbid_fault("a", box_from).': "did you mean box_form",
    "fault_cost(box_from, 10).": "did you mean box_form",
    "fault_cost(scaled, -1).": "needs a cost from 0",
    "box_columns(flat, x1, x2, cx, y1).": "does not settle the box's four sides",
    "box_columns(odd, x, y, w, h).": "may name only x1",
    'model_fault("a", useless).': "define force_fault/2",
    ':- model_fault("a", useless).': "use force_fault/2, forbid_fault/2",
    'force_fault(M, useless) :- detects(M, "c1", _).': "cannot depend on detects/3",
    'image_kind(I, dim) :- image_attribute(I, "lux", 0).': "read image_property/3",
}


@pytest.mark.parametrize("rule", MISTAKES)
def test_a_mistake_is_refused_at_its_line(rule):
    with pytest.raises(InputError, match=f"mine.lp:2: .*{MISTAKES[rule]}"):
        fuse(world().predictions, "\n" + rule, fitted())


def test_a_fault_that_needs_the_sizes_asks_for_them():
    with pytest.raises(InputError, match=r"takes the size of image 3: give --images"):
        fuse(world().predictions, 'force_fault("a", letterboxed_to(416,416)).')


@pytest.mark.parametrize("seed", range(10))
def test_asp_and_ip_find_the_cheapest_readings_and_hs_does_no_better(seed):
    rng = np.random.default_rng(seed)
    questions, readings = [("boxes", f'"m{n}"') for n in range(4)], ["0", "1", "2"]
    options = {
        (q, r): (int(rng.integers(100, 900)) * (r != "0"), int(r))
        for q in questions
        for r in readings
    }
    pairs = [(a, b) for a, b in product(options, options) if a[0] < b[0] and rng.random() < 0.4]
    task = search.Task(options, dict.fromkeys(pairs, 1000))
    every = (dict(zip(questions, own, strict=True)) for own in product(readings, repeat=4))
    asp, ip, hs = (search.solve(task, solver) for solver in ("asp", "ip", "hs"))
    assert asp == ip == min(every, key=task.cost)
    assert task.cost(hs) >= task.cost(asp)


def several():
    return broken(world(), a=HALF, b=renumbered(2, 3, 4, 5, 1), c=stuck(303, 593))


def test_every_engine_gives_the_same_run():
    asp, ip, hs = (fuse(several(), fuser=fitted(), solver=own) for own in ("asp", "ip", "hs"))
    assert asp.faults == ip.faults and len(asp.faults) == 3
    assert np.array_equal(asp.detections.box, ip.detections.box)
    assert hs.run.diagnosis.cost >= asp.run.diagnosis.cost == fitted().diagnose(several()).cost
    assert_engines_agree(asp)


def test_stock_clingo_finds_the_same_faults_and_follows_an_edit(tmp_path):
    fused = fuse(several(), 'force_fault("e", does_not_cover("c5")).', fitted())
    fused.export(tmp_path / "export")
    files = sorted((tmp_path / "export" / "diagnosis").glob("*.lp"))

    def by_clingo():
        command = [sys.executable, "-m", "clingo", "--quiet=1", *files]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "OPTIMUM FOUND" in done.stdout and not done.stderr
        cost = int(re.search(r"Optimization : (\d+)", done.stdout)[1])
        return set(re.findall(r'model_fault\("(\w)",(\S+)\)', done.stdout)), cost

    assert by_clingo() == (set(fused.run.diagnosis.terms), fused.run.diagnosis.cost)
    files[0].write_text(files[0].read_text().replace("(stuck_on, 300)", "(stuck_on, 3000)"))
    assert {model for model, _ in by_clingo()[0]} == {"a", "b", "e"}


def test_shards_give_the_same_result(monkeypatch):
    whole = fuse(several(), fuser=fitted())
    monkeypatch.setattr(shards, "MEASURING_ROWS", 400)
    monkeypatch.setattr(shards, "REASONING_ROWS", 600)
    parts = fuse(several(), fuser=fitted())
    assert type(parts.run).__name__ == "ShardedRun" and parts.faults == whole.faults
    assert np.array_equal(parts.detections.score, whole.detections.score)


def test_every_view_of_a_run_tells_of_its_faults(tmp_path, capsys):
    for name, own in broken(world(), b=corners, c=stuck(303, 593)).items():
        write_detections(tmp_path / "scene" / f"{name}.json", own)
    page, scene = tmp_path / "report.html", str(tmp_path / "scene")
    assert main(["fuse", scene, "-o", str(tmp_path / "fused.json"), "--report", str(page)]) == 0
    told = capsys.readouterr().err
    assert main(["explain", scene, "--faults"]) == 0
    for text in (told, capsys.readouterr().out, page.read_text("utf-8")):
        assert "b: boxes are x1, y1, x2, y2, not x, y, width, height" in text
        assert "c: repeats the same boxes on images 303 to 593" in text
        assert re.search(r"as written, and by \d\d% when read so", text)
        assert "run it again on those images" in text


def test_rows_that_a_fault_leaves_out_are_accounted_for():
    predictions = several()
    fused, last = fuse(predictions), len(predictions["c"])
    table = trace(fused)
    assert len(table["row"]) == sum(map(len, predictions.values()))
    assert table["outcome"].count("left out because of its model's fault") == np.count_nonzero(
        (predictions["c"].image >= 303) & (predictions["c"].image <= 593)
    )
    assert "repeats the same boxes" in str(explain_detection(fused, "c", last))
    assert "0.5 times their true size" in str(explain_object(fused, 0))


def test_runs_that_differ_in_their_faults_can_be_compared():
    plain = fuse(world().predictions, fuser=fitted())
    without = fuse(world().predictions, 'force_fault("a", useless).', fitted())
    assert len(compare({"with": plain, "without": without}).differing) < 10


@pytest.fixture(scope="module")
def fitted_on_faults():
    labelled = world(0, "abc", 60)
    faults = {"a": [corners, renumbered(2, 3, 4, 5, 1)], "b": late(1), "c": stuck(203, 393)}
    return abduce.fit(Labelled(labelled.truth, broken(labelled, **faults)))


def test_fit_learns_from_the_mended_models_and_keeps_the_faults_that_last(fitted_on_faults):
    for name in "ab":
        own, sound = (fuser.learned.member(name) for fuser in (fitted_on_faults, fitted("abc")))
        assert own.calibration == pytest.approx(sound.calibration, abs=1e-6)
    standing = fitted_on_faults.learned.member("c").standing
    assert standing == pytest.approx(fitted("abc").learned.member("c").standing, abs=0.1)
    assert fitted_on_faults.files["default/fitted_faults.lp"].text.splitlines()[1:] == [
        'fitted_with_fault("a", box_form(corners)).',
        'fitted_with_fault("a", classes_shifted(1)).',
    ]


@pytest.mark.parametrize("images", [1, 90])
def test_such_a_fault_is_undone_until_the_source_is_mended(fitted_on_faults, images, tmp_path):
    fitted_on_faults.save(tmp_path / "model")
    fuser, labelled = abduce.Fuser.load(tmp_path / "model"), world(1, "abc", images)
    still = fuse(broken(labelled, a=[corners, renumbered(2, 3, 4, 5, 1)]), fuser=fuser)
    mended = fuse(labelled.predictions, fuser=fuser)
    assert (found(still), found(mended)) == ({"a": "box_form(corners) classes_shifted(1)"}, {})
    assert f1(still, labelled) == f1(mended, labelled) > 0.9


def test_fit_names_a_useless_model_and_goes_on(caplog):
    labelled = world(0, "a", 60)
    with caplog.at_level("INFO"):
        fuser = abduce.fit(Labelled(labelled.truth, broken(labelled, a=astray(lambda *_: True))))
    assert "a: hardly ever finds what is there" in caplog.text and fuser.models == ("a",)


def test_a_setting_that_was_deleted_is_named():
    policy = fitted().files["policy.lp"]
    cut = replace(policy, text=policy.text.replace("default(fewest_images, 8).", ""))
    fuser = abduce.Fuser(fitted().learned, {**fitted().files, "policy.lp": cut})
    with pytest.raises(InputError, match="the setting fewest_images has no value"):
        fuser.fuse(world().predictions)
