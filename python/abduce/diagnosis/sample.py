"""A bounded sample of a scene: each model's surest boxes, and the boxes that could confirm them."""

from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from abduce.program.language.terms import term
from abduce.scene.data import Array, Scene
from abduce.scene.matching import spans
from abduce.scene.parts import targets_of
from abduce.support.bundles import bundle

TRUTH = "truth"
_IMAGES, _FEWEST_IMAGES, _PAIR_IMAGES = 160, 48, 10_000
"""Many models get fewer images, so that the work stays about the same."""
_CLAIMS, _ROWS = 2, 64
"""On an image, a model's surest boxes are its claims, and this many can confirm another's."""
_SURE = 0.8
"""A claim's score is at least this part of that of the model's usual surest box."""


@bundle
class Boxes:
    """One model's rows on some images, by image and falling score."""

    place: Array
    """Each row's image, counted among the chosen ones."""
    row: Array
    box: Array
    first: Array
    stop: Array
    """Where each image's rows begin and end."""

    @cached_property
    def edges(self) -> Array:
        return edges_of(self.box)

    def meeting(self, place: Array, edges: Array) -> tuple[Array, Array, Array]:
        """Each (given box, own box) that overlap on one image, in that order, and their IoU."""
        one, other = spans(self.first[place], self.stop[place])
        own = self.edges
        near = np.flatnonzero((edges[0][one] < own[2][other]) & (own[0][other] < edges[2][one]))
        one, other = one[near], other[near]
        ratio = iou_of(edges.take(one, axis=1), own.take(other, axis=1))
        keep = np.flatnonzero(ratio > 0)
        return one[keep], other[keep], ratio[keep]


def edges_of(box: Array) -> Array:
    """Left, top, right and bottom, along the first axis."""
    x, y, width, height = np.moveaxis(box, -1, 0)
    return np.array([x, y, x + np.maximum(width, 0), y + np.maximum(height, 0)], np.float32)


def iou_of(one: Array, other: Array) -> Array:
    wide = np.maximum(np.minimum(one[2], other[2]) - np.maximum(one[0], other[0]), 0)
    tall = np.maximum(np.minimum(one[3], other[3]) - np.maximum(one[1], other[1]), 0)
    areas = (one[2] - one[0]) * (one[3] - one[1]) + (other[2] - other[0]) * (other[3] - other[1])
    return wide * tall / np.maximum(areas - wide * tall, 1e-12)


def spread(count: int, most: int) -> Array:
    """At most so many of `count` places, evenly apart."""
    return np.arange(count) if count <= most else np.linspace(0, count - 1, most).astype(np.intp)


def rows_on(scene: Scene, model: int, images: Array) -> tuple[Array, Array]:
    """Where the model's rows on each of these images begin and end."""
    start, stop = scene.model.searchsorted([model, model + 1])
    own = scene.image[start:stop]
    return start + own.searchsorted(images), start + own.searchsorted(images, "right")


def surest_rows(scene: Scene, model: int, images: Array, most: int) -> Array:
    """Images × `most`: the model's rows by falling score, and -1 where it has fewer."""
    first, stop = rows_on(scene, model, images)
    rows = first[:, None] + np.arange(most)
    return np.where(rows < stop[:, None], rows, -1)


@bundle
class Sample:
    scene: Scene
    """With the truth, that is its last model."""
    has_truth: bool
    images: Array

    @classmethod
    def of(cls, scene: Scene, with_truth: bool) -> "Sample":
        most = np.clip(_PAIR_IMAGES // len(scene.models) ** 2, _FEWEST_IMAGES, _IMAGES)
        images = spread(len(scene.image_ids), most)
        return cls(_beside_truth(scene) if with_truth else scene, with_truth, images)

    def on(self, images: Array) -> "Sample":
        """Other images of the scene, under the same idea of what is sure."""
        other = replace(self, images=images)
        other.sure, other.said = self.sure, self.said
        return other

    @property
    def models(self) -> range:
        """Those that may be at fault."""
        return range(len(self.scene.models) - self.has_truth)

    @cached_property
    def names(self) -> list[str]:
        """As terms."""
        return [term(self.scene.models[m]) for m in self.models] + [TRUTH] * self.has_truth

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        if self.has_truth:
            return [(model, len(self.models)) for model in self.models]
        return list(combinations(self.models, 2))

    def partners(self, model: int) -> list[int]:
        return [sum(pair) - model for pair in self.pairs if model in pair]

    @cached_property
    def _bounds(self) -> Array:
        return self.scene.model.searchsorted(np.arange(len(self.scene.models) + 1))

    def rows_of(self, model: int) -> slice:
        return slice(*self._bounds[model : model + 2].tolist())

    def boxes_on(self, model: int, images: Array, most: int = _ROWS) -> Boxes:
        """A classifier's rows all get the same box."""
        first, stop = rows_on(self.scene, model, images)
        counts = np.minimum(stop - first, most)
        place, row = spans(first, first + counts)
        box = self.scene.box
        box = np.ones((len(row), 4)) if box is None else box.take(row, axis=0)
        return Boxes(place, row, box, counts.cumsum() - counts, counts.cumsum())

    @cached_property
    def boxes(self) -> list[Boxes]:
        return [self.boxes_on(model, self.images) for model in range(len(self.scene.models))]

    @cached_property
    def sure(self) -> Array:
        """For each model, the score that a claim needs."""
        tops = (self.scene.score[own.row[own.first[own.stop > own.first]]] for own in self.boxes)
        return np.array([_SURE * np.sort(top)[len(top) // 2] if len(top) else 0 for top in tops])

    def claims(self, model: int, boxes: Boxes) -> Array:
        """The places among `boxes` of the model's claims."""
        surest = np.arange(len(boxes.row)) - boxes.first[boxes.place] < _CLAIMS
        return np.flatnonzero(surest & (self.scene.score[boxes.row] >= self.sure[model]))

    @cached_property
    def said(self) -> Array:
        """Models × classes: how often each is predicted in the whole scene."""
        size, models = len(self.scene.classes), range(len(self.scene.models))
        return np.array(
            [np.bincount(self.scene.label[self.rows_of(m)], None, size) for m in models]
        )

    @cached_property
    def hearing(self) -> "Hearing":
        """Every model's claims, each held against every model's boxes."""
        boxes = self.boxes
        claims = [self.claims(model, own) for model, own in enumerate(boxes)]
        owner = np.repeat(np.arange(len(boxes)), list(map(len, claims)))
        place, row, box = (
            np.concatenate([getattr(own, name)[c] for own, c in zip(boxes, claims, strict=True)])
            for name in ("place", "row", "box")
        )
        edges, label = edges_of(box), self.scene.label
        closest, in_class = np.zeros((2, len(boxes), len(row)), np.float32)
        match = np.full(closest.shape, -1)
        for model, own in enumerate(boxes):
            claim, other, ratio = own.meeting(place, edges)
            np.maximum.at(closest[model], claim, ratio)
            best = np.flatnonzero(ratio == closest[model, claim])
            match[model, claim[best]] = own.row[other[best]]
            same = np.flatnonzero(label[row[claim]] == label[own.row[other]])
            np.maximum.at(in_class[model], claim[same], ratio[same])
        return Hearing(owner, place, row, self.said[:, label[row]] > 0, closest, in_class, match)


@bundle
class Hearing:
    """A column for each claim. The tables have a row for each model."""

    owner: Array
    place: Array
    row: Array
    covered: Array
    """Whether the model ever predicts the claim's class."""
    closest: Array
    """The best IoU of its boxes,"""
    in_class: Array
    """and of those that have the claim's class."""
    match: Array
    """The row of its closest box, or -1."""


def _beside_truth(scene: Scene) -> Scene:
    targets = targets_of(scene)
    rows = np.flatnonzero(~targets.crowd)
    rows = rows[targets.image[rows].argsort(kind="stable")]
    boxless = scene.box is None or targets.box is None
    return replace(
        scene,
        models=(*scene.models, TRUTH),
        model=np.append(scene.model, np.full(len(rows), len(scene.models))),
        image=np.append(scene.image, targets.image[rows]),
        label=np.append(scene.label, targets.label[rows]),
        box=None if boxless else np.vstack([scene.box, targets.box[rows]]),  # type: ignore[list-item,index]
        score=np.append(scene.score, np.ones(len(rows))),
        row=np.append(scene.row, rows),
        absent=None if scene.absent is None else np.pad(scene.absent, [(0, 1), (0, 0)]),
    )
