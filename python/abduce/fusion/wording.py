"""A reason's name in plain words."""

from functools import cache

import clingo


@cache
def in_words(name: str) -> str:
    """`sureness_of("fog")` reads "sureness of fog". Two underscores mark an argument's place."""
    return _words(clingo.parse_term(name))


def _words(symbol: clingo.Symbol) -> str:
    if symbol.type is clingo.SymbolType.String:
        return symbol.string
    if symbol.type is not clingo.SymbolType.Function:
        return str(symbol)
    first, *parts = (part.replace("_", " ") for part in symbol.name.split("__"))
    arguments = list(map(_words, symbol.arguments))
    words = [first]
    for part in parts:
        words += [*arguments[:1], part]
        del arguments[:1]
    return " ".join(filter(None, [*words, ", ".join(arguments)]))
