"""Notice predictions that count images or classes from another start than the truth does."""

from collections.abc import Sequence

import numpy as np

from abduce.scene.data import Array, Id, Scene, Targets
from abduce.scene.matching import target_overlaps
from abduce.scene.naming import as_number
from abduce.scene.validation import Checked
from abduce.support.errors import InputError

_SAMPLE = 2000
_BEYOND_CHANCE = 10


def check_offsets(scene: Scene, parts: Sequence[Checked]) -> None:
    """Refuse a model whose boxes fit the truth better once its numbers are moved by one."""
    targets = scene.targets
    if targets is None or scene.box is None:
        return
    edges = np.searchsorted(scene.model, np.arange(len(parts) + 1))
    classes = dict(zip(scene.category_ids, scene.classes, strict=True))
    images = _places(scene.image_ids.tolist())
    for part, start, stop in zip(parts, edges, edges[1:], strict=False):
        rows = start + np.argsort(-scene.score[start:stop], kind="stable")[:_SAMPLE]
        image, label, box = scene.image[rows], scene.label[rows], scene.box[rows]
        if not part.file_names:
            _check_images(part, images, image, box, targets)
        if not (part.settled or part.positional) and part.categories in ({}, classes):
            _check_classes(part, _places(scene.category_ids), image, label, box, targets)


def _places(ids: Sequence[Id]) -> dict[int, int]:
    """Each id's place, if all are numbers."""
    places = {n: place for place, n in enumerate(map(as_number, ids)) if isinstance(n, int)}
    return places if len(places) == len(ids) else {}


def _moved(own: Sequence[Id], known: dict[int, int], step: int) -> Array | None:
    """Each place's new place, if `own` could be the known numbers, moved by `step`."""
    numbers = _places(own)
    if not numbers or any(number + step not in known for number in numbers):
        return None
    return np.array([known.get(number + step, -1) for number in known])


def _check_images(
    part: Checked, known: dict[int, int], image: Array, box: Array, targets: Targets
) -> None:
    for step in (-1, 1):
        if (moved := _moved(part.images, known, step)) is None:
            continue
        now, then = (len(target_overlaps(own, box, targets)[0]) for own in (image, moved[image]))
        stray = any(as_number(own) not in known for own in part.images)
        if then > (now if stray else 2 * now + _BEYOND_CHANCE):
            raise InputError(
                f"{part.source}: seems to count images from {min(known) - step}, and the truth"
                f" from {min(known)}: of {len(box):,} boxes, {now:,} meet a true one as numbered,"
                f" and {then:,} with --image-offset {step}"
            )


def _check_classes(
    part: Checked, known: dict[int, int], image: Array, label: Array, box: Array, targets: Targets
) -> None:
    for step in (-1, 1):
        if (moved := _moved(part.labels, known, step)) is None:
            continue
        row, target, _ = target_overlaps(image, box, targets)
        now, then = ((own[row] == targets.label[target]).sum() for own in (label, moved[label]))
        # A model that gives one class only may simply be wrong.
        if len(part.labels) > 1 and then > 4 * now + 1:
            raise InputError(
                f"{part.source}: seems to count classes from {min(known) - step}, and the truth"
                f" from {min(known)}. Choose: {then:,} boxes have the true class with"
                f" --class-offset {step}, and {now:,} with --class-offset 0, as they are numbered"
            )
