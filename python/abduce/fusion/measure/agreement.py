"""What the models' agreement on a scene says about each of them, with no labels at all."""

from dataclasses import dataclass

import numpy as np

from abduce.fusion.measure.candidates import Candidates
from abduce.fusion.measure.numbers import largest, logit, total
from abduce.scene.data import Array, Scene

_PRIOR_OBJECTS = 10
"""Models count as sound equals until more objects than this tell them apart."""
_USUAL = 0.8
"""The score that sound models give an object, for each unit of score that another gives it."""
_LEAST = 0.3
"""Confirmation below this share of the usual lowers the odds no further."""
_ODDS_POWER, _STANDING_POWER, _ONSET = 8, 4, 5


@dataclass(frozen=True)
class Agreement:
    standing: Array
    """Each model's share of the vote."""
    knows: Array
    """Models × classes: near 0 for a class that others often see and the model never predicts."""
    overconfidence: Array
    """By how much the log-odds are too high: models × classes, or one column for them all."""


def agreement(scene: Scene, candidates: Candidates) -> Agreement:
    models, classes = len(scene.models), len(scene.classes)
    rows, scores = candidates.speakers, np.zeros((models, len(candidates)))
    scores[scene.model[rows], candidates.of_row[rows]] = scene.score[rows]
    pair = scene.model * classes + scene.label
    predicted = np.bincount(pair, None, models * classes).reshape(models, classes)
    objects = total(candidates.label, scores.max(axis=0, initial=0) ** 2, classes)
    knows = np.where((predicted == 0) & (objects > _PRIOR_OBJECTS), 1e-6, 1)
    equals = np.full(models, 1 / models)
    if models < 3:  # When two disagree, nothing says which is wrong.
        return Agreement(equals, knows, np.zeros((models, 1)))
    if scene.box is None:  # A classifier that has collapsed gives most items the same few labels.
        usual = (np.median(predicted, axis=0) + _PRIOR_OBJECTS) / (predicted + _PRIOR_OBJECTS)
        stated = total(pair, scene.score, predicted.size).reshape(models, -1) / predicted.clip(1)
        return Agreement(equals, knows, logit(stated) - logit(stated * usual.clip(0, 1) ** 2))

    say = knows[:, candidates.label]
    if scene.absent is not None:
        say = np.where(scene.absent[:, candidates.image], 1e-6, say)
    standing = _finding(scores, say)
    seen = np.array([largest(candidates.object, own, len(candidates)) for own in scores])
    together, alone = _unconfirmed(scores, seen[:, candidates.object], say, standing)
    # While the models agree as usual, one that sees more than the rest is often the best of them.
    onset = min(_ONSET * together, 1)
    standing = standing * np.exp(-_STANDING_POWER * onset * alone)
    excess = _ODDS_POWER * (together + onset * alone) / 2
    return Agreement(standing / standing.sum(), knows, excess[:, None])


def _of_others(scores: Array, weights: Array) -> tuple[Array, Array]:
    """For each model and candidate, the other models' mean score, and their part of the weight."""
    rest, said = weights.sum(axis=0) - weights, weights * scores
    return (said.sum(axis=0) - said) / np.maximum(rest, 1e-12), rest / weights.sum(axis=0)


def _finding(scores: Array, say: Array) -> Array:
    """In proportion to the square of each model's mean score on what the others agree on."""
    agreed = say * _of_others(scores, say)[0] ** 2
    found = (scores * agreed).sum(axis=1) + _USUAL * _PRIOR_OBJECTS
    standing = (found / (agreed.sum(axis=1) + _PRIOR_OBJECTS)) ** 2
    return standing / standing.sum()


def _unconfirmed(scores: Array, seen: Array, say: Array, standing: Array) -> tuple[float, Array]:
    """How far confirmation falls short of the usual, as a logarithm: overall, and for each model.

    Ghosts show as objects that no other model has `seen`, under any label. A model that finds
    little has little standing, and so cannot refute.
    """
    others, heard = _of_others(seen, say * standing[:, None])
    confirmed, claimed = ((scores * heard * other).sum(axis=1) for other in (others, scores))

    def shortfall(confirmed: Array, claimed: Array) -> Array:
        share = (confirmed / _USUAL + _PRIOR_OBJECTS) / (claimed + _PRIOR_OBJECTS)
        return -np.log(np.clip(share, _LEAST, 1))

    return float(shortfall(standing @ confirmed, standing @ claimed)), shortfall(confirmed, claimed)
