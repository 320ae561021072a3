"""The size and position of boxes, and how objects overlap."""

from collections.abc import Callable

import numpy as np

from abduce.fusion.measure.numbers import thousandths
from abduce.fusion.vocabulary.subjects import Boxed, Measure, Subjects, for_both, whole
from abduce.program.language.terms import LARGEST, SCALE
from abduce.program.relations import Columns
from abduce.scene.data import Array
from abduce.scene.matching import area, intersection, overlaps


def in_units(box: Array, fractions: bool) -> Array:
    """Pixels, or thousandths of the image where the boxes are in fractions of it."""
    return box * SCALE if fractions else box


def aspect(box: Array) -> Array:
    return np.minimum(SCALE * box[:, 2] / box[:, 3], LARGEST)


def centre(box: Array) -> Array:
    return box[:, :2] + box[:, 2:] / 2


def _of_boxes(name: str, values: int, measure: Callable[[Array], Array]) -> dict[str, Measure]:
    def facts(subjects: Subjects, boxed: Boxed, _predicate: str) -> Columns:
        found = whole(measure(in_units(boxed.box, subjects.fractions)))
        return *boxed.keys(slice(None)), *found.reshape(-1, values).T

    return for_both(name, values, facts)


def _meeting(subjects: Subjects, predicate: str) -> tuple[Array, Array, Array, Array]:
    """Each ordered pair of objects whose boxes meet, their IoU, and all the boxes."""
    objects = subjects.objects(predicate)
    one, other, iou = overlaps(objects.image, objects.box, 0)
    return np.append(one, other), np.append(other, one), np.append(iou, iou), objects.box


def _overlap(subjects: Subjects, predicate: str) -> Columns:
    one, other, iou, _ = _meeting(subjects, predicate)
    return one, other, thousandths(iou)


def _inside(subjects: Subjects, predicate: str) -> Columns:
    one, other, _, box = _meeting(subjects, predicate)
    return one, other, thousandths(intersection(box[one], box[other]) / area(box[one]))


FACTS: dict[str, Measure] = {
    **_of_boxes("box", 4, lambda box: box),
    **_of_boxes("box_width", 1, lambda box: box[:, 2]),
    **_of_boxes("box_height", 1, lambda box: box[:, 3]),
    **_of_boxes("box_area", 1, area),
    **_of_boxes("box_aspect", 1, aspect),
    **_of_boxes("box_centre", 2, centre),
    "overlap/3": _overlap,
    "inside/3": _inside,
}
