"""Python values as ASP text."""

from functools import lru_cache
from operator import index
from typing import SupportsIndex

import clingo

from abduce.support.errors import InputError

SCALE = 1000
"""Scores, probabilities and ε are integers in thousandths."""

LARGEST = 2**31 - 1
"""clingo's integers wrap silently past this."""


@lru_cache(maxsize=1 << 16)
def _quoted(name: str) -> str:
    if "\0" in name:
        raise InputError(f"the name {name!r} holds a NUL character")
    return str(clingo.String(name))


def term(value: str | SupportsIndex) -> str:
    """A name as an ASP string, or an integer as an ASP number."""
    if isinstance(value, str):
        return _quoted(str(value))
    number = index(value)
    if abs(number) > LARGEST:
        raise InputError(f"{number} does not fit clingo's 32-bit integers")
    return str(number)


def held(image: int | str) -> int | str:
    """An image's id as rules see it: a number that clingo cannot hold is text."""
    return str(image) if isinstance(image, int) and abs(image) > LARGEST else image


def fact(predicate: str, *arguments: str | SupportsIndex) -> str:
    return f"{predicate}({','.join(map(term, arguments))})." if arguments else f"{predicate}."
