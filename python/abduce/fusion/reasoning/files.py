"""A task that is stated in rule and fact files alone, with no scene behind it."""

from collections.abc import Iterable

from abduce.fusion.reasoning.rules import Rules
from abduce.fusion.reasoning.shipped import missing_from, stock_domain
from abduce.fusion.reasoning.steps import Deduction, deduce
from abduce.program.language.source import Source
from abduce.program.relations import Facts
from abduce.support.resources import ENCODINGS


def rules_of_files(sources: Iterable[Source], own_domain: bool = False) -> Rules:
    """The sources with the shipped Π_helper and Π_dom, unless they have their `own_domain`."""
    sources = list(sources)
    shipped = [Source.read(ENCODINGS / "fusion" / "names.lp")]
    shipped += () if own_domain else stock_domain()
    return Rules([*sources, *missing_from(sources, shipped)])


def deduce_files(
    sources: Iterable[Source], time_limit: float | None = None, own_domain: bool = False
) -> Deduction:
    return deduce_stated(rules_of_files(sources, own_domain), {}, 0, time_limit)


def deduce_stated(rules: Rules, facts: Facts, epsilon: int, time_limit: float | None) -> Deduction:
    """At this ε, unless the files state their own."""
    has_epsilon = "epsilon/1" in rules.facts or "epsilon/1" in rules.deriving
    return deduce(rules, facts, () if has_epsilon else (epsilon,), time_limit)
