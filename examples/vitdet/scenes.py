"""Draw the demo's streets as image files, under each condition: scenes.py FOLDER."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from abduce.demo.street import draw_street
from abduce.demo.world import MIXES, SPECIALITIES
from abduce.formats import write_truth

CONDITIONS = ("fog", "rain", "snow")


def save(street, folder):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    images = {}
    for id, info in street.truth.images.items():
        images[id] = replace(info, file_name=f"{id}.png")
        pixels = (street.images[id] * 255).round().astype(np.uint8)
        Image.fromarray(pixels).save(folder / "images" / f"{id}.png")
    write_truth(folder / "truth.json", replace(street.truth, images=images))


def main(folder):
    rng = np.random.default_rng(0)
    save(draw_street(600, {}, rng), folder / "train/clear")
    for name in CONDITIONS:
        save(draw_street(400, SPECIALITIES[name], rng), folder / "train" / name)
        save(draw_street(100, SPECIALITIES[name], rng), folder / "fit" / name)
    save(draw_street(100, MIXES["all"], rng, novel=True), folder / "test")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
