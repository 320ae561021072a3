"""Label Vector Pools, and for each class a forest that tells a model's errors from its hits."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from abduce.fusion.learn.edr import FEWEST
from abduce.fusion.model.learned import Forests
from abduce.scene.data import Array

PROTOTYPES = 3
FOLDS = 3
_TREES = 24
_LEAVES = (8, 64)
"""The sizes of tree to choose from. Inference keeps a tree's leaves in one 64-bit word."""
_MOST_SAMPLES = 4000


def learn_pools(vectors: Array, label: Array) -> Array:
    """k-means prototypes of each class. A class with few detections keeps them all."""
    pools = []
    for number in np.unique(label):
        own = vectors[label == number]
        if len(distinct := np.unique(own[:1000], axis=0)) <= PROTOTYPES:
            pools.append(distinct)
        else:
            pools.append(KMeans(PROTOTYPES, n_init=1, random_state=0).fit(own).cluster_centers_)
    return np.concatenate(pools).astype(np.float32)


def learn_forests(
    features: Array, label: Array, wrong: Array, classes: int
) -> tuple[Forests, Array]:
    """The forests, and each row's out-of-fold error score.

    A class with too few hits or errors to cross-validate gets its smoothed error rate.
    """
    leaves = np.zeros((classes, _TREES, max(_LEAVES)), np.float32)
    scores, splits = np.zeros(len(label)), [np.empty((0, 6))]
    for number in range(classes):
        own = label == number
        errors, count = wrong[own].sum(), own.sum()
        if count < FEWEST or min(errors, count - errors) < FOLDS:
            scores[own] = leaves[number] = (errors + 1) / (count + 2)
            continue
        forest, scores[own] = _selected(features[own], wrong[own])
        for place, tree in enumerate(forest.estimators_):
            nodes, shares = _flattened(tree.tree_)
            leaves[number, place, : len(shares)] = shares
            splits.append(np.column_stack([np.tile((number, place), (len(nodes), 1)), nodes]))
    table = np.concatenate(splits)
    return Forests(table[:, :5].astype(np.int32), table[:, 5].copy(), leaves), scores


def _selected(features: Array, wrong: Array) -> tuple[RandomForestClassifier, Array]:
    """The forest with the best out-of-fold Brier score, and those scores."""
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    trials = []
    for size in _LEAVES if len(wrong) > 4 * max(_LEAVES) else _LEAVES[:1]:
        forest = RandomForestClassifier(
            _TREES,
            max_leaf_nodes=size,
            min_samples_leaf=3,
            max_samples=_MOST_SAMPLES if len(wrong) > 2 * _MOST_SAMPLES else None,
            random_state=0,
        )
        scores = cross_val_predict(forest, features, wrong, cv=folds, method="predict_proba")
        trials.append((forest, scores[:, 1]))
    forest, scores = min(trials, key=lambda trial: np.mean((trial[1] - wrong) ** 2))
    return forest.fit(features, wrong), scores


def _flattened(tree: Any) -> tuple[Array, list[float]]:
    """Each split as (feature, first left leaf, first right leaf, threshold), and the leaves."""
    left, right, value = tree.children_left, tree.children_right, tree.value[:, 0]
    nodes: list[tuple[float, ...]] = []
    shares: list[float] = []

    def visit(node: int) -> None:
        if left[node] < 0:
            shares.append(value[node, 1] / value[node].sum())
            return
        first = len(shares)
        visit(left[node])
        nodes.append((tree.feature[node], first, len(shares), tree.threshold[node]))
        visit(right[node])

    visit(0)
    return np.array(nodes).reshape(-1, 4), shares
