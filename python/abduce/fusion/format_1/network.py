"""Running a network of format 1 on candidates' features."""

from dataclasses import dataclass

import numpy as np

from abduce.fusion.model.learned import Network
from abduce.scene.data import Array


@dataclass(frozen=True)
class Features:
    measures: Array
    """Measures × candidates. The first is the logit of the vote."""
    indicators: Array
    """For each candidate, a few places in a long vector that is otherwise zero."""
    amounts: Array
    """What those places hold."""
    places: int
    names: tuple[str, ...]
    """Of the measures. A name repeats for a measure that each model has."""


def log_odds(network: Network, features: Features) -> Array:
    """Outside the range of training, only the vote goes on counting."""
    low, high = network.limits[:, :, None]
    measures = np.minimum(np.maximum(features.measures, low), high)
    units = measures.T @ network.weights[: len(measures)]
    units += network.weights[-1]
    for place, amount in zip(features.indicators, features.amounts, strict=True):
        units += network.weights.take(len(measures) + place, axis=0) * amount[:, None]
    beyond = features.measures[0] - measures[0]
    if network.output is None:
        return units[:, 0] + beyond
    return np.maximum(units, 0, out=units) @ network.output[:-1] + network.output[-1] + beyond
