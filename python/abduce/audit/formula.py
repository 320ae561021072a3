"""Arithmetic over fields. A formula is parsed into array operations, and never executed."""

import ast
import difflib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.audit.axioms import Floats
from abduce.support.errors import InputError

LONGEST = 400
"""Characters in a formula. This also bounds its nesting."""

Columns = Sequence[Floats] | Floats
"""One array for each field. The arrays broadcast against each other."""

_Term = Callable[[Columns], Any]
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "ln": np.log,
    "exp": np.exp,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass(frozen=True)
class Formula:
    """A quantity, or the ratio of the two sides of `==` or `<=` (`>=` is turned round)."""

    text: str
    comparison: str
    reads: tuple[int, ...]
    _value: _Term

    def logarithm(self, columns: Columns) -> Floats:
        """ln of the value: NaN where a field is missing, −inf where the value is not positive."""
        with np.errstate(all="ignore"):
            value = np.log(self._value(columns))
        undefined = np.isnan(value)
        missing = np.isnan(sum(columns[field] for field in self.reads))
        return np.where(missing, np.nan, np.where(undefined, -np.inf, value))


def parse(text: str, fields: Sequence[str]) -> Formula:
    if len(text) > LONGEST:
        raise InputError(f"the formula is longer than {LONGEST} characters")
    try:
        tree = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise InputError(f"cannot read {text!r}; write arithmetic, with ==, <= or >=") from None
    reads: dict[int, None] = {}

    def build(node: ast.expr) -> _Term:
        match node:
            case ast.Name(id=name) if name in fields:
                column = fields.index(name)
                reads[column] = None
                return lambda columns: columns[column]
            case ast.Name(id="pi"):
                return lambda _: math.pi
            case ast.Name(id=name):
                close = difflib.get_close_matches(name, fields, n=1)
                raise InputError(f"{name} is not a field" + "".join(f"; try {c}" for c in close))
            case ast.Constant(value=int() | float() as number) if number < 1e300:
                constant = float(number)
                return lambda _: constant
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return applied(np.negative, [operand])
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return applied(_OPERATORS[type(operator)], [left, right])
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
                name in _FUNCTIONS and _FUNCTIONS[name].nin == len(arguments)
            ):
                return applied(_FUNCTIONS[name], arguments)
        raise InputError(
            f"{ast.unparse(node)!r} is not allowed; a formula has fields, numbers, pi, + - * / ^, "
            f"{', '.join(_FUNCTIONS)} and at most one of ==, <= and >="
        )

    def applied(function: np.ufunc, nodes: Sequence[ast.expr]) -> _Term:
        terms = [build(node) for node in nodes]
        return lambda columns: function(*[term(columns) for term in terms])

    match tree:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            comparison, value = "==", applied(np.divide, [left, right])
        case ast.Compare(left=left, ops=[ast.LtE() | ast.Lt()], comparators=[right]):
            comparison, value = "<=", _excess(build(left), build(right))
        case ast.Compare(left=left, ops=[ast.GtE() | ast.Gt()], comparators=[right]):
            comparison, value = "<=", _excess(build(right), build(left))
        case _:
            comparison, value = "", build(tree)
    if not reads:
        raise InputError(f"{text!r} reads no field")
    return Formula(text, comparison, tuple(reads), value)


def _excess(low: _Term, high: _Term) -> _Term:
    """low / high, above 1 exactly where `low <= high` fails, whatever the signs."""

    def ratio(columns: Columns) -> Floats:
        below, above = low(columns), high(columns)
        return np.where(
            above > 0, np.maximum(below, 0) / above, np.where(below <= above, 0, np.inf)
        )

    return ratio
