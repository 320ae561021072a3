"""Several tables as one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from abduce.formats.tables.table import Column, Table
from abduce.support import limits


def stacked(tables: Sequence[Table], source: str) -> Table:
    """The rows of each in turn, which keep their places for messages."""
    tables = [table for table in tables if len(table)]
    starts = [0, *accumulate(map(len, tables))]
    limits.check(starts[-1], limits.ROWS, "rows", source)
    places = [replace(table, columns={}).where for table in tables]

    def column(name: str) -> Column:
        own = (table.columns.get(name) for table in tables)
        parts = [part for part in own if isinstance(part, np.ndarray) and part.ndim == 1]
        if len(parts) == len(tables):
            return np.concatenate(parts)
        cells = (t.cells(name) if name in t.columns else [None] * len(t) for t in tables)
        return list(chain.from_iterable(cells))

    def place(row: int) -> str:
        number = bisect_right(starts, row) - 1
        return places[number](row - starts[number])

    names = dict.fromkeys(name for table in tables for name in table.names)
    return Table(
        source,
        {name: column(name) for name in names},
        range(starts[-1]),
        {name: unit for table in tables for name, unit in table.units.items()},
        typed=all(table.typed for table in tables),
        place=place,
    )
