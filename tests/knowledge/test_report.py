import base64
import io
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import abduce
from abduce.cli import main
from abduce.workbench.report import write_report
from knowledge_cases import FAR, HERE, THERE, fuse, seen

MODEL, CLASS, IMAGE = "<b>m</b> & 'co'", '</title><script>alert(1)</script>12" pipe', "<i>vélo"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def page_of(folder, fused, *more):
    write_report(fused, folder / "report.html", *more)
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def disputed_scene(image=IMAGE):
    return {
        "a": seen(("car", HERE, 0.9, image), ("car", THERE, 0.9, image), ("car", FAR, 0.9, image)),
        "b": seen(("car", HERE, 0.9, image), ("van", THERE, 0.4, image)),
        MODEL: seen((CLASS, HERE, 0.8, image)),
    }


def paint(folder, name=IMAGE):
    """Red, with a green patch just under HERE."""
    pixels = np.full((100, 100, 3), (255, 0, 0), np.uint8)
    pixels[10:20, 10:30] = 0, 255, 0
    Image.fromarray(pixels).save(folder / f"{name}.png")


def test_the_report_states_the_run(tmp_path):
    rules = 'never_accept("b", "van").\nerror("a", C, O) :- box_area("a", C, O, 900).'
    page = page_of(tmp_path, fuse(disputed_scene(), rules, delta=0.7))
    assert "3 models 1 images 6 detections 3 objects 2 disputed 2 labels given" in page.text
    assert "1 of the 2 conflicts that δ = 0.7 allows for 3 assignments" in page.text
    assert " a 3 33.3% 0.0% " in page.text
    assert "car – 3 ✓ 1 ✓ 2 van – – 1 ✗ 0" in page.text
    assert "None found" in page.text
    assert re.search(r'why not van .*never_accept\("b","van"\) \[mine.lp:1\]', page.text)
    strongest, weaker = page.text.index(f"{MODEL}:1 {CLASS}"), page.text.index("b:2 van")
    assert strongest < weaker


def test_signs_of_attack(tmp_path):
    split = {
        name: seen(*((label, HERE, 0.9, image) for image in range(30)))
        for name, label in zip("abcd", ["car", "car", "van", "van"], strict=True)
    }
    assert "some models may be under attack" in page_of(tmp_path, fuse(split), None, 1).text
    assert "does not look for them" in page_of(tmp_path, fuse(split, method="paper"), None, 1).text


def test_corrections_are_shown(tmp_path):
    page = page_of(tmp_path, fuse(disputed_scene(), 'corrected("b","van",O,"car") :- object(O).'))
    assert " b 2 0.0% 50.0% " in page.text
    assert "van 0.40 corrected to car" in page.text


def test_odd_names_stay_text_and_nothing_is_loaded(tmp_path):
    paint(tmp_path)
    page = page_of(tmp_path, fuse(disputed_scene()), tmp_path)
    assert all(name in page.text for name in (MODEL, CLASS, IMAGE))
    assert not page.all("script") + page.all("link")
    links = [v for _, own in page.tags for key, v in own.items() if key in ("href", "src")]
    assert len(links) == 2
    assert all(link.startswith("data:image/jpeg;base64,") for link in links)


def test_missing_images_cost_only_the_background(tmp_path, caplog):
    page = page_of(tmp_path, fuse(disputed_scene()), tmp_path)
    assert (len(page.all("svg")), page.all("image")) == (2, [])
    assert f"has no file for image {IMAGE}" in caplog.text
    with pytest.raises(abduce.InputError, match="not a folder"):
        page_of(tmp_path, fuse(disputed_scene()), tmp_path / "nowhere")


def test_classifiers_and_empty_scenes(tmp_path):
    paint(tmp_path, "1")
    votes = {name: abduce.Detections(np.array([1]), np.array([name])) for name in ("cat", "dog")}
    (picture,) = page_of(tmp_path, fuse(votes), tmp_path).all("img")
    assert Image.open(io.BytesIO(base64.b64decode(picture["src"].split(",")[1]))).size == (100, 100)
    nothing = abduce.Detections(np.empty(0, int), np.empty(0, int))
    empty = abduce.unfitted(votes).fuse({"cat": nothing})
    assert "No object was given two classes" in page_of(tmp_path, empty).text


def test_the_command_takes_pictures_from_images(tmp_path):
    (images := tmp_path / "images").mkdir()
    paint(images, "0007")
    for number, found in enumerate(disputed_scene(7).values()):
        abduce.write_detections(tmp_path / "scene" / f"m{number}.json", found)
    words = ["fuse", tmp_path / "scene", "-o", tmp_path / "out.json", "--images", images]
    assert main([*map(str, words), "--report", str(report := tmp_path / "report.html")]) == 0
    assert len(Page(report.read_text(encoding="utf-8")).all("image")) == 2


def chromium(folder, *words):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on PATH")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program, *flags, f"--user-data-dir={folder / 'profile'}", *words]
    return subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()


@pytest.mark.heavy
@pytest.mark.parametrize("unit", [1, 100], ids=["pixels", "fractions"])
def test_chromium_draws_the_boxes_over_the_image(tmp_path, unit):
    paint(tmp_path)
    box = np.array(HERE) / unit
    scene = {"a": seen(("car", box, 0.9, IMAGE)), MODEL: seen((CLASS, box, 0.8, IMAGE))}
    page_of(tmp_path, fuse(scene), tmp_path)
    address = (tmp_path / "report.html").as_uri()

    page = Page(chromium(tmp_path, "--dump-dom", address))
    assert all(name in page.text for name in (MODEL, CLASS, IMAGE))
    assert not page.all("script")

    chromium(tmp_path, "--window-size=1200,1800", f"--screenshot={tmp_path / 'page.png'}", address)
    pixels = np.asarray(Image.open(tmp_path / "page.png").convert("RGB"), int)

    def extent(colour, rows=slice(None), columns=slice(None)):
        y, x = np.nonzero(np.abs(pixels[rows, columns] - colour).max(axis=2) < 40)
        return np.array([x.min(), y.min(), x.max(), y.max()])

    left, top, right, bottom = extent((255, 0, 0))
    drawing = slice(top, bottom), slice(left, right)
    patch, outline = extent((0, 255, 0), *drawing), extent((0, 0x72, 0xB2), *drawing)
    assert right - left > 200
    assert np.abs(patch - outline).max() < 12
