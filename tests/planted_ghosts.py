"""Two models that share ghosts, which nothing but the attribute `glare` gives away."""

from functools import cache

import numpy as np

import abduce
from abduce import Detections, ImageInfo, Labelled, Truth
from abduce.program.language.source import Source

REASONS = """reason(C, O, in_glare) :- attribute(_, C, O, "glare", 1).
reason(C, O, on_an_odd_second) :- attribute(_, C, O, "second", 1).
"""


def planted(seed, images=120):
    """Each image has four places, and a third of what the models see there is a ghost."""
    draw = np.random.default_rng(seed)
    image, place = np.divmod(np.arange(4 * images), 4)
    box = np.column_stack([100.0 * place, np.zeros_like(place), *np.full((2, len(place)), 30)])
    ghost = draw.random(len(image)) < 1 / 3
    attributes = {"glare": ghost ^ (draw.random(len(image)) < 0.02)}
    attributes["second"] = draw.integers(2, size=len(image))
    known = {number: ImageInfo(f"{number}.png", 400, 100) for number in range(images)}
    label = np.ones(len(image), int)
    predictions = {
        name: Detections(
            image,
            label,
            box + draw.uniform(-1, 1, box.shape),
            draw.uniform(0.5, 0.9, len(image)),
            attributes=attributes,
        )
        for name in "ab"
    }
    return Labelled(
        Truth(image[~ghost], label[~ghost], box[~ghost], {1: "car"}, known), predictions
    )


@cache
def fitted(rules=REASONS):
    return abduce.fit(planted(0), rules=[Source("mine.lp", rules)] if rules else [])
