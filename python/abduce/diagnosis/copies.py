"""Tallies of how many of a model's least sure predictions another model has too.

Sound models agree on what is plain. Only a copy shares another's doubts and ghosts.
"""

from collections.abc import Iterator

import numpy as np

from abduce.diagnosis.faults import fault
from abduce.diagnosis.inquiry import Inquiry
from abduce.diagnosis.sample import Sample, rows_on, spread
from abduce.scene.data import Array
from abduce.scene.matching import spans, starts

_ITEMS, _ROWS = 2_000, 64
_UNSURE, _NO_NOISE = 0.9, 1e-6
_NOISE_OF_SCORE, _NOISE_OF_SIDE, _NOISE_OF_PLACE = 0.25, 0.06, 0.025
"""What a copy may differ by: a part of the scores' spread, of the box's size and of each number."""


def ask_about_copies(inquiry: Inquiry) -> None:
    sample = inquiry.sample
    if len(sample.models) < 2:
        return
    models, scene = sample.models, sample.scene
    images = sample.images if scene.box is not None else spread(len(scene.image_ids), _ITEMS)
    bounds = [rows_on(scene, model, images) for model in models]
    rows, places, noise = zip(*_telling(sample, bounds), strict=True)
    owner = np.repeat(models, list(map(len, rows)))
    row, place = np.concatenate(rows), np.concatenate(places)
    for other, (first, stop) in enumerate(bounds):
        # Scores fall within an image, and a copy may have been cut at another score.
        one, twin = spans(np.maximum(first, stop - _ROWS)[place], stop[place])
        near = np.abs(scene.score[row][one] - scene.score[twin]) <= np.array(noise)[owner][one]
        one, twin = one[near], twin[near]
        same = scene.label[row[one]] == scene.label[twin]
        if scene.box is not None:
            own, scored = scene.box[row[one]], (np.array(noise)[owner[one]] > _NO_NOISE)[:, None]
            allowed = _NOISE_OF_SIDE * np.tile(own[:, 2:], 2) + _NOISE_OF_PLACE * np.abs(own)
            same &= (np.abs(own - scene.box[twin]) <= allowed * np.where(scored, 1, 0.1)).all(
                axis=1
            )
        twins = np.bincount(owner[one[same][starts(one[same])]], None, len(models)).tolist()
        for model in (model for model in models if model != other and len(rows[model])):
            counts = twins[model], len(rows[model])
            inquiry.add("twin_predictions/4", [(sample.names[model], sample.names[other], *counts)])
            inquiry.evidence[model, fault("copy_of", scene.models[other])] = (
                f"{counts[0]:,} of {counts[1]:,} of its least sure predictions are in both"
            )


def _telling(
    sample: Sample, bounds: list[tuple[Array, Array]]
) -> Iterator[tuple[Array, Array, float]]:
    """For each model: the rows to look for, their images, and how far their scores may differ.

    A classifier with no scores has none, since two that are always right are the same too.
    """
    scene = sample.scene
    for model, (first, stop) in enumerate(bounds):
        scores = scene.score[sample.boxes[model].row]
        noise = max(_NOISE_OF_SCORE * scores.std() if len(scores) else 0, _NO_NOISE)
        unsure = scene.score[stop - 1] < _UNSURE if noise > _NO_NOISE else scene.box is not None
        places = np.flatnonzero((stop > first) & unsure)
        yield stop[places] - 1, places, noise
