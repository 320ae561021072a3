"""The shipped rule files, and which of them a program still needs."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import PurePath

from abduce.program.language.parsing import parse
from abduce.program.language.source import Source
from abduce.program.language.syntax import Statement
from abduce.support.resources import ENCODINGS, LOGIC

_EXPORTED = re.compile(r"(?:\d+_)+(.+)")
_IN_EVERY_EXPORT = {"abduce.lp", "objective.lp"}


@cache
def stock_domain() -> tuple[Source, ...]:
    """Π_helper and Π_dom as shipped."""
    return tuple(Source.read(LOGIC / "fusion" / name) for name in ("helper.lp", "domain.lp"))


@cache
def encodings() -> tuple[Source, ...]:
    names = ("abduce.lp", "objective.lp", "handover.lp", "show.lp")
    return tuple(Source.read(ENCODINGS / "fusion" / name) for name in names)


@cache
def label_encoding() -> Source:
    return Source.read(ENCODINGS / "fusion" / "labels.lp")


@cache
def shipped_decision() -> frozenset[str]:
    """The meaning of each rule that chooses among labels, as shipped."""
    return meanings([Source.read(LOGIC / "fusion" / "decision.lp"), label_encoding()])


def meanings(sources: Iterable[Source]) -> frozenset[str]:
    return frozenset(rule.meaning for source in sources for rule in parse(source)[0])


def is_shipped(rule: Statement) -> bool:
    return rule.meaning in _shipped()


@cache
def _shipped() -> frozenset[str]:
    files = (*LOGIC.glob("fusion/**/*.lp"), *ENCODINGS.glob("fusion/*.lp"))
    return meanings(map(Source.read, files))


def missing_from(sources: Sequence[Source], shipped: Iterable[Source]) -> list[Source]:
    """The shipped files for which the sources have no copy, and no file of an export.

    A name such as `01_domain.lp` alone takes the place of nothing: it may be the user's own file.
    """
    texts = {source.text for source in sources}
    numbered = (_EXPORTED.fullmatch(PurePath(source.name).name) for source in sources)
    names = {match[1] for match in numbered if match}
    exported = names if names >= _IN_EVERY_EXPORT else set()
    return [s for s in shipped if s.text not in texts and PurePath(s.name).name not in exported]
