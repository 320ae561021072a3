"""Filling in the names of patterns. clingo does it on labels alone, and never sees an object."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from abduce.program import driver, relations
from abduce.program.grounding.database import Database
from abduce.program.language.source import Source
from abduce.program.language.syntax import Statement
from abduce.program.language.terms import term
from abduce.pyreason_engine.labels import Label, Vocabulary
from abduce.pyreason_engine.patterns import Fragment, Pattern, refusal
from abduce.support.errors import InputError

MAX_RULES = 50_000
_ANY = "__any"


class Clause(NamedTuple):
    label: Label
    nodes: tuple[str, ...]
    negated: bool = False
    bound: str = ""


@dataclass(frozen=True)
class RuleInstance:
    origin: Statement
    head: Clause
    body: tuple[Clause, ...]
    order: tuple[tuple[str, str], ...]


def instances(
    atoms: Database, patterns: Sequence[Pattern], vocabulary: Vocabulary
) -> list[RuleInstance]:
    """Each pattern with every choice of names under which its labels might hold."""
    filled = _ground(atoms, patterns, vocabulary)
    rows = [
        sorted(
            filled.get(f"__rule{number}/{len(_terms(pattern))}", relations.empty("/0")).T.tolist(),
            key=lambda row: list(map(relations.text_of, row)),
        )
        for number, pattern in enumerate(patterns)
    ]
    if (total := sum(map(len, rows))) > MAX_RULES:
        largest = max(zip(patterns, rows, strict=True), key=lambda pair: len(pair[1]))[0]
        raise refusal(
            largest.rule, f"With it there are {total:,} rules; the limit is {MAX_RULES:,}"
        )

    possible: defaultdict[str, dict[Label, None]] = defaultdict(dict)
    for label in vocabulary.stated:
        possible[label.predicate][label] = None
    for pattern, own in zip(patterns, rows, strict=True):
        for row in own:
            possible[pattern.head.predicate][_label(pattern.head, iter(row))] = None

    def clauses(part: Fragment, values: Iterator[int]) -> list[Clause] | None:
        label = _label(part, values)
        if not part.negated:
            return _measured(part, label, values, vocabulary)
        matches = [label] if label in possible[part.predicate] else []
        if "_" in part.names:
            matches = [other for other in possible[part.predicate] if _covers(label, other)]
        return [Clause(match, part.nodes, negated=True) for match in matches]

    found = []
    for pattern, own in zip(patterns, rows, strict=True):
        for values in map(iter, own):
            head = Clause(_label(pattern.head, values), pattern.head.nodes)
            parts = [clauses(part, values) for part in pattern.body]
            if None not in parts:
                body = tuple(dict.fromkeys(clause for part in parts for clause in part or ()))
                found.append(RuleInstance(pattern.rule, head, body, pattern.order))
    return list(dict.fromkeys(found))


def _terms(pattern: Pattern) -> list[str]:
    """The terms whose values make up an instance, in the order in which they are read back."""
    return [
        _ANY if text == "_" else text
        for part in (pattern.head, *pattern.body)
        for text in (*part.names, *(limit for *_, limit in part.limits))
    ]


def _label(part: Fragment, values: Iterator[int]) -> Label:
    return Label(part.predicate, tuple(next(values) for _ in part.names), len(part.nodes) == 2)


def _covers(label: Label, other: Label) -> bool:
    pairs = zip(label.names, other.names, strict=True)
    return label.edge == other.edge and all(a in (b, relations.code(_ANY)) for a, b in pairs)


def _measured(
    part: Fragment, label: Label, values: Iterator[int], vocabulary: Vocabulary
) -> list[Clause] | None:
    """A clause for each measure that is tested, or None if no value could pass."""
    ranges: dict[int, tuple[float, float]] = {}
    for (place, relation, _), code in zip(part.limits, values, strict=False):
        # Every other term but #inf compares above the numbers.
        value = (
            code
            if code < relations.TERMS
            else -math.inf
            if code == relations.code("#inf")
            else math.inf
        )
        least, most = ranges.get(place, (-math.inf, math.inf))
        if relation[0] != "<":
            least = max(least, value + (relation == ">"))
        if relation[0] != ">":
            most = min(most, value - (relation == "<"))
        ranges[place] = least, most
    measures = vocabulary.signatures[part.predicate].measures
    if not measures:
        return [Clause(label, part.nodes)]
    clauses = []
    for place, (least, most) in (ranges or {measures[0]: (-math.inf, math.inf)}).items():
        scale = vocabulary.scales[part.predicate, place]
        least, most = max(least, scale.low), min(most, scale.low + scale.span)
        if least > most:
            return None
        bound = scale.bound(int(least), int(most))
        clauses.append(Clause(label._replace(measure=place), part.nodes, bound=bound))
    return clauses


def _ground(
    atoms: Database, patterns: Sequence[Pattern], vocabulary: Vocabulary
) -> dict[str, relations.Table]:
    def may_hold(predicate: str, edge: bool, names: Sequence[str]) -> str:
        return f"__label({','.join([term(predicate), term(edge), *names])})"

    lines, checked = [atoms.program.constants, "#show."], set()
    for number, pattern in enumerate(patterns):
        terms, head = _terms(pattern), pattern.head
        positive = [part for part in pattern.body if not part.negated]
        body = [may_hold(part.predicate, len(part.nodes) == 2, part.names) for part in positive]
        body += (condition.text for condition in pattern.conditions)
        text = f"__rule{number}({','.join(terms)}) :- {'; '.join(body)}."
        text = pattern.rule.fill(text)
        if pattern.rule.shape not in checked:
            checked.add(pattern.rule.shape)
            try:
                driver.check([Source("pattern", atoms.program.constants + text)])
            except InputError:
                raise refusal(
                    pattern.rule, "It computes a name or a number from a measure"
                ) from None
        variables = [f"V{place}" for place in range(len(terms))]
        derived = may_hold(head.predicate, len(head.nodes) == 2, variables[: len(head.names)])
        lines += [
            text,
            f"{derived} :- __rule{number}({','.join(variables)}).",
            f"#show __rule{number}/{len(terms)}.",
        ]
    for label in vocabulary.stated:
        lines.append(
            may_hold(label.predicate, label.edge, [*map(relations.text_of, label.names)]) + "."
        )
    read = {predicate for pattern in patterns for predicate in pattern.rule.shape.reads}
    lines.append(atoms.source("names", read - vocabulary.signatures.keys(), derived=True).text)
    try:
        return relations.read(driver.derive("\n".join(lines), driver.GROUNDING_LIMIT))
    except TimeoutError:
        widest = max(patterns, key=lambda pattern: len(_terms(pattern)))
        raise refusal(widest.rule, "Its names have too many combinations") from None
