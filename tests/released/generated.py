"""Seeded inputs for the released folders. numpy never changes what `RandomState` draws."""

from dataclasses import replace

import numpy as np

from abduce import Detections, ImageInfo, Labelled, Truth

CLASSES = {1: "car", 2: "person", 3: "tree"}
MODELS = {"a": 0.85, "b": 0.7, "c": 0.6}
"""The share of the objects that each model sees."""
KINDS = ("apart", "joint", "classifiers", "conditions")
CASES = ("clean", "missing", "flipped")


def detectors(seed, images, embeddings):
    """Objects lie on a grid. Each model misses some, mislabels some and sees small ghosts."""
    rng = np.random.RandomState(seed)
    image, cell = np.divmod(np.arange(images * 12), 12)
    real, label = rng.rand(len(cell)) < 0.6, rng.randint(1, 4, len(cell))
    size = rng.uniform(40, 70, (len(cell), 2)) * np.where(real, 1, 0.7)[:, None]
    box = np.column_stack([cell % 4 * 100 + 10, cell // 4 * 100 + 10, size]).round(1)
    found = {}
    for name, recall in MODELS.items():
        rows = np.flatnonzero(rng.rand(len(cell)) < np.where(real, recall, 0.3))
        count = len(rows)
        said = np.where(rng.rand(count) < 0.88, label[rows], rng.randint(1, 4, count))
        odds = rng.normal(1.8 * (real[rows] & (said == label[rows])) - 0.6, 1)
        vector = np.column_stack([4 * np.eye(3)[said - 1], odds, odds * 0, odds * 0])
        vector += rng.normal(0, 0.2, vector.shape)
        found[name] = Detections(
            image[rows],
            said,
            (box[rows] + rng.normal(0, 1.5, (count, 4))).round(1),
            (1 / (1 + np.exp(-odds))).round(3),
            vector.round(3).astype(np.float32) if embeddings else None,
        )
    listed = {number: ImageInfo() for number in range(images)}
    return Labelled(Truth(image[real], label[real], box[real], CLASSES, listed), found)


def classifiers(seed, items):
    rng = np.random.RandomState(seed)
    item, label = np.arange(items), rng.randint(1, 4, items)
    found = {
        name: Detections(item, np.where(rng.rand(items) < skill, label, rng.randint(1, 4, items)))
        for name, skill in MODELS.items()
    }
    return Labelled(
        Truth(item, label, None, CLASSES, {n: ImageInfo() for n in range(items)}), found
    )


def labelled(kind, seed, images):
    if kind == "classifiers":
        return classifiers(seed, 8 * images)
    return detectors(seed, images, embeddings=kind == "apart")


def training(kind):
    if kind != "apart":
        return [labelled(kind, 0, 150)]
    sets = {name: labelled(kind, seed, 40) for seed, name in enumerate(MODELS)}
    return [Labelled(part.truth, {name: part.predictions[name]}) for name, part in sets.items()]


def scene(kind, case="clean", images=150):
    whole = labelled(kind, 10, images)
    found = dict(whole.predictions)
    if case == "missing":
        del found["b"]
    if case == "flipped":
        rng = np.random.RandomState(11)
        for name, share in (("a", 0.6), ("b", 0.2)):
            label = found[name].label
            flipped = np.where(rng.rand(len(label)) < share, label % 3 + 1, label)
            found[name] = replace(found[name], label=flipped)
    return Labelled(whole.truth, found)


def rows_of(found):
    """Image, class, the box in tenths of a pixel, and the score in thousandths."""
    box = np.zeros((len(found), 4)) if found.box is None else found.box
    table = np.column_stack([found.image, found.label, 10 * box, 1000 * found.score])
    return sorted(table.round().astype(int).tolist())


def f1(rows, truth):
    """A box is right if its place on the grid holds an object of its class."""
    box = np.zeros((len(truth.image), 2)) if truth.box is None else truth.box[:, :2]
    true = set(map(tuple, np.column_stack([truth.image, truth.label, box // 100]).tolist()))
    found = {(row[0], row[1], row[2] // 1000, row[3] // 1000) for row in rows}
    return 2 * len(found & true) / (len(rows) + len(true))


def hypothesis_of(fused):
    return [fused.answer.pred, fused.answer.conflicts, len(fused.answer.accepted)]
