"""How boxes become objects for scoring: as in a deployment, or with the truth's help."""

from dataclasses import dataclass, replace

import numpy as np

from abduce.evaluate.metrics import Output, Scores, score
from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of, target_overlaps
from abduce.scene.parts import subset, targets_of


@dataclass(frozen=True)
class Trial:
    """What the methods are given under one protocol, and how their answers are scored."""

    scene: Scene
    objects: Array | None = None
    """Each row's true object, where the protocol gives that away."""

    @classmethod
    def under(cls, protocol: str, scene: Scene) -> "Trial":
        if protocol == "deployment":
            return cls(scene)
        # A box goes to the object that it overlaps most, and each model keeps its closest box
        # there, whatever the class.
        targets = targets_of(scene)
        row, target, overlap = target_overlaps(scene.image, scene.box, targets)
        best = best_of(row, targets.crowd[target], -overlap)
        best = best[~targets.crowd[target[best]]]
        slot = target[best] * len(scene.models) + scene.model[row[best]]
        best = best[best_of(slot, -overlap[best], -scene.score[row[best]])]
        best = best[np.argsort(row[best])]
        return cls(subset(scene, row[best]), target[best])

    def placed(self, output: Output, objects: Array) -> Output:
        """The output to score. With the truth's help only labels can be wrong, never boxes."""
        box = targets_of(self.scene).box
        if self.objects is None or box is None:
            return output
        return replace(output, box=box[objects])

    def score(self, output: Output) -> Scores:
        return score(output, targets_of(self.scene))
