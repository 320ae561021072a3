"""How a model's label and score follow from its embedding, so that tampering shows."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge

from abduce.fusion.learn.edr import FEWEST
from abduce.fusion.measure.numbers import logit
from abduce.fusion.measure.tampering import DISPUTED, EXACT, log_distance, read_label
from abduce.fusion.model.learned import Signature
from abduce.scene.data import Array

_COMPONENTS = 64
_SURE = 0.5
_SURE_WEIGHT = 0.1
"""Light rows mean a strong penalty, which keeps the probe off directions that training lacks."""
_TIGHT = 0.1
"""The score counts as following from the embedding if this much of its spread is left."""


def learn_signature(vectors: Array, label: Array, score: Array, classes: int) -> Signature | None:
    if len(label) < 3 * FEWEST or not vectors.std(axis=0).any():
        return None
    counts = np.bincount(label, None, classes)
    known = counts >= FEWEST
    centres = np.array(
        [vectors[label == n if known[n] else slice(None)].mean(axis=0) for n in range(classes)]
    )
    offsets = vectors - centres[label]
    axes = PCA(min(_COMPONENTS, *offsets.shape), random_state=0).fit(offsets)
    whitening = axes.components_.T / np.sqrt(
        axes.explained_variance_ + 0.05 * offsets.var() + 1e-12
    )
    distance = log_distance(centres, whitening, vectors, label)
    held_out = np.arange(len(label)) % 3 == 0
    heads = [
        _score_head(vectors[label == n], score[label == n], held_out[label == n])
        for n in range(classes)
    ]
    trial = Signature(
        centres=centres,
        whitening=whitening,
        usual_distance=(float(distance.mean()), float(distance.std()) + 1e-3),
        label_head=np.empty(0),
        known=known,
        frequency=(counts + 0.5) / (len(label) + classes / 2),
        contradictions=0.0,
        score_head=np.column_stack([head for head, _ in heads]),
        tolerance=np.array([tolerance for _, tolerance in heads]),
    )
    weight, judged_from, margin = np.ones(len(label)), 0.0, 0.0
    if _has_second_guesses(vectors, label):
        # Learn from the sure labels and judge only those. Such a probe errs more on a novel scene.
        weight = _SURE_WEIGHT * score**3 / max((score**3).mean(), 1e-12)
        judged_from, margin = _SURE, EXACT
    trial = replace(trial, label_head=_label_head(vectors, label, known, weight * ~held_out))
    tested = held_out & known[label] & (score >= judged_from)
    lead = read_label(trial, vectors[tested], label[tested])[1]
    return replace(
        trial,
        label_head=_label_head(vectors, label, known, weight),
        contradictions=float((lead > DISPUTED).mean()) + margin if len(lead) else 1.0,
        judged_from=judged_from,
    )


def _has_second_guesses(vectors: Array, label: Array) -> bool:
    """Whether the model often gives one embedding several labels."""
    marks = np.einsum("ij,j->i", vectors, np.sqrt(np.arange(2, vectors.shape[1] + 2)))
    order = np.argsort(marks)
    return bool(((np.diff(marks[order]) == 0) & (np.diff(label[order]) != 0)).mean() > 0.02)


def _label_head(vectors: Array, label: Array, known: Array, weight: Array) -> Array:
    head = np.zeros((vectors.shape[1] + 1, len(known)))
    rows = (weight > 0) & known[label]
    if len(np.unique(label[rows])) > 1:
        middle, spread = vectors.mean(axis=0), vectors.std(axis=0).mean()
        probe = LogisticRegression(max_iter=200)
        probe.fit((vectors[rows] - middle) / spread, label[rows], 3 * weight[rows])
        weights = probe.coef_.T / spread
        # With two classes, scikit-learn gives the second one's log-odds alone.
        columns = probe.classes_[-weights.shape[1] :]
        head[:, columns] = np.vstack([weights, probe.intercept_ - middle @ weights])
    return head


def _score_head(vectors: Array, score: Array, held_out: Array) -> tuple[Array, float]:
    """Most detectors end in a linear layer on the embedding, which this recovers."""
    width, usable = vectors.shape[1], (score > 0.01) & (score < 0.99)
    if min((usable & ~held_out).sum() - width, (usable & held_out).sum()) < FEWEST:
        return np.zeros(width + 1), np.inf
    odds, line = logit(score), Ridge(1e-4 * vectors.var() + 1e-12)
    line.fit(vectors[usable & ~held_out], odds[usable & ~held_out])
    gaps = np.abs(line.predict(vectors[usable & held_out]) - odds[usable & held_out])
    usual = float(np.quantile(gaps, 0.99))
    line.fit(vectors[usable], odds[usable])
    tolerance = 3 * usual + 0.01 if usual < _TIGHT * odds[usable].std() else np.inf
    return np.append(line.coef_, line.intercept_), tolerance
