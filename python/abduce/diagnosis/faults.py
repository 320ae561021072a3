"""Faults as the terms that rules use, such as `scaled(500,500)`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import clingo

from abduce.program.language.terms import term

Reading = tuple[str, ...]
"""The faults that a model is assumed to have. With none it is taken as written."""

BOXES, CLASSES = "boxes", "classes"
QUESTIONS = {
    **dict.fromkeys(
        """box_form scaled padded upside_down stretched_to letterboxed_to longest_side shortest_side
        scaled_by_image padded_by_image images_late ids_raised""".split(),  # noqa: SIM905
        BOXES,
    ),
    **dict.fromkeys(("classes_shifted", "class_means"), CLASSES),
}
"""The kinds of fault that can be undone, and what each concerns."""


@dataclass(frozen=True)
class Fault:
    """Something that is wrong with one model. `str` gives a line such as the summary's."""

    model: str
    terms: Reading
    """As rules write it. A letterbox or a renumbering takes several terms."""
    what: str
    evidence: str
    effect: str
    """What the run did about it."""
    remedy: str
    """How to mend the source."""

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(kind_of, self.terms)))

    def __str__(self) -> str:
        return f"{self.model}: {self.what}"

    def details(self) -> list[str]:
        parts = {"evidence": self.evidence, "done": self.effect, "to mend it": self.remedy}
        return [f"{name}: {text}" for name, text in parts.items() if text]

    def lines(self) -> list[str]:
        return [str(self), *(f"  {line}" for line in self.details())]


def fault(kind: str, *arguments: int | str) -> str:
    return f"{kind}({','.join(map(term, arguments))})" if arguments else kind


def kind_of(text: str) -> str:
    return text.partition("(")[0]


@lru_cache(maxsize=4096)
def arguments_of(text: str) -> tuple[Any, ...]:
    """Numbers and strings as themselves, and any other term as its text."""
    symbol = clingo.parse_term(text)
    parts = symbol.arguments if symbol.type == clingo.SymbolType.Function else []
    read = {clingo.SymbolType.Number: "number", clingo.SymbolType.String: "string"}
    return tuple(getattr(p, read[p.type]) if p.type in read else str(p) for p in parts)


def by_kind(reading: Iterable[str]) -> dict[str, tuple[Any, ...]]:
    """The arguments of each kind, for the kinds that a reading has only once."""
    return {kind_of(text): arguments_of(text) for text in reading}
