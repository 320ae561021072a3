"""Rule files as text: reading them, their includes, and the slips that clingo would let pass."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from abduce.program.language.terms import LARGEST, SCALE
from abduce.support.errors import InputError
from abduce.support.files import read_text

STRING = r'"[^"\\\n]*(?:\\["\\n][^"\\\n]*)*"'


@dataclass(frozen=True)
class Source:
    """The text of one rule or fact file, and the name that messages and exports give it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        text = read_text(path, keep_returns=True)  # A name in quotes may hold a carriage return.
        return cls(str(path), text.replace("\r\n" if "\n" in text else "\r", "\n"))

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def place(self, offset: int) -> str:
        return f"{self.name}:{self.line(offset)}"


_QUOTE_OR_COMMENT = re.compile(rf"{STRING}|%\*|%.*")
_IN_BLOCK_COMMENT = re.compile(r"%\*|\*%|%.*")


def _strings_and_comments(text: str) -> Iterator[tuple[int, str]]:
    end = 0
    while match := _QUOTE_OR_COMMENT.search(text, end):
        start, end = match.span()
        depth = int(match[0] == "%*")  # Block comments nest.
        while depth and (mark := _IN_BLOCK_COMMENT.search(text, end)):
            depth += {"%*": 1, "*%": -1}.get(mark[0], 0)
            end = mark.end()
        yield start, text[start:end]


def comments_of(text: str) -> list[tuple[int, str]]:
    """Each comment with its offset."""
    return [found for found in _strings_and_comments(text) if found[1][0] == "%"]


def code_of(text: str) -> str:
    """The text with comments and the insides of strings blanked, so that offsets still hold."""
    parts: list[str] = []
    done = 0
    for start, part in _strings_and_comments(text):
        if part[0] == '"':
            blank = '"' + " " * (len(part) - 2) + '"'
        else:
            blank = re.sub(r".", " ", part) if "\n" in part else " " * len(part)
        parts += text[done:start], blank
        done = start + len(part)
    return "".join(parts) + text[done:]


MAX_OPERATIONS = 10_000
"""Brackets and operators in one statement. Terms far deeper than this overflow clingo's stack."""

_SUSPECT = re.compile(r"#script|#include|\.\d|\d{10}|0[xob]\w{8}|[^\t\n\r -~]")
_SLIP = re.compile(
    r"""(?P<script>\#script)
      | \#include \s* (?P<included>"[ ]*") \s* \.
      | (?P<library>\#include)
      | (?<![\w.)'}\]]) (?P<decimal>\d*\.\d+)
      | (?<![\w']) (?P<number>[1-9]\d{9,} | 0x[0-9A-Fa-f]+ | 0o[0-7]+ | 0b[01]+)
      | (?P<stray>[^\t\n\r -~])""",
    re.VERBOSE,
)


def screen(sources: Iterable[Source], seen: set[Path] | None = None) -> list[Source]:
    """Refuse scripts and misleading numbers, and make each included file a source of its own."""
    sources = list(sources)
    seen = {Path(source.name).resolve() for source in sources} if seen is None else seen
    screened = []
    for source in sources:
        text, included = source.text, []
        if "\0" in text:
            raise InputError(f"{source.place(text.index(chr(0)))}: holds a NUL; save it as UTF-8")
        _refuse_tangles(source)
        for slip in _SLIP.finditer(code_of(text)) if _may_slip(text) else ():
            if not slip["included"]:
                _refuse(slip, source)
                continue
            name = re.sub(
                r"\\(.)", r"\1", text[slip.start("included") + 1 : slip.end("included") - 1]
            )
            path = Path(source.name).parent / name
            if not path.is_file():
                raise InputError(
                    f"{source.place(slip.start())}: there is no file {path} to include"
                )
            if path.resolve() not in seen:
                seen.add(path.resolve())
                included.append(Source.read(path))
            text = text[: slip.start()] + re.sub(r".", " ", slip[0]) + text[slip.end() :]
        screened += [Source(source.name, text), *screen(included, seen)]
    return screened


def _refuse_tangles(source: Source) -> None:
    if max(map(len, source.text.split(".\n"))) <= MAX_OPERATIONS:
        return
    for statement in re.finditer(r"[^.\s](?:[^.]++|\.\.)*+", code_of(source.text)):
        if len(re.findall(r"[-(+*/\\&?^~|.]", statement[0])) > MAX_OPERATIONS:
            raise InputError(
                f"{source.place(statement.start())}: this statement has more than "
                f"{MAX_OPERATIONS:,} brackets and operators"
            )


def _may_slip(text: str) -> bool:
    """A quick look, which passes most files without the slower `code_of`."""
    if "%*" in text:
        return bool(_SUSPECT.search(text))
    return bool(_SUSPECT.search(_QUOTE_OR_COMMENT.sub(" ", text)))


def _refuse(slip: re.Match[str], source: Source) -> None:
    if slip["number"] and len(slip[0]) < 40 and int(slip[0], 0) <= LARGEST:
        return
    if slip["script"]:
        cause = "#script is not allowed, because a rule file must not run code"
    elif slip["library"]:
        cause = 'write an include as #include "FILE.lp".'
    elif slip["decimal"]:
        cause = f"{slip[0]} is a decimal; {integer_advice(slip[0])}"
    elif slip["number"]:
        cause = f"{slip[0][:40]} does not fit clingo's 32-bit integers (at most {LARGEST})"
    else:
        cause = (
            f"the character {slip[0]!r} may stand only inside a comment or between "
            'straight double quotes, as in "vélo"'
        )
    raise InputError(f"{source.place(slip.start())}: {cause}")


def integer_advice(number: str) -> str:
    if number.lstrip("-").isdigit():
        return f"write {number} without quotes"
    scaled = round(Decimal(number.replace(",", ".")) * SCALE)
    return f"rules take integers, with scores and shares in thousandths: write {scaled}"
