"""Streets seen from above, with scikit-learn's handwritten digits standing in for the objects."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from sklearn.datasets import load_digits

from abduce.demo.weather import Mix, apply_weather
from abduce.scene.data import Array, Id, ImageInfo, Truth

HEIGHT, WIDTH = 64, 96
CELL = 16
"""At most one object stands in each square of this size."""

VERGE, ROAD = 1, 2
REGIONS = {VERGE: "verge", ROAD: "road"}


@dataclass(frozen=True)
class Species:
    name: str
    digit: int
    on_road: float
    """Its share of the objects on the road."""
    on_verge: float


KINDS = (
    Species("car", 3, on_road=0.55, on_verge=0),
    Species("pedestrian", 9, on_road=0.1, on_verge=0.45),
    Species("tree", 5, on_road=0, on_verge=0.55),
    Species("truck", 8, on_road=0.35, on_verge=0),
)
CATEGORIES: dict[Id, str] = {number: kind.name for number, kind in enumerate(KINDS, 1)}


@dataclass(frozen=True)
class Street:
    """Labelled pictures. An image's id is its place in `images`."""

    images: Array
    """Images × height × width, grey, in [0, 1]."""
    masks: Array
    """The same shape: each pixel's key in REGIONS. Vehicles keep to the road, trees off it."""
    truth: Truth


@cache
def _digits() -> tuple[Array, Array]:
    return load_digits(return_X_y=True)


@cache
def _glyphs(digit: int, size: int, novel: bool) -> Array:
    """One half of the handwriting of a digit: training and novel scenes share none."""
    images, digits = _digits()
    chosen = images[digits == digit][int(novel) :: 2].reshape(-1, 8, 8) / 16
    return ndimage.zoom(chosen, (1, size / 8, size / 8), order=1)


def draw_street(count: int, mix: Mix, rng: Generator, *, novel: bool = False) -> Street:
    """Draw `count` images of about seven objects each, under a mix of weather."""
    lanes = np.arange(HEIGHT // CELL) - rng.integers(HEIGHT // CELL - 1, size=(count, 1))
    road = (lanes >= 0) & (lanes < 2)
    regions = np.where(road, ROAD, VERGE).astype(np.uint8)
    masks = regions.repeat(CELL, axis=1)[:, :, None].repeat(WIDTH, axis=2)
    images = np.where(masks == ROAD, 0.08, 0.16) + rng.normal(0, 0.03, masks.shape)

    image, lane, column = np.nonzero(rng.random((*road.shape, WIDTH // CELL)) < 0.3)
    label = np.where(
        road[image, lane],
        rng.choice(len(KINDS), len(image), p=[kind.on_road for kind in KINDS]),
        rng.choice(len(KINDS), len(image), p=[kind.on_verge for kind in KINDS]),
    )
    size = rng.integers(9, 13, len(image))
    left = column * CELL + rng.integers(CELL - size + 1)
    top = lane * CELL + rng.integers(CELL - size + 1)
    for number, kind, x, y, side in zip(image, label, left, top, size, strict=True):
        glyphs = _glyphs(KINDS[kind].digit, int(side), novel)
        ink = glyphs[rng.integers(len(glyphs))] * rng.uniform(0.5, 0.9)
        images[number, y : y + side, x : x + side] += ink

    truth = Truth(
        image=image,
        label=label + 1,
        box=np.column_stack([left, top, size, size]).astype(float),
        categories=CATEGORIES,
        images={n: ImageInfo(f"{n}.png", WIDTH, HEIGHT) for n in range(count)},
    )
    return Street(apply_weather(images.clip(0, 1), mix, rng), masks, truth)
