"""Small scenes written out by hand, for tests of users' rules."""

from functools import cache

import numpy as np

import abduce
from abduce import Detections, ImageInfo, Labelled, Truth
from abduce.program.language.source import Source
from abduce.regions import Regions

HERE, THERE, FAR = (10, 10, 20, 10), (60, 10, 10, 20), (10, 60, 30, 30)
ROAD = Regions.from_polygons({"road": [[0, 0], [200, 0], [200, 100], [0, 100]]})


def seen(*rows, **attributes):
    """Detections from (class, box) or (class, box, score) or (class, box, score, image)."""
    label, box, score, image = zip(
        *((*row, *(0.9, 1)[len(row) - 2 :]) for row in rows), strict=True
    )
    ids = np.array(image, object if any(isinstance(n, str) for n in image) else None)
    return Detections(
        ids, np.array(label, object), np.array(box, float), np.array(score), attributes=attributes
    )


def fuse(predictions, rules="", **options):
    own = [Source("mine.lp", rules)]
    return abduce.unfitted(predictions).fuse(predictions, rules=own, **options)


def labels(fused):
    """Each decision's class and the corner of its box."""
    found = fused.decisions
    corners = np.rint(found.box[:, :2]).astype(int).tolist()
    return sorted((fused.classes[c], *xy) for c, xy in zip(found.label, corners, strict=True))


def street(seed, models=("a", "b"), images=40):
    """Cars stand on the ROAD, in the top half of each image, and trees below it.

    Each model finds them all, and with the same scores sees ghost cars among the trees. Model b
    also sees giant ghost trees.
    """
    rng = np.random.default_rng(seed)
    image = np.arange(images)

    def boxes(x, y, side=20):
        return np.array([x, y, side, side]) + rng.uniform(-1, 1, (images, 4))

    truth = Truth(
        np.tile(image, 2),
        np.repeat([1, 2], images),
        np.vstack([boxes(20, 30), boxes(20, 130)]),
        {1: "car", 2: "tree"},
        {number: ImageInfo(f"{number}.png", 200, 200) for number in range(images)},
    )
    predictions = {}
    for name in models:
        box = [truth.box + rng.uniform(-0.2, 0.2, truth.box.shape), boxes(70, 130)]
        box += [boxes(110, 110, 80)] * (name == "b")
        label = np.repeat([1, 2, 1, 2][: len(box) + 1], images)
        score = rng.uniform(0.7, 0.9, len(label))
        predictions[name] = Detections(np.resize(image, len(label)), label, np.vstack(box), score)
    return Labelled(truth, predictions)


@cache
def street_fuser():
    own = [street(1, ["a"]), street(2, ["b"])]
    return abduce.fit(own, conditions=["size", "regions"], regions=ROAD)
