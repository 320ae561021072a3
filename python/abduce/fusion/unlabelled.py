"""Fusing with no labelled data: each model's reliability comes from agreement with the others."""

from collections.abc import Mapping

import numpy as np

from abduce.align import align
from abduce.data import Array, ClassMap, Detections, Id, Scene
from abduce.fusion.fuser import Fuser
from abduce.fusion.learned import Joint, Learned, Member, Network
from abduce.fusion.measure.candidates import Candidates, find_candidates
from abduce.fusion.measure.context import describe_jointly
from abduce.fusion.measure.network import Features
from abduce.fusion.measure.reliability import Reliability
from abduce.fusion.rule_files import unlearned_rules
from abduce.matching import in_fractions
from abduce.scenes import subset

_SAMPLE_ROWS = 50_000
_WEIGHTS = {
    "odds": 1.0,
    "best peer": 0.6,
    "on a surer peer": -0.8,
    "around a surer peer": -0.9,
    "stronger rival": -1.3,
}
_OFFSET = -1.7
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
    models, classes = len(scene.models), len(scene.classes)
    sample = subset(scene, np.flatnonzero(scene.image % (len(scene) // _SAMPLE_ROWS + 1) == 0))
    equals = Reliability(sample.score, np.full(len(sample), 1 / models))
    candidates = find_candidates(sample, sample.label, equals)
    standing = _standing(sample, candidates)
    at_its_word = np.append([1.0, 0, 0], np.zeros(classes))
    members = tuple(
        Member(name, (), at_its_word, np.full(classes, own))
        for name, own in zip(scene.models, standing, strict=True)
    )
    joint = None
    if scene.box is not None and len(sample) and models > 1:
        joint = Joint(
            _stated_rule(describe_jointly(sample, candidates, sample.score), standing), None
        )
    boxes, fractions = scene.box is not None, in_fractions(scene.box)
    learned = Learned(scene.classes, scene.category_ids, boxes, members, fractions, joint=joint)
    return Fuser(learned, unlearned_rules())


def _standing(scene: Scene, candidates: Candidates) -> Array:
    """In proportion to the square of each model's mean score on what the others agree on.

    What a model sees alone is not held against it: often it is the only one good enough to.
    """
    models = len(scene.models)
    if models < 3:
        return np.full(models, 1 / models)
    rows, scores = candidates.speakers, np.zeros((models, len(candidates)))
    scores[scene.model[rows], candidates.of_row[rows]] = scene.score[rows]
    agreed = ((scores.sum(axis=0) - scores) / (models - 1)) ** 2
    found = (scores * agreed).sum(axis=1) + 0.75 * _PRIOR_OBJECTS
    standing = (found / (agreed.sum(axis=1) + _PRIOR_OBJECTS)) ** 2
    return standing / standing.sum()


def _stated_rule(features: Features, standing: Array) -> Network:
    """Half the odds of the mean score and half the mean of the odds, in place of a learned rule."""
    names = np.array(features.names)
    weights = np.zeros(len(names) + features.places + 1)
    stated: dict[str, float | Array] = {**_WEIGHTS, "model's odds": 2 * standing}
    for name, weight in stated.items():
        weights[np.flatnonzero(names == name)] = weight
    weights[-1] = _OFFSET
    limits = np.repeat([[-np.inf], [np.inf]], len(names), axis=1)
    limits[:, names == "model's odds"] = [[0], [2.3]]
    return Network(limits, weights[:, None])
