import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from abduce.audit.vision.geometry import Unmeasurable, from_points, from_silhouette
from abduce.audit.vision.outlines import read_outline
from abduce.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "audit_images"
OUTLINES = Path(__file__).parents[3] / "shared" / "data" / "aircraft" / "outlines"
HALF = [(0, 0), (3, 6), (3, 20), (30, 37), (30, 40), (3, 32), (2, 54), (10, 60), (10, 62), (0, 60)]
SHAPE = np.array(HALF + [(-x, y) for x, y in reversed(HALF)], float) - [0, 31]
POINTS = "nose_x,nose_y,tail_x,tail_y,left_x,left_y,right_x,right_y"


def mask(shape=SHAPE, heading=0.0, centre=150, **style):
    cosine, sine = np.cos(heading), np.sin(heading)
    corners = 3 * shape @ np.array([[cosine, sine], [-sine, cosine]]) + centre
    image = Image.new("L", (300, 300))
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), **style or {"fill": 255})
    return image


def audit(folder, table, *options):
    (folder / "views.csv").write_text(table)
    words = ["aircraft", EXAMPLE / "records.csv", "--images", folder / "views.csv", *options]
    assert main(["audit", "check", *map(str, words), "-o", str(folder / "out.jsonl")]) == 0
    return {v["id"]: v for v in map(json.loads, (folder / "out.jsonl").read_text().splitlines())}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(0, 6.3), st.floats(0.6, 1.2), st.booleans())
def test_a_silhouette_measures_the_same_at_any_heading(heading, stretch, hollow):
    style = {"outline": 255} if hollow else {}
    plan = from_silhouette(np.array(mask(SHAPE * [1, stretch], heading, **style)) > 0)
    assert (plan.length, plan.span) == pytest.approx((186 * stretch, 180), abs=3)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image.new("L", (50, 50)), "blank"),
        (mask(centre=60), "runs off the edge"),
        (mask(SHAPE[:10]), "no mirror axis"),
        (mask(np.array([(-20, -30), (20, -30), (20, 30), (-20, 30)])), "several mirror axes"),
        (mask(SHAPE / 40), "pixels across"),
        (np.hstack([mask(), mask()]), "several shapes"),
    ],
)
def test_what_is_no_whole_top_view_is_not_measured(image, cause):
    with pytest.raises(Unmeasurable, match=cause):
        from_silhouette(np.array(image) > 0)


def test_swapped_key_points_are_not_measured():
    with pytest.raises(Unmeasurable, match="swapped"):
        from_points(np.array([(0, 0), (-30, 40), (0, 62), (30, 40)], float))


@pytest.mark.parametrize("form", ["light", "dark", "ones", "transparent", "cropped", "deep"])
def test_masks_as_tools_save_them(tmp_path, form):
    image = mask(heading=0.4)
    forms = {
        "light": image,
        "dark": ImageOps.invert(image).convert("RGB"),
        "ones": image.point(lambda value: value > 0),
        "transparent": Image.merge("LA", [Image.new("L", image.size), image]),
        "cropped": image.crop(image.getbbox()),
        "deep": Image.fromarray(np.array(image, np.uint16) * 200),
    }
    forms[form].save(tmp_path / "mask.png")
    assert from_silhouette(read_outline(tmp_path / "mask.png")[0]).length == pytest.approx(
        186, abs=2
    )


def test_an_svg_is_measured_in_its_own_units_without_its_text_or_linked_images(tmp_path):
    mask().save(tmp_path / "other.png")
    extra = f'<text y="9">A</text><image href="{tmp_path}/other.png" width="20" height="20"/></svg>'
    (tmp_path / "a.svg").write_text((EXAMPLE / "top_view.svg").read_text().replace("</svg>", extra))
    ink, unit = read_outline(tmp_path / "a.svg")
    plan = from_silhouette(ink)
    assert (plan.length * unit, plan.span * unit) == pytest.approx((62, 60), abs=0.2)


@pytest.mark.parametrize("scale", ["1", ""])
def test_a_wrong_length_is_found_and_repaired_with_or_without_a_scale(tmp_path, scale):
    shutil.copy(EXAMPLE / "top_view.svg", tmp_path)
    rows = f"wrong-length,top_view.svg,{scale}\nsound,top_view.svg,{scale}\n"
    verdicts = audit(tmp_path, "id,outline,scale\n" + rows)
    wrong = verdicts["wrong-length"]
    assert wrong["strata"]["record"]["verdict"] == verdicts["sound"]["verdict"] == "coherent"
    assert wrong["verdict"] == "incoherent"
    assert wrong["strata"]["overhead"]["unchecked"] == (
        [] if scale else ["overhead_length", "overhead_span"]
    )
    assert wrong["suspects"][0]["field"] == "length_m"
    assert wrong["suspects"][0]["repair"] == pytest.approx(62, abs=0.2)


def test_key_points_with_a_scale_in_another_unit(tmp_path):
    points = "0,0,0,124,-60,80,60,80"
    table = f"ID,{POINTS},Scale (cm/px)\nwrong-length,{points},50\nsound,{points},50\n"
    verdicts = audit(tmp_path, table + "wrong-wing,0,0,0,124,,,60,80,50\n")
    assert verdicts["wrong-length"]["violated"][0] == "overhead_length"
    assert verdicts["sound"]["strata"]["overhead"]["verdict"] == "coherent"
    assert "key point is missing" in verdicts["wrong-wing"]["notes"][0]


def test_the_tail_may_overhang_its_key_point(tmp_path):
    verdicts = audit(tmp_path, f"id,{POINTS}\nsound,0,0,0,550,-300,400,300,400\n", "--scale", 0.1)
    assert verdicts["sound"]["strata"]["overhead"]["verdict"] == "coherent"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("<svg", "line 1"),
        ("<html/>", "not an SVG"),
        ("<svg/>", "viewBox"),
        ('<svg viewBox="0 0 9 9">' + "<g>" * 200 + "</g>" * 200 + "</svg>", "nested"),
    ],
)
def test_a_bad_outline_abstains_and_the_others_are_judged(tmp_path, text, cause):
    mask().save(tmp_path / "good.png")
    if text:
        (tmp_path / "bad.svg").write_text(text)
    verdicts = audit(tmp_path, "id,outline\nsound,bad.svg\nwrong-length,good.png\n")
    assert verdicts["sound"]["strata"]["overhead"]["verdict"] == "unchecked"
    assert cause in verdicts["sound"]["notes"][0]
    assert verdicts["wrong-length"]["violated"] == ["overhead_ratio"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,picture\nsound,a.png\n", "needs a column id, and image"),
        ("id,outline\nother,a.svg\n", "none of its ids"),
        ("id,outline\nsound,a.svg\nsound,b.svg\n", "two overhead views"),
        ("id,outline,scale\nsound,a.svg,0\n", "column scale: give a positive number"),
        ("id,nose_x\nsound,1\n", "key points need all"),
        ("id,image\nsound,a.png\n", "photographs need --heads"),
    ],
)
def test_a_bad_table_of_images_is_refused(tmp_path, capsys, table, message):
    (tmp_path / "views.csv").write_text(table)
    words = ["aircraft", str(EXAMPLE / "records.csv"), "--images", str(tmp_path / "views.csv")]
    assert main(["audit", "check", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(not OUTLINES.exists(), reason="needs the aircraft outlines")
def test_a_real_outline_gives_the_makers_dimensions():
    ink, unit = read_outline(OUTLINES / "A35K.svg")
    plan = from_silhouette(ink)
    assert (plan.length * unit, plan.span * unit) == pytest.approx((73.8, 64.75), rel=0.01)
