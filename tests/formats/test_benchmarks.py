from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask

from abduce import formats
from abduce.cli import main
from abduce.scene.parts import joined
from abduce.support.errors import InputError
from reading_cases import dataset, only, result, scene_in, scores

BOX = [10, 20, 30, 40]


def mot(frames, left=10, end="0.5,-1,-1,-1", track=-1):
    return "".join(f"{frame},{track},{left},20,30,40,{end}\n" for frame in frames)


@pytest.mark.parametrize(
    "texts",
    [
        {"m.csv": mot([1, 2])},
        {"m.txt": mot([1, 2], end="0.5")},
        {"m.txt": mot([1, 2], track=4).replace(",", " ")},
        {"m.txt": mot([1, 2], track=4, end="0.5,3.25,-7.5,0").replace(",", ", ")},
    ],
)
def test_motchallenge_results(files, texts):
    found = only(files(texts))
    assert (found.image.tolist(), found.box.tolist()) == ([1, 2], [BOX] * 2)
    assert (found.score.tolist(), set(found.label)) == ([0.5] * 2, {"object"})


def test_a_tracker_that_saw_nothing_and_one_with_a_bad_cell(files):
    files({"a.txt": mot([1], end="0.5,(1),1-,-1"), "b.txt": "", "c.txt": mot([1, 2], "n/a")})
    found = formats.read_predictions(["a.txt", "b.txt"])
    assert {name: len(own) for name, own in found.items()} == {"a": 1, "b": 0}
    with pytest.raises(InputError, match=r"c.txt, line 1, column 3: expected a number"):
        only("c.txt")


def test_unbounded_scores_keep_their_order(files, caplog):
    rows = "".join(mot([1], end=str(score)) for score in (-0.4, 0.5, 3, 90, 140))
    score = only(files({"m.txt": rows})).score
    assert score[0] > 0 and (np.diff(score) > 0).all() and score[-1] < 1
    assert "scores run from -0.4 to 140" in caplog.text


def test_a_motchallenge_video_is_a_labelled_folder(files):
    truth = mot([1], 10, "1,1,0.8", 1) + mot([1], 100, "0,8,1", 2) + mot([1], 200, "0,3,1", 3)
    files({"v/gt/gt.txt": truth, "v/det/det.txt": mot([1]) + mot([1], 100) + mot([1, 3], 200)})
    files({"v/seqinfo.ini": "[Sequence]\nseqLength=3\nimWidth=640\nimHeight=480\n"})
    assert (scores("v").precision, scores("v").recall) == (1 / 3, 1)
    assert main(["convert", "v/gt/gt.txt", "-o", "truth.json"]) == 0
    assert [info.width for info in formats.read_truth("truth.json").images.values()] == [640] * 3


def test_model_folders_with_one_file_each(files):
    files({"a/det.txt": mot([1]), "b/det.txt": mot([1])})
    assert list(formats.read_predictions(["a", "b"])) == ["a", "b"]


def test_several_videos_stay_apart(files):
    for video, left in (("north", 10), ("south", 300)):
        files({f"s/gt/{video}/gt/gt.txt": mot(range(1, 30), left, "1,1,1", 1)})
        files({f"s/predictions/m/{video}.txt": mot(range(1, 30), left, track=7)})
    assert scores("s").f1 == 1
    assert only("n=s/predictions/m").image[-1] == "south/000029.jpg"
    with pytest.raises(InputError, match=r"one model's videos.*NAME=.*give the files"):
        formats.read_predictions("s/predictions/m")
    files({"s/predictions/m/south.txt": mot(range(1, 30), 12)})
    assert list(formats.read_predictions("s/predictions/m")) == ["north", "south"]


def kitti(name, left, right, score=""):
    return f"{name} 0 1 0.2 {left} 20 {right} 60 1.5 1.6 4.1 2.0 1.4 18.0 0.3 {score}\n"


@pytest.mark.parametrize("tracking", [False, True])
def test_kitti_and_its_unlabelled_regions(files, tracking):
    truth = [kitti("Car", 10, 40), kitti("DontCare", 100, 400)]
    found = [kitti("Car", left, left + 30, 0.5) for left in (10, 200, 500)]
    for folder, lines in (("label_2", truth), ("predictions/m", found)):
        files({f"s/{folder}/0003.txt": "".join("0 5 " * tracking + line for line in lines)})
    assert scene_in("s").box.tolist()[0] == BOX
    assert (scores("s").precision, scores("s").recall) == (0.5, 1)


def test_dota_truth(files):
    lines = "imagesource:drone\ngsd:null\n10 30 30 20 40 50 20 60 ship 0\n1 1 9 1 9 9 1 9 tank 1\n"
    files({"s/labelTxt/P7.txt": lines, "s/labelTxt/P8.txt": "gsd:0.5\n"})
    truth = formats.read_truth("s")
    assert (truth.box.tolist(), truth.difficult.tolist()) == ([BOX, [1, 1, 8, 8]], [False, True])
    assert (truth.label.tolist(), list(truth.images)) == (["ship", "tank"], ["P7", "P8"])


PIXELS = np.zeros((70, 50), np.uint8, order="F")
PIXELS[20:60, 10:40] = 1
PACKED = {"size": [70, 50], "counts": mask.encode(PIXELS)["counts"].decode()}


@pytest.mark.parametrize(
    "shape",
    [
        {"segmentation": PACKED},
        {"segmentation": PACKED, "bbox": []},
        {"segmentation": {"size": [70, 50], "counts": [720, *[40, 30] * 29, 40, 710]}},
        {"segmentation": [[10, 20, 15, 20, 15, 30], [35, 50, 40, 60, 30, 60]]},
        {"keypoints": [10, 60, 2, 0, 0, 0, 40, 20, 1]},
        {"rbox": [25, 40, 30, 40, 0]},
        {"boxes": [10, 20, 40, 60]},
        {"boxes": [[10, 20, 40, 60]], "category_id": [4], "score": [0.5]},
    ],
)
def test_results_with_no_bbox_are_objects(files, shape):
    found = only(files({"m.json": [{"image_id": 1, "category_id": 4, "score": 0.5} | shape]}))
    assert (found.box.tolist(), found.label.tolist(), found.score.tolist()) == ([BOX], [4], [0.5])


@pytest.mark.parametrize(
    "shape",
    [
        PACKED | {"size": [0, 50]},
        PACKED | {"counts": "o"},
        PACKED | {"counts": [5]},
        [[1, 2, 3]],
        7,
    ],
)
def test_a_broken_mask_names_its_row(files, shape):
    with pytest.raises(InputError, match=r"row 1, column segmentation: .* not polygons or run"):
        only(files({"m.json": [{"image_id": 1, "label": 4, "score": 0.5, "segmentation": shape}]}))


@pytest.mark.parametrize("kind", ["voc", "coco", "csv"])
def test_a_difficult_object_is_no_crowd(files, kind):
    def item(flag, right):
        box = f"<xmin>0</xmin><ymin>0</ymin><xmax>{right}</xmax><ymax>90</ymax>"
        return (
            f"<object><name>cow</name><difficult>{flag}</difficult><bndbox>{box}</bndbox></object>"
        )

    files({"xml/a.xml": f"<annotation>{item(1, 400)}{item(0, 20)}</annotation>"})
    lines = "a 0.9 0 0 20 90\na 0.8 0 0 390 90\na 0.7 200 20 240 60\n"
    files({"s/predictions/m/comp4_det_test_cow.txt": lines})
    name = {"voc": "Annotations", "coco": "truth.json", "csv": "truth.csv"}[kind]
    assert main(["convert", "xml", "-o", f"t/{name}", "--to", kind]) == 0
    Path("t", name).rename(f"s/{name}")
    assert scores("s").precision == 0.5


def test_lvis_counts_a_miss_only_where_the_class_was_labelled(files):
    truth = dataset({1: "a.jpg"}, dict(enumerate("abcd", 1)), [(1, 1, BOX), (1, 2, BOX)])
    truth["images"][0] |= {"neg_category_ids": [3], "not_exhaustive_category_ids": [2]}
    stray = [result(category_id=n, bbox=[90, 20, 30, 40]) for n in (1, 2, 3, 4)]
    files({"s/truth.json": truth})
    files({"s/predictions/m.json": [result(category_id=1), result(category_id=2), *stray]})
    assert (scores("s").precision, scores("s").recall) == (0.5, 1)
    assert joined([scene_in("s")] * 2).targets.complete[:, 0].tolist() == [0, 0, 1, 1]
