"""What an output may replace, from the command line and from Python."""

import json
import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import abduce
from abduce import InputError, formats
from abduce.support import outputs
from abduce.support.outputs import marks
from outputs.home import contents, rows, run, save, shell

pytestmark = pytest.mark.usefixtures("home")

YOLO = "yolo --image-size 100x100"
DETECT = "detect mine.py:load scene/images"


@pytest.fixture
def refused(capsys):
    def check(command, cause):
        before = contents()
        assert run(command) == 2
        assert cause in capsys.readouterr().err
        assert contents() == before

    return check


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"convert loose/a.json -o loose/a --to {YOLO}", "loose/a.npy, which is read with"),
        (f"convert loose/a.json -o res --to {YOLO}", "res.npy: is in the way"),
        ("fuse loose -o scene/truth.json", "is part of the scene"),
        ("fuse loose -o scene/predictions/a.json", "is part of the scene"),
        ("fuse scene -o scene/truth.csv", "would be read as the truth"),
        ("fuse scene -o scene/gt/out.json", "would be read as the truth"),
        ("fuse scene -o scene/predictions/fused.json", "would be read as one of the models"),
        ("fuse scene/predictions/a.json -o scene/predictions/f.csv", "one of the models"),
        ("evaluate scene -o model/manifest.json", "is part of the model"),
        ("fuse scene -o o.csv --trace ./o.csv", "two outputs cannot be one file"),
        ("fuse scene -o new/o.json --export new", "lies inside another output"),
        ("convert loose -o model --to csv", "holds a fusion model"),
        (f"fuse scene -o model --format {YOLO}", "holds a fusion model"),
        ("experiment thresholds model scene -o notes", "thresholds.csv: is in the way"),
        ("fuse scene -o mine.lp/out.json", "is a file, not a folder"),
    ],
)
def test_refusals_name_the_cause(refused, command, cause):
    refused(command, cause)


def test_a_refusal_comes_before_any_input_is_opened(refused):
    refused("fuse nowhere -o scene/truth.json", "is part of the scene")


def test_embeddings_are_shared_only_by_the_same_rows(refused):
    before = contents()
    assert run("convert loose/a.json -o loose/a.csv") == 0
    assert before.items() < contents().items()
    Path("loose/a.csv").unlink()
    save("loose/a.json", [*rows()[:2], rows()[2] | {"bbox": [1, 1, 0, 0]}])
    refused("convert loose/a.json -o loose/a.csv", "loose/a.npy")


def test_only_our_own_embeddings_are_replaced_or_removed(capsys):
    before = Path("res.npy").read_bytes()
    assert run("fuse scene -o res.json") == run("fuse scene -o res.json") == 0
    assert Path("res.npy").read_bytes() == before
    assert "res.npy is kept" in capsys.readouterr().err

    assert run("convert loose/a.json -o ours.json") == run("convert loose/b.json -o ours.json") == 0
    assert np.load("ours.npy")[0, 0] == 1
    assert run("fuse scene -o ours.json") == 0
    assert not Path("ours.npy").exists()

    assert run("convert loose/a.json -o ours.json") == 0
    shutil.copy("res.npy", "ours.npy")
    assert run("fuse scene -o ours.json") == 0
    assert Path("ours.npy").read_bytes() == before


def test_a_folder_gives_way_only_to_its_own_kind(refused):
    assert run("convert loose -o conv --to csv") == run("convert scene -o conv --to csv") == 0
    refused("convert conv/a.csv -o conv", "would replace the input conv/a.")
    refused("convert conv/a.csv -o conv --to csv", "would replace the input conv/a.")
    refused("convert loose -o conv --to tsv", "holds a folder of models as csv")
    assert run("convert scene/truth.json -o boxes --to yolo") == 0
    refused(f"fuse scene -o boxes --format {YOLO}", "holds truth as YOLO")


def test_a_link_added_to_a_folder_counts_as_an_edit():
    Path("model/notes").symlink_to("../notes")
    assert run("fit scene -o model") == 0
    assert Path("model.previous/notes/todo.txt").exists()


def test_a_scene_file_is_replaced_only_by_the_command_that_wrote_it(refused):
    command = f"{DETECT} -o scene/predictions/c.json"
    assert run(command) == run(f"{command} --size 32") == 0
    assert np.load("scene/predictions/c.npy").shape == (3, 32)
    refused("convert loose/a.json -o scene/predictions/c.json", "is part of the scene")
    save("scene/predictions/c.json", rows())
    refused(command, "is part of the scene")


def as_first_released():
    """0.1.0 put only a checksum in a folder, and marked no single file."""
    for folder in list(Path().rglob(".abduce")):
        shutil.rmtree(folder)
    for file in sorted(Path().rglob(".checksum"), key=lambda file: -len(file.parts)):
        file.write_text(marks.of(file.parent, outputs.FILE, "").checksum)


@pytest.mark.parametrize(
    "command",
    [
        "fit scene -o model",
        "convert loose -o conv --to csv",
        "convert loose -o conv --to voc",
        f"convert loose/a.json -o conv --to {YOLO}",
        "convert scene/truth.json -o conv --to voc",
        "fuse scene -o out.json --export export",
        "experiment thresholds model scene -o results",
        f"{DETECT} -o scene/predictions/c.json",
    ],
)
def test_outputs_of_the_first_release_are_recognised(command):
    assert run(command) == 0
    as_first_released()
    assert run(command) == 0
    assert not list(Path().glob("*.previous"))


def test_a_model_of_the_first_release_is_not_taken_for_converted_files(refused):
    as_first_released()
    refused("convert loose -o model --to coco", "holds a fusion model")


def test_modes_are_kept():
    save("out.json", "")
    modes = {"out.json": 0o600, "model": 0o750, "model/manifest.json": 0o640}
    for path, mode in modes.items():
        Path(path).chmod(mode)
    assert run("fuse scene -o out.json") == run("fit scene -o model") == 0
    assert {path: stat.S_IMODE(Path(path).stat().st_mode) for path in modes} == modes


def test_a_link_stays_a_link():
    Path("latest.json").symlink_to("runs/7.json")
    assert run("fuse scene -o latest.json") == 0
    assert Path("latest.json").is_symlink()
    assert len(json.loads(Path("runs/7.json").read_text())) == 3


def test_no_output_appears_unless_all_do(refused):
    refused("fuse scene --trace t.csv --export export -o out --format yolo", "is not known")


def test_a_descriptor_is_added_to(refused):
    save("all.jsonl", "earlier\n")
    with Path("all.jsonl").open("a") as stream, Path("mine.lp").open("a") as rules:
        assert run(f"convert loose/a.json --to jsonl -o /dev/fd/{stream.fileno()}") == 0
        refused(f"fuse scene --rules mine.lp -o /dev/fd/{rules.fileno()}", "is also an input")
    lines = Path("all.jsonl").read_text().splitlines()
    assert (lines[0], len(lines)) == ("earlier", 4)


def test_a_reader_that_leaves_early_changes_neither_the_status_nor_the_other_outputs():
    reading, writing = os.pipe()
    os.close(reading)
    for output in ("-o /dev/stdout", ""):
        check = f"abduce audit check aircraft records.csv {output} --fail-on incoherent"
        done = shell(f"{check} --report r.html >&{writing}", pass_fds=[writing])
        assert (done.returncode, "Error" in done.stderr) == (1, False)
        Path("r.html").unlink()
    os.close(writing)


@pytest.mark.parametrize(
    ("command", "name"),
    [("fuse scene -o out.json", "out.json"), ("fit scene -o model", "model")],
)
def test_a_failed_write_names_the_output_and_keeps_the_earlier_one(command, name):
    save("out.json", "earlier")
    before = contents()
    done = shell(f"ulimit -f 0; abduce {command}")
    assert done.returncode == 2
    assert f"abduce: {name}: cannot be written: File too large" in done.stderr
    assert contents() == before


def test_python_keeps_the_same_rule():
    found, truth = abduce.read_predictions("loose"), abduce.read_truth("scene")
    fuser = abduce.Fuser.load("model")
    fused, size = fuser.fuse(found), formats.ReadOptions(image_size=(100, 100))
    before = contents()
    for attempt in (
        lambda: abduce.write_detections("loose/a.json", found["a"]),
        lambda: abduce.write_detections("loose/b.json", replace(found["a"], source="")),
        lambda: abduce.write_detections("loose/a", found["a"], "yolo", size),
        lambda: abduce.write_detections("res.json", found["a"]),
        lambda: abduce.write_detections("loose/fused.json", fused.detections),
        lambda: abduce.write_detections("scene/predictions/a.json", fused.detections),
        lambda: formats.write_truth("scene/truth.json", truth),
        lambda: formats.write_truth("model", truth, "voc"),
        lambda: abduce.write_report(fused, "loose/a.npy"),
        lambda: fused.export("model"),
        lambda: fuser.save("notes"),
    ):
        with pytest.raises(InputError):
            attempt()
        assert contents() == before
    fuser.save("model")
    assert contents() == before


def test_an_output_that_was_never_planned_is_checked_too():
    with pytest.raises(InputError, match="is also an input"), outputs.command("new"):
        outputs.write_text(Path("first.txt"), "text")
        formats.read_class_map(Path("map.json"))
        outputs.write_text(Path("map.json"), "text")
    assert not Path("first.txt").exists()


def test_images_of_one_name_are_not_merged_in_voc_results():
    image = np.array(["cam1/0001.jpg", "cam2/0001.jpg"], object)
    found = abduce.Detections(image, np.array([1, 1]), np.ones((2, 4)), np.ones(2))
    with pytest.raises(InputError, match="two images would be called 0001"):
        abduce.write_detections("out", found, "voc")
