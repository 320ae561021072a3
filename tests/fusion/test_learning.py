"""The parts of `fit`, each against a plain statement of what it should do."""

import numpy as np
import pytest

from abduce.fusion.learn import edr, error_detector
from abduce.fusion.learn.calibration import learn_calibration, learn_standing
from abduce.fusion.learn.signature import learn_signature
from abduce.fusion.measure.error_scores import _Forest
from abduce.fusion.measure.numbers import sigmoid
from abduce.fusion.measure.reliability import calibrated
from abduce.fusion.measure.tampering import read_label


@pytest.mark.parametrize("seed", range(5))
def test_the_learner_takes_the_lowest_threshold_within_the_cap(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 1001, 600)
    wrong = rng.random(600) < values / 1000
    rules = edr.learn_thresholds("car", values, wrong, objects=400).rules
    assert len(rules) > 8
    for rule in rules:
        within = [
            t for t in range(10, 1000, 10) if (~wrong)[values >= t].sum() <= 0.4 * rule.epsilon
        ]
        assert rule.right == (~wrong)[values >= rule.limit].sum() <= 0.4 * rule.epsilon
        if rule.epsilon <= 500:  # Beyond that, too little is left for precision to keep rising.
            assert rule.wrong == wrong[values >= min(within)].sum()
    assert [rule.limit for rule in rules] == sorted((rule.limit for rule in rules), reverse=True)


def test_conditions_are_joined_by_or_and_must_raise_precision():
    wrong = np.arange(40) < 20
    spans = [(0, 8), (6, 12), (16, 25), (30, 31)]  # The third flags 4 wrong and 5 right.
    conditions = np.array([(np.arange(40) >= a) & (np.arange(40) < b) for a, b in spans])
    assert edr.select(conditions, wrong, most_right=0) == [0, 1]
    assert edr.select(conditions, wrong, most_right=5) == [0, 1, 2]
    assert edr.select(conditions[2:], wrong, most_right=20) == []


@pytest.mark.parametrize("wrong", [np.ones(50, bool), np.zeros(50, bool), np.array([True, False])])
def test_no_rule_without_both_hits_and_errors_to_learn_from(wrong):
    assert edr.learn_thresholds("car", np.where(wrong, 900, 100), wrong, 50).rules == ()


def test_stored_forests_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    features, fresh = rng.normal(size=(2, 400, 5)).astype(np.float32)
    wrong = features[:, 0] * features[:, 1] + rng.normal(0, 0.3, 400) > 0
    forests, out_of_fold = error_detector.learn_forests(features, np.zeros(400, int), wrong, 2)
    reference, _ = error_detector._selected(features, wrong)
    assert _Forest(forests, 0)(fresh) == pytest.approx(reference.predict_proba(fresh)[:, 1], 1e-5)
    assert _Forest(forests, 1)(fresh) == pytest.approx(0.5)
    in_sample = _Forest(forests, 0)(features)
    assert np.abs(out_of_fold - wrong).mean() > np.abs(in_sample - wrong).mean()


def test_pools_hold_three_prototypes_or_all_that_a_class_has():
    rng = np.random.default_rng(0)
    vectors = np.vstack([rng.normal(np.repeat([[0], [10], [20]], 30, 0), 0.1), [[50], [60]]])
    pools = error_detector.learn_pools(vectors, np.repeat([0, 2], [90, 2]))
    assert sorted(pools[:, 0]) == pytest.approx([0, 10, 20, 50, 60], abs=0.1)


def test_calibration_finds_what_a_score_is_worth():
    rng = np.random.default_rng(0)
    score, label = rng.uniform(0.3, 1, 6000), rng.integers(0, 2, 6000)
    truly = score**3 * np.where(label, 0.5, 1)
    weights = learn_calibration(score, label, rng.random(6000) < truly, 3)
    found = sigmoid(calibrated(weights[None], np.zeros(6000, int), label, score))
    assert np.abs(found - truly).mean() < 0.05


def test_a_model_has_little_standing_on_a_class_that_it_misses():
    standing = learn_standing(
        np.zeros(500, int), np.ones(500, bool), np.ones(500), np.array([500, 500])
    )
    assert standing[0] > 100 * standing[1] > 0


@pytest.mark.parametrize("classes", [2, 4])
def test_the_signature_recovers_a_linear_head(classes):
    rng = np.random.default_rng(0)
    vectors, head = rng.normal(size=(1500, 6)), rng.normal(size=(6, classes)) / 2
    label, score = (vectors @ head).argmax(1), sigmoid((vectors @ head).max(1))
    signature = learn_signature(vectors, label, score, classes)
    likely, lead = read_label(signature, vectors, (label + 1) % classes)
    assert (likely == label).mean() > 0.97 and np.median(lead) > 5
    assert signature.score_head[:-1] == pytest.approx(head, abs=0.01)
    unrelated = learn_signature(vectors, label, rng.random(1500), classes)
    assert np.isfinite(signature.tolerance).all() and np.isinf(unrelated.tolerance).all()
