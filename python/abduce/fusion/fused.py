"""The answer set read back as detections."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abduce.engines.problem import Answer
from abduce.fusion.measure import boxes
from abduce.fusion.measure.numbers import largest, thousandths, total
from abduce.fusion.reasoning import Reasoning
from abduce.program import driver
from abduce.program.language.terms import SCALE
from abduce.program.relations import find, match
from abduce.scene.data import Array, Detections
from abduce.scene.matching import best_of, spans
from abduce.scene.naming import id_array
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.fusion.run import Run


@dataclass(frozen=True)
class Labels:
    """Labelled objects, a row each, under the scene's numbering and `Fused.classes`."""

    object: Array
    image: Array
    label: Array
    box: Array | None
    score: Array

    def take(self, rows: Array) -> "Labels":
        box = None if self.box is None else self.box[rows]
        return Labels(self.object[rows], self.image[rows], self.label[rows], box, self.score[rows])


@dataclass(frozen=True)
class Fused:
    """The outcome of a run. `detections` is what most callers want."""

    run: "Run"
    reasoning: Reasoning

    @property
    def answer(self) -> Answer:
        """The hypothesis that abduction chose."""
        return self.reasoning.answer

    @cached_property
    def detections(self) -> Detections:
        """The decisions, under the caller's own image and category ids."""
        return self._as_detections(self.decisions)

    def candidates(self, min_score: float = 0.0) -> Detections:
        """Decisions and rejected candidates from this score up, for ranking metrics."""
        return self._as_detections(self.ranked(min_score))

    def export(self, folder: Path | str) -> None:
        """Write rules and facts such that `python -m clingo FOLDER/*.lp` solves this run."""
        driver.export(self.reasoning.sources(), Path(folder))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return self.run.scene.classes

    @cached_property
    def row_label(self) -> Array:
        """For each row of the scene, its class once the rules have corrected it."""
        scene, kinds = self.run.scene, (self.run.scene.models, self.classes, int)
        *key, new = self.reasoning.table("corrected", *kinds, self.classes)
        if not len(new):
            return scene.label
        said = np.array([scene.model, scene.label, self.run.measures.evidence.object])
        place = find(said, key)
        return np.where(place < 0, scene.label, new[place])

    def holds(self, predicate: str) -> Array:
        """For each row of the scene, whether predicate(Model, Class, Object) holds."""
        scene = self.run.scene
        atoms = self.reasoning.table(predicate, scene.models, self.classes, int)
        return find([scene.model, *self._row_keys], list(atoms)) >= 0

    @cached_property
    def _labels(self) -> Array:
        return np.array(self.reasoning.table("label", self.classes, int))

    @cached_property
    def _row_keys(self) -> Array:
        return np.array([self.row_label, self.run.measures.evidence.object])

    @cached_property
    def decisions(self) -> Labels:
        """By image and falling score. The score is the label's backing."""
        labels, evidence = self._labels, self.run.measures.evidence
        count = labels.shape[1]
        _, *key, weight = self.reasoning.table(
            "backs", self.run.scene.models, self.classes, int, int
        )
        backed = find(key, labels)
        backing = total(backed[backed >= 0], weight[backed >= 0], count) / SCALE

        group = np.where(self.holds("trusted"), find(self._row_keys, labels), -1)
        rows = np.flatnonzero(group >= 0)
        group = group[rows]
        if len(unsaid := np.flatnonzero(np.bincount(group, None, count) == 0)):
            owner, more = self._rows_of(labels[1, unsaid])
            rows, group = np.append(rows, more), np.append(group, unsaid[owner])
        if self.run.recipe.method == "default":  # Put back what rounding to thousandths took.
            chance = largest(group, evidence.chance[rows], count)
            backing += chance - thousandths(chance) / SCALE
        return _in_order(self._merged(labels, rows, group, backing.clip(0, 1)))

    def _rows_of(self, objects: Array) -> tuple[Array, Array]:
        """A user's rule may give an object a class that no trusted model gave it."""
        numbers = self.run.measures.evidence.object
        order = numbers.argsort(kind="stable")
        start, stop = (np.searchsorted(numbers[order], objects, side) for side in ("left", "right"))
        if (start == stop).any():
            raise InputError(
                f"the rules label object {objects[start == stop][0]}, which is not there"
            )
        owner, place = spans(start, stop)
        return owner, order[place]

    def ranked(self, min_score: float = 0.0) -> Labels:
        """With the rejected candidates, each of which scores below every decision."""
        decided = self.decisions
        both = joined_labels([decided, self.rejected(decided.score.min(initial=0.5))])
        return _in_order(both.take(both.score >= min_score))

    def rejected(self, top: float) -> Labels:
        """The candidates that got no label, with scores below `top`."""
        evidence = self.run.measures.evidence
        rows = np.flatnonzero(find(self._row_keys, self._labels) < 0)
        keys = self._row_keys[:, rows]
        samples, group = np.unique(match(keys[:, :0], keys)[1], return_inverse=True)
        chance = largest(group, evidence.chance[rows], len(samples))
        score = np.minimum(chance, top * (0.9 + 0.09 * chance))
        return self._merged(keys[:, samples], rows, group, score)

    def _merged(self, labels: Array, rows: Array, group: Array, score: Array) -> Labels:
        scene, evidence, recipe = self.run.scene, self.run.measures.evidence, self.run.recipe
        image, merged = np.empty(len(score), np.intp), None
        image[group] = scene.image[rows]
        if scene.box is not None:
            box = scene.box.take(rows, axis=0)
            weight = boxes.pull(scene.score[rows], evidence.share[rows])
            if "box merging" in recipe.without:
                merged = box[best_of(group, -weight)]
            else:
                merged = boxes.mean_boxes(box, group, weight, len(score))
            merged = merged.round(5)
        return Labels(labels[1], image, labels[0], merged, score.round(6))

    def _as_detections(self, labels: Labels) -> Detections:
        scene = self.run.scene
        return Detections(
            image=scene.image_ids[labels.image],
            label=id_array(scene.category_ids)[labels.label],
            box=labels.box,
            score=labels.score,
            categories=dict(zip(scene.category_ids, scene.classes, strict=True)),
            attributes={"object": labels.object},
        )


def joined_labels(parts: list[Labels]) -> Labels:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Labels(*(None if own[0] is None else np.concatenate(own) for own in columns))  # type: ignore[arg-type]


def _in_order(labels: Labels) -> Labels:
    return labels.take(np.lexsort((labels.label, labels.object, -labels.score, labels.image)))
