"""From the labels of an answer set to detections with boxes."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from abduce.fusion.measure.boxes import mean_boxes
from abduce.program.language.terms import SCALE
from abduce.program.relations import ArgumentKind, find
from abduce.scene.data import Array, Detections, Id
from abduce.scene.matching import best_of, spans
from abduce.scene.naming import id_array
from abduce.support.bundles import bundle
from abduce.support.errors import InputError


class Atoms(Protocol):
    """An answer set, ours or stock clingo's."""

    def table(self, name: str, *kinds: ArgumentKind) -> tuple[Array, ...]: ...


@bundle
class Labels:
    """Labelled objects, a row each, under the scene's numbering."""

    object: Array
    image: Array
    label: Array
    box: Array | None
    score: Array

    def take(self, rows: Array) -> "Labels":
        box = None if self.box is None else self.box[rows]
        return Labels(self.object[rows], self.image[rows], self.label[rows], box, self.score[rows])

    def in_order(self) -> "Labels":
        """By image and falling score."""
        return self.take(np.lexsort((self.label, self.object, -self.score, self.image)))


def joined_labels(parts: Sequence[Labels]) -> Labels:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Labels(*(None if own[0] is None else np.concatenate(own) for own in columns))  # type: ignore[arg-type]


@bundle
class Placing:
    """The detections behind the objects, a row each: all that it takes to place a label."""

    models: tuple[str, ...]
    classes: tuple[str, ...]
    category_ids: tuple[Id, ...]
    image_ids: Array
    model: Array
    image: Array
    label: Array
    object: Array
    box: Array | None
    pull: Array
    """The box's weight in a merged one."""
    merging: bool = True
    """If false, the box that pulls most stands alone."""

    def corrected(self, atoms: Atoms) -> Array:
        """For each row, its class once the rules have corrected it."""
        *key, new = atoms.table("corrected", self.models, self.classes, int, self.classes)
        if not len(new):
            return self.label
        place = find([self.model, self.label, self.object], key)
        return np.where(place < 0, self.label, new[place])

    def labels(self, atoms: Atoms, row_label: Array, predicate: str = "label_score") -> Labels:
        """Each atom predicate(Class, Object, Score), with the mean of its speakers' boxes."""
        *key, score = atoms.table(predicate, self.classes, int, int)
        speakers = atoms.table("speaks", self.models, self.classes, int)
        group = find([row_label, self.object], key)
        rows = np.flatnonzero(group >= 0)
        rows = rows[find([self.model[rows], row_label[rows], self.object[rows]], speakers) >= 0]
        group = group[rows]
        if len(unsaid := np.flatnonzero(np.bincount(group, None, len(score)) == 0)):
            owner, more = self._borrowed(key[1][unsaid], rows)
            rows, group = np.append(rows, more), np.append(group, unsaid[owner])
        return self.merged(key, rows, group, score.clip(0, SCALE) / SCALE).in_order()

    def _borrowed(self, objects: Array, used: Array) -> tuple[Array, Array]:
        """Rows for labels that no model gave: those of the object's other labels, or else all."""
        offered = ~np.isin(self.object, self.object[used])
        offered[used] = True
        order = np.flatnonzero(offered)
        order = order[self.object[order].argsort(kind="stable")]
        start, stop = (self.object[order].searchsorted(objects, side) for side in ("left", "right"))
        if len(absent := objects[start == stop]):
            raise InputError(f"the rules label object {absent[0]}, which is not there")
        owner, place = spans(start, stop)
        return owner, order[place]

    def merged(self, key: Sequence[Array], rows: Array, group: Array, score: Array) -> Labels:
        """`key` holds classes and objects, and `group` says which of them each row is for."""
        image, box = np.empty(len(score), np.intp), None
        image[group] = self.image[rows]
        if self.box is not None and self.merging:
            box = mean_boxes(self.box.take(rows, axis=0), group, self.pull[rows], len(score)).round(
                5
            )
        elif self.box is not None:
            box = self.box[rows[best_of(group, -self.pull[rows])]]
        return Labels(key[1], image, key[0], box, score.round(6))

    def detections(self, labels: Labels) -> Detections:
        """Under the caller's own image and category ids."""
        return Detections(
            image=self.image_ids[labels.image],
            label=id_array(self.category_ids)[labels.label],
            box=labels.box,
            score=labels.score,
            categories=dict(zip(self.category_ids, self.classes, strict=True)),
            attributes={"object": labels.object},
        )
