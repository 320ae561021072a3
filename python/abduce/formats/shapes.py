"""Objects that a table gives as masks, key points or oriented boxes, read as their rectangles."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np

from abduce.formats import boxes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.formats.tables.numbers import is_missing
from abduce.formats.tables.table import shown
from abduce.scene.data import Array
from abduce.support.errors import InputError

_OUTLINES = ("segmentation", "segments", "polygon")
NAMES = ("poly", "rbox", *_OUTLINES, "keypoints")
_COUNTS = re.compile(r"(?:[P-o]{0,6}[0-O])*")
"""COCO's packed run lengths: five bits a character, and a sixth that says that more follow."""


def has_boxes(table: Table) -> bool:
    return boxes.has_boxes(table) or bool(table.find(*NAMES))


def read_boxes(table: Table, options: ReadOptions) -> tuple[Array | None, list[str]]:
    """A table's boxes, or else those of its shapes, and the columns that they came from."""
    boxes.check_flat(table)
    name, packed = table.find(*NAMES), table.find(*boxes.PACKED)
    empty = name and packed and len(table) and all(map(_is_empty, table.cells(packed)))
    if not name or (boxes.has_boxes(table) and not empty):
        return boxes.read_boxes(table, options)
    used = [name, *filter(None, [packed])]
    if not len(table):
        return np.empty((0, 4)), used
    if name == table.find("poly"):
        return boxes.enclosing(table, _matrix(table, name, 8), options), used
    if name == table.find("rbox"):
        turned = _matrix(table, name, 5)
        boxes.check_asked(table, turned[:, 4] != 0, options)
        return boxes.from_centres(turned[:, :4], turned[:, 4]), used
    read = _around_points if name == table.find("keypoints") else _around_mask
    box = np.empty((len(table), 4))
    for row, cell in enumerate(table.cells(name)):
        try:
            box[row] = read(_parsed(cell))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            wanted = "x, y and visibility" if read is _around_points else "polygons or run lengths"
            raise InputError(
                f"{table.where(row, name)}: there is no bbox, and {shown(cell)} is not {wanted}"
            ) from None
    return boxes.tidy(box), used


def _is_empty(cell: object) -> bool:
    return is_missing(cell) or cell in ([], "[]")


def _parsed(cell: Any) -> Any:
    """A cell of JSON, or of a CSV file that holds it as text."""
    if isinstance(cell, str):
        with suppress(ValueError):
            return json.loads(cell.replace("'", '"'))
    return cell


def _matrix(table: Table, name: str, width: int) -> Array:
    rows = boxes.vectors(table, name)
    for row in range(len(rows) if isinstance(rows, list) else 1):
        if len(rows[row]) != width:
            raise InputError(f"{table.where(row, name)}: has {len(rows[row])} numbers, not {width}")
    return np.asarray(rows, np.float64)


def _around(points: Array) -> Array:
    if not len(points):
        return np.zeros(4)
    low = points.min(axis=0)
    return np.append(low, points.max(axis=0) - low)


def _around_points(cell: Any) -> Array:
    """A point at 0, 0 that is not visible was not found."""
    if isinstance(cell, dict):
        points = np.array([cell["x"], cell["y"]], np.float64).T
    else:
        points = np.array(cell, np.float64)
        points = points if points.ndim == 2 else points.reshape(-1, 3)
    return _around(points[points.any(axis=1), :2])


def _around_mask(cell: Any) -> Array:
    if isinstance(cell, dict) and "counts" not in cell:
        return _around(np.array([cell["x"], cell["y"]], np.float64).T)
    if not isinstance(cell, dict):
        parts = [np.ravel(np.array(part, np.float64)) for part in cell]
        return _around(np.concatenate([np.empty(0), *parts]).reshape(-1, 2))
    from pycocotools import mask

    (height, width), counts = map(int, cell["size"]), cell["counts"]
    counts = counts if isinstance(counts, str) else list(map(int, counts))
    cell = {"size": [height, width], "counts": counts}
    # The library trusts its input.
    sound = (
        _COUNTS.fullmatch(counts)
        if isinstance(counts, str)
        else sum(map(abs, counts)) == sum(counts) == height * width
    )
    if not (sound and min(height, width) >= 1 and height * width < 2**32):
        raise ValueError
    return mask.toBbox(cell if isinstance(counts, str) else mask.frPyObjects(cell, height, width))
