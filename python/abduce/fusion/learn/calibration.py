"""What a model's score and its silence are worth, and how many ghosts it usually sees."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from abduce.fusion.measure.numbers import total
from abduce.fusion.measure.reliability import score_features
from abduce.scene.data import Array

_PRIOR_ROWS = 100
_CLASS_SCALE = 0.5
"""Below 1, this draws the offsets of rare classes towards the common one."""


def one_hot(places: Array, amounts: Array, size: int) -> sparse.csr_matrix:
    """A row for each column of `places`, holding `amounts` there."""
    rows = np.tile(np.arange(places.shape[1]), len(places))
    return sparse.csr_matrix((amounts.ravel(), (rows, places.ravel())), (places.shape[1], size))


def with_prior(stated: Array, right: Array) -> tuple[Array, Array, Array]:
    """Probabilities, outcomes and weights, with a few rows added that take the first at their word.

    Those decide where real rows are lacking.
    """
    more, outcome = np.tile([0.1, 0.5, 0.9], 2), np.repeat([True, False], 3)
    weight = np.append(np.ones(len(stated)), 2 * np.where(outcome, more, 1 - more))
    return np.append(stated, more), np.append(right, outcome), weight


def learn_calibration(score: Array, label: Array, right: Array, classes: int) -> Array:
    stated, outcome, weight = with_prior(score, right)
    offsets = one_hot(label[None], np.full(len(label), _CLASS_SCALE), classes)
    offsets.resize(len(stated), classes)
    features = sparse.hstack([score_features(stated).T, offsets], "csr")
    line = LogisticRegression(max_iter=300).fit(features, outcome, weight)
    weights = line.coef_[0]
    # A higher score must never be worth less.
    slopes = np.diff(np.maximum(np.cumsum(weights[:3]), 0.01), prepend=0)
    if not np.allclose(slopes, weights[:3]) and len(score):
        line.intercept_ += (weights[:3] - slopes) @ score_features(score).mean(axis=1)
    return np.append(slopes, line.intercept_ + _CLASS_SCALE * weights[3:])


def learn_ghosts(image: Array, label: Array, probability: Array, shape: tuple[int, int]) -> Array:
    """For each class, the line that gives an image's ghosts from its true detections."""
    cell, size = image * shape[1] + label, shape[0] * shape[1]
    true, ghosts = (total(cell, p, size).reshape(shape) for p in (probability, 1 - probability))
    covariance = ((true - true.mean(axis=0)) * ghosts).mean(axis=0)
    each = np.maximum(covariance / (true.var(axis=0) + 1e-3), 0)
    return np.array([np.maximum(ghosts.mean(axis=0) - each * true.mean(axis=0), 0), each])


def learn_standing(label: Array, right: Array, probability: Array, objects: Array) -> Array:
    """For each class, the cube of the model's best F1, drawn towards its F1 on all classes.

    So silence counts for little from a model that misses much, or never met the class.
    """
    order = np.argsort(-probability, kind="stable")
    # Only between different probabilities can a threshold fall.
    ends = np.flatnonzero(np.diff(probability[order], append=-1))
    f1 = np.append(0, 2 * np.cumsum(right[order])[ends] / (ends + 1 + objects.sum()))
    kept = order[: np.append(0, ends + 1)[f1.argmax()]]
    hits, said = (
        np.bincount(label[rows], None, len(objects)) for rows in (kept[right[kept]], kept)
    )
    own = (2 * hits + _PRIOR_ROWS * f1.max()) / (said + objects + _PRIOR_ROWS)
    return (own * np.where(np.bincount(label, None, len(objects)) > 0, 1, 0.5)) ** 3 + 1e-4
