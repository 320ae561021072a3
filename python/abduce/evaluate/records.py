"""Measurements as flat records, and their means as text tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

Record = dict[str, Any]
Grid = Mapping[Any, Mapping[Any, Any]]
"""Cells by row and then by column."""


def grouped(records: Iterable[Record], key: str) -> dict[Any, list[Record]]:
    """In the order in which the key's values first come."""
    groups = defaultdict(list)
    for record in records:
        groups[record[key]].append(record)
    return dict(groups)


def means(records: Iterable[Record], row: str, values: Sequence[str]) -> Grid:
    """A column for each value."""
    return {
        name: {value: fmean(record[value] for record in group) for value in values}
        for name, group in grouped(records, row).items()
    }


def pivot(records: Iterable[Record], row: str, column: str, value: str) -> Grid:
    """The mean of one value, by two keys."""
    return {
        name: {key: cell[value] for key, cell in means(group, column, [value]).items()}
        for name, group in grouped(records, row).items()
    }


def columns_of(grid: Grid) -> list[Any]:
    return list(dict.fromkeys(column for cells in grid.values() for column in cells))


def heading(key: object) -> str:
    return f"{key:g}" if isinstance(key, float) else str(key)


def as_text(grid: Grid, corner: str = "") -> str:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    columns = columns_of(grid)
    lines = [[corner, *map(heading, columns)]]
    for name, cells in grid.items():
        lines.append([heading(name), *(cell(cells.get(column, "-")) for column in columns)])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
    )
