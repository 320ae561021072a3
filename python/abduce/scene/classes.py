"""One numbering of classes for models that each have their own."""

import itertools
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy

import numpy as np

from abduce.scene.data import ONE_CLASS, ClassMap, Id
from abduce.scene.from_one import own_names
from abduce.scene.naming import Catalogue, as_number, catalogue, fold, id_order, listing
from abduce.scene.validation import Checked
from abduce.support import limits
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

Label = tuple[Id, str | None]
"""A class as a model writes it, and the model's own name for it."""
_NO_CLASS: list[Label | None] = [(ONE_CLASS, None)]


def number_classes(
    models: Sequence[Checked],
    truth: Checked | None,
    categories: Mapping[Id, str] | None,
    class_map: ClassMap,
) -> tuple[Catalogue, list[list[int]]]:
    """The classes, and the number of each distinct label of each model and then of the truth.

    A label that the map leaves out gets -1.
    """
    parts = [*models, truth] if truth else list(models)
    for part in models:
        if part.from_one and not part.categories:
            _place_from_one(part, parts, truth, categories, class_map)
    labels = [_mapped(part, class_map, part is not truth) for part in parts]
    if any(own == _NO_CLASS for own in labels[: len(models)]):
        labels = _with_one_class(parts, labels, truth, categories)
    if categories is None:
        categories = _gathered(parts, labels)
    limits.check(len(categories), limits.CLASSES, "classes", parts[-1].source)
    classes = catalogue(tuple(categories.items()))
    numbers = []
    for part, own in zip(parts, labels, strict=True):
        found = [-1 if label is None else classes.find(*label) for label in own]
        if part.positional and not part.categories and classes.find(0) is None:
            _check_named(part, own, classes)
        if None in found:
            raise _unknown(part, own, found, classes)
        numbers.append([number for number in found if number is not None])
    return classes, numbers


def truth_numbers(truth: Checked, classes: Catalogue, class_map: ClassMap) -> dict[Id, int]:
    """The number of each class that the truth lists, whether or not it has objects."""
    listed = copy(truth)
    listed.labels = list(truth.categories)
    found = [label and classes.find(*label) for label in _mapped(listed, class_map, False)]
    return {key: n for key, n in zip(listed.labels, found, strict=True) if isinstance(n, int)}


def check_sections(class_map: ClassMap | None, models: Collection[str]) -> list[str]:
    """The map's sections for other models than these. One that looks misspelt is refused."""
    spare = [name for name in class_map or () if name not in ("*", "truth", *models)]
    free = {fold(name): name for name in (*models, "truth") if name not in (class_map or ())}
    for name in spare:
        from difflib import get_close_matches

        for near in get_close_matches(fold(name), free, cutoff=0.75):
            # yolov5 is no misspelling of yolov8.
            if near == fold(name) or re.findall(r"\d", near) == re.findall(r"\d", name):
                raise InputError(
                    f"the class map has a section for {name!r}, but the models are"
                    f" {listing(models)}; did you mean {free[near]!r}?"
                )
    return spare


def report_sections(class_map: ClassMap | None, models: Collection[str]) -> None:
    if spare := check_sections(class_map, models):
        log.warning(
            "not used: the class map's section for %s; the models are %s",
            listing(spare),
            listing(models),
        )


def _place_from_one(
    part: Checked,
    parts: Sequence[Checked],
    truth: Checked | None,
    categories: Mapping[Id, str] | None,
    class_map: ClassMap,
) -> None:
    """Name the classes of a model that counts them from 1, or count them as YOLO text does."""
    untouched = _mapped(part, class_map, True)
    labels = [
        label for label, own in zip(part.labels, untouched, strict=True) if own == (label, None)
    ]
    lists = (other.categories for other in parts if other.positional and other.categories)
    known = truth.categories if truth else categories or next(lists, {})
    as_yolo = truth.positional if truth else 0 in known or any(p.positional for p in parts)
    if as_yolo and all(str(key) == name for key, name in known.items()):
        if len(labels) == len(part.labels):
            part.labels = [n - 1 if isinstance(n, int) else n for n in labels]
    else:
        occupied = truth.labels if truth and not truth.positional else None
        part.categories = own_names(labels, known, part.source, occupied) or {}


def _with_one_class(
    parts: Sequence[Checked],
    labels: list[list[Label | None]],
    truth: Checked | None,
    categories: Mapping[Id, str] | None,
) -> list[list[Label | None]]:
    """Give the models that have no classes the only class of the truth, or of the others."""
    if ONE_CLASS in map(fold, map(str, (categories or {}).values())):
        return labels
    if truth and any(labels[-1]):
        others = list(filter(None, labels[-1]))
    elif categories:
        others = list(categories.items())
    else:
        others = [label for own in labels if own != _NO_CLASS for label in own if label]
    choices = {fold(name or str(key)): (key, name) for key, name in others}
    if not choices or ONE_CLASS in choices:
        return labels
    if len(choices) > 1:
        raise InputError(
            f"{parts[labels.index(_NO_CLASS)].source}: gives its boxes no class, and they could be"
            f" {listing(name or key for key, name in choices.values())}; say which with"
            " --class-name"
        )
    return [list(choices.values()) if own == _NO_CLASS else own for own in labels]


def _mapped(part: Checked, class_map: ClassMap, shared: bool) -> list[Label | None]:
    if not part.categories and not class_map:
        return [(label, None) for label in part.labels]
    names = part.categories
    if not class_map and all(label in names for label in part.labels):
        return [(label, str(names[label])) for label in part.labels]
    names = {as_number(key): str(name) for key, name in names.items()}
    entries = {
        _key(key): target
        for section in (["*"] if shared else []) + [part.name]
        for key, target in class_map.get(section, {}).items()
    }

    def mapped(label: Id) -> Label | None:
        name = names.get(as_number(label))
        for key in (label, name):
            if key is not None and _key(key) in entries:
                target = entries[_key(key)]
                return None if target is None else (target, None)
        return label, name

    return [mapped(label) for label in part.labels]


def _key(label: Id) -> Id:
    number = as_number(label)
    return fold(number) if isinstance(number, str) else number


def _gathered(parts: Sequence[Checked], labels: Sequence[list[Label | None]]) -> dict[Id, str]:
    """Classes from the predictions alone. A name keeps the id of the first model that has one."""
    used = [sorted(filter(None, own), key=lambda label: id_order(label[0])) for own in labels]
    named: dict[str, tuple[Id | None, str]] = {}
    bare: dict[Id, tuple[Id, Checked]] = {}
    for part, own in zip(parts, used, strict=True):
        for label, name in own:
            if name is None and isinstance(as_number(label), int):
                bare.setdefault(as_number(label), (label, part))
            elif named.setdefault(fold(name or str(label)), (None, name or str(label)))[0] is None:
                key = fold(name or str(label))
                named[key] = (None if name is None else label, named[key][1])

    lists = [{as_number(k): str(n) for k, n in p.categories.items()} for p in parts if p.categories]
    numbered = [any(isinstance(as_number(label), int) for label, _ in own) for own in used]
    if bare and named and not lists and not all(numbered[n] for n, own in enumerate(used) if own):
        worded = next(p for n, p in enumerate(parts) if used[n] and not numbered[n])
        raise InputError(
            f"{next(iter(bare.values()))[1].source}: numbers its classes, but {worded.source} names"
            " them; give the names with --classes or --class-map"
        )
    categories: dict[Id, str] = {}
    for number, (label, part) in bare.items():
        meanings = {fold(own[number]): own[number] for own in lists if number in own}
        if len(meanings) > 1:
            raise InputError(
                f"{part.source}: does not name its class {label}, which other models call"
                f" {listing(meanings.values())}; give the name with --class-map"
            )
        categories[label] = name = next(iter(meanings.values()), str(label))
        named.pop(fold(name), None)

    taken = {as_number(key) for key in categories}
    spare = [as_number(key) for key, _ in named.values() if key is not None] + list(taken)
    fresh = itertools.count(max((key for key in spare if isinstance(key, int)), default=0) + 1)
    for own_id, name in named.values():
        if own_id is None or as_number(own_id) in taken:
            own_id = next(fresh) if lists else name
        categories[own_id] = name
        taken.add(as_number(own_id))
    return categories


def _check_named(part: Checked, labels: list[Label | None], classes: Catalogue) -> None:
    """Numbers counted from 0 would land one class off among ids that start at 1."""
    if (
        classes.names != tuple(map(str, classes.ids))
        and labels == [(n, None) for n in part.labels] != []
    ):
        raise InputError(
            f"{part.source}: numbers its classes from 0 and names none, but the known classes have"
            " no id 0; put the names in classes.txt there, or give them with --classes"
        )


def _unknown(
    part: Checked, labels: list[Label | None], found: list[int | None], classes: Catalogue
) -> InputError:
    missing = [
        (place, repr(label[0]) if label[1] is None else f"{label[0]!r} ({label[1]})")
        for place, label in enumerate(labels)
        if label is not None and found[place] is None
    ]
    known = (
        name if name == str(key) else f"{key}={name}"
        for key, name in sorted(
            zip(classes.ids, classes.names, strict=True), key=lambda c: id_order(c[0])
        )
    )
    others = f" (nor is {listing(text for _, text in missing[1:])})" if missing[1:] else ""
    advice = "Use --class-map to rename a class or leave it out"
    numbers = [n for label in labels if label and isinstance(n := as_number(label[0]), int)]
    for step in (-1, 1) if numbers and not part.categories else ():
        if all(classes.find(number + step) is not None for number in numbers):
            advice += f", or --class-offset {step} if the file's numbers are all one off"
    if classes.names == (ONE_CLASS,) or labels == _NO_CLASS:
        advice = "Name the class of the boxes that have none with --class-name"
    return part.error(
        int(np.argmax(part.label == missing[0][0])),
        f"class {missing[0][1]} is not a known class{others}. The classes are {listing(known)}."
        f" {advice}",
    )
