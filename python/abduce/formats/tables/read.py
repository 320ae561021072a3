"""One reader for each kind of table file."""

import csv
import json
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.formats.opening import read_text, suffix
from abduce.formats.tables.grid import SAMPLE, Expected, Row, find_header, first_record, from_grid
from abduce.formats.tables.numbers import SEPARATOR, is_number
from abduce.formats.tables.table import Column, Table, cell_text, header_key, shown, split_unit
from abduce.scene.data import Array
from abduce.scene.naming import fold, listing
from abduce.support import limits
from abduce.support.errors import InputError, require

log = logging.getLogger(__name__)


def read_table(
    path: str | Path,
    expect: Iterable[str] | Callable[[str], bool] = (),
    *,
    sheet: str | None = None,
    headerless: bool = False,
) -> Table:
    """Read a table, by its suffix; any other suffix is taken for delimited text.

    `expect` gives the column names to look for, or tests a name. They help to find the header row,
    the separator and the sheet; none of them has to be there. With `headerless`, a table may
    also start with a row of numbers, and may have spaces between its cells.
    """
    path = Path(path)
    limits.check_size(path)
    keys = set() if callable(expect) else set(map(header_key, expect))
    expected = expect if callable(expect) else lambda name: header_key(name) in keys
    match suffix(path):
        case ".json":
            return from_records(parse_json(read_text(path), path), str(path))
        case ".jsonl" | ".ndjson":
            return _read_lines(path)
        case ".parquet":
            return _read_parquet(path)
        case ".xlsx" | ".xlsm":
            return _read_workbook(path, expected, sheet, headerless)
        case ".xls" | ".ods" | ".numbers":
            raise InputError(f"{path}: save this workbook as xlsx or CSV")
    return _read_delimited(path, expected, headerless)


def parse_json(text: str, source: object, line: int = 1) -> Any:
    """JSON with the NaN and Infinity that Python writes, so that callers can name their row."""
    with limits.nesting(source):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(text)
        try:
            document = json.loads(text)
            json.dumps(document, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = error.object[error.start]
            raise InputError(f"{source}: the escape {half!a} is half a character") from None
        except json.JSONDecodeError as error:
            if not text.strip():
                raise InputError(f"{source}: is empty; for no rows, write []") from None
            near = text[max(error.pos - 20, 0) : error.pos + 20]
            raise InputError(
                f"{source}, line {line + error.lineno - 1}, column {error.colno}: not valid JSON"
                f" ({error.msg}) near {near!r}"
            ) from None
        except ValueError:
            raise InputError(f"{source}: holds a number of thousands of digits") from None
    return document


def from_records(records: Any, source: str, lines: Sequence[int] | None = None) -> Table:
    """The table of a list of JSON objects."""
    if not isinstance(records, list):
        raise InputError(f"{source}: expected a list of objects, found {shown(records)}")
    limits.check(len(records), limits.ROWS, "rows", source)
    columns: dict[str, Column] = {}
    table = Table(source, columns, lines or range(1, len(records) + 1))
    table.counted_in = "line" if lines else "row"
    if set(map(type, records)) - {dict}:
        row = next(row for row, record in enumerate(records) if not isinstance(record, dict))
        raise InputError(f"{table.where(row)}: expected an object, found {shown(records[row])}")
    names = dict.fromkeys(chain.from_iterable(records))
    _check_shape(len(records), len(names), source)
    columns.update((name, [record.get(name) for record in records]) for name in names)
    table.units = _units(names)
    return table


def _units(names: Iterable[str]) -> dict[str, str]:
    return {name: unit for name in names if (unit := split_unit(name)[1])}


def _check_shape(rows: int, columns: int, source: object) -> None:
    limits.check(rows, limits.ROWS, "rows", source)
    limits.check(columns, limits.COLUMNS, "columns", source)
    limits.check(rows * columns, limits.CELLS, "cells", source)


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, re.finditer(r"[^\n]*\n|[^\n]+", text))


def _read_lines(path: Path) -> Table:
    text = read_text(path)
    limits.check(text.count("\n"), limits.ROWS, "rows", path)
    numbers = [number for number, line in enumerate(_lines(text), 1) if not line.isspace()]
    try:
        records = msgspec.json.Decoder().decode_lines(text)
    except (msgspec.DecodeError, RecursionError):
        lines = enumerate(_lines(text), 1)
        records = [parse_json(line.rstrip(), path, n) for n, line in lines if not line.isspace()]
    if len(records) == 1 and isinstance(records[0], list):
        return from_records(records[0], str(path))
    return from_records(records, str(path), numbers if len(numbers) == len(records) else None)


def _read_delimited(path: Path, expected: Expected, headerless: bool) -> Table:
    return from_text(read_text(path), str(path), expected, headerless=headerless)


def from_text(text: str, source: str, expected: Expected, *, headerless: bool) -> Table:
    """The table in delimited text."""
    text = text.replace(SEPARATOR, "")
    declared = re.match(r'"?sep=([,;|\t])"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]

    def rows(separator: str, *, strict: bool) -> Iterator[Row]:
        reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)
        done = 0
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield done + 1, cells
                done = reader.line_num
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{source}, line {done + 1}: a quote is out of place, or a cell is too long"
                    f" ({error})"
                ) from None

    def merit(separator: str) -> tuple[int, ...]:
        sample = list(islice(rows(separator, strict=False), SAMPLE))
        start, hits = find_header(sample, expected)
        if headerless and not hits and (first := first_record(sample, expected)) is not None:
            start = first
        widths = [len(cells) for _, cells in sample[start:]] or [0]
        if separator == " " and (widths[0] < 5 or any(set(c) & {*";\t|"} for c in sample[-1][1])):
            return (0,)
        numbers = headerless and not hits and _numbers(sample[start : start + 5])
        return hits, numbers, widths.count(widths[0]) * (widths[0] > 1), widths[0]

    separator = declared[1] if declared else max(",;\t|" + " " * headerless, key=merit)
    decimal = None if separator == ";" else "."
    grid = rows(separator, strict=True)
    return from_grid(grid, source, expected, typed=False, decimal=decimal, headerless=headerless)


def _numbers(sample: Sequence[Row]) -> int:
    """The share of cells that are numbers, in tenths, if there are several in a row."""
    cells = [cell.strip() for _, row in sample if len(row) > 1 for cell in row if cell.strip()]
    return 10 * sum(is_number(c) and not c.endswith(",") for c in cells) // max(len(cells), 1)


def _read_workbook(path: Path, expected: Expected, title: str | None, headerless: bool) -> Table:
    openpyxl = require("openpyxl", "tables")

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            limits.check(number, limits.ROWS, "rows", path)
            if any(map(cell_text, cells)):
                yield number, ["" if cell is None else cell for cell in cells]

    def padded(sheet: Any) -> Iterator[Row]:
        """A sheet's rows end at their last cell, so the header may be shorter than the data."""
        width = max((len(cells) for _, cells in islice(rows(sheet), SAMPLE)), default=0)
        return ((number, cells + [""] * (width - len(cells))) for number, cells in rows(sheet))

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, limits.SHEET_BYTES, "unpacked bytes", path)
        with (
            warnings.catch_warnings(action="ignore"),  # About styles and other parts not read.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if title is not None:
                sheets = [sheet for sheet in book.worksheets if fold(sheet.title) == fold(title)]
                if not sheets:
                    raise InputError(
                        f"{path}: has no sheet {title!r}, only {listing(book.sheetnames)}"
                    )
            samples = [list(islice(rows(sheet), SAMPLE)) for sheet in sheets]
            merits = [(find_header(sample, expected)[1], bool(sample)) for sample in samples]
            best = [
                sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)
            ]
            if len(best) > 1 and max(merits)[0]:
                raise InputError(
                    f"{path}: sheets {best[0].title!r} and {best[1].title!r} both hold such a"
                    " table; name one, or hide the others"
                )
            others = [s.title for s, own in zip(sheets, samples, strict=True) if own]
            if others := [name for name in others if name != best[0].title]:
                log.warning("%s: read sheet %s, and not %s", path, best[0].title, listing(others))
            return from_grid(
                padded(best[0]), str(path), expected, typed=True, decimal=".", headerless=headerless
            )
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"{path}: is not a readable xlsx workbook ({error})") from None


def _read_parquet(path: Path) -> Table:
    parquet = require("pyarrow.parquet", "tables")
    arrow = require("pyarrow", "tables")
    try:
        with parquet.ParquetFile(path) as file:
            _check_shape(file.metadata.num_rows, file.metadata.num_columns, path)
            data = file.read(use_threads=False)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error})") from None
    columns = {
        name: _arrow_column(arrow, column.combine_chunks())
        for name, column in zip(data.column_names, data.columns, strict=True)
    }
    if len(columns) < data.num_columns:
        raise InputError(f"{path}: two columns have the same name; rename or remove one")
    return Table(str(path), columns, range(1, data.num_rows + 1), _units(columns))


def _arrow_column(arrow: Any, column: Any) -> Column:
    types, kind = arrow.types, column.type
    if types.is_decimal(kind):
        return _arrow_column(arrow, column.cast("float64"))
    if column.null_count or not len(column):
        return column.to_pylist()
    if types.is_integer(kind) or types.is_floating(kind):
        return _view(column)
    if types.is_string(kind) or types.is_large_string(kind):
        coded = column.dictionary_encode()
        return np.array(coded.dictionary.to_pylist(), dtype=object)[_view(coded.indices)]
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        flat = _arrow_column(arrow, column.flatten())
        even = types.is_fixed_size_list(kind) or np.ptp(np.diff(_view(column.offsets))) == 0
        if isinstance(flat, np.ndarray) and flat.ndim == 1 and even:
            return flat.reshape(len(column), -1)
    return column.to_pylist()


def _view(column: Any) -> Array:
    """A numeric Arrow array in numpy. `to_numpy` would import pandas, where it is installed."""
    return np.from_dlpack(column)
