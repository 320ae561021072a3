from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

from abduce.audit.knowledge import load_knowledge
from abduce.audit.vision.declarations import declarations
from abduce.audit.vision.drawn.airframes import Family
from abduce.audit.vision.drawn.scenes import draw
from abduce.audit.vision.folder import known_values, read_folder
from abduce.audit.vision.pictures import fitted, open_image, read_mask
from abduce.cli import main
from abduce.support.errors import InputError

KNOWLEDGE = load_knowledge("aircraft")


def test_drawn_aircraft_make_a_training_folder(tmp_path):
    assert main(["audit", "draw", "--families", "3", "--each", "3", "-o", str(tmp_path / "a")]) == 0
    samples = read_folder(tmp_path / "a", KNOWLEDGE)
    assert all(sample.masks.keys() == {"engines", "wing"} for sample in samples)
    known = known_values(samples, declarations(KNOWLEDGE).predicates)
    assert known == {"engine_count": ["2", "4"], "propulsion": ["jet", "propeller"]}


def test_what_covers_a_part_is_cut_from_its_mask():
    shares = []
    for number in range(6):
        clear, covered = (draw(Family.numbered(number), 0, occlusion) for occlusion in (0, 1))
        whole, rest = (np.array(scene.masks["wing"], float) for scene in (clear, covered))
        assert (rest <= whole).all()
        assert rest.sum() / whole.sum() == pytest.approx(covered.visible["wing"], abs=0.01)
        shares.append(covered.visible["wing"])
    assert min(shares) < 0.6


def test_labels_as_people_type_them(tmp_path):
    (tmp_path / "images" / "a").mkdir(parents=True)
    (tmp_path / "images" / "a" / "1.jpg").touch()
    (tmp_path / "masks" / "wing" / "a").mkdir(parents=True)
    (tmp_path / "masks" / "wing" / "a" / "1.png").touch()
    text = "Image;Number of engines;Engine Type;Wing position\nimages\\a\\1.jpg;2,0;TurboProp;n/a\n"
    (tmp_path / "labels.csv").write_text(text)
    (sample,) = read_folder(tmp_path, KNOWLEDGE)
    assert sample.labels == {"engine_count": "2", "propulsion": "propeller", "wing_position": ""}
    assert list(sample.masks) == ["wing"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,colour\n1.jpg,red\n", "needs a column image, and any of"),
        ("image,engines\n2.jpg,2\n", "column image: there is no file"),
        ("image,engines\n1.jpg,two\n", "column engines: give a positive whole number"),
        ("image,engines,wing_visible\n1.jpg,2,80\n", "give a share from 0 to 1"),
    ],
)
def test_bad_labels_are_refused_at_their_cell(tmp_path, text, message):
    (tmp_path / "1.jpg").touch()
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_folder(tmp_path, KNOWLEDGE)


def test_a_mask_lies_on_its_image_after_fitting(tmp_path):
    pixels = np.zeros((40, 20), np.uint8)
    pixels[:10, :10] = 1
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    mask = np.array(read_mask(tmp_path / "mask.png", (20, 40), (80, 40))) > 127
    picture = np.array(fitted(Image.fromarray(255 * pixels), (80, 40)))[..., 0] > 200
    assert mask.sum() == 100
    assert (mask == picture).all()
    with pytest.raises(InputError, match="not the shape of its image"):
        read_mask(tmp_path / "mask.png", (40, 40), (80, 40))


def test_a_photograph_is_turned_upright(tmp_path):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    Image.new("CMYK", (40, 20)).save(tmp_path / "a.jpg", exif=tags)
    assert open_image(tmp_path / "a.jpg").size == (20, 40)


@pytest.mark.parametrize(
    ("vision", "message"),
    [
        ({"predicates": {"a": {"field": "span_m", "part": "wing"}}}, "not an attribute or a whole"),
        ({"geometry": {"length": "length", "span": "span_m"}}, "length is not a field"),
        ({"geometry": {"length": "range_km", "span": "span_m"}}, "the same unit"),
        ({"predicate": {}}, "unknown field `predicate`"),
    ],
)
def test_mistakes_in_the_knowledge_base(vision, message):
    with pytest.raises(InputError, match=message):
        declarations(replace(KNOWLEDGE, sections={"vision": vision}))
