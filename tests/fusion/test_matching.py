import itertools

import numpy as np
import pytest

from abduce.scene import matching
from abduce.scene.data import Targets


def boxes(seed, count=150):
    rng = np.random.default_rng(seed)
    box = np.hstack([rng.integers(-10, 30, (count, 2)), rng.integers(5, 25, (count, 2))])
    return rng.integers(0, 3, count), box.astype(float), rng.integers(1, 20, count) / 20


def iou(one, other):
    return matching.iou(one[None], other[None])[0]


@pytest.mark.parametrize("seed, least", [(0, 0.5), (1, 0.1), (2, 0.0)])
def test_the_sweep_finds_every_overlap_once(seed, least, monkeypatch):
    monkeypatch.setattr(matching, "_BATCH", 50)
    image, box, _ = boxes(seed, 90)
    first, second, _ = matching.overlaps(image, box, least)
    expected = [
        (a, b)
        for a, b in itertools.combinations(range(90), 2)
        if image[a] == image[b] and iou(box[a], box[b]) >= max(least, 1e-9)
    ]
    assert sorted(tuple(sorted(pair)) for pair in zip(first, second, strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_leaders_are_those_of_greedy_suppression(seed):
    image, box, score = boxes(seed)
    kept = []
    for row in np.argsort(-score, kind="stable"):
        if all(image[row] != image[k] or iou(box[row], box[k]) < 0.5 for k in kept):
            kept.append(row)
    first, second, _ = matching.overlaps(image, box, 0.5)
    assert np.flatnonzero(matching.leaders(score, first, second)).tolist() == sorted(kept)
    objects = matching.group(image, box, score, 0.5)
    leader = {objects[row]: row for row in kept}
    assert len(leader) == len(kept) == objects.max() + 1
    assert all(iou(box[row], box[leader[objects[row]]]) >= 0.5 for row in range(len(box)))


def test_a_wrong_class_that_overlaps_more_does_not_take_the_truth():
    truth = Targets(np.array([0]), np.array([0]), np.array([[0.0, 0, 10, 10]]), np.array([False]))
    box = np.array([[0.0, 0, 10, 10], [1, 1, 10, 10]])
    matched, _ = matching.match(
        np.zeros(2, int), np.array([1, 0]), box, np.array([0.9, 0.5]), truth
    )
    assert matched.tolist() == [-1, 0]
