"""Fusing with no labelled data: each model's reliability comes from agreement with the others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from abduce.align import align
from abduce.data import Array, ClassMap, Detections, Id, Scene
from abduce.fusion.fuser import Fuser
from abduce.fusion.learned import Learned, Member
from abduce.fusion.measure.candidates import find_candidates
from abduce.fusion.measure.context import unlearned_context
from abduce.fusion.measure.reliability import Reliability
from abduce.fusion.rule_files import unlearned_rules
from abduce.matching import in_fractions
from abduce.scenes import subset

_SAMPLE_ROWS = 50_000
_PRIOR_OBJECTS = 10
"""Models count as equals until more objects than this tell them apart."""


def unfitted(
    predictions: Mapping[str, Detections],
    *,
    categories: Mapping[Id, str] | None = None,
    class_map: ClassMap | None = None,
) -> Fuser:
    """A Fuser for these models, estimated from their unlabelled predictions."""
    return from_scene(align(predictions, categories=categories, class_map=class_map))


def from_scene(scene: Scene) -> Fuser:
    at_its_word = np.append([1.0, 0, 0], np.zeros(len(scene.classes)))
    equals = Learned(
        scene.classes,
        scene.category_ids,
        boxes=scene.box is not None,
        members=tuple(Member(name, (), at_its_word) for name in scene.models),
        fractions=in_fractions(scene.box),
    )
    members = zip(equals.members, _standing(equals, scene).tolist(), strict=True)
    learned = replace(
        equals,
        members=tuple(replace(member, standing=standing) for member, standing in members),
        context=unlearned_context(len(scene.classes)) if equals.boxes else None,
    )
    return Fuser(learned, unlearned_rules())


def _standing(equals: Learned, scene: Scene) -> Array:
    """The square of each model's mean score on the things that the other models agree on.

    What a model sees alone is not held against it: often it is the only one good enough to.
    """
    models = len(scene.models)
    if models < 3 or not len(scene):
        return np.ones(models)
    sample = subset(scene, np.flatnonzero(scene.image % -(-len(scene) // _SAMPLE_ROWS) == 0))
    equal = Reliability(sample.score, np.full(len(sample), 1 / models))
    candidates = find_candidates(sample, sample.label, equal)
    rows, scores = candidates.speakers, np.zeros((models, len(candidates)))
    scores[sample.model[rows], candidates.of_row[rows]] = sample.score[rows]
    agreed = ((scores.sum(axis=0) - scores) / (models - 1)) ** 2
    found = (scores * agreed).sum(axis=1) + 0.75 * _PRIOR_OBJECTS
    return (found / (agreed.sum(axis=1) + _PRIOR_OBJECTS)) ** 2
