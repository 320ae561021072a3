"""What each reason is worth: a logistic regression over the reasons that the rules derive."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from abduce.fusion.learn.examples import ReasonExamples
from abduce.fusion.measure.numbers import sigmoid
from abduce.program.language.terms import SCALE
from abduce.program.relations import text_of
from abduce.scene.data import Array

_STIFFNESS = 1.0
"""How strongly a weight is drawn to its prior: as if that were known to one unit of log-odds."""
_FAMILY_STIFFNESS = 4.0
"""The same for a reason with arguments, of which there are many, each with few examples."""


@dataclass(frozen=True)
class Worth:
    name: str
    """A term, as clingo prints it."""
    weight: int
    right: int
    """The right candidates in training for which the reason holds."""
    wrong: int


def learn_weights(
    parts: Sequence[ReasonExamples], priors: Mapping[str, int], fixed: Collection[str]
) -> list[Worth]:
    """For each reason that holds anywhere, other than the `fixed` ones, which keep their priors."""
    starts = np.cumsum([0, *(len(part.right) for part in parts)])
    row = np.concatenate([part.row + start for part, start in zip(parts, starts, strict=False)])
    codes, column = _numbered(np.concatenate([part.name for part in parts]))
    if not (names := list(map(text_of, codes))):
        return []
    degree = np.concatenate([part.degree for part in parts])
    right = np.concatenate([part.right for part in parts])
    importance = np.repeat([part.importance for part in parts], np.diff(starts))
    matrix = sparse.csr_matrix((degree, (row, column)), (len(right), len(names)))

    prior = np.array([priors.get(name, 0) / SCALE for name in names])
    free = np.flatnonzero([name not in fixed for name in names])
    stiffness = np.array([_FAMILY_STIFFNESS if "(" in names[n] else _STIFFNESS for n in free])
    weights = prior[free] + _shifts(matrix[:, free], matrix @ prior, right, importance, stiffness)

    counted = (importance[row] == 1) & (degree != 0)
    hits, holds = (
        np.bincount(column[c], None, len(names)) for c in (counted & right[row], counted)
    )
    return [
        Worth(names[n], round(SCALE * weight), int(hits[n]), int(holds[n] - hits[n]))
        for n, weight in zip(free.tolist(), weights.tolist(), strict=True)
    ]


def _numbered(codes: Array) -> tuple[list[int], Array]:
    """The different terms in the order of their text, which is the same in every process."""
    different = sorted(np.unique(codes).tolist(), key=text_of)
    order = np.argsort(different)
    return different, order[np.searchsorted(np.array(different, np.int64)[order], codes)]


def _shifts(
    matrix: sparse.csr_matrix, offset: Array, right: Array, importance: Array, stiffness: Array
) -> Array:
    """The changes of weight that best explain the outcomes.

    scikit-learn's regression has no offset, and one penalty for all weights.
    """
    if not matrix.shape[1]:
        return np.empty(0)
    chance = sigmoid(offset)
    # On these scales every weight has about the same curvature, which the search needs to be quick.
    scale = (matrix.power(2).T @ (importance * (chance * (1 - chance) + 0.01)) + stiffness) ** -0.5
    sign, turned = np.where(right, -1.0, 1.0), matrix.T

    def loss(point: Array) -> tuple[float, Array]:
        shift = point * scale
        margin = sign * (offset + matrix @ shift)
        slope = turned @ (importance * sign * sigmoid(margin)) + stiffness * shift
        return importance @ np.logaddexp(0, margin) + stiffness @ shift**2 / 2, slope * scale

    options = {"maxiter": 400, "maxcor": 30, "ftol": 1e-8}
    found = optimize.minimize(
        loss, np.zeros(len(scale)), method="L-BFGS-B", jac=True, options=options
    )
    return found.x * scale
