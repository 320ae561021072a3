"""Inputs that trip similar tools, through the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fitted_world
from abduce import formats
from abduce.cli import main
from abduce.demo.folders import write_labelled
from abduce.formats.tables import read_table, write_table

MODELS = ("fog", "rain", "snow")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    fitted_world.fuser().save(folder / "model")
    write_labelled(folder / "scene", fitted_world.view().labelled)
    assert main(["fuse", f"{folder}/model", f"{folder}/scene", "-o", f"{folder}/clean.json"]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    shutil.move(tmp_path / "scene/predictions", tmp_path / "in")
    monkeypatch.chdir(tmp_path)


def load(path):
    return json.loads(Path(path).read_text())


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(content))


def edit(model, change):
    rows = load(f"in/{model}.json")
    for number, row in enumerate(rows):
        row.update(change(number, row) or {})
    save(f"in/{model}.json", rows)


def keep(model, rows):
    found = load(f"in/{model}.json")
    save(f"in/{model}.json", [found[row] for row in rows])
    np.save(f"in/{model}.npy", np.load(f"in/{model}.npy")[rows])


def fuse(*words, model="model", inputs=("in",)):
    assert main(["fuse", model, *inputs, "-o", "out.json", *words]) == 0
    return load("out.json")


def test_the_clean_scene_has_decisions():
    assert len(load("clean.json")) > 20


@pytest.mark.parametrize("kind", formats.FORMATS)
def test_every_format_fuses_to_the_same_result(kind):
    dataset = ["--dataset", "scene/truth.json"]
    assert main(["convert", "in", "-o", "other", "--to", kind, *dataset]) == 0
    assert fuse(*dataset, inputs=["other"]) == load("clean.json")


def test_the_order_of_rows_and_models_does_not_matter():
    for model in MODELS:
        keep(model, np.random.default_rng(0).permutation(len(load(f"in/{model}.json"))))
    assert fuse(inputs=[f"in/{model}.json" for model in reversed(MODELS)]) == load("clean.json")


def one_box(**labels):
    for model, classes in labels.items():
        box = {"image_id": 1, "bbox": [-5, -5, 30, 30], "score": 0.9}
        save(f"few/{model}.json", [box | {"category_id": label} for label in classes])
    return fuse("--min-score=0", model="--no-fit", inputs=["few"])


def test_a_repeated_box_is_one_vote():
    repeated = one_box(a=[1] * 5, b=[2], c=[2])
    assert [row["category_id"] for row in repeated] == [2, 1]
    assert all(0 <= row["score"] <= 1 for row in repeated)
    assert len({row["object"] for row in one_box(a=[1, 2, 2], b=[2], c=[2])}) == 1


def test_a_tie_goes_to_the_first_class_by_name():
    assert one_box(a=["y"], b=["x"])[0]["category_id"] == "x"
    assert one_box(a=["x"], b=["y"])[0]["category_id"] == "x"


def test_models_may_see_nothing():
    keep("fog", [])
    assert fuse()
    for model in MODELS:
        keep(model, [])
    assert fuse() == fuse("--method=paper") == fuse(model="--no-fit") == []


def test_not_run_differs_from_saw_nothing(capsys):
    keep("fog", [])
    silent = fuse()
    assert fuse(inputs=["in/rain.json", "in/snow.json"]) != silent
    assert "no predictions from fog" in capsys.readouterr().err


def test_flat_boxes_are_skipped_counted_and_traced(capsys):
    count = len(load("in/fog.json"))
    keep("fog", [*range(count), 0, 0])
    edit("fog", lambda n, _: n >= count and {"bbox": [5, 5, count - n, 9]})
    assert fuse("--trace", "trace.csv") == load("clean.json")
    assert "skipped 2 boxes" in capsys.readouterr().err
    trace = read_table("trace.csv")
    assert len(trace) == sum(len(load(f"in/{model}.json")) for model in MODELS)
    outcomes = trace.texts("outcome")
    assert outcomes.count("its box has no area") == 2
    assert all(outcomes)
    assert set(trace.texts("output_row")) == {"", *(str(n + 1) for n in range(len(fuse())))}


def test_text_and_integer_ids_are_one_image():
    edit("rain", lambda _, row: {"image_id": str(row["image_id"])})
    assert fuse() == load("clean.json")
    for model in MODELS:
        edit(model, lambda _, row: {"image_id": str(row["image_id"])})
    assert fuse() == [row | {"image_id": str(row["image_id"])} for row in load("clean.json")]


def test_a_model_may_number_its_classes_its_own_way():
    names = {row["id"]: row["name"] for row in load("scene/truth.json")["categories"]}
    edit("fog", lambda _, row: {"category_id": 40 - 10 * row["category_id"]})
    save("map.json", {"fog": {40 - 10 * key: name for key, name in names.items()}})
    edit("rain", lambda _, row: {"category_name": names[row["category_id"]].upper()})
    edit("rain", lambda _, row: {"category_id": 4 - row["category_id"]})
    assert fuse("--class-map", "map.json") == load("clean.json")


def second(**fields):
    return lambda: edit("rain", lambda number, _: number == 1 and fields)


def fractions(*models):
    for model in models:
        edit(model, lambda _, row: {"bbox": [side / 100 for side in row["bbox"]]})


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (second(bbox=[1, float("nan"), 5, 5]), ["rain.json, row 2", "NaN"]),
        (second(bbox=[1, 1, 5, 5, 0.9]), ["rain.json, row 2", "5 numbers"]),
        (second(score=55), ["rain.json, row 2", "score is 55"]),
        (second(category_id=77), ["rain.json, row 2", "class 77"]),
        (lambda: fractions("rain"), ["rain.json, row 1", "fractions", "fog.json is in pixels"]),
        (lambda: fractions(*MODELS), ["fractions", "fitted on pixels"]),
        (lambda: save("in/hail.json", []), ["no model called hail"]),
        (lambda: np.save("in/rain.npy", np.ones((3, 48))), ["rain.npy: has 3 rows", "detections"]),
        (lambda: np.save("in/rain.npy", np.load("in/rain.npy")[:, :7]), ["7 wide", "48"]),
        (lambda: Path("in/rain.json").write_text('[{"image_id'), ["rain.json, line 1"]),
        (lambda: Path("in/rain.json").write_bytes(b"[\x81]"), ["rain.json", "UTF-8"]),
    ],
)
def test_bad_input_exits_with_2_and_leaves_earlier_output(spoil, words, capsys):
    spoil()
    earlier = Path("clean.json").read_bytes()
    assert main(["fuse", "model", "in", "-o", "clean.json"]) == 2
    message = capsys.readouterr().err
    assert all(word in message for word in words), message
    assert Path("clean.json").read_bytes() == earlier


def test_bad_labelled_input_leaves_the_earlier_model():
    second(score=None)()
    shutil.move("in", "scene/predictions")
    earlier = {path: path.read_bytes() for path in Path("model").rglob("*.*")}
    assert main(["fit", "scene", "-o", "model"]) == 2
    assert {path: path.read_bytes() for path in Path("model").rglob("*.*")} == earlier


def test_reliability_is_learned_also_beside_rare_classes():
    """Class 0 is common, 5 has two detections, 7 none, and nobody is ever right about 9."""
    random = np.random.default_rng(0)

    def row(image, label, **fields):
        return {"image_id": image, "category_id": label, "bbox": [9, 9, 20, 20], **fields}

    labels = [5, 5, *random.choice([0, 2], 118).tolist()]
    names = [{"id": key, "name": f"class {key}"} for key in (0, 2, 5, 7, 9)]
    truth = [row(image, label) for image, label in enumerate(labels)]
    images = [{"id": image} for image in range(len(labels) + 1)]
    save("fit/truth.json", {"images": images, "categories": names, "annotations": truth})
    save("fit/predictions/modest.json", [own | {"score": 0.6} for own in truth])
    loud = [row(image, int(random.choice([0, 2, 9])), score=0.99) for image in range(len(images))]
    save("fit/predictions/loud.json", loud)
    assert main(["fit", "fit", "-o", "own"]) == 0
    save("new/modest.json", [row(1, 0, score=0.6), row(2, 7, score=0.6), row(3, 5, score=0.6)])
    save("new/loud.json", [row(1, 2, score=0.99), row(2, 7, score=0.99), row(3, 9, score=0.99)])
    found = fuse(model="own", inputs=["new"])
    assert [(own["image_id"], own["category_id"]) for own in found] == [(1, 0), (2, 7), (3, 5)]


def test_classifier_tables_from_fit_to_fused():
    random = np.random.default_rng(0)
    classes = ["cat", "dog", "=owl"]
    truth = random.choice(classes, 150)
    columns = {"id": np.arange(150) * 2, "site": random.choice(["p", "q"], 150)}
    for name, skill in ("a", 0.95), ("b", 0.3), ("c", 0.3):
        columns[name] = np.where(random.random(150) < skill, truth, random.choice(classes, 150))
    write_table("fit.parquet", columns | {"label": truth})
    write_table("misleading.csv", columns | {"label": truth[::-1]})
    write_table("bare.csv", columns)
    assert main(["fit", "fit.parquet", "-o", "own"]) == 0
    found = fuse(model="own", inputs=["bare.csv"])
    assert fuse(model="own", inputs=["misleading.csv"]) == found
    assert np.mean([row["category_id"] for row in found] == truth) > 0.9
    for output in ("out.csv", "out.parquet"):
        assert main(["fuse", "own", "fit.parquet", "-o", output]) == 0
        table = read_table(output)
        assert table.ids("id").tolist() == columns["id"].tolist()
        assert table.texts("label") == [row["category_id"] for row in found]
