from dataclasses import replace

import numpy as np
import pytest

from abduce.scene.align import align
from abduce.scene.data import Detections, ImageInfo, Truth
from abduce.support.errors import InputError

CLASSES = {0: "car", 5: "bus"}
BOX = [10, 10, 20, 20]


def model(image=(1,), label=None, **fields):
    count = len(image)
    usual = {"box": [BOX] * count, "score": [0.5] * count, "source": "m.json"}
    return Detections(image, label or [0] * count, **usual | fields)


def truth(images):
    return Truth([next(iter(images))], [0], [BOX], CLASSES, images, source="truth.json")


def names(scene):
    return [scene.classes[label] for label in scene.label]


def test_models_that_saw_nothing_make_a_valid_scene():
    scene = align({"a": model([]), "b": model([])}, categories=CLASSES)
    assert (len(scene), scene.models, scene.box.shape) == (0, ("a", "b"), (0, 4))
    assert len(align({"a": model([]), "b": model(box=None)})) == 1


def test_flat_boxes_are_skipped_and_counted(caplog):
    scene = align({"a": model([1, 1, 1], box=[[1, 1, 0, 5], [-3, -3, 9, 9], [1, 1, 5, -1]])})
    assert (scene.row.tolist(), scene.skipped["a"].tolist()) == ([1], [0, 2])
    assert "skipped 2 boxes" in caplog.text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"box": [BOX, [1, np.nan, 2, 2]]}, "m.json, row 2: .* NaN"),
        ({"box": [BOX, [1, np.inf, 2, 2]]}, "row 2: .* a number past"),
        ({"box": [BOX, [*BOX, 1]]}, "row 2: .* not 4 numbers"),
        ({"box": np.ones((2, 5))}, "row 1: the box has 5 numbers"),
        (
            {"box": [[0.1, 0.1, 0.2, 0.2]] * 2},
            "m.json, row 1: .* fractions .* other.json is in pix",
        ),
        ({"box": None}, "has no box, but other.json has"),
        ({"score": [0.5, 87]}, "row 2: the score is 87"),
        ({"score": [np.nan, 1]}, "row 1: the score is NaN"),
        ({"score": [0.5]}, "2 rows need one score each; found 1"),
        ({"label": [0, 9]}, "row 2: class 9 is not a known class.*0=car, 5=bus"),
        ({"label": [0, 1.5]}, "row 2: the class is 1.5"),
        ({"embedding": np.ones((3, 4))}, "2 detections, but its embeddings have 3 rows"),
        ({"embedding": [[1.0], [np.nan]]}, "row 2: the embedding holds NaN"),
        ({"categories": {0: "tree"}}, r"class 0 \(tree\) is not a known class"),
    ],
)
def test_bad_arrays_name_file_row_and_cause(fields, message):
    with pytest.raises(InputError, match=message):
        align({"a": model(source="other.json"), "b": model([1, 2], **fields)}, categories=CLASSES)


def test_classes_are_aligned_by_name_and_keep_the_callers_ids():
    own = model([1, 2], [0, 1], categories={0: "Bus", 1: "car"})
    scene = align({"a": own, "b": model([1], ["CAR"]), "c": model([1], ["5"])}, categories=CLASSES)
    assert names(scene) == ["bus", "car", "car", "bus"]
    assert dict(zip(scene.category_ids, scene.classes, strict=True)) == CLASSES


def test_a_class_map_renames_and_leaves_out():
    found = {"a": model([1, 2, 3], ["auto", "sky", "coach"]), "b": model([1], [5])}
    class_map = {"*": {"auto": "car", "sky": None}, "a": {"coach": 5}, "b": {"5": "car"}}
    scene = align(found, categories=CLASSES, class_map=class_map)
    assert names(scene) == ["car", "bus", "car"]
    assert scene.unmapped["a"].tolist() == [1]


def test_without_a_catalogue_classes_come_from_the_predictions():
    first = model([1], [1], categories={1: "car"})
    second = model([1, 2], [1, 2], categories={1: "bus", 2: "car"})
    scene = align({"a": first, "b": second})
    assert names(scene) == ["car", "bus", "car"]
    assert len(set(scene.category_ids)) == 2
    assert names(align({"a": first, "b": model([1], [1])})) == ["car", "car"]
    with pytest.raises(InputError, match="other models call car, bus"):
        align({"a": first, "b": second, "c": model([1], [1])})
    with pytest.raises(InputError, match="numbers its classes, but"):
        align({"a": model([1], ["car"]), "b": model([1], [1])})


def test_digit_names_and_ids_are_not_confused():
    scene = align({"a": model([1], [1]), "b": model([1], ["1"])}, categories={1: "0", 2: "1"})
    assert names(scene) == ["0", "1"]


@pytest.mark.parametrize("other", ["7", "007", 7.0, "frames/007.jpg"])
def test_spellings_of_one_image(other):
    scene = align({"a": model([other]), "b": model([7])})
    assert (scene.image_ids.tolist(), scene.image.tolist()) == ([7], [0, 0])


@pytest.mark.parametrize("ids", [["07", "7"], ["day/a.jpg", "night/a.jpg"], [2**70, 2**70 + 1]])
def test_images_that_one_file_tells_apart_stay_apart(ids):
    scene = align({"a": model(ids), "b": model(ids[1:])})
    assert sorted(scene.image_ids.tolist()) == ids
    assert scene.image_ids[scene.image[-1]] == ids[1]


def test_file_names_lead_to_the_truths_ids():
    images = {1: ImageInfo("0002.jpg"), 2: ImageInfo("0001.jpg", 64, 48)}
    scene = align({"a": model(["0001"])}, truth=truth(images))
    assert scene.image_ids[scene.image].tolist() == [2]
    assert scene.image_info[scene.image[0]].width == 64


def test_empty_images_count_and_unlabelled_ones_do_not(caplog):
    labelled = truth({1: ImageInfo(), 3: ImageInfo()})
    scene = align({"a": model([2, 3])}, truth=labelled)
    assert (scene.image_ids.tolist(), scene.image.tolist()) == ([1, 3], [1])
    assert scene.unlabelled["a"].tolist() == [0]
    assert "does not list" in caplog.text
    with pytest.raises(InputError, match=r"none of its images \(8, 9\) is in truth.json"):
        align({"a": model([8, 9])}, truth=labelled)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_and_models_does_not_matter(seed):
    random = np.random.default_rng(seed)
    columns = {
        "image": random.integers(3, size=400),
        "label": random.integers(2, size=400),
        "box": random.integers(5, 7, size=(400, 4)),
        "score": random.integers(2, size=400) / 2,
        "embedding": random.integers(2, size=(400, 2)),
    }
    tags = random.choice(["x", "y"], 400)

    def content(rows, models):
        found = Detections(**{key: values[rows] for key, values in columns.items()})
        scene = align(dict.fromkeys(models, replace(found, attributes={"tag": tags[rows]})))
        own = scene.embeddings["a"][scene.row], scene.attributes["a"]["tag"][scene.row]
        return [part.tolist() for part in (scene.image, scene.label, scene.box, scene.score, *own)]

    assert content(np.arange(400), "ab") == content(random.permutation(400), "ba")
