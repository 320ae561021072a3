"""Find the table in a grid of cells that may also hold titles, units, gaps and totals."""

import logging
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from abduce.formats.tables.numbers import SEPARATOR, is_missing, is_number
from abduce.formats.tables.table import Column, Table, cell_text, shown, split_unit, unique_names
from abduce.support import limits
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

Row = tuple[int, list[Any]]
"""A line or row number and its cells, "" where empty."""
Expected = Callable[[str], bool]

SAMPLE = 60
"""The header lies among this many rows with content."""
_TOTALS = {"total", "totals", "sum", "subtotal", "grand total", "mean", "average"}


def _width(cells: Sequence[Any]) -> int:
    return next((n for n in range(len(cells), 0, -1) if cell_text(cells[n - 1])), 0)


def find_header(sample: Sequence[Row], expected: Expected) -> tuple[int, int]:
    """The header's place in `sample`, and how many of its names were expected."""
    if not sample:
        return 0, 0
    widths = Counter(_width(cells) for _, cells in sample)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))

    texts = [list(map(cell_text, cells[: limits.COLUMNS])) for _, cells in sample]

    def merit(place: int) -> tuple[int, bool, int]:
        row = texts[place]
        names = set(row) - {""}
        hits = [n for n, name in enumerate(row) if name and expected(name)]
        full = len(names) >= max(usual - 1, min(usual, 2))
        # A record may hold such words too, but beside numbers or as other records do.
        repeated = (
            other[n] == row[n] for other in texts if other != row for n in hits if n < len(other)
        )
        if len(hits) < 2 or any(map(is_number, names)) or any(repeated):
            return 0, full, -place
        return len(hits), full, -place

    hits, _, place = max(map(merit, range(len(sample))))
    return -place, hits


def from_grid(
    rows: Iterator[Row],
    source: str,
    expected: Expected,
    *,
    typed: bool,
    decimal: str | None,
    headerless: bool = False,
) -> Table:
    """The table among `rows`, which leave out the empty ones."""
    counted_in = "row" if typed else "line"
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise InputError(f"{source}: is empty; a table needs a row of column names")
    start, hits = find_header(sample, expected)
    header = sample[start][1]
    limits.check(len(header), limits.COLUMNS, "columns", source)
    first = first_record(sample, expected) if headerless and not hits else None
    named = first is None
    if first is not None:
        header, start = [""] * max(len(cells) for _, cells in sample[first:]), first - 1
        limits.check(len(header), limits.COLUMNS, "columns", source)
    names = unique_names(header)
    width = len(names)
    body = sample[start + 1 :] + list(islice(rows, SAMPLE))
    units = {name: unit for name in names if (unit := split_unit(name)[1]) and "copy" not in unit}
    for _ in range(3 * named):
        if len(body) < 2 or not _is_unit_row([_fitted(cells, width) for _, cells in body]):
            break
        number, cells = body.pop(0)
        for name, cell in zip(names, cells, strict=False):
            if not is_missing(cell):
                units.setdefault(name, split_unit(f"x {cell_text(cell)}")[1] or cell_text(cell))
        log.info("%s, %s %d: read as a row of units", source, counted_in, number)

    lines = array("q")
    parts: list[list[Any]] = [[] for _ in names]
    rows = _without_footer(chain(body, rows), f"{source}, {counted_in}")
    while batch := list(islice(rows, 512)):
        batch = [row for row in batch if row[1] != header]
        for number, cells in batch:
            if len(cells) == width:
                continue
            if _width(cells) > width:
                raise InputError(
                    f"{source}, {counted_in} {number}: has {_width(cells)} cells but the"
                    f" {'header has' if named else 'first rows have'} {width}; put quotes around a"
                    " cell that holds the separator"
                )
            cells[:] = _fitted(cells, width)
        if batch:
            numbers, grid = zip(*batch, strict=True)
            lines.extend(numbers)
            for part, column in zip(parts, zip(*grid, strict=True), strict=True):
                part.extend(column if typed else [SEPARATOR.join(column)])
        limits.check(len(lines), limits.ROWS, "rows", source)
        limits.check(len(lines) * width, limits.CELLS, "cells", source)

    columns: dict[str, Column] = {
        name: part if typed or not lines else SEPARATOR.join(part)
        for name, title, part in zip(names, header, parts, strict=True)
        if cell_text(title) or any(cell_text(cell).strip(" " + SEPARATOR) for cell in part)
    }
    return Table(source, columns, lines, units, typed, decimal, counted_in, named=named)


def first_record(sample: Sequence[Row], expected: Expected) -> int | None:
    """Where the numbers start, if nothing above them is wide enough to be their header."""
    first = next((n for n, (_, cells) in enumerate(sample) if _is_record(cells, expected)), None)
    if first is None:
        return None
    *above, own = (sum(bool(cell_text(c)) for c in cells) for _, cells in sample[: first + 1])
    return first if max(above, default=0) < own - 1 else None


def _is_record(cells: Sequence[Any], expected: Expected) -> bool:
    """Whether a first row is mostly numbers, and not the 0, 1, 2 that pandas calls columns."""
    texts = [text for cell in cells if (text := cell_text(cell))]
    numbers = sum(map(is_number, texts))
    counting = texts == [str(number) for number in range(len(texts))]
    return numbers >= 4 and numbers * 2 > len(texts) and not (counting or any(map(expected, texts)))


def _fitted(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _is_unit_row(body: Sequence[list[Any]]) -> bool:
    """Whether the first row has words over the numbers, and is unlike a record elsewhere too."""
    first = body[0]
    if any(is_number(cell) and cell_text(cell) != "1" for cell in first):
        return False
    over_numbers, over_text = [], []
    for cell, *below in zip(*body, strict=True):
        filled = [each for each in below if not is_missing(each)]
        if sum(map(is_number, filled)) * 2 > len(filled):
            over_numbers.append(cell)
        elif not is_missing(cell):
            if cell in filled:
                return False
            over_text.append(cell)
    words = sum(not is_missing(cell) and not is_number(cell) for cell in over_numbers)
    if not over_text:
        return bool(over_numbers) and (words > 0 or all(map(is_missing, first)))
    return words > 1 and words * 2 >= len(over_numbers)


def _without_footer(rows: Iterator[Row], where: str) -> Iterator[Row]:
    last = next(rows, None)
    if last is None:
        return
    for row in rows:
        yield last
        last = row
    words = [cell_text(c) for c in last[1] if not is_missing(c) and not is_number(c)]
    if len(words) == 1 and (
        words[0].lower().rstrip(":") in _TOTALS
        or (_width(last[1]) == 1 and words[0].startswith(("```", "# ")))
    ):
        log.warning("%s %d: left out the closing row %s", where, last[0], shown(words[0]))
    else:
        yield last
