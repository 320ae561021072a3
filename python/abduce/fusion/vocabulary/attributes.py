"""The user's own attributes of detections and images.

A number's scale depends on the predicate alone, never on the other values in its column, so that a
rule means the same for every file.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from numbers import Real

import numpy as np

from abduce.fusion.vocabulary.images import image_terms
from abduce.fusion.vocabulary.subjects import Measure, Subjects, terms
from abduce.program.language.terms import LARGEST, SCALE
from abduce.program.relations import Columns, Names
from abduce.scene.data import Array, Id
from abduce.scene.naming import distinct, listing

Column = tuple[str, Array, Array]
"""An attribute's name, the predictions or images that have it, and their values."""


def _of_detections(subjects: Subjects, predicate: str) -> Columns:
    scene = subjects.scene
    model, row = scene.model[subjects.rows], scene.row[subjects.rows]

    def columns() -> Iterator[Column]:
        for number, name in enumerate(scene.models):
            own = np.flatnonzero(model == number)
            for attribute, values in scene.attributes.get(name, {}).items():
                yield attribute, own, values[row[own]]

    owner, *rest = _facts(subjects, predicate, columns(), "no detection has")
    return *subjects.keys(owner), *rest


def _of_images(subjects: Subjects, predicate: str) -> Columns:
    found: defaultdict[str, dict[int, object]] = defaultdict(dict)
    for number, info in subjects.scene.image_info.items():
        for attribute, value in info.attributes.items():
            found[attribute][number] = value
    columns = (
        (attribute, np.array(list(values)), np.fromiter(values.values(), object, len(values)))
        for attribute, values in found.items()
    )
    owner, *rest = _facts(subjects, predicate, columns, "no image (see --images) has")
    return image_terms(subjects.scene, owner), *rest


def _facts(
    subjects: Subjects, predicate: str, columns: Iterable[Column], nobody: str
) -> tuple[Array, Names, Names]:
    """(Owner, Name, Value) for the attributes that the rules can ask for."""
    named, any_name = subjects.asked_for(predicate, -2)
    names: dict[str, int] = {}
    values: list[Id] = []
    parts = [np.empty((3, 0), np.intp)]
    for name, owner, cells in columns:
        number = names.setdefault(name, len(names))
        if any_name or name in named:
            different, place = distinct(cells)
            found = [_value(subjects, predicate, name, cell, name in named) for cell in different]
            known = np.array([value is not None for value in found], bool)[place]
            part = np.array([owner, np.full(len(owner), number), place + len(values)])
            parts.append(part[:, known])
            values += [0 if value is None else value for value in found]
    if (absent := sorted(named - names.keys())) and len(subjects.scene):
        there = f" (there are {listing(names)})" if names else ""
        subjects.warn(predicate, f"{nobody} an attribute called {listing(absent)}{there}")
    owner, name_place, value_place = np.hstack(parts)
    return owner, Names(name_place, list(names)), terms(value_place, values)


def _value(subjects: Subjects, predicate: str, name: str, cell: object, named: bool) -> Id | None:
    """A cell as a term; None for an empty one."""
    number = cell.item() if isinstance(cell, np.generic) else cell
    scale = SCALE if "thousandths" in predicate else 1
    if not isinstance(number, Real):
        return None if cell is None or scale != 1 else str(cell) or None
    if not -math.inf < float(number) < math.inf:
        return None
    scaled = round(float(number) * scale)
    if abs(scaled) > LARGEST:
        cause = f"{name} has values that do not fit clingo's 32-bit integers"
        if named:
            raise subjects.refusal(predicate, f"{cause}, such as {number}: give it a larger unit")
        subjects.warn(predicate, f"{cause}, and those are left out")
        return None
    if named and scale == 1 and scaled != number:
        finer = predicate.replace("/", "_thousandths/")
        subjects.warn(predicate, f"that rounds {name} to whole numbers; {finer} keeps its decimals")
    return scaled


FACTS: dict[str, Measure] = {
    "attribute/5": _of_detections,
    "attribute_thousandths/5": _of_detections,
    "image_attribute/3": _of_images,
    "image_attribute_thousandths/3": _of_images,
}
