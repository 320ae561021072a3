import json
from pathlib import Path

import pytest
from PIL import Image

from abduce import formats
from abduce.cli import main
from abduce.formats import ReadOptions
from abduce.formats.rows import NoScores
from abduce.scene.align import align
from abduce.support.errors import InputError
from reading_cases import dataset, names, only, result, scene_in, scores

SIZE = {"image_size": (200, 100)}
BOX = "0.25 0.5 0.1 0.2"
CORNERS = "0.2 0.45 0.28 0.4 0.3 0.55 0.22 0.6"
PIXELS = [40, 40, 20, 20]
POINTS = " ".join(f"0.2{n} 0.4{n}" for n in range(1, 7))
SEEN = " ".join(f"0.2{n} 0.4{n} 0.97" for n in range(1, 6))
LINES = {
    "detect": f"2 {BOX}",
    "obb": f"2 {CORNERS}",
    "segment": f"2 {CORNERS} 0.21 0.5",
    "pose": f"2 {BOX} {POINTS}",
    "pose with visibility": f"2 {BOX} {SEEN}",
}


@pytest.mark.parametrize("track", ["", " 1", " 12"])
@pytest.mark.parametrize("how", ["option", "data.yaml"])
@pytest.mark.parametrize("kind", LINES)
def test_every_task_gives_its_box_and_score(files, kind, how, track):
    task = kind.split()[0]
    files(
        {"run/labels/a.txt": f"{LINES[kind]} 0.75{track}\n", "run/labels/README.roboflow.txt": "Hi"}
    )
    if how == "data.yaml":
        files({"run/data.yaml": f"task: {task}"})
    found = only("run", **SIZE, task=task if how == "option" else None)
    assert (found.label.tolist(), found.box.tolist()) == ([2], [PIXELS])
    assert found.score.tolist() == [0.75]
    assert list(found.attributes.get("track_id", [])) == [int(n) for n in track.split()]


@pytest.mark.parametrize("kind", LINES)
def test_lines_with_no_score_are_truth_and_never_predictions(files, kind):
    files({"m/a.txt": LINES[kind]})
    options = ReadOptions(**SIZE, task=kind.split()[0])
    assert formats.read_truth("m", options).box.tolist() == [PIXELS]
    with pytest.raises(NoScores, match="save_conf"):
        formats.read_predictions("m", options)


def test_the_shape_of_the_key_points_states_the_task(files):
    files({"m/a.txt": f"{LINES['pose']} 0.5", "m/data.yaml": "kpt_shape: [6, 2]\nnames: [a, b, c]"})
    assert only("m", **SIZE).box.tolist() == [PIXELS]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{LINES['pose']} 0.5", "--task pose.*--task segment"),
        (f"{LINES['obb']} 0.5 3", "--task pose.*--task obb.*--task segment"),
        (f"{LINES['detect']} 1", r"a score \(--task detect\) or a track's id \(--task track"),
        (f"{LINES['detect']} 7", "a track's id but no score"),
        (f"2 {BOX} 0.5\n2 {BOX} 0.5\n2 {BOX}", "line 3: has 5 values, where other lines have 6"),
    ],
)
def test_a_line_that_fits_several_tasks_names_them(files, line, message):
    with pytest.raises(InputError, match=message):
        only(files({"m/a.txt": line}), **SIZE)


def test_what_only_one_task_writes_needs_no_option(files):
    outlines = f"0 0.2 0.4 0.3 0.4 0.25 0.6 0.5\n0 {CORNERS} 0.25"
    assert only(files({"m/a.txt": outlines}), **SIZE).box.tolist() == [PIXELS] * 2
    assert only(files({"n/a.txt": f"0 {BOX} 1\n1 {BOX} 1"}), **SIZE).score.tolist() == [1, 1]


def test_a_detector_may_run_beside_a_pose_model(files):
    files({"p/a/1.txt": f"{LINES['pose']} 0.5", "p/b/1.txt": f"{LINES['detect']} 0.5 4"})
    found = formats.read_predictions("p", ReadOptions(**SIZE, task="pose"))
    assert [own.box.tolist() for own in found.values()] == [[PIXELS]] * 2


def test_a_classifiers_text_gives_its_best_class(files):
    files({"m/labels/a.txt": "0.81 sea lion\n0.12 otter\n", "m/labels/b.txt": "1.00 otter\n"})
    found = only("m")
    assert (found.label.tolist(), found.box) == (["sea lion", "otter"], None)


def test_a_file_for_one_image_goes_by_its_name(files):
    truth = dataset({1: "2.png", 2: "1.png", 3: "9.png"}, {1: "cat"}, [(2, 1, PIXELS)])
    files({"s/truth.json": truth, "s/predictions/m/classes.txt": "cat"})
    files({"s/predictions/m/1.txt": f"0 {BOX} 0.5", "s/predictions/m/3.txt": f"0 {BOX} 0.5"})
    assert scores("s", **SIZE).f1 == 1


def test_yolo_truth_takes_its_ids_and_empty_images_from_the_list(files):
    files({"i.json": dataset({1: "0.png", 2: "1.png"}, {}, []), "s/labels/1.txt": f"0 {BOX}"})
    files(
        {"s/predictions/m.json": [result(image_id=n, category_id=0, bbox=PIXELS) for n in (1, 2)]}
    )
    scene = scene_in("s", images=formats.read_images("i.json"))
    assert scene.image_ids[scene.targets.image].tolist() == [2]
    Path("photos").mkdir()
    for name in "12":
        Image.new("L", (200, 100)).save(f"photos/{name}.png")
    assert scores("s", images=formats.read_images("photos")).precision == 0.5


@pytest.mark.parametrize("classes", [{0: "pets", 1: "cat", 2: "dog"}, {1: "dog", 2: "cat"}])
def test_a_runs_own_names_come_before_the_datasets(files, classes):
    files({"run/labels/a.txt": f"0 {BOX} 0.5", "run/data.yaml": "names: [cat, dog]"})
    files({"t.json": dataset({1: "a.jpg"}, classes, []), "mine.txt": "dog\ncat"})
    for words, name in (([], "cat"), (["--classes", "mine.txt"], "dog")):
        assert main(["convert", "run", "--dataset", "t.json", "-o", "m.csv", *words]) == 0
        assert f",{name}," in Path("m.csv").read_text()


def val(name, label, **fields):
    stem = Path(name).stem
    image = int(stem) if stem.isdigit() else stem
    row = {"image_id": image, "file_name": name, "category_id": label, "bbox": PIXELS}
    return row | {"score": 0.5} | fields


def test_val_json_goes_by_file_name_and_counts_classes_from_one(files):
    objects = [(0, 0, PIXELS), (1, 1, PIXELS)]
    files({"s/truth.json": dataset({0: "01.jpg", 1: "02.jpg"}, {0: "a", 1: "b", 2: "c"}, objects)})
    files({"s/predictions/m.json": [val("01.jpg", 1), val("02.jpg", 2)]})
    assert scores("s").f1 == 1
    assert main(["convert", "s", "--dataset", "s/truth.json", "-o", "m.json"]) == 0
    rows = json.loads(Path("m.json").read_text())
    assert [(row["image_id"], row["category_id"]) for row in rows] == [(0, 0), (1, 1)]


def test_converted_val_json_is_not_counted_from_one_again(files):
    files({"m.json": [val("a.jpg", 3)], "names.txt": "x\ny\nz"})
    for source, target in ("m.json", "n.json"), ("n.json", "o.json"):
        assert main(["convert", source, "--classes", "names.txt", "-o", target]) == 0
    assert only("o.json").label.tolist() == [2]


@pytest.mark.parametrize("listed", [True, False])
def test_val_json_meets_yolo_text(files, listed):
    files({"s/labels/a.txt": f"0 {BOX}", "s/labels/b.txt": f"2 {BOX}"})
    files({"s/predictions/m.json": [val("a.jpg", 1), val("b.jpg", 3)]})
    files({"t/a.txt": f"0 {BOX} 0.5", "t/b.txt": f"2 {BOX} 0.5"})
    if listed:
        files({"s/labels/classes.txt": "x\ny\nz", "t/classes.txt": "x\ny\nz"})
    assert scores("s", **SIZE).f1 == 1
    scene = align(formats.read_predictions(["s/predictions/m.json", "t"], ReadOptions(**SIZE)))
    assert names(scene) == (["x", "z"] if listed else ["0", "2"]) * 2


def test_val_json_names_both_readings_where_class_0_may_be_a_group(files):
    classes = {0: "pets", 1: "cat", 2: "dog"}
    files({"s/truth.json": dataset({5: "a.jpg"}, classes, [(5, 1, PIXELS)])})
    files({"s/predictions/m.json": [val("a.jpg", 1)]})
    with pytest.raises(InputError, match=r"1 is pets.* it is cat.*offset -1.*--class-offset 0"):
        scene_in("s")
    assert [names(scene_in("s", class_offset=n)) for n in (0, -1)] == [["cat"], ["pets"]]
    files({"s/data.yaml": "names: [cat, dog]"})
    assert names(scene_in("s")) == ["cat"]


def test_val_json_on_coco_has_cocos_ids(files):
    classes = dict(enumerate(["person", *(f"class {n}" for n in range(1, 79)), "toothbrush"]))
    files(
        {"m.json": [val("a.jpg", 90)], "n.json": [val("a.jpg", 12)], "o.json": [val("a.jpg", 13)]}
    )
    assert only("m.json", categories=classes).categories[90] == "toothbrush"
    assert only("n.json", categories=classes).categories[12] == "class 11"
    with pytest.raises(InputError, match="COCO's ids"):
        only("o.json", categories=classes)


def test_val_json_of_oriented_boxes(files):
    row = val(
        "a.jpg", 1, rbox=[50, 50, 14.142, 14.142, 0.785], poly=[40, 50, 50, 40, 60, 50, 50, 60]
    )
    del row["bbox"]
    with pytest.raises(InputError, match="--oriented"):
        only(files({"m.json": [row]}))
    assert only("m.json", task="obb").box.tolist() == [PIXELS]


def test_a_table_for_each_image(files):
    table = (
        "name,class,confidence,box\ncat,3,0.5,\"{'x1': 40.0, 'y1': 40.0, 'x2': 60, 'y2': 60}\"\n"
    )
    files({"predictions/m/a.csv": table, "predictions/m/b.csv": table, "predictions/m/c.csv": "\n"})
    for path in ("predictions", "n=predictions/m"):
        found = only(path)
        assert (found.image.tolist(), found.box.tolist()) == (["a", "b"], [PIXELS] * 2)
        assert found.categories == {3: "cat"}
    with pytest.raises(InputError, match="NAME=FOLDER"):
        only("predictions/m/a.csv")
