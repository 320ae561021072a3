"""`abduce detect` with a plugged-in detector that needs no torch."""

import json
import sys

import numpy as np
import pytest
from PIL import Image

from abduce.formats import read_predictions
from adapters.pictures import detect, saved

PLUG_IN = """
from pathlib import Path
import numpy as np
from abduce.adapters import Detector

HERE = Path(__file__).parent

def load(options):
    def predict(images):
        assert len({image.size for image in images}) == 1
        return [one(image) for image in images]
    return Detector(predict, CLASSES)

def one(image):
    grey = image.getpixel((0, 0))[0]
    with (HERE / "calls").open("a") as calls:
        print(grey, file=calls)
    if (HERE / f"stop_at_{grey}").exists():
        raise KeyboardInterrupt
    rows = slice(0, 3 if grey else 0)
    return CHANGE({
        "boxes": np.array([[1, 2, image.width, image.height]] * 3)[rows],
        "scores": np.array([0.01, 0.5, 0.6 if (HERE / "retrained").exists() else 0.9])[rows],
        "labels": np.array([0, 1, 2])[rows],
        "embeddings": np.array([[grey, 0], [grey, 1], [grey, 2]])[rows],
    })
"""


def plug_in(folder, classes=("kite", "Traffic Light", "vélo"), change="result"):
    text = f"{PLUG_IN}\nCLASSES = {classes!r}\nCHANGE = lambda result: {change}\n"
    (folder / "mine.py").write_text(text, encoding="utf-8")
    return f"{folder / 'mine.py'}:load"


def calls(folder):
    greys = [int(line) for line in (folder / "calls").read_text().split()]
    (folder / "calls").unlink()
    return greys


def dataset(folder, categories, images=({"id": 70, "file_name": "b.png"},)):
    named = [{"id": id, "name": name} for id, name in categories.items()]
    path = folder / "truth.json"
    path.write_text(json.dumps({"images": images, "categories": named, "annotations": []}))
    return path


@pytest.fixture
def images(tmp_path):
    folder = tmp_path / "images"
    folder.mkdir()
    for name, grey, width in [("a", 10, 40), ("b", 20, 50), ("c", 30, 40), ("empty", 0, 40)]:
        Image.new("L", (width, 30), grey).save(folder / f"{name}.png")
    (folder / "._a.png").write_text("what macOS leaves beside a file")
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "predictions" / "mine.json"


def test_predictions_are_read_back_with_names_and_embeddings(tmp_path, images, output):
    assert detect(plug_in(tmp_path), images, output) == 0
    found = read_predictions(output.parent)["mine"]
    assert found.image.tolist() == ["a", "a", "b", "b", "c", "c"]
    assert found.label.tolist() == ["vélo", "Traffic Light"] * 3
    assert found.box[2].tolist() == [1, 2, 49, 28]
    assert found.score.tolist() == [0.9, 0.5] * 3
    assert found.embedding.tolist() == [[grey, label] for grey in (10, 20, 30) for label in (2, 1)]
    assert sorted(file.name for file in output.parent.iterdir()) == ["mine.json", "mine.npy"]


def test_a_dataset_gives_the_ids_and_the_classes(tmp_path, images, output, caplog):
    truth = dataset(tmp_path, {13: "traffic_light", 4: "dog"})
    assert detect(plug_in(tmp_path), images, output, "--dataset", truth) == 0
    rows, embeddings = saved(output)
    assert [(row["image_id"], row["category_id"]) for row in rows] == [(70, 13)]
    assert embeddings.tolist() == [[20, 1]]
    assert "dataset lacks: vélo 1" in caplog.text
    assert "no class named dog" in caplog.text


def test_unnamed_classes_follow_the_dataset_or_a_list(tmp_path, images, output, caplog):
    model = plug_in(tmp_path, classes=3)
    truth = dataset(tmp_path, {9: "a", 2: "b", 5: "c"})
    assert detect(model, images, output, "--dataset", truth) == 0
    assert [row["category_id"] for row in saved(output)[0]] == [9, 5]

    truth = dataset(tmp_path, {9: "a", 2: "b"})
    assert detect(model, images, output, "--dataset", truth) == 2
    assert "3 unnamed classes" in caplog.text

    names = tmp_path / "names.txt"
    names.write_bytes(b"\xef\xbb\xbfc\r\n a \r\nb\r\n\r\n")
    assert detect(model, images, output, "--dataset", truth, "--classes", names) == 0
    assert [row["category_id"] for row in saved(output)[0]] == [2, 9]


@pytest.mark.parametrize(
    ("meanwhile", "again"),
    [
        (lambda folder: None, [20]),
        (lambda folder: (folder / "retrained").touch(), [10, 30, 0, 20]),
        (lambda folder: Image.new("L", (40, 30), 99).save(folder / "images/c.png"), [99, 20]),
    ],
)
def test_an_interrupted_run_redoes_only_what_it_must(tmp_path, images, output, meanwhile, again):
    model = plug_in(tmp_path)
    (tmp_path / "stop_at_20").touch()
    assert detect(model, images, output) == 130
    assert not output.exists()
    (tmp_path / "stop_at_20").unlink()
    calls(tmp_path)
    meanwhile(tmp_path)

    assert detect(model, images, output) == 0
    assert calls(tmp_path)[1:] == again  # The first call checks that the model is the same.
    assert detect(model, images, tmp_path / "whole.json", "--batch-size", 1) == 0
    (rows, embeddings), (whole, whole_embeddings) = saved(output), saved(tmp_path / "whole.json")
    assert rows == whole
    assert np.array_equal(embeddings, whole_embeddings)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("<html>Not found</html>"),
        lambda path: path.write_bytes(path.read_bytes()[:-30]),
        lambda path: Image.new("I;16", (50, 30), 9000).save(path),
    ],
)
def test_a_bad_image_is_named_and_skipped_only_on_request(tmp_path, images, output, caplog, damage):
    model = plug_in(tmp_path)
    damage(images / "b.png")
    assert detect(model, images, output) == 2
    assert "b.png: " in caplog.text
    assert not output.exists()
    assert detect(model, images, output, "--skip-bad-images") == 0
    assert {row["image_id"] for row in saved(output)[0]} == {"a", "c"}


@pytest.mark.parametrize(
    ("stated", "box"), [(None, [29, 48]), ((30, 50), [29, 48]), ((50, 30), [49, 28])]
)
def test_boxes_are_in_the_frame_that_the_dataset_states(tmp_path, images, output, stated, box):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (50, 30), 20).save(images / "turned.jpg", exif=exif)
    image = {"id": 1, "file_name": "turned.jpg"}
    image |= dict(zip(("width", "height"), stated or (), strict=False))
    truth = dataset(tmp_path, {1: "vélo"}, [image])
    assert detect(plug_in(tmp_path), images, output, "--dataset", truth) == 0
    assert saved(output)[0][0]["bbox"][2:] == box


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ({"file_name": "b.png", "width": 100, "height": 60}, "50 × 30 pixels, but the dataset"),
        ({"file_name": "gone.png"}, "gone.png: No such file"),
        ({}, "image 1 has no file_name"),
    ],
)
def test_images_that_differ_from_the_dataset(tmp_path, images, output, caplog, image, message):
    truth = dataset(tmp_path, {1: "vélo"}, [{"id": 1, **image}])
    assert detect(plug_in(tmp_path), images, output, "--dataset", truth) == 2
    assert message in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("result['boxes']", "no mapping with boxes"),
        ("result | {'scores': result['scores'] * 100}", "scores outside 0 to 1"),
        ("result | {'labels': result['labels'] + 1}", "the label 3, but its classes are 0 to 2"),
        ("result | {'boxes': result['boxes'] * np.nan}", "boxes that are not finite"),
        (
            "result | {'embeddings': result['embeddings'][:2]}",
            "embeddings of shape (2, 2) for 3 scores",
        ),
    ],
)
def test_a_faulty_detector_is_stopped(tmp_path, images, output, caplog, change, message):
    assert detect(plug_in(tmp_path, change=change), images, output) == 2
    assert f"a.png: the detector returned {message}" in caplog.text


def test_a_run_without_embeddings_leaves_no_stale_ones(tmp_path, images, output):
    assert detect(plug_in(tmp_path), images, output) == 0
    bare = plug_in(tmp_path, change="{k: v for k, v in result.items() if k != 'embeddings'}")
    assert detect(bare, images, output) == 0
    assert read_predictions(output)["mine"].embedding is None


def test_seeing_nothing_is_a_valid_result(tmp_path, images, output):
    assert detect(plug_in(tmp_path), images / "empty.png", output) == 0
    assert len(read_predictions(output)["mine"]) == 0


@pytest.mark.parametrize(
    ("module", "model", "command"),
    [
        ("torch", "some/model", 'pip install ".[vision]"'),
        ("detectron2", "net.yaml", "conda install"),
    ],
)
def test_a_missing_extra_takes_one_line(
    tmp_path, images, output, capsys, monkeypatch, module, model, command
):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.yaml").touch()
    assert detect(model, images, output) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert command in line
