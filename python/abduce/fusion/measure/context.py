"""A candidate's chance of being right, from its vote and from what surrounds it."""

from dataclasses import dataclass

import numpy as np

from abduce.data import Array, Scene
from abduce.fusion.learned import Network
from abduce.fusion.measure.candidates import Candidates
from abduce.fusion.measure.numbers import largest, logit, total
from abduce.matching import best_of, iou, spans, starts

_NEGLIGIBLE = 0.01
_NEIGHBOUR = 0.04
_MOST_NEIGHBOURS = 64
_GENERAL = (
    *("odds", "vote", "peers", "others", "best peer", "odd width", "odd height"),
    *("overlap", "inside", "holds", "neighbours"),
)
"""The measures of `describe`, in order."""


@dataclass(frozen=True)
class Features:
    measures: Array
    """Measures × candidates. The first is the logit of the vote."""
    indicators: Array
    """For each candidate, a few places in a long vector that is otherwise zero."""
    amounts: Array
    """What those places hold."""
    places: int


def unlearned_context(classes: int) -> Network:
    """With no labels: a sure peer helps, and lying on or around a surer box of the class hurts."""
    weights = np.zeros((len(_GENERAL) + classes + 1, 1))
    for name, weight in {"odds": 1.0, "best peer": 0.6, "overlap": -0.8, "holds": -0.9}.items():
        weights[_GENERAL.index(name)] = weight
    return Network(np.repeat([[-np.inf], [np.inf]], len(_GENERAL), axis=1), weights)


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


def describe(candidates: Candidates, vote: Array, classes: int) -> Features:
    """Features that mean the same for one model as for many."""
    measures = np.array([logit(vote), vote, *_surroundings(candidates, vote, classes)[0]])
    return Features(measures, candidates.label[None], np.ones((1, len(vote))), classes)


def describe_jointly(scene: Scene, candidates: Candidates, probability: Array) -> Features:
    """Those, and what each model says for the candidate and for its rivals."""
    count, models, classes = len(candidates), len(scene.models), len(scene.classes)
    vote, rows = candidates.vote, candidates.speakers
    own, model = candidates.of_row[rows], scene.model[rows]

    def by_model(values: Array | float) -> Array:
        table = np.zeros((models, count))
        table[model, own] = values
        return table

    chance, score = by_model(probability[rows]), by_model(scene.score[rows])
    mean_score = score.mean(axis=0)
    one, other, ratio = candidates.rivals
    ratio = ratio * ratio
    threat, stronger = ratio * vote[other], vote[other] > vote[one]
    measures = [
        [logit(vote) / 2, vote, logit(mean_score) / 2, -np.log(1.001 - mean_score) / 2],
        *_surroundings(candidates, vote, classes, detailed=True),
        [largest(one, threat * side, count) for side in (stronger, ~stronger)],
        chance,
        score,
        by_model(1.0),
        by_model(logit(probability[rows]) / 4 + 1),
        [largest(one, ratio * said[other], count) for said in chance],
    ]
    if scene.box is not None and candidates.box is not None:
        fit = by_model(3 * iou(scene.box.take(rows, 0), candidates.box.take(own, 0)) - 2.1)
        repeats = np.bincount(scene.model * count + candidates.of_row, None, models * count)
        measures += [fit, fit * chance, np.log(np.maximum(repeats, 1)).reshape(models, count)]
        # The label of the strongest rival.
        places, amounts = np.zeros((1, count), np.intp), np.zeros((1, count))
        top = best_of(one, -threat)
        places[0, one[top]], amounts[0, one[top]] = candidates.label[other[top]], 2 * threat[top]
    else:
        # The label of each model: those that have collapsed give away what the item is like.
        said = np.full((models, candidates.object.max(initial=0) + 1), -1)
        surest = best_of(candidates.object[own] * models + model, -probability[rows])
        said[model[surest], candidates.object[own[surest]]] = candidates.label[own[surest]]
        said = said[:, candidates.object]
        places, amounts = (
            np.maximum(said, 0) + classes * np.arange(models)[:, None],
            (said >= 0) / 2,
        )
    return Features(
        np.concatenate([block for block in measures if len(block)]),
        np.vstack([candidates.label, classes + places]),
        np.vstack([np.ones(count), amounts]),
        classes * (1 + len(places)),
    )


def _surroundings(
    candidates: Candidates, vote: Array, classes: int, detailed: bool = False
) -> tuple[list[Array], list[Array]]:
    """Things of one class come in groups of like size, and seldom lie on top of each other.

    The second list holds measures that depend on the ensemble that they were learned from.
    """
    if candidates.box is None:
        return [], []
    count, sure = len(vote), vote * vote
    firsts = starts(candidates.image * classes + candidates.label)
    sizes = np.diff(firsts, append=count)
    cell = np.repeat(np.arange(len(firsts)), sizes)
    first = firsts[cell]
    is_first = first == np.arange(count)

    def of_peers(values: Array) -> Array:
        return total(cell, values, len(firsts))[cell] - values

    peers = np.maximum(of_peers(sure), 0)
    image = candidates.image - candidates.image[:1]
    others = np.maximum(total(image, sure, 0)[image] - peers - sure, 0)
    best_peer = vote[np.minimum(first + is_first, count - 1)] * (sizes[cell] > 1)
    x, y, width, height = candidates.box.T
    extents = np.log(width), np.log(height)
    odd_size = [
        2 * np.abs(peers * size - of_peers(sure * size)) / (peers + 0.05) for size in extents
    ]

    subjects = np.flatnonzero(vote > _NEGLIGIBLE)
    reach = np.minimum(np.bincount(cell[vote > _NEIGHBOUR], None, len(firsts)), _MOST_NEIGHBOURS)
    one, other = spans(first[subjects], first[subjects] + reach[cell[subjects]])
    one = subjects[one]
    weight, area = vote[other] * (one != other), width * height
    across = np.abs((x + width / 2)[one] - (x + width / 2)[other])
    down = np.abs((y + height / 2)[one] - (y + height / 2)[other])
    common = _shared(across, width[one], width[other]) * _shared(down, height[one], height[other])
    ratio = common / (area[one] + area[other] - common)
    nearness = (across * across + down * down) / area[one]
    apart, above = weight * weight * (ratio < 0.3), weight * (other < one)
    general = [
        np.log1p(peers),
        np.log1p(others),
        best_peer,
        *odd_size,
        2 * largest(one, ratio * above, count),
        largest(one, common / area[one] * above, count),
        largest(one, common / area[other] * above, count),
        np.log1p(total(one, np.exp(-nearness / 50) * apart, count)),
    ]
    if not detailed:
        return general, []
    return general, [
        np.log1p(np.maximum(of_peers(vote - sure), 0)),
        is_first,
        np.log1p(4 * total(one, ratio * (weight - above), count)),
        np.log1p(total(one, (common / area[other]) ** 2 * weight, count)),
        np.log1p(total(one, np.exp(-nearness / 8) * apart, count)),
        extents[0] - 4,
        extents[1] - 4,
        extents[0] - extents[1],
    ]


def _shared(distance: Array, one: Array, other: Array) -> Array:
    """The common length of two intervals whose middles are this far apart."""
    return np.maximum(np.minimum((one + other) / 2 - distance, np.minimum(one, other)), 0)
