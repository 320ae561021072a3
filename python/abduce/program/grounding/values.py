"""clingo's terms and comparisons, worked out for many values of their variables at once."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import clingo
import numpy as np

from abduce.program.index import Index
from abduce.program.language.syntax import Statement, Term
from abduce.program.language.terms import LARGEST
from abduce.program.relations import TERMS, code, text_of
from abduce.scene.data import Array
from abduce.support.errors import InputError

Column = Any
"""The code of a term in each row: an array, or one numpy integer if all rows have the same."""


class NeedsClingo(Exception):
    """The rule holds something that only clingo's own grounder handles."""


class Rows:
    """Values for some of a rule's variables, a row for each way to choose them."""

    def __init__(self, columns: dict[str, Column], count: int) -> None:
        self.columns, self.count = columns, count
        self.key: set[str] = set()
        """Variables whose values tell all the rows apart. It may hold `_`, which has no values."""
        self.undefined: Column = None
        """The rows in which some arithmetic had no value. clingo drops those."""

    def take(self, rows: Array, names: frozenset[str]) -> None:
        """Keep only these rows, of only these variables."""
        self.columns = {
            name: column.take(rows) if column.ndim else column
            for name, column in self.columns.items()
            if name in names
        }
        self.count = len(rows)

    def keep(self, holds: Column, names: frozenset[str]) -> None:
        if self.undefined is not None:
            holds, self.undefined = holds & ~self.undefined, None
        if not holds.ndim:
            self.count *= bool(holds)
        elif len(rows := holds.nonzero()[0]) < self.count:
            self.take(rows, names)

    def spread(self, column: Column) -> Array:
        return column if column.ndim else np.full(self.count, column)

    def give_up(self, rows: Column) -> None:
        self.undefined = rows if self.undefined is None else self.undefined | rows


Value = Callable[[Rows], Column]

_ARITHMETIC: dict[str, Callable[[Column, Column], Column]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a // b if min(a.min(), b.min()) >= 0 else (a - np.fmod(a, b)) // b,
    "\\": np.fmod,
}
RELATIONS = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def value_of(term: Term, rule: Statement, defined: Mapping[str, Statement]) -> Value:
    """A function that works the term out. `defined` holds the #const statement of each word."""
    if term.is_variable:
        name = str(term)
        return lambda rows: rows.columns[name]
    if definition := defined.get(term):
        others = {word: other for word, other in defined.items() if word != term}
        return value_of(definition.shape.terms[0], definition, others)
    if term.kind in ("constant", "word"):
        fixed = np.int64(code(rule.fill(term)))
        return lambda _: fixed
    parts = [value_of(part, rule, defined) for part in term.parts]
    if term.kind == "function":
        return lambda rows: _compound(term.operator, [part(rows) for part in parts], rows)
    if term.operator not in ("-|" if len(parts) == 1 else _ARITHMETIC) or not parts:
        raise NeedsClingo
    if len(parts) == 1:
        return lambda rows: _signed(term.operator, parts[0](rows))
    operate, dividing = _ARITHMETIC[term.operator], term.operator in "/\\"
    numeric = [part.kind == "operation" and len(part.parts) == 2 for part in term.parts]

    def computed(rows: Rows) -> Column:
        left, right = parts[0](rows), parts[1](rows)
        left = left if numeric[0] else _number(left, rows)
        right = right if numeric[1] else _number(right, rows)
        if not dividing:
            return fitting(operate(left, right), rule, term)
        if not right.all():
            rows.give_up(right == 0)
            right = right + (right == 0)
        return operate(left, right)

    return computed


def _number(column: Column, rows: Rows) -> Column:
    if (column.max() if column.ndim else column) < TERMS:
        return column
    rows.give_up(column >= TERMS)
    return column * (column < TERMS)


def _signed(sign: str, column: Column) -> Column:
    if column.max() >= TERMS:
        raise NeedsClingo
    return -column if sign == "-" else abs(column)


def fitting(column: Column, rule: Statement, part: str) -> Column:
    """clingo's integers wrap silently at 32 bits, so a rule that passes them is refused."""
    if (size := abs(column).max()) > LARGEST:
        raise too_large(rule, part, int(size))
    return column


def too_large(rule: Statement, part: str, size: int) -> InputError:
    return InputError(
        f"{rule.place}: {rule.fill(part)} can reach {size}, past clingo's "
        f"32-bit integers (at most {LARGEST}): use smaller weights, or divide earlier"
    )


def _compound(name: str, parts: list[Column], rows: Rows) -> Column:
    def coded(values: tuple[int, ...]) -> int:
        comma = "," * (not name and len(values) == 1)
        return code(f"{name}({','.join(map(text_of, values))}{comma})")

    if not any(part.ndim for part in parts):
        return np.int64(coded(tuple(map(int, parts))))
    index = Index(columns := [rows.spread(part) for part in parts])
    different = zip(*(column[index.leaders].tolist() for column in columns), strict=True)
    codes = np.empty(rows.count, np.int64)
    codes[index.leaders] = list(map(coded, different))
    return codes[index.group]


def test_of(
    left: Term, relation: str, right: Term, rule: Statement, defined: Mapping[str, Statement]
) -> Value:
    """A function that says in which rows the comparison holds."""
    if left.is_tuple and right.is_tuple and len(left.parts) == len(right.parts) > 0:
        pairs = list(zip(left.parts, right.parts, strict=True))
    else:
        pairs = [(left, right)]
    sides = [[value_of(term, rule, defined) for term in pair] for pair in pairs]
    if len(sides) == 1:
        return lambda rows: compare(sides[0][0](rows), relation, sides[0][1](rows))

    def by_parts(rows: Rows) -> Column:
        order: Column = np.int64(0)  # The first parts that differ settle it.
        for one, other in sides:
            order = 2 * order + np.sign(np.subtract(*_comparable(one(rows), other(rows))))
        return RELATIONS[relation](order, 0)

    return by_parts


def compare(left: Column, relation: str, right: Column) -> Column:
    if relation not in ("=", "!="):
        left, right = _comparable(left, right)
    return RELATIONS[relation](left, right)


def _comparable(left: Column, right: Column) -> tuple[Column, Column]:
    """Numbers in the order in which clingo puts these terms."""
    if max(left.max(), right.max()) < TERMS:
        return left, right
    both = np.append(left, right)
    codes = both[both >= TERMS] - TERMS
    low = codes.min()
    present = np.bincount(codes - low).nonzero()[0]
    ordered = sorted((present + low + TERMS).tolist(), key=_symbol)
    ranks = np.zeros(present[-1] + 1, np.int64)
    ranks[np.array(ordered) - low - TERMS] = [
        -TERMS if text_of(value) == "#inf" else TERMS + rank for rank, value in enumerate(ordered)
    ]
    one, other = (
        np.where(side < TERMS, side, ranks.take(side - low - TERMS, mode="clip"))
        for side in (left, right)
    )
    return one, other


@cache
def _symbol(value: int) -> clingo.Symbol:
    return clingo.parse_term(text_of(value))
