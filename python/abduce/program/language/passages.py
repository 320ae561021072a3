"""Where each statement stands in a file's text, so that a file can be run without some."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from abduce.program.language.parsing import statements_of, trees_of
from abduce.program.language.source import Source, screen
from abduce.program.language.syntax import Statement


@dataclass(frozen=True, eq=False)
class Passage:
    start: int
    end: int
    text: str
    """As the user wrote it."""
    statements: tuple[Statement, ...]
    """Several if it has a pool, such as `p(1;2)`."""

    @property
    def first(self) -> Statement:
        return self.statements[0]

    @property
    def meaning(self) -> str:
        return " ".join(statement.meaning for statement in self.statements)


def passages(source: Source) -> list[Passage]:
    """Those of the source itself, and not of the files that it includes."""
    screened = screen([source])[0]
    lines = screened.text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int) -> int:  # clingo counts columns in bytes.
        return starts[line - 1] + len(lines[line - 1].encode()[: column - 1].decode())

    found = []
    for node in trees_of(screened):
        start, end = (offset(place.line, place.column) for place in node.location)
        if statements := tuple(statements_of(node, source.name)):
            found.append(Passage(start, end, source.text[start:end], statements))
    return found


def without(source: Source, removed: Iterable[Passage]) -> Source:
    """The other statements keep their lines."""
    parts: list[str] = []
    done = 0
    for passage in sorted(removed, key=lambda passage: passage.start):
        parts += source.text[done : passage.start], re.sub(r"[^\n]", "", passage.text)
        done = passage.end
    return Source(source.name, "".join(parts) + source.text[done:])
