"""The paper's error probability: a forest's verdict on distances to the Label Vector Pools."""

import numpy as np

from abduce.fusion.model.learned import Forests, Learned
from abduce.scene.data import Array, Scene
from abduce.scene.parts import by_model
from abduce.support.errors import InputError

_BLOCK = 1 << 13
_ALL_LEAVES = np.uint64(2**64 - 1)


def features(scene: Scene, name: str, rows: Array, pools: Array | None) -> Array:
    """Distances to every prototype or, for a model with no pools, score and box geometry."""
    if pools is not None:
        if name not in scene.embeddings:
            raise InputError(
                f"{name} was fitted with embeddings, which its error score needs: "
                f"put {name}.npy beside its predictions"
            )
        vectors = scene.embeddings[name][scene.row[rows]].astype(float)
        squares = (vectors**2).sum(1)[:, None] - 2 * vectors @ pools.T + (pools**2).sum(1)
        return np.sqrt(np.maximum(squares, 0)).astype(np.float32)
    columns = [scene.score[rows]]
    if scene.box is not None:
        x, y, width, height = scene.box[rows].T
        columns += [width, height, width * height, width / height, x + width / 2, y + height / 2]
    return np.column_stack(columns).astype(np.float32)


def error_scores(learned: Learned, scene: Scene, label: Array) -> Array:
    """For each row, the probability that it is wrong to give it `label`."""
    scores = 1 - scene.score
    for name, span in by_model(scene):
        member = learned.member(name)
        if member.forests is None:
            continue
        for number in np.unique(label[span]).tolist():
            own = span.start + np.flatnonzero(label[span] == number)
            forest = _Forest(member.forests, number)
            for rows in np.split(own, range(_BLOCK, len(own), _BLOCK)):
                scores[rows] = forest(features(scene, name, rows, member.pools))
    return scores


class _Forest:
    """One class's trees, evaluated a feature at a time in place of a node at a time.

    A tree's leaves are the bits of a word. Each test that sends a row to the right clears the
    leaves on its left, and the row ends at the lowest leaf that is left (Lucchese et al. 2015).
    """

    def __init__(self, forests: Forests, label: int) -> None:
        own = forests.splits[:, 0] == label
        _, tree, feature, left, right = forests.splits[own].T.astype(np.uint64)
        thresholds = forests.thresholds[own]
        self.leaves = forests.leaves[label]
        kept = ~((np.uint64(1) << right) - (np.uint64(1) << left))
        self.tables = []
        for column in np.unique(feature).tolist():
            nodes = np.flatnonzero(feature == column)
            nodes = nodes[np.argsort(thresholds[nodes])]
            table = np.full((len(nodes) + 1, len(self.leaves)), _ALL_LEAVES)
            table[np.arange(1, len(table)), tree[nodes]] = kept[nodes]
            self.tables.append((column, thresholds[nodes], np.bitwise_and.accumulate(table)))

    def __call__(self, values: Array) -> Array:
        open_leaves = np.full((len(values), len(self.leaves)), _ALL_LEAVES)
        for column, thresholds, table in self.tables:
            open_leaves &= table.take(np.searchsorted(thresholds, values[:, column]), axis=0)
        leaf = np.bitwise_count(~open_leaves & (open_leaves - np.uint64(1)))
        return self.leaves[np.arange(len(self.leaves)), leaf].mean(axis=1)
