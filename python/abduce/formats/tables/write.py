"""Write columns as a table in which text stays text."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.scene.data import Array
from abduce.support import limits
from abduce.support.errors import InputError, require
from abduce.support.outputs import FILE, OutputKind, is_stream, replacing_file

Columns = Mapping[str, Sequence[Any] | Array]

FORMULA = re.compile(r"'*(?:[=@\t\r\n]|[+-](?!\d+(?:\.\d+)?\Z))|'* +[=@+-]")
"""Text that a spreadsheet would evaluate. In CSV it is written after an apostrophe."""

_BATCH = 16384
_SHEET_ROWS = 1_048_575


def write_table(
    path: str | Path, columns: Columns, suffix: str | None = None, kind: OutputKind = FILE
) -> None:
    """Write equally long columns in the format of `suffix`, by default the path's own.

    None and NaN are empty cells.
    """
    path = Path(path)
    suffix = suffix or table_suffix(path)
    if suffix == ".xlsx":
        limits.check(max(map(len, columns.values()), default=0), _SHEET_ROWS, "rows", path)
    with replacing_file(path, kind) as draft:
        _WRITERS[suffix](draft, columns)


def table_suffix(path: Path) -> str:
    """The format of a table with this name. A stream with no suffix gets CSV."""
    suffix = path.suffix.lower() or (".csv" if is_stream(path) else "")
    if suffix not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
    return suffix


def _batches(columns: Columns) -> Iterator[list[list[Any]]]:
    for start in range(0, max(map(len, columns.values()), default=0), _BATCH):
        yield [_plain(column[start : start + _BATCH]) for column in columns.values()]


def _plain(cells: Sequence[Any] | Array) -> list[Any]:
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "iubU" or (cells.dtype.kind == "f" and not np.isnan(cells).any()):
            return cells.tolist()
        cells = cells.tolist()
    items = (cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell for cell in cells)
    return [None if cell != cell else cell for cell in items]


def _escaped(cells: list[Any]) -> list[Any]:
    if str not in set(map(type, cells)):
        return cells
    return [f"'{c}" if isinstance(c, str) and FORMULA.match(c) else c for c in cells]


def _write_delimited(path: Path, columns: Columns, separator: str = ",") -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        # Text is quoted, since a spreadsheet set to another separator would split a bare cell.
        writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
        quoting = csv.writer(
            stream, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
        )
        for batch in ([[name] for name in columns],), _batches(columns):
            for part in batch:
                text = "".join(c for cells in part for c in cells if type(c) is str)
                risky = any(mark in text for mark in ",;\t\r")
                (quoting if risky else writer).writerows(zip(*map(_escaped, part), strict=True))


def _records(columns: Columns) -> Iterator[list[Any]]:
    fields = {f"field{number}": name for number, name in enumerate(columns)}
    try:
        record = msgspec.defstruct("Record", list(fields), rename=fields, gc=False)
    except ValueError:  # msgspec takes no field name that needs an escape.
        for batch in _batches(columns):
            yield [dict(zip(columns, row, strict=True)) for row in zip(*batch, strict=True)]
    else:
        yield from (list(map(record, *batch)) for batch in _batches(columns))


def _write_json(path: Path, columns: Columns) -> None:
    with path.open("wb") as stream:
        stream.write(b"[")
        for number, records in enumerate(_records(columns)):
            stream.write(b"," * (number > 0) + msgspec.json.encode(records)[1:-1])
        stream.write(b"]\n")


def _write_lines(path: Path, columns: Columns) -> None:
    with path.open("wb") as stream:
        stream.writelines(map(msgspec.json.Encoder().encode_lines, _records(columns)))


def _write_parquet(path: Path, columns: Columns) -> None:
    arrow = require("pyarrow", "tables")

    def converted(cells: Sequence[Any] | Array) -> Any:
        if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "iufb":
            return arrow.array(cells)
        try:
            return arrow.array(_plain(cells))
        except (arrow.ArrowException, OverflowError):  # Mixed types, or an integer past 64 bits.
            return arrow.array([None if cell is None else str(cell) for cell in _plain(cells)])

    table = arrow.table({name: converted(cells) for name, cells in columns.items()})
    require("pyarrow.parquet", "tables").write_table(table, path)


def _write_workbook(path: Path, columns: Columns) -> None:
    book = require("openpyxl", "tables").Workbook(write_only=True)
    cells = require("openpyxl.cell.cell", "tables")
    sheet = book.create_sheet()

    def kept(value: Any) -> Any:
        if (
            value is None
            or isinstance(value, float)
            or (isinstance(value, int) and abs(value) < 1e15)
        ):
            return value
        cell = cells.WriteOnlyCell(sheet, cells.ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        cell.data_type = "s"
        return cell

    sheet.append(list(map(kept, columns)))
    for batch in _batches(columns):
        for row in zip(*batch, strict=True):
            sheet.append(list(map(kept, row)))
    book.save(path)


_WRITERS: dict[str, Any] = {
    ".csv": _write_delimited,
    ".tsv": lambda path, columns: _write_delimited(path, columns, "\t"),
    ".json": _write_json,
    ".jsonl": _write_lines,
    ".ndjson": _write_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
