"""A source's statements, as clingo parses them, with two short cuts for speed.

A long run of plain facts goes straight into tables. And of the statements that differ only in their
strings and numbers, only the first has its syntax tree walked.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from weakref import WeakValueDictionary

from clingo import ast

from abduce.program.driver import placed
from abduce.program.language.source import STRING, Source
from abduce.program.language.syntax import Shape, Statement
from abduce.program.language.trees import Constants, shape_of
from abduce.program.relations import FLAT_TERM, Table, read
from abduce.support.errors import InputError

_FLAT_FACT = rf"(?!not\b)[a-z][\w']*\((?:(?:{FLAT_TERM})(?:, ?+(?!\))|(?=\))))++\)\.(?!\.)"
# The first of a run may be the end of a longer statement; those after it cannot.
_RUN_OF_FACTS = re.compile(rf"^({_FLAT_FACT})((?:{_FLAT_FACT}|%.*|[ \n]++){{16,}}+)", re.MULTILINE)
_VALUE = re.compile(rf"""{STRING}|(?:(?<![\w')|"])-|(?<![\w']))\d+""")

_shapes: WeakValueDictionary[str, Shape] = WeakValueDictionary()
"""Every shape in use, by its text."""


def parse(
    source: Source, defined: Collection[str] = (), runs: bool = True
) -> tuple[list[Statement], list[dict[str, Table]]]:
    """A screened source's statements. With `runs`, long runs of plain facts come back as tables.

    `defined` lists the names that #const gives a value.
    """
    tables = []

    def lift(run: re.Match[str]) -> str:
        if any(name in run[2] for name in defined):
            return run[0]
        tables.append(read(run[2]))
        return run[1] + "\n" * run[2].count("\n")

    text = source.text
    if runs and "%*" not in text:
        text = _RUN_OF_FACTS.sub(lift, text)
    nodes = trees_of(Source(source.name, text))
    return [statement for node in nodes for statement in statements_of(node, source.name)], tables


def statements_of(node: ast.AST, source: str) -> list[Statement]:
    line = node.location.begin.line
    try:
        return [Statement(source, line, *found) for found in _shapes_of(node)]
    except InputError as error:
        raise InputError(f"{source}:{line}: {error}") from None


def statement_of(text: str, place: Statement) -> Statement:
    """One statement that was put together from parts of another, at that one's place."""
    return Statement(place.source, place.line, *_only_shape(text))


@lru_cache(maxsize=1024)
def _only_shape(text: str) -> tuple[Shape, tuple[str, ...]]:
    (node,) = trees_of(Source("a rule", text))
    return next(_shapes_of(node))


def trees_of(source: Source) -> list[ast.AST]:
    nodes: list[ast.AST] = []
    messages: list[str] = []
    try:
        ast.parse_string(source.text, nodes.append, logger=lambda _, note: messages.append(note))
    except RuntimeError as error:
        raise InputError(placed("".join(messages) or str(error), [source])) from None
    return [node for node in nodes if not _says_nothing(node)]


def _says_nothing(node: ast.AST) -> bool:
    if (kind := node.ast_type) is ast.ASTType.Program:
        return node.name == "base" and not node.parameters
    return kind is ast.ASTType.Comment


def _shapes_of(node: ast.AST) -> Iterator[tuple[Shape, tuple[str, ...]]]:
    """One for each statement that the node's pools stand for."""
    if known := _known_shape(node):
        yield known
        return
    for plain in node.unpool():
        shape, constants = shape_of(plain)
        yield _shapes.setdefault(shape.text, shape), constants


def _known_shape(node: ast.AST) -> tuple[Shape, tuple[str, ...]] | None:
    """A shape that was walked before, if some constants make it this very statement."""
    constants = Constants()
    shape = _shapes.get(_VALUE.sub(lambda value: f"${constants.place(value[0])}", str(node)))
    return (shape, tuple(constants)) if shape else None
