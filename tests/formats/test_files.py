import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from abduce import formats
from abduce.cli import main
from abduce.formats import ReadOptions
from abduce.scene.align import align
from abduce.scene.data import Detections, ImageInfo, Truth
from abduce.support.errors import InputError
from reading_cases import only, result

CLASSES = {1: "traffic light", 3: "vélo", 4: "car"}
IMAGES = {n: ImageInfo(f"scene_{9 - n}.jpg", 640, 480) for n in (2, 5, 7)}
FOUND = Detections(
    image=np.array([7, 2, 7]),
    label=np.array([3, 4, 1]),
    box=np.array([[10.5, 20.1, 30.3, 40], [-2, 0, 100, 50.7], [300, 200, 1.1, 2]]),
    score=np.array([0.9, 0.125, 1]),
    embedding=np.arange(6, dtype=np.float16).reshape(3, 2),
    categories=CLASSES,
)
TRUTH = Truth(FOUND.image, FOUND.label, FOUND.box, CLASSES, IMAGES, np.array([False, True, False]))
OUTPUTS = {"coco": "m.json", "yolo": "m", "voc": "m"}
AS_WRITTEN = Path(__file__).parents[3] / "shared/data/voc/as_written"


def content(predictions):
    scene = align(predictions, categories=CLASSES, images=IMAGES)
    columns = scene.image_ids[scene.image], scene.label, scene.box, scene.score
    return [part.tolist() for part in (*columns, scene.embeddings["m"][scene.row])]


@pytest.mark.parametrize("kind", formats.FORMATS)
def test_every_format_holds_the_same_detections(kind):
    options = ReadOptions(images=IMAGES)
    formats.write_detections(Path("out", OUTPUTS.get(kind, f"m.{kind}")), FOUND, kind, options)
    assert content(formats.read_predictions("out", options)) == content({"m": FOUND})


@pytest.mark.parametrize("kind", formats.FORMATS)
def test_every_format_holds_no_detections(kind):
    nothing = Detections(FOUND.image[:0], FOUND.label[:0], FOUND.box[:0], FOUND.score[:0])
    formats.write_detections(Path("out", OUTPUTS.get(kind, f"m.{kind}")), nothing, kind)
    assert len(align(formats.read_predictions("out"), categories=CLASSES)) == 0


@pytest.mark.parametrize("kind", formats.FORMATS)
def test_every_format_holds_the_same_truth(kind):
    path = OUTPUTS.get(kind, f"m.{kind}")
    formats.write_truth(path, TRUTH, kind)
    found = formats.read_truth(path, ReadOptions(images=IMAGES))
    scene = align({"m": replace(FOUND, image=["scene_2", "scene_7", "scene_2"])}, truth=found)
    objects = zip(scene.targets.label, scene.targets.box.tolist(), scene.targets.crowd, strict=True)
    expected = zip(TRUTH.label, TRUTH.box.tolist(), TRUTH.crowd, strict=True)
    assert sorted((scene.classes[n], box, crowd) for n, box, crowd in objects) == sorted(
        (CLASSES[n], box, crowd) for n, box, crowd in expected if not (crowd and kind == "yolo")
    )
    assert [info.width for info in scene.image_info.values()] == [640] * 3


@pytest.mark.parametrize("count", [2, 70])
def test_coco_results_keep_ids_and_their_types(files, count, monkeypatch):
    monkeypatch.setattr("abduce.formats.results._BATCH", 7)
    rows = [result(image_id="007"), result(image_id=2**70, category_id="a")] * (count // 2)
    formats.write_detections("out.json", only(files({"m.json": "\ufeff" + json.dumps(rows)})))
    assert json.loads(Path("out.json").read_text()) == rows


@pytest.mark.parametrize(
    "texts",
    [
        {"m.csv": "filename,width,height,class,xmin,ymin,xmax,ymax,conf\n1,99,99,4,10,20,40,60,.5"},
        {"m.csv": "Image;Class ID;CX;CY;W;H;Score (%)\n1;4;25;40;30,0;40;50"},
        {"m.csv": 'image_id,category_id,bbox,score\n1,4,"[10, 20, 30, 40]",0.5'},
        {"m.JSON": [result(bbox=["10", 20, 30, 40], score="0.5", image_id=1.0)]},
        {"m.json": [result(bbox={"x1": 10, "y1": 20, "x2": 40, "y2": 60})]},
        {"m.json": {"annotations": [result(id=9, area=1, segmentation=[[1]])]}},
        {"m.jsonl": '\n{"image": 1, "label": 4, "xyxy": [10, 20, 40, 60], "confidence": 0.5}\n'},
    ],
)
def test_other_tools_layouts(files, texts):
    found = only(files(texts))
    assert (found.image.tolist(), found.label.tolist()) == ([1], [4])
    assert (found.box.tolist(), found.score.tolist()) == ([[10, 20, 30, 40]], [0.5])


XML = "<annotation><object><name>car</name><score>0.5</score>{}</object></annotation>"
TURNED = f"<robndbox><cx>50</cx><cy>50</cy><w>40</w><h>20</h><angle>{np.pi / 2}</angle></robndbox>"


@pytest.mark.parametrize(
    "texts",
    [
        {"m.json": [result(bbox=[50, 50, 40, 20, 90])]},
        {"m.csv": "image,class,cx,cy,w,h,angle,score\n1,4,50,50,40,20,-90,0.5"},
        {"m.csv": "image,class,x1,y1,x2,y2,x3,y3,x4,y4,score\n1,4,50,30,60,50,50,70,40,50,0.5"},
        {"m/1.txt": "0 .5 .3 .6 .5 .5 .7 .4 .5 0.5"},
        {"m/Task1_car.txt": "1 0.5 50 30 60 50 50 70 40 50"},
        {"m/1.xml": XML.format(TURNED)},
    ],
)
def test_oriented_boxes_become_rectangles_only_on_request(files, texts):
    path = files(texts)
    with pytest.raises(InputError, match="--oriented"):
        only(path, image_size=(100, 100))
    assert only(path, image_size=(100, 100), oriented=True).box.tolist() == [[40, 30, 20, 40]]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"m.json": ""}, "m.json: is empty"),
        ({"m.json": "[\n{]"}, "m.json, line 2, column 2"),
        ({"m.json": {"boxes": []}}, "expected a list"),
        ({"m.json": [result(), result(bbox=[1, np.nan, 2, 2])]}, "row 2, column bbox: .*NaN"),
        ({"m.json": [result(), result(bbox=None)]}, "row 2, column bbox: .*nothing"),
        ({"m.json": [result(), result(bbox=[1, 2, 3, 4, 5])]}, "row 2.* has 5 numbers"),
        ({"m.json": [result(), result(score=None)]}, "row 2, column score"),
        ({"m.json": [result(image_id=None)]}, "row 1, column image_id: the value is missing"),
        ({"m.json": [result(embedding=[1]), result(embedding=[1, 2])]}, "row 2: .* 2 wide.* is 1"),
        ({"m.csv": "image,label,x,y,width,score\n1,a,1,2,3,1"}, "only part of a box"),
        ({"m.csv": "image,label,x,y,w,h\n1,a,1,2,3,4"}, "no score"),
        ({"m.csv": "image,label,x,y,w,h,score\n\n1,car,1,2,3,4,7"}, "line 3: the score is 7"),
        ({"m/1.txt": "0 .5 .5 .1 .1"}, "1.txt, line 1: .*save_conf"),
        ({"m/1.txt": "\n0 50 50 10 10 .5"}, "1.txt, line 2: .*not pixels"),
        ({"m/1.txt": "1 .5 .5 .1 .1 .5"}, "numbers its classes from 0"),
        ({"m/1.txt": "1 .5 .5 .1 .1 .5", "m/classes.txt": "car"}, "not among the 1 names"),
        ({"m/comp4_det_test_car.txt": "1 .5 1 2 3"}, "line 1: has 5 values"),
        ({"m/1.xml": XML.format("<bndbox/>")}, "1.xml, object 1, column xmin"),
        ({"m/1.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>'}, "document type"),
    ],
)
def test_bad_files_name_the_place_and_cause(files, texts, message):
    with pytest.raises(InputError, match=message):
        align({"m": only(files(texts), image_size=(99, 99))}, categories=CLASSES)


def test_embeddings_must_be_plain_numbers_with_a_row_each(files):
    files({"m.json": [result()]})
    np.save("m.npy", np.ones((3, 2)))
    with pytest.raises(InputError, match=r"m.npy: has 3 rows, but m.json has 1"):
        only("m.json")
    np.save("m.npy", np.array([{}], object))
    with pytest.raises(InputError, match="not an array of numbers"):
        only("m.json")


def test_replaced_predictions_do_not_inherit_embeddings():
    formats.write_detections("m.json", FOUND)
    formats.write_detections("m.json", replace(FOUND, embedding=None))
    assert only("m.json").embedding is None


def test_a_folder_may_mix_formats_and_hold_its_truth(files):
    files(
        {"s/a.json": [], "s/truth.json": {"images": []}, "s/._a.json": "", "s/notes.txt": "hello"}
    )
    files({"s/b/labels/1.txt": "", "s/c/comp4_det_test_car.txt": "", "s/labels/1.txt": ""})
    files({"s/d.csv": "model,image,label,x,y,w,h,score\ne,1,a,1,1,5,5,1\nf,1,a,1,1,5,5,1"})
    assert sorted(formats.read_predictions("s")) == list("abcef")
    files({"t/a.json": []})
    with pytest.raises(InputError, match="both model a"):
        formats.read_predictions(["s/a.json", "t/a.json"])
    assert list(formats.read_predictions(["s/a.json", "z=t/a.json"])) == ["a", "z"]


def test_a_yolo_dataset_finds_its_own_names_sizes_and_empty_images(files):
    files({"s/labels/a.txt": "1 .5 .5 .5 .5", "s/data.yaml": "names:\n  0: car\n  1: no\n"})
    files({"s/predictions/m/a.txt": "0 .5 .5 .5 .5 .9", "s/predictions/m/classes.txt": "no\ncar"})
    with pytest.raises(InputError, match="size of image a is not known"):
        formats.read_labelled("s")
    Path("s/images").mkdir()
    turned = Image.Exif()
    turned[0x0112] = 6
    for name in "ab":
        Image.new("L", (20, 40)).save(f"s/images/{name}.jpg", exif=turned)
    labelled = formats.read_labelled("s")
    scene = align(labelled.predictions, truth=labelled.truth)
    assert (scene.classes, scene.image_ids.tolist()) == (("car", "no"), ["a", "b"])
    assert scene.box.tolist() == scene.targets.box.tolist() == [[10, 5, 20, 10]]
    assert scene.label.tolist() == scene.targets.label.tolist() == [1]


def test_the_users_own_columns_become_attributes(files):
    found = only(files({"m.json": [result(track=3, zone="north", speed=1.5, area=9, id=1)]}))
    own = {name: values.tolist() for name, values in found.attributes.items()}
    assert own == {"track": [3], "zone": ["north"], "speed": [1.5]}
    images = formats.read_images(files({"i.csv": "id,width,altitude,light\n1,64,80,night\n2,,9,"}))
    assert images == {
        1: ImageInfo(None, 64, None, {"altitude": 80, "light": "night"}),
        2: ImageInfo(attributes={"altitude": 9}),
    }


@pytest.mark.parametrize(
    "texts",
    [
        {"map.json": {"auto": "car", "m": {"sky": None}}},
        {"map.toml": 'auto = "car"\n[m]\nsky = ""'},
        {"map.yaml": "auto: car\nm:\n  sky: null"},
        {"map.csv": "Model;From;To\n;auto;car\nm;sky;"},
    ],
)
def test_class_maps(files, texts):
    assert formats.read_class_map(files(texts)) == {"*": {"auto": "car"}, "m": {"sky": None}}


def test_names_cannot_lead_out_of_the_output_folder():
    with pytest.raises(InputError, match="cannot be part of a file name"):
        formats.write_detections("m", replace(FOUND, categories={3: "x/../../y"}), "voc")
    assert not list(Path().iterdir())


def test_convert_goes_there_and_back(files):
    rows = [result(image_id=7), result(image_id=2, category_id=3)]
    files({"in/a.json": rows, "in/b.json": []})
    formats.write_truth("truth.json", TRUTH)
    for source, target, kind in ("in", "y", "yolo"), ("y", "v", "voc"), ("v", "out", "coco"):
        assert main(["convert", source, "-o", target, "--to", kind, "--dataset", "truth.json"]) == 0
    back = json.loads(Path("out/a.json").read_text())
    assert sorted(back, key=lambda row: -row["image_id"]) == rows
    assert json.loads(Path("out/b.json").read_text()) == []


def test_convert_knows_truth_by_its_missing_scores():
    formats.write_truth("Annotations", TRUTH, "voc")
    assert main(["convert", "Annotations", "-o", "truth.json"]) == 0
    found = formats.read_truth("truth.json")
    assert (len(found.images), found.crowd.sum()) == (3, 1)
    assert found.categories == {1: "car", 2: "traffic light", 3: "vélo"}


@pytest.mark.parametrize("words", [["in", "-o", "old.csv"], ["in/a.json", "-o", "in", "--to=voc"]])
def test_convert_leaves_other_files_alone(files, words):
    files({"in/a.json": [result()], "in/b.json": [], "old.csv": "kept"})
    assert main(["convert", *words]) == 2
    assert (Path("old.csv").read_text(), len(list(Path("in").iterdir()))) == ("kept", 2)


@pytest.mark.skipif(not AS_WRITTEN.exists(), reason="needs the VOC data")
def test_voc_files_load_as_their_tools_wrote_them():
    labelled = formats.read_labelled(AS_WRITTEN)
    assert (len(labelled.truth.images), len(labelled.predictions["yolov3"])) == (40, 6461)
    assert "head" not in labelled.truth.categories
    scene = align(labelled.predictions, truth=labelled.truth)
    assert scene.targets.box[scene.image_ids[scene.targets.image] == "000011"].tolist() == [
        [126, 51, 204, 257]
    ]


@pytest.mark.heavy
def test_supervision_in_and_out():
    import supervision

    frames = formats.to_supervision(FOUND)
    assert frames.xyxy[0].tolist() == [10.5, 20.1, 40.8, 60.1]
    assert frames["class_name"].tolist() == ["vélo", "car", "traffic light"]
    assert content({"m": formats.from_supervision(frames)}) == content({"m": FOUND})
    del frames.data["image_id"]
    by_image = {7: frames[[0, 2]], 2: frames[[1]], 5: supervision.Detections.empty()}
    assert formats.is_supervision(by_image)
    assert content({"m": formats.from_supervision(by_image)}) == content({"m": FOUND})
