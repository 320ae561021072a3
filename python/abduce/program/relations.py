"""The atoms of one predicate as columns, and the way between those and clingo's text.

Inside, a `Table` is an int64 array with a row for each argument and a column for each atom. A
number stands for itself, and any other term for its place in one list of terms, plus `TERMS`.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache

import clingo
import numpy as np

from abduce.program.index import Index, Keys, all_differ
from abduce.program.language.source import STRING
from abduce.program.language.terms import LARGEST, term
from abduce.scene.data import Array
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

Table = Array
TERMS = 2**32


@bundle
class Names:
    """A column of text: `names[index[row]]`."""

    index: Array
    names: Sequence[str]

    @classmethod
    def each(cls, names: Sequence[str]) -> "Names":
        """A row for each name."""
        return cls(np.arange(len(names)), names)


@bundle
class Terms:
    """A column of any ground terms, as clingo prints them."""

    texts: Sequence[str]


Columns = Sequence[Array | Names | Terms]
"""An integer array, `Names` or `Terms` for each argument. No two rows are the same."""

Facts = Mapping[str, Columns | Callable[[], Columns]]
"""By predicate, such as "score/4". A function is called only if a rule needs its facts."""

ArgumentKind = type[int] | type[str] | Sequence[str]
"""How to read an argument: as a number, as text, or as its place in a list of names."""

_texts: list[str] = []
_codes: dict[str, int] = {}
_lock = threading.Lock()


def code(text: str) -> int:
    """The code of a ground term, as clingo prints it."""
    if (known := _codes.get(text)) is not None:
        return known
    if text.lstrip("-").isdigit():
        return int(text)
    with _lock:
        if text not in _codes:
            _texts.append(text)
            _codes[text] = TERMS + len(_texts) - 1
    return _codes[text]


def text_of(value: int) -> str:
    return _texts[value - TERMS] if value >= TERMS else str(value)


def name_of(value: int) -> str:
    """A string without its quotes and escapes; any other term as it is written."""
    text = text_of(value)
    return clingo.parse_term(text).string if text[0] == '"' else text


@lru_cache(maxsize=256)
def codes_of(names: tuple[str, ...]) -> Array:
    return np.array([code(term(name)) for name in names], np.int64)


def arity(predicate: str) -> int:
    return int(predicate.rpartition("/")[2])


@cache
def empty(predicate: str) -> Table:
    return np.empty((arity(predicate), 0), np.int64)


def from_columns(predicate: str, columns: Columns) -> Table:
    coded: list[Array] = []
    for column in columns:
        if isinstance(column, Names):
            coded.append(codes_of(tuple(column.names))[np.asarray(column.index, np.int64)])
            continue
        if isinstance(column, Terms):
            coded.append(np.array(list(map(code, column.texts)), np.int64))
            continue
        numbers = np.asarray(column)
        if numbers.size and numbers.dtype.kind not in "iub":
            raise TypeError(
                f"{predicate}: a column of {numbers.dtype} is neither integers nor Names"
            )
        if numbers.size and (numbers.max() > LARGEST or numbers.min() < -LARGEST):
            raise InputError(f"{predicate}: a value does not fit clingo's 32-bit integers")
        coded.append(numbers)
    return np.array(coded, np.int64).reshape(arity(predicate), -1)


def to_columns(predicate: str, table: Table, kinds: Sequence[ArgumentKind]) -> tuple[Array, ...]:
    if not table.shape[1]:
        return tuple(np.empty(0, object if kind is str else np.int64) for kind in kinds)
    columns = []
    for place, (column, kind) in enumerate(zip(table, kinds, strict=True), 1):
        if kind is str:
            values, index = np.unique(column, return_inverse=True)
            columns.append(np.array([name_of(value) for value in values.tolist()], object)[index])
            continue
        if isinstance(kind, type):
            read, wrong, expected = column.copy(), column >= TERMS, "a number"
        else:
            read = places(column, codes_of(tuple(kind)))
            wrong, expected = read < 0, "one of " + ", ".join(map(term, kind[:20]))
        if np.count_nonzero(wrong):
            atom = write(predicate, table[:, [wrong.argmax()]]).rstrip(".\n")
            raise InputError(f"the rules derive {atom}, but argument {place} must be {expected}")
        columns.append(read)
    return tuple(columns)


def write(predicate: str, table: Table) -> str:
    """The table as facts, one a line."""
    name, count = predicate.rpartition("/")[0], table.shape[1]
    if not len(table) or not count:
        return f"{name}.\n" * count
    values: list[object] = [0] * table.size
    for place, (column, top) in enumerate(zip(table.tolist(), table.max(axis=1), strict=True)):
        if top >= TERMS:
            texts = {value: text_of(value) for value in set(column)}
            column = map(texts.__getitem__, column)
        values[place :: len(table)] = column
    return (f"{name}({','.join(['%s'] * len(table))}).\n" * count) % tuple(values)


_SIMPLE = rf"{STRING}|-?[1-9][0-9]*+|0|(?!not\b)[a-z][\w']*+"
FLAT_TERM = rf"(?!not\b)[a-z][\w']*+\((?:(?:{_SIMPLE})(?:,(?!\))|(?=\))))++\)|{_SIMPLE}"
"""A term as clingo prints it, with at most one pair of brackets."""
_FLAT_TERM = re.compile(FLAT_TERM)
_ATOM = re.compile(rf"(-?[\w']+)(?:\(((?:(?:{FLAT_TERM})[, ]*+)+)\))?(?:[,.\s]+|$)|\s+|%.*|(.)")
_PUNCTUATION = str.maketrans("(),", "   ")


def _atoms(text: str) -> list[tuple[str, list[str]]]:
    found = _ATOM.findall(text)
    if not any(other for _, _, other in found):
        return [(name, _FLAT_TERM.findall(terms)) for name, terms, _ in found if name]
    # Some term is nested or unusual, so clingo reads them.
    joined = re.sub(rf"({STRING})|\.? |\.$", lambda match: match[1] or ",", text).rstrip(",")
    return [
        ("-" * atom.negative + atom.name, list(map(str, atom.arguments)))
        for atom in clingo.parse_term(f"f({joined})").arguments
        if atom.type == clingo.SymbolType.Function  # #show can also show a string or a number.
    ]


def read(text: str) -> dict[str, Table]:
    """Tables from the atoms of an answer set as clingo prints it, or from flat facts."""
    found: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for name, terms in _atoms(text):
        found[name, len(terms)] += terms or [""]
    tables = {}
    for (name, width), terms in found.items():
        codes = {text: code(text) for text in set(terms) if text}
        values = np.array([*map(codes.__getitem__, terms)] if width else [], np.int64)
        tables[f"{name}/{width}"] = values.reshape(len(terms) // max(width, 1), width).T.copy()
    return tables


def read_one(predicate: str, text: str) -> Table:
    """`read` for an answer set that shows one predicate; much faster when it holds only numbers."""
    numbers = text.replace(predicate.rpartition("/")[0] + "(", " ")
    if (
        not text
        or re.search(r"[^-0-9,) ]", numbers)
        or numbers.count(")") != numbers.count("), ") + 1
    ):
        return read(text).get(predicate, empty(predicate))
    values = np.fromstring(numbers.translate(_PUNCTUATION), np.int64, sep=" ")
    return values.reshape(-1, arity(predicate)).T


def match(left: Keys, right: Keys) -> tuple[Array, Array]:
    """For each atom of both tables, one atom of `right` that equals it, or -1.

    Equal atoms get the same one, so it also numbers their group.
    """
    index = Index(right, len(left[0]))
    return index.find(left), index.group


def find(left: Keys, right: Keys) -> Array:
    """The first half of `match`: where each atom of `left` is in `right`, or -1."""
    if not len(left[0]):
        return np.empty(0, np.int64)
    return Index(right, len(left[0])).find(left)


def places(column: Array, values: Array) -> Array:
    """Where each entry of the column is among the values, or -1."""
    return find([column], [values])


def union(tables: Sequence[Table]) -> Table:
    """Each atom of the tables, once."""
    table = tables[0] if len(tables) == 1 else np.concatenate(tables, axis=1)
    if not table.size or table.shape[1] == 1:
        return table[:, :1]
    return table if all_differ(table) else table.take(Index(table).leaders, axis=1)
