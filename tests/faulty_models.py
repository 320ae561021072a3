"""Generated detectors that are sound, and ways to break them."""

from dataclasses import replace
from functools import cache

import numpy as np

import abduce
from abduce import Detections, ImageInfo, Labelled, Truth
from abduce.evaluate.metrics import Output, score
from abduce.program.language.source import Source
from abduce.scene.align import align

SHAPES = np.array([[640, 480], [480, 640], [640, 360], [640, 400]])


@cache
def world(seed=1, models="abcde", images=90, classes=5):
    """Four objects on each image. Each model finds most of them, and sees two faint ghosts."""
    rng = np.random.default_rng(seed)
    size, ids = SHAPES[rng.integers(len(SHAPES), size=images)], 10 * np.arange(images) + 3

    def boxes(image):
        sides = rng.uniform(30, 110, (len(image), 2))
        return np.hstack([rng.random((len(image), 2)) * (size[image] - sides), sides])

    image, odds = np.arange(images).repeat(4), 1 / np.arange(1, classes + 1)
    label, box = rng.choice(classes, len(image), p=odds / odds.sum()), boxes(image)
    infos = {
        key: ImageInfo(None, *own, {"light": "night" if rng.random() < 0.35 else "day"})
        for key, own in zip(ids.tolist(), size.tolist(), strict=True)
    }
    truth = Truth(ids[image], label + 1, box, {n + 1: f"c{n + 1}" for n in range(classes)}, infos)
    predictions = {}
    for name in models:
        seen, stray = np.flatnonzero(rng.random(len(image)) < 0.9), np.arange(images).repeat(2)
        predictions[name] = Detections(
            ids[np.append(image[seen], stray)],
            np.append(label[seen], rng.integers(classes, size=len(stray))) + 1,
            np.vstack([box[seen] + rng.normal(0, 2, (len(seen), 4)), boxes(stray)]),
            np.append(rng.uniform(0.55, 1, len(seen)), rng.uniform(0.05, 0.45, len(stray))),
            categories=truth.categories,
        )
    return Labelled(truth, predictions)


@cache
def fitted(models="abcde"):
    return abduce.fit(world(0, models, 60))


def take(found, rows):
    columns = {name: getattr(found, name)[rows] for name in ("image", "label", "box", "score")}
    return replace(found, **columns)


def boxes(change):
    """`change` takes x, y, width and height, and then the image's width and height."""

    def broken(found, truth):
        infos = [truth.images[key] for key in found.image.tolist()]
        sizes = np.array([(info.width, info.height) for info in infos]).T
        return replace(found, box=np.array(change(*found.box.T, *sizes)).T)

    return broken


def scaled(x_gain, y_gain, left=0, top=0):
    return boxes(
        lambda x, y, w, h, *_: (x * x_gain + left, y * y_gain + top, w * x_gain, h * y_gain)
    )


def letterboxed(side):
    def change(x, y, w, h, width, height):
        gain = side / np.maximum(width, height)
        left, top = (side - gain * width) / 2, (side - gain * height) / 2
        return x * gain + left, y * gain + top, w * gain, h * gain

    return boxes(change)


def renumbered(*said):
    """Class 1 is written as the first of these, and so on."""
    return lambda found, _: replace(found, label=np.array(said)[found.label - 1])


def late(places):
    def broken(found, truth):
        ids = np.array(list(truth.images))
        return replace(found, image=np.roll(ids, -places)[ids.searchsorted(found.image)])

    return broken


def stuck(first, last):
    def broken(found, truth):
        ids = np.array([key for key in truth.images if first <= key <= last])
        sound = np.flatnonzero(~np.isin(found.image, ids))
        frozen = np.flatnonzero(found.image == found.image[0])
        image = np.append(found.image[sound], ids.repeat(len(frozen)))
        return replace(take(found, np.append(sound, np.tile(frozen, len(ids)))), image=image)

    return broken


def astray(where):
    """On the images that `where` picks, the boxes are those of other such images."""

    def broken(found, truth):
        ids = np.array([key for key, info in truth.images.items() if where(key, info)])
        image, own = found.image.copy(), np.isin(found.image, ids)
        image[own] = np.random.default_rng(len(found)).permutation(ids)[
            ids.searchsorted(image[own])
        ]
        return replace(found, image=image)

    return broken


corners = boxes(lambda x, y, w, h, *_: (x, y, x + w, y + h))


def broken(labelled, **faults):
    """The predictions, with a fault or a list of faults in each of these models."""
    predictions = dict(labelled.predictions)
    for name, own in faults.items():
        for fault in own if isinstance(own, list) else [own]:
            predictions[name] = fault(predictions[name], labelled.truth)
    return predictions


def fuse(predictions, rules="", fuser=None, **options):
    fuser = fuser or abduce.unfitted(predictions)
    return fuser.fuse(predictions, rules=[Source("mine.lp", rules)] if rules else [], **options)


def found(fused):
    """By model, its faults as rules write them."""
    terms = sorted((fault.model, text) for fault in fused.faults for text in fault.terms)
    return {model: " ".join(t for m, t in terms if m == model) for model, _ in terms}


def f1(fused, labelled):
    scene = align({"fused": fused.detections}, truth=labelled.truth)
    return score(Output.of(scene), scene.targets).f1
