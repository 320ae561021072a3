"""What a detection's own embedding says about its label, its score and its strangeness."""

import numpy as np

from abduce.fusion.measure.numbers import logit, sigmoid, total
from abduce.fusion.model.learned import Learned, Signature
from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of, overlaps
from abduce.scene.parts import by_model
from abduce.support.bundles import bundle

DISPUTED = 2.0
"""The log-odds for another class at which a label counts as contradicted."""
_RARE_TAMPERING = 1e-4
CLEAR_TAMPERING = 0.005
EXACT = 0.01
"""Labels follow from the embedding if fewer than this share are contradicted in training."""
_ODD_SCORES = 0.002
_BLOCK = 1 << 12


@bundle
class Inspection:
    """A value for each row. Rows with no embedding raise no suspicion."""

    likely: Array
    """The label that the embedding points to."""
    lead: Array
    """Its log-odds against the reported label."""
    mismatch: Array
    """2 × rows: whether the embedding gives another score, as the reported and as the likely."""
    strangeness: Array
    """The distance from that label's pool, in standard deviations of the training data."""
    tally: Array
    """3 × models: contradicted labels, all that were judged, and scores that fit neither label."""


def inspect(learned: Learned, scene: Scene) -> Inspection:
    count = len(scene)
    likely, lead, strangeness = scene.label.copy(), np.zeros(count), np.zeros(count)
    mismatch, tally = np.zeros((2, count), bool), np.zeros((3, len(scene.models)), np.int64)
    signatures = [
        learned.member(name).signature if name in scene.embeddings else None
        for name in scene.models
    ]
    if not any(signatures):
        return Inspection(likely, lead, mismatch, strangeness, tally)

    expected, judged = np.zeros((2, count)), np.zeros(count, bool)
    tolerance = np.full((len(signatures), len(scene.classes)), np.inf)
    known = np.zeros(tolerance.shape, bool)
    for name, span in by_model(scene):
        model = scene.model[span.start]
        if (signature := signatures[model]) is None:
            continue
        tolerance[model], known[model] = signature.tolerance, signature.known
        mean, spread = signature.usual_distance
        judged[span] = scene.score[span] >= signature.judged_from
        for start in range(span.start, span.stop, _BLOCK):
            rows = slice(start, min(start + _BLOCK, span.stop))
            vectors = scene.embeddings[name].take(scene.row[rows], axis=0).astype(float)
            likely[rows], lead[rows] = read_label(signature, vectors, scene.label[rows])
            scores = vectors @ signature.score_head[:-1] + signature.score_head[-1]
            expected[:, rows] = scores[np.arange(len(scores)), (scene.label[rows], likely[rows])]
            distance = log_distance(signature.centres, signature.whitening, vectors, likely[rows])
            strangeness[rows] = (distance - mean) / spread

    likely, lead = np.where(judged, likely, scene.label), lead * judged
    expected[1] = np.where(judged, expected[1], expected[0])
    tolerance, score = tolerance[scene.model, (scene.label, likely)], scene.score
    # Near 0 and 1, rounding alone moves the logit far.
    mismatch = np.abs(expected - logit(score)) > tolerance + 1e-3 / (score * (1 - score) + 1e-9)
    # A rare label counts as contradicted only if the score is exactly that of another class.
    testable = known[scene.model, scene.label] | (np.isfinite(tolerance[1]) & ~mismatch[1])
    tally[0] = np.bincount(scene.model[testable & (lead > DISPUTED)], None, len(signatures))
    tally[1] = np.bincount(scene.model[judged], None, len(signatures))
    tally[2] = np.bincount(scene.model[mismatch.all(axis=0)], None, len(signatures))
    return Inspection(likely, lead, mismatch, strangeness, tally)


def shows_forgery(tally: Array) -> bool:
    """Whether more scores fail to follow from their embeddings than do in a sound scene."""
    return bool(tally[2].sum() > 1 + _ODD_SCORES * tally[1].sum())


def read_label(signature: Signature, vectors: Array, reported: Array) -> tuple[Array, Array]:
    """The likeliest known label of each embedding, and its log-odds against the reported one."""
    if not (known := np.count_nonzero(signature.known)):
        return reported, np.zeros(len(reported))
    odds = vectors @ signature.label_head[:-1]
    odds += np.where(signature.known, signature.label_head[-1], -np.inf)
    likely, rows = odds.argmax(axis=1), np.arange(len(reported))
    lead = odds[rows, likely] - odds[rows, reported]
    if known == len(signature.known):
        return likely, lead
    # The embedding says nothing about a class that training hardly saw, but its rarity does.
    return likely, np.where(signature.known[reported], lead, -np.log(signature.frequency[reported]))


def log_distance(centres: Array, whitening: Array, vectors: Array, label: Array) -> Array:
    offset = vectors @ whitening
    offset -= (centres @ whitening).take(label, axis=0)
    return np.log(np.einsum("ij,ij->i", offset, offset) + 1e-6)


def tampering_rates(learned: Learned, models: tuple[str, ...], tally: Array) -> Array:
    """For each model, the share of its labels that are contradicted beyond the usual."""
    signatures = [learned.member(name).signature for name in models]
    usual = np.array([1.0 if s is None else s.contradictions for s in signatures])
    contradicted, labels, _ = tally
    return np.maximum((contradicted - 1) / np.maximum(labels, 1) - 2 * usual - _RARE_TAMPERING, 0)


def changed(learned: Learned, scene: Scene, inspection: Inspection, rates: Array) -> Array:
    """For each row, the probability that its label was changed from the likely one."""
    chance = np.zeros(len(scene))
    differs = inspection.likely != scene.label
    for name, span in by_model(scene) if differs.any() else ():
        rows = span.start + np.flatnonzero(differs[span])
        signature = learned.member(name).signature
        if signature is None or not len(rows):
            continue
        # Without clear signs of tampering, a rare label is taken at its word.
        rate = rates[scene.model[rows]]
        rate = np.where(
            signature.known[scene.label[rows]],
            rate + _RARE_TAMPERING * (signature.contradictions < EXACT),
            rate * (rate > CLEAR_TAMPERING),
        )
        prior = logit(rate / max(len(scene.classes) - 1, 1), 1e-12)
        chance[rows] = sigmoid(prior + inspection.lead[rows]) * (rate > 0)
    return chance


def witnessed(scene: Scene, label: Array, mismatch: Array, least: float) -> tuple[Array, Array]:
    """Rows whose score and embedding do not match and whose label sound models dispute.

    Returns them with the label that those models give the same object most strongly. Their boxes
    need the `least` IoU.
    """
    if scene.box is None or not mismatch.any():
        return np.empty(0, np.intp), np.empty(0, np.intp)
    near = np.flatnonzero(np.bincount(scene.image, mismatch)[scene.image])
    first, second, ratio = overlaps(scene.image[near], scene.box[near], least)
    row, witness = near[np.append(first, second)], near[np.append(second, first)]
    heard = mismatch[row] & ~mismatch[witness] & (scene.model[row] != scene.model[witness])
    row, witness = row[heard], witness[heard]
    claims, claim = np.unique(row * len(scene.classes) + label[witness], return_inverse=True)
    weight = total(claim, np.tile(ratio, 2)[heard] * scene.score[witness], len(claims))
    row, said = np.divmod(
        claims[best_of(claims // len(scene.classes), -weight)], len(scene.classes)
    )
    return row[said != label[row]], said[said != label[row]]
