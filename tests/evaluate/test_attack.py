from dataclasses import replace

import numpy as np
import pytest

from abduce.scene.attack import flip_labels
from abduce.support.errors import InputError
from evaluate.scenes import one_image

OBJECTS = [("abc"[n % 3], 20 * n) for n in range(300)]


@pytest.fixture(scope="module")
def scene():
    """Four faultless models and a ghost each. An embedding is its class number."""
    rows = [(name, left, 0.9) for name, left in OBJECTS] + [("a", 9000, 0.1)]
    scene = one_image(OBJECTS, **dict.fromkeys("pqrs", rows))
    embedding = np.array([["abc".index(row[0])] for row in rows], float)
    return replace(scene, embeddings=dict.fromkeys("pqrs", embedding))


@pytest.mark.parametrize(("models", "struck"), [(1, 1), (3, 3), (9, 4)])
def test_the_drawn_models_agree_on_one_wrong_class(scene, models, struck):
    attacked = flip_labels(scene, 0.6, models=models)
    changed = attacked.label != scene.label
    left = scene.box[changed, 0]
    places, counts = np.unique(left, return_counts=True)
    assert set(counts) == {struck}
    assert len(set(zip(left, attacked.label[changed], strict=True))) == len(places)
    assert len(places) / len(OBJECTS) == pytest.approx(0.6, abs=0.08)
    assert 9000 not in places
    assert attacked.embeddings is scene.embeddings


def test_forged_embeddings_look_like_the_wrong_class(scene):
    attacked = flip_labels(scene, 1, forge=True)
    own = scene.model == 2
    np.testing.assert_array_equal(attacked.embeddings["r"][scene.row[own], 0], attacked.label[own])
    np.testing.assert_array_equal(scene.embeddings["r"][scene.row[own], 0], scene.label[own])


def test_the_seed_decides(scene):
    first, again, other = (flip_labels(scene, 0.5, seed=seed).label for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(("rate", "models"), [(90, 3), (float("nan"), 3), (0.5, 0)])
def test_an_impossible_attack_is_refused(scene, rate, models):
    with pytest.raises(InputError):
        flip_labels(scene, rate, models=models)
