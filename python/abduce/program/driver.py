"""Grounding with clingo, with its messages placed at the user's file and line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import clingo

from abduce.errors import InputError
from abduce.files import read_text, replacing_folder


@dataclass(frozen=True)
class Source:
    """The text of one rule or fact file, and the name that messages and exports give it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(str(path), read_text(path))


def ground(sources: Sequence[Source], options: Sequence[str] = ()) -> clingo.Control:
    """Ground the sources together. A mistake in one raises an InputError at its file and line."""
    messages: list[str] = []
    control = clingo.Control(
        ["--warn=none", *options], logger=lambda _code, message: messages.append(message)
    )
    try:
        control.add("\n".join(source.text for source in sources))
        control.ground([("base", [])])
    except RuntimeError as error:
        raise InputError(_placed("".join(messages) or str(error), sources)) from None
    return control


def _placed(message: str, sources: Sequence[Source]) -> str:
    def place(match: re.Match[str]) -> str:
        line = int(match[1])
        for source in sources:
            length = source.text.count("\n") + 1
            if line <= length:
                return f"{source.name}:{line}"
            line -= length
        return f"{sources[-1].name}: at the end"

    return re.sub(r"<block>:(\d+)", place, message).strip()


def export(sources: Iterable[Source], folder: Path) -> None:
    """Write the sources so that `python -m clingo FOLDER/*.lp` runs them."""
    with replacing_folder(folder, "README.txt") as draft:
        (draft / "README.txt").write_text("Run with: python -m clingo *.lp\n")
        for number, source in enumerate(sources):
            name = f"{number:02}_{Path(source.name).stem}.lp"
            (draft / name).write_text(source.text, encoding="utf-8")
