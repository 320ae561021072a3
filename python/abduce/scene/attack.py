"""The coordinated label flip: several models are made to agree on one wrong class."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of, target_overlaps
from abduce.scene.parts import targets_of
from abduce.support.errors import InputError


def flip_labels(
    scene: Scene, rate: float, *, models: int = 3, forge: bool = False, seed: int = 0
) -> Scene:
    """The scene after an attack on each true object with probability `rate`.

    For each such object, one wrong class and `models` models are drawn, and those models' boxes on
    it take that class. Boxes and scores stay. So do embeddings, unless the attacker can `forge`
    them from the same model's confident detections of the wrong class.
    """
    if not 0 <= rate <= 1:
        raise InputError(f"the flip rate is {rate:g}; give a share from 0 to 1")
    if models < 1:
        raise InputError(f"cannot attack {models} models; give 1 or more")
    if rate and len(scene.classes) < 2:
        raise InputError("the attack needs a wrong class to flip to, and there is only one class")
    if not rate:
        return scene
    targets = targets_of(scene)
    rng = np.random.default_rng(seed)
    count, classes = len(targets.image), len(scene.classes)
    wrong = (targets.label + rng.integers(1, classes, count)) % classes
    drawn = rng.random((count, len(scene.models))).argsort(axis=1) < models
    victim = drawn & (rng.random((count, 1)) < rate)

    plain = replace(targets, crowd=np.zeros(count, bool))
    row, target, overlap = target_overlaps(scene.image, scene.box, plain)
    struck = np.flatnonzero(victim[target, scene.model[row]])
    struck = struck[best_of(row[struck], -overlap[struck])]
    flipped, label = row[struck], scene.label.copy()
    label[flipped] = wrong[target[struck]]
    embeddings = _forged(scene, flipped, label, rng) if forge else scene.embeddings
    return replace(scene, label=label, embeddings=embeddings)


def _forged(scene: Scene, flipped: Array, label: Array, rng: Generator) -> dict[str, Array]:
    """Give each flipped row a blend of two embeddings from the surer half of its new class."""
    forged = {}
    for name, clean in scene.embeddings.items():
        own = scene.model == scene.models.index(name)
        ranked = np.flatnonzero(own)[np.lexsort((-scene.score[own], scene.label[own]))]
        edges = np.searchsorted(scene.label[ranked], np.arange(len(scene.classes) + 1))
        rows = flipped[own[flipped] & (np.diff(edges)[label[flipped]] > 0)]
        low, high = edges[label[rows]], edges[label[rows] + 1]
        donors = rng.integers(low, (low + high) // 2 + 1, (2, len(rows)))
        first, second = clean[scene.row[ranked[donors]]]
        share = rng.uniform(0.1, 0.5, (len(rows), 1))
        forged[name] = clean.copy()
        forged[name][scene.row[rows]] = first + share * (second - first)
    return forged
