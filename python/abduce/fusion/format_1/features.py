"""What the networks of format 1 read: a candidate's votes and its surroundings."""

import numpy as np

from abduce.fusion.format_1.network import Features
from abduce.fusion.measure.candidates import Candidates
from abduce.fusion.measure.numbers import largest, logit, total
from abduce.fusion.measure.surroundings import shared_length
from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of, iou, runs, spans

_NEGLIGIBLE = 0.01
_NEIGHBOUR = 0.04
_MOST_NEIGHBOURS = 64
_USUAL_LOG_SIZE = 4.5

Named = dict[str, Array]


def _features(measures: Named, places: Array, amounts: Array, size: int) -> Features:
    blocks = {name: block if block.ndim > 1 else block[None] for name, block in measures.items()}
    names = tuple(name for name, block in blocks.items() for _ in range(len(block)))
    return Features(np.concatenate(list(blocks.values())), places, amounts, size, names)


def describe(candidates: Candidates, vote: Array, classes: int) -> Features:
    """Features that mean the same for one model as for many."""
    measures = {"odds": logit(vote), "vote": vote, **_surroundings(candidates, vote, classes)}
    return _features(measures, candidates.label[None], np.ones((1, len(vote))), classes)


def describe_jointly(scene: Scene, candidates: Candidates, probability: Array) -> Features:
    """Those, and what each model says for the candidate and for its rivals."""
    count, models, classes = len(candidates), len(scene.models), len(scene.classes)
    vote, rows = candidates.vote, candidates.speakers
    own, model = candidates.of_row[rows], scene.model[rows]

    def by_model(values: Array | float) -> Array:
        table = np.zeros((models, count))
        table[model, own] = values
        return table

    chance, score, spoke = by_model(probability[rows]), by_model(scene.score[rows]), by_model(1.0)
    mean_score = score.mean(axis=0)
    one, other, ratio = candidates.rivals
    ratio = ratio * ratio
    threat, stronger = ratio * vote[other], vote[other] > vote[one]
    measures = {
        "odds": logit(vote) / 2,
        "vote": vote,
        "odds of the mean score": logit(mean_score) / 2,
        "sureness": -np.log(1.001 - mean_score) / 2,
        "stronger rival": largest(one, threat * stronger, count),
        "weaker rival": largest(one, threat * ~stronger, count),
        "model's chance": chance,
        "model's score": score,
        "model spoke": spoke,
        "model's odds": by_model(logit(probability[rows]) / 4 + 1),
        "model's rival": np.array([largest(one, ratio * said[other], count) for said in chance]),
        **_surroundings(candidates, vote, classes, detailed=True),
    }
    if scene.box is not None and candidates.box is not None:
        fit = by_model(3 * iou(scene.box.take(rows, 0), candidates.box.take(own, 0)) - 2.1)
        repeats = np.bincount(scene.model * count + candidates.of_row, None, models * count)
        size = (measures["width"] + measures["height"]) / 2
        measures |= {
            "model's fit": fit,
            "model's fit by chance": fit * chance,
            "model's repeats": np.log(np.maximum(repeats, 1)).reshape(models, count),
            "model's score by size": score * size,
            "model spoke by size": spoke * size,
            "extreme size": size * size,
            "spread of scores": 2 * score.std(axis=0),
        }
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
        places = np.maximum(said, 0) + classes * np.arange(models)[:, None]
        amounts = (said >= 0) / 2
    return _features(
        measures,
        np.vstack([candidates.label, classes + places]),
        np.vstack([np.ones(count), amounts]),
        classes * (1 + len(places)),
    )


def _surroundings(
    candidates: Candidates, vote: Array, classes: int, detailed: bool = False
) -> Named:
    """Things of one class come in groups of like size, and seldom lie on top of each other.

    `detailed` adds measures that depend on the ensemble that they were learned from.
    """
    if candidates.box is None:
        return {}
    count, sure = len(vote), vote * vote
    firsts, cell = runs(candidates.image * classes + candidates.label)
    first = firsts[cell]
    is_first = first == np.arange(count)

    def of_peers(values: Array) -> Array:
        return total(cell, values, len(firsts))[cell] - values

    peers = np.maximum(of_peers(sure), 0)
    image = candidates.image - candidates.image[:1]
    others = np.maximum(total(image, sure, 0)[image] - peers - sure, 0)
    best_peer = vote[np.minimum(first + is_first, count - 1)] * (np.bincount(cell)[cell] > 1)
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
    x, y, own_area, other_area = x + width / 2, y + height / 2, area[one], area[other]
    across, down = np.abs(x[one] - x[other]), np.abs(y[one] - y[other])
    common = shared_length(across, width[one], width[other]) * shared_length(
        down, height[one], height[other]
    )
    ratio = common / (own_area + other_area - common)
    nearness = (across * across + down * down) / own_area
    apart, above = weight * weight * (ratio < 0.3), weight * (other < one)
    general = {
        "peers": np.log1p(peers),
        "other classes": np.log1p(others),
        "best peer": best_peer,
        "odd size": np.array(odd_size),
        "on a surer peer": 2 * largest(one, ratio * above, count),
        "in a surer peer": largest(one, common / own_area * above, count),
        "around a surer peer": largest(one, common / other_area * above, count),
        "neighbours": np.log1p(total(one, np.exp(-nearness / 50) * apart, count)),
    }
    if not detailed:
        return general
    return general | {
        "unsure peers": np.log1p(np.maximum(of_peers(vote - sure), 0)),
        "surest": is_first,
        "on weaker peers": np.log1p(4 * total(one, ratio * (weight - above), count)),
        "around peers": np.log1p(total(one, (common / other_area) ** 2 * weight, count)),
        "close neighbours": np.log1p(total(one, np.exp(-nearness / 8) * apart, count)),
        "width": extents[0] - _USUAL_LOG_SIZE,
        "height": extents[1] - _USUAL_LOG_SIZE,
        "aspect": extents[0] - extents[1],
    }
