"""Whatever a user gives is used or named, and nothing is read as another kind of data."""

import gzip
import json

import numpy as np
import pytest

import abduce
from abduce import formats
from abduce.cli import main
from abduce.formats.tables import read_table
from abduce.scene.align import align
from abduce.support import limits
from abduce.support.errors import InputError
from reading_cases import dataset, names, only, result, scene_in, scores

BOX = [10, 20, 30, 40]
TABLE = "image,label,x,y,width,height,score\n1,{},10,20,30,40,0.5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "°C", "½ €", "Åsa’s"])  # noqa: RUF001
def test_excels_encodings(files, encoding, name):
    text = TABLE.format(name).replace(",", "\t").replace("\n", "\r\n")
    assert only(files({"m.txt": text.encode(encoding)})).label.tolist() == [name]
    assert read_table("m.txt").texts("label") == [name]


def test_gzip(files, monkeypatch):
    packed = gzip.compress(json.dumps([result()]).encode())
    files({"p/a.json.gz": packed, "p/b.csv.gz": gzip.compress(TABLE.format(4).encode())})
    np.save("p/a.npy", np.ones((1, 3)))
    found = formats.read_predictions("p")
    assert [own.box.tolist() for own in found.values()] == [[BOX]] * 2
    assert found["a"].embedding.shape == (1, 3)
    with pytest.raises(InputError, match="not a whole gzip file"):
        only(files({"cut.json.gz": packed[:-9]}))
    monkeypatch.setattr(limits, "GZIP_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks past the limit"):
        only(files({"big.json.gz": gzip.compress(b" " * 10**6)}))


def test_unread_files_are_named(files, caplog):
    others = ["a.pkl", "notes.md", "gone.npy", "old/a.json", "labels.json", "y/run.log", "read.txt"]
    files({"predictions/a.json": [], "predictions/y/1.txt": ""})
    files({f"predictions/{name}": "Some words" for name in others})
    assert list(formats.read_predictions("predictions")) == ["a", "y"]
    listed = caplog.text.strip().partition("not read as predictions: ")[2].split(", ")
    assert sorted(listed) == sorted(
        f"predictions/{name.removesuffix('/a.json')}" for name in others
    )
    files({"predictions/b.pkl": ""})
    with pytest.raises(InputError, match=r"b.pkl: is not read"):
        formats.read_predictions("predictions")


def test_a_class_maps_section_for_no_model(files, caplog):
    files({"p/yolov5.json": [result()], "p/retinanet.json": [result()]})
    with pytest.raises(InputError, match=r"'retinnet'.*did you mean 'retinanet'"):
        formats.read_predictions("p", formats.ReadOptions(class_map={"retinnet": {4: 5}}))
    with pytest.raises(InputError, match="did you mean 'yolov5'"):
        abduce.unfitted(formats.read_predictions("p"), class_map={"YOLOv5": {4: 5}})
    formats.read_predictions("p", formats.ReadOptions(class_map={"yolov8": {4: 5}}))
    assert "section for yolov8" in caplog.text


def test_options_with_no_use_are_named(files, capsys):
    words = ["--task", "pose", "--class-name", "cat", "--class-offset", "1"]
    assert main(["convert", files({"m.json": [result()]}), "-o", "n.json", *words]) == 0
    assert "--task, --class-name have no effect" in capsys.readouterr().err
    assert only("n.json").label.tolist() == [5]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"m.json": [{"image": 1, "label": 1, "score": 1, "where": BOX}]}, "where may hold one"),
        ({"m.csv": 'image,label,score,rect\n1,a,1,"(1, 2, 30, 40)"'}, "rect may hold one"),
        ({"m.csv": "image,label,score,a,b,c,d\n1,a,1,10,20,30,40"}, "a, b, c, d may hold one"),
        ({"m.csv": "0,1,2,3,4\n1,2.5,2.5,2.5,2.5\n2,3.5,3.5,3.5,3.5"}, "--task classify"),
        ({"m.csv": "image,label,score,x,y,z,w,h,l\n1,a,1,5,5,5,2,2,4"}, "3D boxes"),
        ({"m.csv": "image,label,score,x,y,z,dx,dy,dz\n1,a,1,5,5,5,2,2,4"}, "3D boxes"),
        ({"m.csv": "image,label,score,x1,y1,z1,x2,y2,z2\n1,a,1,1,1,1,5,5,5"}, "3D boxes"),
        ({"m.csv": "image,label,score,x1,y1,x2,y2\n1,a,1,40,60,10,20"}, "corners swapped"),
        ({"m.csv": "image,kind,score,x,y,w,h\n1,a,1,5,5,5,5\n1,b,1,5,5,5,5"}, "If 'kind' is that"),
        ({"m.csv": "1,2,10,20,30,40,0.5"}, "no header.* 7 columns.*--columns"),
        ({"m.csv": "id,PredictionString\na,0.5 1 2 3 4"}, "line 2.*--columns score"),
    ],
)
def test_doubtful_tables_are_refused_with_the_way_out(files, texts, message):
    with pytest.raises(InputError, match=message):
        align(formats.read_predictions(files(texts)))


def test_a_classifier_may_have_measurements_beside_its_labels(files):
    files({"m.csv": "image,label,score,a,b,c,d\n1,cat,1,10,20,30,40"})
    assert only("m.csv", task="classify").box is None
    columns = ("image", "label", "score", "x", "y", "w", "h")
    assert only("m.csv", columns=columns).box.tolist() == [BOX]


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,z,bb_left,bb_top,bb_width,bb_height,conf\n1,3,4,0,10,20,30,40,0.5",
        "frame,x,y,z,h,w,l,bbox_left,bbox_top,bbox_right,bbox_bottom,conf\n1,3,4,9,1,2,4,10,20,40,60,.5",
        "frame,x,y,z,cx,cy,w,h,conf\n1,3,4,0,25,40,30,40,0.5",
    ],
)
def test_the_box_in_the_image_comes_before_the_place_in_the_world(files, text):
    formats.write_detections("again.csv", only(files({"m.csv": text})))
    assert only("m.csv").box.tolist() == only("again.csv").box.tolist() == [BOX]


@pytest.mark.parametrize(
    ("texts", "columns"),
    [
        ({"m.txt": "7,10,20,30,40,0.5"}, "image,x,y,w,h,score"),
        ({"m.csv": "7;10,0;20,0;30,0;40,0;0,5"}, "image,x,y,w,h,score"),
        ({"m.txt": "7.jpg 9 9 0.5 10 20 40 60"}, "image,-,-,score,x1,y1,x2,y2"),
        ({"m/7.txt": "cat 0.5 10 20 40 60"}, "label,score,x1,y1,x2,y2"),
        ({"m.csv": "image_id,PredictionString\n7,0.5 10 20 30 40\n8,"}, "score,x,y,w,h"),
    ],
)
def test_columns_name_what_has_no_header(files, texts, columns):
    found = only(files(texts), columns=tuple(columns.split(",")))
    assert (found.box.tolist(), found.score.tolist()) == ([BOX], [0.5])
    assert str(found.image[0]) in ("7", "7.jpg")


def test_boxes_with_no_class_take_the_only_one(files):
    files({"s/predictions/m.csv": "image,x,y,w,h,score\n1,10,20,30,40,0.5"})
    files({"s/truth.json": dataset({1: "a.jpg"}, {1: "cat", 2: "dog"}, [(1, 2, BOX)])})
    assert names(scene_in("s")) == ["dog"]
    files({"s/truth.json": dataset({1: "a.jpg"}, {1: "cat", 2: "dog"}, [(1, 1, BOX), (1, 2, BOX)])})
    with pytest.raises(InputError, match="could be cat, dog; say which with --class-name"):
        scene_in("s")
    assert names(scene_in("s", class_name="cat")) == ["cat"]


@pytest.mark.parametrize(("key", "written"), [("annotations", "objects"), ("images", "Image")])
def test_a_misspelt_key_is_named(files, key, written):
    truth = dataset({1: "a.jpg"}, {1: "cat"}, [(1, 1, BOX)])
    truth[written] = truth.pop(key)
    with pytest.raises(InputError, match=f'"{written}" where a COCO dataset has "{key}"'):
        formats.read_truth(files({"t.json": truth}))


@pytest.mark.parametrize("field", ["image", "class"])
def test_numbers_that_are_one_off_are_noticed(files, field):
    objects = [(n, n % 2, [40 * n, 20, 30, 40]) for n in range(4)]
    files({"s/truth.json": dataset(dict.fromkeys(range(4)), dict(enumerate("abc")), objects)})
    image, label = field == "image", field == "class"
    rows = [result(image_id=i + image, category_id=c + label, bbox=box) for i, c, box in objects]
    files({"s/predictions/m.json": rows})
    with pytest.raises(InputError, match=f"from 1, and the truth from 0.*--{field}-offset -1"):
        scene_in("s")
    assert scores("s", **{f"{field}_offset": -1}).f1 == 1


def test_files_of_one_name_can_be_named(files):
    files({"runs/a/results.json": [result()], "runs/b/results.json": [result()]})
    assert main(["fuse", "x=runs/a/results.json", "y=runs/b/results.json", "-o", "out.json"]) == 0
    assert len(only("out.json")) == 1
    assert list(formats.read_predictions("runs")) == ["a", "b"]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("left/5.jpg", "right/5.jpg", 2),
        ("/data/left/img/5.jpg", "/data/right/img/5.jpg", 2),
        ("left/5.jpg", "C:\\data\\left\\5.png", 1),
        ("/home/val/5.jpg", "/mnt/disk/val/5.jpg", 1),
    ],
)
def test_folders_tell_images_apart(files, first, second, count, caplog):
    files({"p/a.json": [result(image_id=first)], "p/b.json": [result(image_id=second)]})
    assert len(align(formats.read_predictions("p")).image_ids) == count
    assert ("--ignore-folders" in caplog.text) == (count == 2)
    found = formats.read_predictions("p", formats.ReadOptions(ignore_folders=True))
    assert len(align(found).image_ids) == 1


def test_another_cameras_image_is_not_the_listed_one(files):
    files({"i.json": dataset({5: "left/5.jpg"}, {}, [])})
    files(
        {"p/a.json": [result(image_id="left/5.jpg")], "p/b.json": [result(image_id="right/5.jpg")]}
    )
    scene = align(formats.read_predictions("p"), images=formats.read_images("i.json"))
    assert scene.image_ids[scene.image].tolist() == [5, "right/5.jpg"]
    assert list(formats.read_images(files({"v.txt": "a/1.jpg\nb/1.jpg\n"}))) == [
        "a/1.jpg",
        "b/1.jpg",
    ]
