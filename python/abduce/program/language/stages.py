"""Rules that differ only in their constants, joined into one rule over a table of those."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abduce.program import driver
from abduce.program.language.parsing import statement_of
from abduce.program.language.source import Source
from abduce.program.language.syntax import Shape, Statement, Term
from abduce.program.relations import Table, code, union
from abduce.support.errors import InputError

PARAMETERS = "__rule"


@dataclass(frozen=True)
class Stage:
    """One rule that is not recursive. It may stand for many of the user's."""

    rule: Statement
    parameters: Table | None = None
    """The atoms of `__rule`: the constants of each rule that it stands for."""
    originals: Sequence[Statement] = ()
    compiled: list[Any] = field(default_factory=list)
    """Its form for arrays, once that is made."""
    results: dict[str, Table] = field(default_factory=dict)
    """What clingo derived from it with a few facts, which often come up again in later scenes."""
    mark: tuple[int, str] | None = None
    """A place in the head, and the word or function that always stands there."""


def stages_of(rules: Sequence[Statement], constants: str = "") -> list[Stage]:
    by_shape: defaultdict[Shape, list[Statement]] = defaultdict(list)
    for rule in rules:
        by_shape[rule.shape].append(rule)
    return [stage for alike in by_shape.values() for stage in _joined(alike, constants)]


def _joined(rules: list[Statement], constants: str) -> list[Stage]:
    first = rules[0]
    values = list(zip(*(rule.constants for rule in rules), strict=True))
    varying = [place for place, column in enumerate(values) if len(set(column)) > 1]
    if not varying:
        assert first.shape.head
        words = enumerate(first.shape.head.arguments * (not constants))
        marks = ((n, t.operator or t) for n, t in words if t.kind in ("word", "function"))
        return [Stage(first, None, rules, mark=next((m for m in marks if "(" not in m[1]), None))]
    names: dict[str, str] = {Term.constant(place): f"__K{place}" for place in varying}
    body = [*(literal.text for literal in first.shape.body), f"{PARAMETERS}({','.join(names)})"]
    joined = statement_of(first.fill(f"{first.shape.head} :- {'; '.join(body)}.", names), first)
    try:
        driver.check([Source(first.source, constants + joined.text)])
    except InputError:  # clingo solves p(X+1) for X, but not p(X+K).
        return [Stage(rule, None, [rule]) for rule in rules]
    parameters = np.array([list(map(code, values[place])) for place in varying], np.int64)
    return [Stage(joined, union([parameters]), rules)]
