"""Pictures of the drawn aircraft, with clutter, occlusion and a mask for each part."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.spatial.transform import Rotation

from abduce.audit.vision.drawn.airframes import Family, build
from abduce.support.outputs import Folder, replacing_folder
from abduce.support.progress import progress

SIZE = (280, 168)
PARTS = ("engines", "wing")
_FINE = np.array(SIZE) * 2  # Drawn at twice the size and then reduced, which smooths the edges.
_CODES = {"wing": 1, "engines 0": 2, "engines 1": 3, "engines 2": 4}


@dataclass(frozen=True)
class Drawing:
    image: Image.Image
    masks: dict[str, Image.Image]
    visible: dict[str, float]
    """The share of each part that is not covered; for engines, of the pair covered most."""


def draw(family: Family, number: int, occlusion: float = 0.25) -> Drawing:
    """One picture of a family. With probability `occlusion`, something stands in front of it."""
    random = np.random.default_rng([number, *family.name.encode()])
    image = _background(random)
    codes = Image.new("L", image.size)
    _aircraft(family, random, ImageDraw.Draw(image), ImageDraw.Draw(codes))
    whole = np.array(codes)
    if random.uniform() < occlusion:
        _occlude(whole, random, ImageDraw.Draw(image), ImageDraw.Draw(codes))
    seen = np.array(codes)
    before, after = (np.bincount(grid.ravel(), minlength=5) for grid in (whole, seen))
    shares = after / np.maximum(before, 1)
    pairs = {1: [2], 2: [2], 3: [2, 4], 4: [2, 3]}[family.engines]
    masks = {"engines": seen >= 2, "wing": seen == 1}
    blurred = image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2))).reduce(2)
    grain = random.normal(0, random.uniform(0, 5), (SIZE[1], SIZE[0], 1))
    return Drawing(
        Image.fromarray(np.clip(np.array(blurred) + grain, 0, 255).astype(np.uint8)),
        {part: Image.fromarray(mask).convert("L").reduce(2) for part, mask in masks.items()},
        {"engines": float(shares[pairs].min()), "wing": float(shares[1])},
    )


def write_folder(folder: Path, families: Iterable[int], each: int) -> None:
    """Write `each` pictures of the numbered families as a training folder."""
    rows = []
    with replacing_folder(folder, Folder.DRAWINGS) as draft:
        for place in ("images", *(f"masks/{part}" for part in PARTS)):
            (draft / place).mkdir(parents=True)
        for family in map(Family.numbered, progress(families, "drawing")):
            for number in range(each):
                scene, stem = draw(family, number), f"{family.name}-{number:03}"
                scene.image.save(draft / f"images/{stem}.jpg", quality=92)
                for part, mask in scene.masks.items():
                    mask.save(draft / f"masks/{part}/{stem}.png")
                row = {"image": f"images/{stem}.jpg", "family": family.name}
                shares = {f"{part}_visible": f"{scene.visible[part]:.2f}" for part in PARTS}
                rows.append(row | family.attributes() | shares)
        with (draft / "labels.csv").open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, rows[0])
            writer.writeheader()
            writer.writerows(rows)


def _colour(values: np.ndarray) -> tuple[int, ...]:
    return tuple(np.clip(values, 0, 255).astype(int).tolist())


def _background(random: np.random.Generator) -> Image.Image:
    sky = np.array([120, 165, 220]) if random.uniform() < 0.6 else np.array([175, 180, 190])
    clouds = random.uniform(0.7, 1.1) * sky + random.normal(0, 16, (4, 7, 1))
    image = Image.fromarray(np.clip(clouds, 0, 255).astype(np.uint8))
    image = image.resize(tuple(_FINE), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(image)
    horizon = _FINE[1] * random.uniform(0.5, 1.15)
    ground = random.uniform(60, 140) + random.normal([0, 8, -20], 12)
    pen.rectangle((0, horizon, _FINE[0], 2 * _FINE[1]), _colour(ground))
    for _ in range(random.integers(4, 22)):
        x, y = random.uniform(-20, _FINE[0]), horizon + random.uniform(0, 70)
        width, height = random.uniform([6, 6], [90, 70])
        shape = pen.rectangle if random.uniform() < 0.6 else pen.ellipse
        shape((x, y - height, x + width, y), _colour(random.normal(random.uniform(50, 200), 18, 3)))
    return image


def _aircraft(
    family: Family,
    random: np.random.Generator,
    pen: ImageDraw.ImageDraw,
    coder: ImageDraw.ImageDraw,
) -> None:
    pieces = build(family, random.uniform(0.92, 1.12), gear=random.uniform() < 0.6)
    trim, white = random.uniform(20, 230, 3), np.full(3, random.uniform(215, 255))
    paints = {
        "body": white if random.uniform() < 0.8 else random.uniform(90, 255, 3),
        "belly": trim if random.uniform() < 0.4 else 0.9 * white,
        "engine": trim if random.uniform() < 0.5 else white,
        "wing": np.full(3, random.uniform(140, 215)),
        "trim": trim,
        "dark": np.full(3, 35.0),
    }
    counts = [len(piece.faces) for piece in pieces]
    paint = np.repeat([paints[piece.paint] for piece in pieces], counts, axis=0)
    codes = np.repeat([_CODES.get(piece.part, 0) for piece in pieces], counts).tolist()
    # The camera looks along y. The aircraft turns towards it, shows its belly or back, and climbs.
    tilt = random.choice([-1, 1]) * random.uniform(6, 22)
    angles = -random.uniform(15, 55), tilt, random.uniform(-12, 4)
    turn = Rotation.from_euler("zxy", angles, degrees=True).as_matrix()
    faces = np.concatenate([piece.faces for piece in pieces]) @ turn.T
    normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
    normals *= -np.sign(normals[:, 1:2]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
    light = 0.72 + 0.33 * normals @ [random.uniform(-0.4, 0.4), -0.45, 0.8]
    colours = np.clip(paint * light[:, None], 0, 255).astype(int).tolist()
    flat = faces[..., [0, 2]] / (1 + 0.2 * faces[..., 1:2]) * [random.choice([-1, 1]), -1]
    flat -= flat.min((0, 1))
    flat *= random.uniform(0.75, 0.98) * (_FINE / flat.max((0, 1))).min()
    flat += random.uniform(0.1, 0.9, 2) * (_FINE - flat.max((0, 1)))
    corners = flat.reshape(-1, 8).tolist()
    for face in np.argsort(-faces[..., 1].mean(1)):
        pen.polygon(corners[face], tuple(colours[face]))
        coder.polygon(corners[face], codes[face])


def _occlude(
    codes: np.ndarray,
    random: np.random.Generator,
    pen: ImageDraw.ImageDraw,
    coder: ImageDraw.ImageDraw,
) -> None:
    """Put a bush, cloud or wall over the engines, over the wing, or anywhere."""
    target = np.argwhere((codes >= 2, codes == 1, codes == 0)[random.integers(3)])[:, ::-1]
    centre = target[random.integers(len(target))] if len(target) else _FINE / 2
    tone, reach = random.uniform(40, 235) + random.normal(0, 18, 3), random.uniform(25, 85)
    shape = "ellipse" if random.uniform() < 0.6 else "rectangle"
    for _ in range(7):
        middle, half = random.normal(centre, 0.4 * reach), reach * random.uniform(0.4, 0.9, 2)
        box = (*(middle - half), *(middle + half))
        getattr(pen, shape)(box, _colour(tone + random.normal(0, 8)))
        getattr(coder, shape)(box, 0)
