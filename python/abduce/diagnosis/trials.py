"""How each model fares on each image, against the object that the others agree on most."""

from functools import lru_cache

import numpy as np

from abduce.diagnosis.sample import Sample, edges_of, iou_of
from abduce.scene.data import Array
from abduce.scene.matching import MATCH_IOU, best_of, starts

UNTRIED, FOUND, WRONG, SILENT = range(4)
_IN_CLASS, _ANY_CLASS = 0.55, 0.75
"""The IoU at which a box finds another. Labels may be false, so a close one need not agree."""
_SAME_PLACE = 0.5
"""The IoU from which an object is taken to be that of the frame before."""
_RARELY = 0.2
"""A model is not tried on a class that it predicts this much more rarely than the others do."""
_DISPUTED = 0.07
"""Beyond this share of disputed matches, labels do not say what a specialist should have seen."""


@lru_cache(maxsize=1)
def trials(sample: Sample, loosely: bool = False) -> Array:
    """Models × images.

    The object is a claim of the truth's, or one that two other models share. A model also passes
    if its own surest box is confirmed half as well. In a video, an object counts in its first frame
    alone. `loosely` is for a fault that is already suspected: any other model's claim will do then,
    and every frame counts.
    """
    heard, scene, truth = sample.hearing, sample.scene, len(sample.models)
    assert scene.box is not None
    finds = (heard.in_class >= _IN_CLASS) | (heard.closest >= _ANY_CLASS)
    finds[heard.owner, np.arange(len(heard.owner))] = False
    backing = 2 * finds[truth] if sample.has_truth else finds.sum(axis=0)
    disputed = np.count_nonzero(finds & (heard.in_class < MATCH_IOU)) > _DISPUTED * finds.sum()
    shares = sample.said / np.maximum(sample.said.sum(axis=1, keepdims=True), 1)
    covered = (shares > _RARELY * shares.mean(axis=0))[:, scene.label[heard.row]]
    edges, outcomes = edges_of(scene.box[heard.row]), np.zeros((truth, len(sample.images)), np.intp)
    for model in sample.models:
        support = 3 * (heard.owner == truth) - 1 if sample.has_truth else backing - finds[model]
        claim = np.flatnonzero((heard.owner != model) & covered[model] & (support >= 1 - loosely))
        claim = claim[best_of(heard.place[claim], -support[claim])]
        own = np.flatnonzero(heard.owner == model)
        own = own[starts(heard.place[own])]
        backed = np.full(len(sample.images), -1)
        backed[heard.place[own]] = backing[own]
        backed = backed[heard.place[claim]]
        found = finds[model, claim] | (2 * backed > support[claim])
        outcome = np.where(found, FOUND, np.where(backed >= 0, WRONG, SILENT))
        if not loosely:
            again = iou_of(edges[:, claim[1:]], edges[:, claim[:-1]]) > _SAME_PLACE
            outcome[1:][again & (found[1:] == found[:-1])] = UNTRIED
            outcome[disputed & (outcome == SILENT)] = UNTRIED
        outcomes[model, heard.place[claim]] = outcome
    if scene.absent is not None:
        outcomes[scene.absent[:truth, sample.images]] = UNTRIED
    return outcomes
