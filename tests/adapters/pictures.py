"""Small image folders, and `abduce detect` run on them."""

import json

import numpy as np
from PIL import Image

from abduce.cli import main


def noise_images(folder, sizes):
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number, (width, height) in enumerate(sizes):
        coarse = Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8))
        coarse.resize((width, height)).save(folder / f"frame_{number}.png")
    return folder


def detect(model, images, output, *options):
    return main(["detect", str(model), str(images), "-o", str(output), *map(str, options)])


def saved(output):
    return json.loads(output.read_text()), np.load(output.with_suffix(".npy"))
