"""A table's columns, read as text, numbers or ids on request."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from abduce.formats.tables.numbers import (
    SEPARATOR,
    AmbiguousNumber,
    decimal_marks,
    is_missing,
    parse,
)
from abduce.formats.tables.write import FORMULA
from abduce.scene.data import Array
from abduce.scene.naming import as_id, distinct, id_array
from abduce.support.errors import InputError

Column = list[Any] | Array | str
"""The cells, or for a text file all of them joined, which takes a tenth of the memory."""

_BRACKETED = re.compile(r"(.*?\S) ?[(\[]([^()\[\]]+)[)\]]")
_FLAGS = {"true": 1.0, "false": 0.0, "": np.nan}
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,39})(?:[.,]0{1,2})?")


def split_unit(name: str) -> tuple[str, str]:
    """("span", "ft") for `span (ft)` and `span [ft]`."""
    found = _BRACKETED.fullmatch(name) if len(name) < 200 else None
    return (found[1], found[2].strip()) if found else (name, "")


def header_key(name: str) -> str:
    """What is left of a column name without case, spaces, punctuation or a bracketed unit."""
    plain = unicodedata.normalize("NFKC", split_unit(name.strip())[0])
    return "".join(filter(str.isalnum, plain.casefold()))


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


@dataclass
class Table:
    """Columns under the file's own names. Rows are counted from 0, without the empty ones."""

    source: str
    columns: Mapping[str, Column]
    rows: Sequence[int] | Array
    """Each row's line, or its row in the sheet."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By column, the unit declared in brackets in its name or in a row under the header."""
    typed: bool = True
    """Whether the format tells numbers from text."""
    decimal: str | None = "."
    """The decimal mark to assume where no cell shows it."""
    counted_in: str = "row"
    place: Callable[[int], str] | None = None
    """Where a row was read, for a table gathered from several files."""
    named: bool = True
    """Whether the file names its columns."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def find(self, *aliases: str) -> str | None:
        """The column that answers to the first alias that any does, as `header_key` compares."""
        for alias in aliases:
            found = self._by_key.get(header_key(alias), [])
            if len(found) > 1:
                raise InputError(
                    f"{self.source}: columns {found[0]!r} and {found[1]!r} could both be {alias};"
                    " rename or remove one"
                )
            if found:
                return found[0]
        return None

    def where(self, row: int, name: str | None = None) -> str:
        """The place of a row or cell, for a message."""
        if self.place:
            place = self.place(row)
        else:
            place = f"{self.source}, {self.counted_in} {self.rows[row]}"
        return place if name is None else f"{place}, column {name.removeprefix('column ')}"

    def cells(self, name: str) -> list[Any]:
        """The cells as they were read."""
        column = self.columns[name]
        if isinstance(column, str):
            return column.split(SEPARATOR)
        return column if isinstance(column, list) else column.tolist()

    def texts(self, name: str) -> list[str]:
        """The cells as trimmed text, "" where empty."""
        cells = self.cells(name)
        if self.typed:
            return list(map(cell_text, cells))
        clean = {cell: _unescaped(cell_text(cell)) for cell in set(cells)}
        return list(map(clean.__getitem__, cells))

    def missing(self, name: str) -> Array:
        """Where a column of numbers is empty or says so: n/a, NaN, a dash and the like."""
        return np.fromiter(map(is_missing, self.cells(name)), bool, len(self))

    def numbers(self, name: str, *, required: bool = False) -> Array:
        """A column as floats. A cell with no finite number is NaN, or an error if `required`."""
        values = self._plain_numbers(name)
        if values is None:
            values = self._written_numbers(name)
        bad = ~np.isfinite(values)
        if required and bad.any():
            row = int(bad.argmax())
            cell = self.cells(name)[row]
            found = "nothing" if cell is None or cell == "" else shown(cell)
            raise InputError(f"{self.where(row, name)}: expected a number, found {found}")
        return np.where(bad, np.nan, values)

    def number(self, text: str) -> float:
        """Part of a cell as a number in this table's style; NaN if it is none, or ambiguous."""
        with suppress(AmbiguousNumber):
            return parse(text, self._mark(text))
        return np.nan

    def ids(self, name: str, *, required: bool = False) -> Array:
        """A column of integers, or of names. An empty cell is None, or an error if `required`."""
        column = self.columns[name]
        if isinstance(column, np.ndarray) and column.dtype.kind in "iu" and column.ndim == 1:
            return column.astype(np.int64) if column.max(initial=0) < 2**63 else column
        cells = self.cells(name)
        kinds = set(map(type, cells))
        if kinds <= {int}:
            return id_array(cells)
        if kinds & {list, dict}:
            row = next(row for row, cell in enumerate(cells) if isinstance(cell, list | dict))
            raise InputError(f"{self.where(row, name)}: {shown(cells[row])} is not an id or a name")
        written, places = distinct(np.fromiter(cells, object, len(cells)))
        found = [as_id(cell_text(c) if isinstance(c, str) else c) or _other(c) for c in written]
        if not self.typed:
            whole = [_WHOLE.fullmatch(str(value)) for value in found]
            if all(match or value is None for match, value in zip(whole, found, strict=True)):
                found = [match and int(match[1]) for match in whole]
            else:
                found = [_unescaped(value) if isinstance(value, str) else value for value in found]
        if required and None in found:
            row = int(np.argmax(places == found.index(None)))
            raise InputError(f"{self.where(row, name)}: the value is missing")
        return id_array(found)[places]

    def values(self, name: str) -> Array:
        """A column as integers, else as floats with NaN for gaps, else as text.

        True and false are 1 and 0.
        """
        if (flags := self._flags(name)) is not None:
            return flags if np.isnan(flags).any() else flags.astype(np.int64)
        try:
            numbers = self.numbers(name)
        except InputError:  # Such as 1,234, which is kept as it was written.
            return np.array(self.texts(name), dtype=object)
        gaps = np.isnan(numbers)
        if gaps.any() and (gaps.all() or not self.missing(name)[gaps].all()):
            return np.array(self.texts(name), dtype=object)
        if not gaps.any() and all(type(c) is not float for c in self.cells(name)):
            column = self.columns[name]
            if not (isinstance(column, str) and ("." in column or "," in column)):
                return self.ids(name) if (numbers % 1 == 0).all() else numbers
        return numbers

    def _flags(self, name: str) -> Array | None:
        """The column, if it holds nothing but true, false and gaps."""
        words = (cell_text(cell).lower() for cell in self.cells(name))
        flags = list(takewhile(lambda flag: flag is not None, map(_FLAGS.get, words)))
        is_whole = len(flags) == len(self) and not np.isnan(flags).all()  # type: ignore[arg-type]
        return np.array(flags) if is_whole else None

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.columns:
            found.setdefault(header_key(re.sub(r" \(copy \d+\)$", "", name)), []).append(name)
        return found

    def _joined(self, name: str) -> str:
        column = self.columns[name]
        if isinstance(column, str):
            return column
        if isinstance(column, np.ndarray) and column.dtype.kind != "O":
            return ""
        return SEPARATOR.join(cell for cell in column if isinstance(cell, str))

    def _mark(self, joined: str) -> str | None:
        """The decimal mark of a column: as it shows, or else as the rest of the table does."""
        if "." not in joined and "," not in joined:
            return "."
        marks = decimal_marks(joined) or self._marks
        if len(marks) == 1:
            return next(iter(marks))
        return None if "," in joined else self.decimal

    @cached_property
    def _marks(self) -> set[str]:
        """The marks of the columns that hold only numbers: "1,2" among names shows nothing."""
        texts = map(self._joined, self.columns)
        numeric = (
            t
            for t in texts
            if len(re.findall(r"[^\W\deE]{2,}", t[:4000])) * 4 <= t[:4000].count(SEPARATOR)
        )
        return set().union(*map(decimal_marks, numeric))

    def _plain_numbers(self, name: str) -> Array | None:
        """The column in one conversion, if that is sure to read it rightly."""
        column = self.columns[name]
        joined = self._joined(name)
        mark = self._mark(joined)
        if mark is None or "_" in joined or {".": ",", ",": "."}[mark] in joined:
            return None
        if isinstance(column, str):
            column = column.replace(",", ".").split(SEPARATOR)
        with suppress(ValueError, TypeError, OverflowError):
            values = np.array(column, dtype=np.float64)
            if values.ndim == 1:
                return values
        return None

    def _written_numbers(self, name: str) -> Array:
        mark = self._mark(self._joined(name))
        values, read = np.empty(len(self)), cache(parse)
        for row, cell in enumerate(self.cells(name)):
            try:
                values[row] = (read if isinstance(cell, str) else parse)(cell, mark)
            except AmbiguousNumber as error:
                text = str(error)
                raise InputError(
                    f"{self.where(row, name)}: {text} could be {text[:-4]}{text[-3:]} or a decimal;"
                    f" write {text[:-4]}{text[-3:]} or {text}0"
                ) from None
        return values


def shown(cell: object) -> str:
    """A cell for a message."""
    text = re.sub(r"\bnan\b", "NaN", repr(cell))
    return text if len(text) <= 80 else f"{text[:77]}..."


def unique_names(header: Iterable[object]) -> list[str]:
    """Column names, with the empty and the repeated ones told apart."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(_unescaped(cell_text(cell)).split()) or f"column {number}"
        names[f"{name} (copy {number})" if name in names else name] = None
    return list(names)


def _other(cell: object) -> int | str | None:
    """The id of a cell that is 0, empty, a fraction or a date."""
    return 0 if cell == 0 else cell_text(cell) or None


def _unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text
