"""Checks that a table with no box is a classifier's, and not a detector's under other names."""

import re
from collections.abc import Iterable, Mapping

from abduce.formats import boxes, rows, shapes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, header_key
from abduce.scene.data import Id
from abduce.scene.naming import listing
from abduce.support.errors import InputError

_SHAPE = re.compile("box|rect|poly|coord|mask|segm|point|corner|contour|locat|posit|roi|detect|obb")
_PER_CLASS = re.compile("embed|feat|prob|logit|score|conf|top|label|class")
_FRACTION = re.compile(r"\d*[.,]0*[1-9]\d*")
_NUMBERS = re.compile(r"[\[({]?[^\d]{0,12}(?:[-+\d.e]+[^\d\0]{1,14}){3,}[-+\d.e]+[\])} ]*")


def _refusal(table: Table, names: Iterable[str]) -> InputError:
    return InputError(
        f"{table.source}: has no box that abduce knows, but {listing(names)} may hold one. If so,"
        " call that bbox or x, y, width, height (--columns renames all the columns); if these are"
        " a classifier's labels, add --task classify"
    )


def _stated(options: ReadOptions) -> bool:
    if options.task == "classify":
        options.used.add("task")
    return options.task == "classify" or bool(options.models)


def check_labels_only(table: Table, options: ReadOptions, *, one_model: bool = True) -> None:
    """Refuse a table that has no known box, if it seems to place objects all the same."""
    boxes.check_flat(table)
    if not len(table) or shapes.has_boxes(table) or _stated(options):
        return
    if options.task:
        raise _refusal(table, table.names)
    names = [name for name in table.names if not _PER_CLASS.search(header_key(name))]
    for name in names:
        first = next((cell for cell in table.cells(name) if cell not in (None, "")), None)
        several = isinstance(first, list | dict) or (
            isinstance(first, str) and bool(_NUMBERS.fullmatch(first[:200]))
        )
        sized = (
            isinstance(first, list) and len(first) in (4, 5, 8) and not isinstance(first[0], str)
        )
        if sized or (several and _SHAPE.search(header_key(name))):
            raise _refusal(table, [name])
    if one_model:
        names = [n for n in names if not re.search("id$|^ima?ge?$|^frame|^item$", header_key(n))]
        numeric = {name: v for name in names if (v := table.values(name)).dtype.kind in "if"}
        placed = all(map(table.find, ("x", "y"))) or all(map(table.find, ("cx", "cy")))
        if placed and (image := table.find(*rows.IMAGE)):  # One place for each item is no object.
            placed = len(set(table.texts(image))) < len(table)
        measures = [name for name, values in numeric.items() if (values > 1).any()]
        if placed or len(measures) >= 4:
            raise _refusal(table, numeric)


def check_whole_labels(
    table: Table, labels: Mapping[str, Iterable[Id | None]], options: ReadOptions
) -> None:
    """Refuse columns of measurements that were about to be taken for classifiers' `labels`."""
    odd = [name for name, own in labels.items() if any(map(_FRACTION.fullmatch, map(str, own)))]
    if odd and not _stated(options):
        raise _refusal(table, odd)
