"""Tables with a row for each image and all its boxes in that row, spread to a row for each box."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from abduce.formats import boxes, rows, shapes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, header_key
from abduce.formats.tables.numbers import is_missing
from abduce.formats.tables.table import shown, unique_names
from abduce.support import limits
from abduce.support.errors import InputError

STRINGS = ("prediction_string",)


def spread(table: Table, options: ReadOptions) -> Table:
    if name := table.find(*STRINGS):
        return _from_strings(table, name, options)
    name = table.find(*boxes.PACKED)
    if not name or not isinstance(cells := table.columns[name], list) or not cells:
        return table
    first: Any = next((cell for cell in cells if cell != []), [[]])
    # A list of pairs is one box's corners.
    several = isinstance(first, list) and isinstance(first[0], list) and len(first[0]) != 2
    return _from_lists(table, name) if several and not table.find(*shapes.NAMES) else table


def _repeated(table: Table, counts: list[int], own: Mapping[str, list[Any]], gone: str) -> Table:
    """`own` columns with a cell for each box, and the table's others repeated beside them."""
    limits.check(sum(counts), limits.ROWS, "rows", table.source)
    keys = {header_key(name) for name in (*own, gone)}
    others = {name: c for name, c in table.columns.items() if header_key(name) not in keys}
    wide = rows.subset(replace(table, columns=others), np.arange(len(table)).repeat(counts))
    return replace(wide, columns={**wide.columns, **own})


def _from_lists(table: Table, name: str) -> Table:
    """As torchvision and MMDetection give them: `boxes`, `labels` and `scores`, each a list."""
    counts = [len(cell) if isinstance(cell, list) else 0 for cell in table.cells(name)]
    own = {}
    for key in filter(
        None, (name, table.find(*rows.SCORE), table.find(*rows.CLASS, *rows.OTHER_CLASS))
    ):
        for row, (cell, count) in enumerate(zip(table.cells(key), counts, strict=True)):
            if not isinstance(cell, list) or len(cell) != count:
                raise InputError(
                    f"{table.where(row, key)}: expected a list with a value for each of the row's"
                    f" {count} boxes, found {shown(cell)}"
                )
        own[key] = [item for cell in table.cells(key) for item in cell]
    return _repeated(table, counts, own, name)


def _from_strings(table: Table, name: str, options: ReadOptions) -> Table:
    """As competitions ask for them: each box's values in turn, in an order of their own."""
    words = [[] if is_missing(text) else text.split() for text in table.texts(name)]
    images = set(map(header_key, rows.IMAGE))
    names = unique_names(column for column in options.columns if header_key(column) not in images)
    options.used.add("columns")
    if not names and any(words):
        row = next(row for row, own in enumerate(words) if own)
        raise InputError(
            f"{table.where(row, name)}: nothing says what the values in"
            f" {shown(' '.join(words[row]))} are. Name those of one box, such as --columns"
            " score,x,y,width,height or --columns label,score,xmin,ymin,xmax,ymax"
        )
    names = names or ["score", "x", "y", "width", "height"]
    for row, own in enumerate(words):
        if len(own) % len(names):
            raise InputError(
                f"{table.where(row, name)}: has {len(own)} values, but --columns names"
                f" {len(names)} for each box"
            )
    flat = [word for own in words for word in own]
    columns = {key: flat[place :: len(names)] for place, key in enumerate(names)}
    counts = [len(own) // len(names) for own in words]
    return replace(_repeated(table, counts, columns, name), typed=False)
