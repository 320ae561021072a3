"""How often the models name rival labels for one object, as they are reported."""

import numpy as np

from abduce.fusion.measure.candidates import Candidates
from abduce.fusion.measure.numbers import largest
from abduce.fusion.measure.reliability import Reliability
from abduce.scene.data import Array, Scene

_SURE_PREDICTION, _SURE_OBJECT = 0.5, 0.25
_OUTVOTING, _DISPUTING = 1.5, 0.4
"""A rival with this multiple of a label's vote outvotes it, or at least disputes it."""
_SPARE_VOTES = 10
"""Added to each pair's sure votes, so that a few prove nothing."""


def rival_vote(candidates: Candidates) -> Array:
    one, other, _ = candidates.rivals
    same = candidates.object[one] == candidates.object[other]
    return largest(one[same], candidates.vote[other[same]], len(candidates))


def disagreement(scene: Scene, reliability: Reliability, candidates: Candidates) -> Array:
    """4 × models × classes: sure votes, those outvoted, sure objects, those disputed."""
    shape = (len(scene.models), len(scene.classes))
    vote, rival = candidates.vote, rival_vote(candidates)
    sure = candidates.speakers[reliability.probability[candidates.speakers] > _SURE_PREDICTION]
    own = candidates.of_row[sure]
    pair = scene.model[sure] * shape[1] + candidates.label[own]
    leading = (vote > _SURE_OBJECT) & (vote >= rival)
    counted = (
        pair,
        pair[rival[own] > _OUTVOTING * vote[own]],
        candidates.label[leading],
        candidates.label[leading & (rival > _DISPUTING * vote)],
    )
    return np.array([np.bincount(n, None, shape[0] * shape[1]) for n in counted]).reshape(4, *shape)


def dispute(tally: Array) -> float:
    """The share of sure objects that have a strong rival label, less a margin for chance."""
    objects, disputed = tally[2:].sum(axis=(1, 2)).tolist()
    return max(disputed - 1, 0) / max(objects, 1)


def outvoted(tally: Array) -> Array:
    """Models × classes: how much more often a pair is outvoted than the median model is."""
    share = tally[1] / (tally[0] + _SPARE_VOTES)
    return np.maximum(share - np.sort(share, axis=0)[len(share) // 2], 0)
