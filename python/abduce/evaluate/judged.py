"""A run's labels, each matched to the truth."""

from functools import cached_property

import numpy as np

from abduce.evaluate.records import Record
from abduce.fusion.fused import Fused
from abduce.scene.data import Array, Targets
from abduce.scene.matching import match
from abduce.scene.parts import targets_of


class Judged:
    def __init__(self, fused: Fused, name: str = "") -> None:
        """`name` is the scene's."""
        self.fused, self.name, self.scene = fused, name, fused.run.scene
        self.labels, self.targets = fused.decisions, targets_of(self.scene)
        found = self.labels
        self.target, ignored = match(found.image, found.label, found.box, found.score, self.targets)
        """For each label, the true object that it finds, or -1."""
        self.hits = np.flatnonzero(self.target >= 0)
        self.ghosts = np.flatnonzero((self.target < 0) & ~ignored)

    @cached_property
    def missed(self) -> Array:
        """The true objects that no label finds."""
        return np.setdiff1d(np.flatnonzero(~self.targets.crowd), self.target)

    @property
    def f1(self) -> float:
        hits = 2 * len(self.hits)
        return hits / max(hits + len(self.ghosts) + len(self.missed), 1)

    def by_image(self) -> Array:
        """3 × images: right labels, all labels that count, and true objects."""
        images = self.labels.image[self.hits], self.labels.image[self.ghosts]
        counted = images[0], np.append(*images), self.targets.image[~self.targets.crowd]
        return np.array([np.bincount(own, None, len(self.scene.image_ids)) for own in counted])

    def hits_beyond(self, other: "Judged", what: str) -> list[Record]:
        """Its right labels, on true objects that the other run misses."""
        rows = self.hits[np.isin(self.target[self.hits], other.missed)]
        return [self.label_entry(row, what) for row in rows.tolist()]

    def ghosts_beyond(self, other: "Judged", what: str) -> list[Record]:
        """Its false labels, where the other run has no such false label."""
        own, theirs = self.labels.take(self.ghosts), other.labels.take(other.ghosts)
        shared = Targets(theirs.image, theirs.label, theirs.box, np.zeros(len(theirs.image), bool))
        rows = self.ghosts[match(own.image, own.label, own.box, own.score, shared)[0] < 0]
        return [self.label_entry(row, what) for row in rows.tolist()]

    def label_entry(self, row: int, what: str) -> Record:
        found = self.labels
        more = {"object": int(found.object[row]), "score": float(found.score[row])}
        return self.entry(found.image, found.label, found.box, row, what) | more

    def entry(self, image: Array, label: Array, box: Array | None, row: int, what: str) -> Record:
        """A label or a true object as plain data, under the caller's own ids."""
        return {
            "scene": self.name,
            "image_id": self.scene.image_ids[image[row : row + 1]].tolist()[0],
            "class": self.scene.classes[label[row]],
            "bbox": None if box is None else box[row].round(5).tolist(),
            "what": what,
        }


def entry_text(entry: Record) -> str:
    number = f"object {entry['object']}, " if entry.get("object") is not None else ""
    box = f" at [{', '.join(f'{side:.4g}' for side in entry['bbox'])}]" if entry["bbox"] else ""
    score = f", score {entry['score']:.3f}" if entry.get("score") is not None else ""
    scene = f" of {entry['scene']}" if entry["scene"] else ""
    place = f"on image {entry['image_id']}{scene}{box}"
    return f"{number}{entry['class']} {place}{score}: {entry['what']}"
