import json

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image

from abduce import ImageInfo, InputError
from abduce.regions import Regions, read_regions
from abduce.regions.maps import Mask, Polygons
from knowledge_cases import fuse, labels, seen

NAMES = {1: "road", 2: 'the "verge"'}
MASK = np.repeat([[1], [2]], 50, axis=0).repeat(100, axis=1).astype(np.uint8)
OUTLINES = {
    "road": [[0, 0], [100, 0], [100, 50], [0, 50]],
    'the "verge"': [[[0, 50], [100, 50], [100, 100], [0, 100]], [[0, 50], [90, 50], [0, 90]]],
}
STRADDLING = {"a": seen(("car", (10, 35, 10, 20), 0.9, 7))}
IMAGES = {7: ImageInfo("night/0042.jpg", 100, 100)}


def regions_of(regions, predictions=STRADDLING, images=IMAGES):
    table = fuse(predictions, regions=regions, images=images).reasoning.table
    found = [
        (
            table("region", *key, str)[-1].tolist(),
            table("foot_region", *key, str)[-1].tolist(),
            dict(zip(*table("region_share", *key, str, int)[-2:], strict=True)),
        )
        for key in ((str, str, int), (int,))
    ]
    assert found[0] == found[1]
    return found[0]


EXPECTED = (["road"], ['the "verge"'], {"road": 750, 'the "verge"': 250})


@pytest.mark.parametrize(
    "regions",
    [
        Regions.from_masks(MASK, NAMES),
        Regions.from_masks({7: MASK, 8: MASK * 0}, NAMES),
        Regions.from_masks({"0042": MASK[::10, ::10]}, NAMES),
        Regions.from_polygons(OUTLINES),
        Regions.from_polygons({"7": OUTLINES}),
        Regions.from_polygons(
            {
                "road": np.array(OUTLINES["road"]) / 100,
                'the "verge"': [0, 0.5, 1, 0.5, 1, 1, 0, 1],
            }
        ),
    ],
)
def test_every_form_gives_the_same_facts(regions):
    assert regions_of(regions) == EXPECTED
    assert regions_of(regions, {"a": seen(("car", (0.1, 0.35, 0.1, 0.2), 0.9, 7))}) == EXPECTED


def palette(mask):
    picture = Image.fromarray(mask).convert("P")
    picture.putpalette([0, 0, 0, 128, 64, 128, 0, 255, 0])
    return picture


@pytest.mark.parametrize(
    ("picture", "names", "text"),
    [
        (Image.fromarray(MASK), "names.json", json.dumps(NAMES)),
        (Image.fromarray(MASK).convert("RGBA"), "names.txt", 'none\r\nroad\r\nthe "verge"\r\n'),
        (Image.fromarray(MASK.astype(np.uint16)), "Names.csv", 'id;name\n1;road\n2;the "verge"\n'),
        (palette(MASK), "names.json", json.dumps(NAMES)),
        (palette(MASK), "names.json", json.dumps({"#804080": "road", "#00FF00": NAMES[2]})),
    ],
)
def test_mask_files(tmp_path, picture, names, text):
    picture.save(tmp_path / "0042.png")
    (tmp_path / names).write_text(text)
    assert regions_of(tmp_path) == regions_of(tmp_path / "0042.png") == EXPECTED


def test_unnamed_values_and_arrays(tmp_path):
    np.save(tmp_path / "7.npy", MASK)
    assert regions_of(tmp_path)[0] == ["1"]
    table = fuse(STRADDLING, regions=tmp_path).reasoning.table
    assert sorted(table("region_name", str)[0]) == ["1", "2"]


def test_coco_polygons(tmp_path):
    annotations = [
        {"image_id": 7, "category_id": 1, "segmentation": [np.ravel(OUTLINES["road"]).tolist()]},
        {"image_id": 7, "category_id": 2, "segmentation": [[0, 50, 100, 50, 100, 99, 0, 99]]},
    ]
    categories = [{"id": key, "name": name} for key, name in NAMES.items()]
    path = tmp_path / "regions.json"
    path.write_text(json.dumps({"annotations": annotations, "categories": categories}))
    assert regions_of(path) == EXPECTED
    annotations[1]["segmentation"] = {"counts": "x", "size": [1, 1]}
    path.write_text(json.dumps({"annotations": annotations}))
    with pytest.raises(InputError, match=r"annotation 2: .*run-length"):
        read_regions(path)


def test_a_file_name_wins_over_another_images_id():
    images = {1: ImageInfo("2.jpg"), 2: ImageInfo("3.jpg")}
    regions = Regions.from_masks({"2": MASK, "3": MASK[::-1]}, NAMES)
    predictions = {"a": seen(("car", (9, 9, 9, 9), 0.9, 1), ("car", (9, 9, 9, 9), 0.9, 2))}
    fused = fuse(
        predictions, 'error(M,C,O) :- region(M,C,O,"road").', regions=regions, images=images
    )
    assert fused.detections.image.tolist() == [2]


def test_a_misspelt_region_is_named(caplog):
    regions = Regions.from_masks(MASK, NAMES)
    fuse(STRADDLING, 'error(M,C,O) :- region_share(M,C,O,"Road",_).', regions=regions)
    assert "no region is called Road (there are road, the" in caplog.text


def test_missing_regions_never_pass_for_being_off_the_road(caplog):
    rule = 'error(M,C,O) :- predicts(M,C,O), mapped(O), not region(M,C,O,"road").'
    predictions = {"a": seen(("car", (9, 70, 9, 9), 0.9, 1), ("car", (9, 80, 9, 9), 0.9, 2))}
    assert labels(fuse(predictions, rule, regions=Regions.from_masks({1: MASK}))) == [
        ("car", 9, 80)
    ]
    assert "has nothing for image 2" in caplog.text
    with pytest.raises(InputError, match=r"mine.lp:1: .*add --regions"):
        fuse(predictions, rule)
    with pytest.raises(InputError, match="has nothing for image 1, 2"):
        fuse(predictions, rule, regions=Regions.from_masks({3: MASK}))
    with pytest.raises(InputError, match="beyond its 10 × 10 mask"):
        fuse(predictions, rule, regions=Regions.from_masks(MASK[::10, ::10]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b"[]", "expected polygons"),
        ("a.json", b'{"road": [[0, 0], [1, 1]]}', "region road: a polygon is"),
        ("a.json", b'{"road": [[0, 0, 1], [1, 1, 1], [2, 1, 1]]}', "region road: a polygon is"),
        ("a.json", b'{"road": [[0, 0], [1, "x"], [2, 1]]}', "region road: a polygon is"),
        ("a.json", b'{"road": null}', "region road: a polygon is"),
        ("a.png", b"text", "not a readable image"),
        ("a.npy", b"text", "not an array"),
        ("a.jpg", b"", "expected masks"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        regions_of(tmp_path / name)


@pytest.mark.parametrize("seed", range(5))
def test_polygons_agree_with_matplotlib_and_masks_with_counting(seed):
    rng = np.random.default_rng(seed)
    angle = np.sort(rng.uniform(0, 2 * np.pi, 9))
    corners = 50 + rng.uniform(10, 60, (9, 1)) * np.column_stack([np.cos(angle), np.sin(angle)])
    polygons, points = Polygons({"r": [corners]}), rng.uniform(0, 100, (300, 2))
    assert (dict(polygons.at(points))["r"] == Outline(corners).contains_points(points)).all()

    box = np.hstack([rng.integers(0, 70, (20, 2)), rng.integers(5, 30, (20, 2))])
    grid = np.stack(np.meshgrid(*[np.linspace(0.005, 0.995, 100)] * 2), axis=-1).reshape(-1, 2)
    sampled = [Outline(corners).contains_points(b[:2] + grid * b[2:]).mean() for b in box]
    assert dict(polygons.shares(box))["r"] == pytest.approx(sampled, abs=0.015)

    pixels = rng.integers(2, size=(90, 80))
    counted = [pixels[y : y + h, x : x + w].sum() / (w * h) for x, y, w, h in box]
    assert dict(Mask(pixels).shares(box))["1"] == pytest.approx(counted)
