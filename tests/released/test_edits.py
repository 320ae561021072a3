"""Each hand edit has the effect that it had under the released code, or a warning names it."""

import re
import shutil
from functools import cache
from pathlib import Path

import pytest

import abduce
from released.archives import contents
from released.edits import EDITS, IMAGES, METHODS
from released.generated import f1, hypothesis_of, rows_of, scene


@cache
def predictions(kind):
    return scene(kind, "flipped", IMAGES).predictions


def fused(fuser, kind, method="default"):
    return rows_of(fuser.fuse(predictions(kind), method=method).detections)


def differing(rows, others):
    """The labels that only one side has. A box is known by its place on the grid."""
    one, other = (
        {(r[0], r[1], r[2] // 1000, r[3] // 1000) for r in side} for side in (rows, others)
    )
    return len(one ^ other)


def edited(released, tmp_path, edit):
    edit.apply(folder := shutil.copytree(released / edit.fixture, tmp_path / "model"))
    return folder


def named_lines(messages):
    """For each warning, the line that it names, or else the file's name."""
    for place in filter(None, (re.match(r"warning: (.+?)(?::(\d+))?: ", m) for m in messages)):
        path = Path(place[1])
        yield path.read_text().split("\n")[int(place[2]) - 1] if place[2] else path.name


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_carried_over_or_named(released, recorded, tmp_path, caplog, name):
    edit = EDITS[name]
    before, after = recorded["edits"][edit.fixture], recorded["edits"][name]
    assert (before == after) == edit.idle
    files = contents(folder := edited(released, tmp_path, edit))
    fuser = abduce.Fuser.load(folder)
    named = list(named_lines(caplog.messages))
    if edit.named:
        assert any(line.startswith(edit.named) for line in named)
    elif not edit.idle:
        assert not named
    for method in METHODS:
        result = fuser.fuse(predictions(edit.fixture), method=method)
        rows, hypothesis = rows_of(result.detections), after[f"{method} hypothesis"]
        if method not in edit.carried:
            assert edit.named and rows
            continue
        assert hypothesis_of(result) == hypothesis
        if method == "paper":
            assert rows == after[method]
        elif hypothesis[2] < before["default hypothesis"][2]:
            # A pair that is not accepted now has no say, where it used to lower the bar.
            truth = scene(edit.fixture, "flipped", IMAGES).truth
            assert f1(rows, truth) == pytest.approx(f1(after[method], truth), abs=0.02)
        else:  # Scores are now in thousandths, which moves a few labels across the bar.
            effect = differing(before[method], after[method])
            assert differing(rows, after[method]) <= max(3, effect / 5)
    assert contents(folder) == files


@pytest.mark.parametrize(
    "name", ["include in decision", "format 2 names", "bar raised", "helper chance", "measure"]
)
def test_saving_keeps_an_edit(released, tmp_path, name):
    fuser = abduce.Fuser.load(folder := edited(released, tmp_path, EDITS[name]))
    fuser.save(tmp_path / "saved")
    expected = [fused(fuser, "joint", method) for method in METHODS]
    shutil.rmtree(folder)
    saved = abduce.Fuser.load(tmp_path / "saved")
    assert [fused(saved, "joint", method) for method in METHODS] == expected


@pytest.mark.parametrize("name", ["error from evidence", "trusted from evidence", "backs"])
def test_a_rule_that_is_left_out_changes_nothing(released, tmp_path, name):
    fuser = abduce.Fuser.load(edited(released, tmp_path, EDITS[name]))
    assert fused(fuser, "joint") == fused(abduce.Fuser.load(released / "joint"), "joint")


@pytest.mark.parametrize(
    ("name", "setting"), [("400", "outvoted_limit, 1"), ("500", "correction_limit, 1001")]
)
def test_an_edited_limit_is_the_same_as_its_setting(released, tmp_path, name, setting):
    (tmp_path / "set.lp").write_text(f"set({setting}).")
    kind = EDITS[name].fixture
    plain = abduce.Fuser.load(released / kind)
    expected = rows_of(plain.fuse(predictions(kind), rules=[tmp_path / "set.lp"]).detections)
    fuser = abduce.Fuser.load(edited(released, tmp_path, EDITS[name]))
    assert fused(fuser, kind) == expected != fused(plain, kind)


@pytest.mark.parametrize("name", ["correction emptied", "correction deleted"])
def test_without_its_rules_nothing_is_corrected(released, tmp_path, name):
    def corrections(folder):
        return (
            abduce.Fuser.load(folder).fuse(predictions("apart")).reasoning.atoms["corrected/4"].size
        )

    assert corrections(released / "apart")
    assert not corrections(edited(released, tmp_path, EDITS[name]))


def test_a_folder_with_no_rules_is_refused(released, tmp_path):
    shutil.rmtree(shutil.copytree(released / "joint", tmp_path / "model") / "rules")
    with pytest.raises(abduce.InputError, match="has no rule files"):
        abduce.Fuser.load(tmp_path / "model")
