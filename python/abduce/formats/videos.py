"""What the formats with a file for each video share."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from abduce.formats.opening import base_name
from abduce.scene.data import Array, Detections, Id
from abduce.scene.matching import MATCH_IOU, overlaps
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_SAMPLE = 2000
_ENOUGH = 20
"""With fewer boxes, that none meet shows nothing."""


def bounded(score: Array, source: str) -> Array:
    """MOTChallenge and KITTI allow any score. Others than 0 to 1 are squeezed, in their order."""
    if ((score >= 0) & (score <= 1)).all():
        return score
    log.warning(
        "%s: scores run from %g to %g; each score s is read as 0.5 + 0.5 s / (1 + |s|)",
        *(source, score.min(), score.max()),
    )
    return 0.5 + 0.5 * score / (1 + np.abs(score))


def video_name(file: Path) -> str:
    """MOT17-02 for both MOT17-02.txt and MOT17-02/gt/gt.txt."""
    name, folder = base_name(file), file.absolute().parent
    return folder.parent.name if name == folder.name and name in ("det", "gt") else name


def frame_name(video: str, frame: Id) -> str:
    return f"{video}/{frame:06}.jpg"


def check_one_video(models: Sequence[Detections], folder: Path) -> None:
    """Refuse files taken for models of one video, if they do not see the same objects."""
    filled = [(own, own.box) for own in models if own.box is not None and len(own) >= _ENOUGH]
    if len(filled) < 2 or not all(own.image.dtype.kind == "i" for own, _ in filled):
        return
    if all(own.label.dtype.kind == "O" for own, _ in filled) and not set.intersection(
        *(set(own.label) for own, _ in filled)
    ):
        return
    last = min(np.sort(own.image)[:_SAMPLE][-1] for own, _ in filled)
    image = np.concatenate([own.image[own.image <= last] for own, _ in filled])
    box = np.concatenate([box[own.image <= last] for own, box in filled])
    model = np.repeat(np.arange(len(filled)), [(own.image <= last).sum() for own, _ in filled])
    with np.errstate(invalid="ignore", divide="ignore"):
        first, second, _ = overlaps(image, box, MATCH_IOU)
    across = model[first] != model[second]
    shared = np.bincount(model[np.union1d(first[across], second[across])], minlength=len(filled))
    if (shared * 5 <= np.bincount(model, minlength=len(filled))).all():
        raise InputError(
            f"{folder}: its files show different objects. If they are one model's videos, give"
            f" the folder as NAME={folder}; if each is a model, give the files"
        )
