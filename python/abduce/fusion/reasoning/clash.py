"""Why a program has no answer set: a small set of constraints that cannot hold together."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import clingo

from abduce.fusion.reasoning.rules import Rules
from abduce.fusion.reasoning.shipped import encodings, is_shipped, label_encoding
from abduce.program import solving
from abduce.program.driver import Source, ground
from abduce.program.grounding import provenance
from abduce.program.grounding.database import Database
from abduce.program.grounding.provenance import MEASURED, Goal, Instance, derivations, stated_at
from abduce.program.language.syntax import Statement

SHOWN = 5
"""Instances named for each rule."""
_ATTEMPTS = 200
_HEADING = "these rules cannot hold together:"

SearchFacts = Callable[[Fraction], list[Source]]
"""Gives all that the rules of the abduction task read, under a budget."""


def clash(deduction: Database, program: Rules, delta: Fraction, search_facts: SearchFacts) -> str:
    lines: list[str] = []
    for rule in program.checks:
        found, count = provenance.instances(deduction, Instance(rule, {}), limit=SHOWN)
        if count:
            lines += _described(deduction, rule, found, count)
    if not lines:
        return clash_among(deduction, program.abduction, search_facts(delta), delta)
    return "\n".join([_HEADING, *lines])


def clash_among(
    atoms: Database, rules: Sequence[Statement], facts: list[Source], delta: Fraction
) -> str:
    """For the rules of one search, with all the facts that they read."""
    return "\n".join([_HEADING, *_from_search(atoms, rules, delta, facts)])


def _described(
    deduction: Database, rule: Statement, found: Sequence[Instance], count: int
) -> Iterator[str]:
    yield f"  {rule}"
    for instance in found[:SHOWN]:
        if instance.values:
            yield f"    with {instance}"
        for atom in rule.shape.required:
            if atom.predicate in deduction.program.guessed:
                continue
            for goal in Goal.of(deduction, instance, atom).true_in(deduction, 1):
                place = stated_at(deduction, goal) or next(derivations(deduction, goal)).rule.place
                if place != MEASURED:
                    yield f"      {goal} comes from {place}"
    if count > SHOWN:
        yield f"    and {count - SHOWN} more"


def _from_search(
    deduction: Database, search: Sequence[Statement], delta: Fraction, facts: list[Source]
) -> Iterator[str]:
    """Let each instance of each constraint be broken, and find few that cannot all be kept."""
    rules = [rule for rule in search if rule.shape.kind != "objective"]
    variables = [provenance.global_variables(rule.shape.body) for rule in rules]
    texts = [
        f"__broken({','.join([str(number), *names])}){rule.text.removeprefix('#false')}"
        if rule.shape.is_constraint
        else rule.text
        for number, (rule, names) in enumerate(zip(rules, variables, strict=True))
    ]
    control = ground([Source("abduction", "\n".join(texts)), *facts])
    broken = {
        -atom.literal: atom.symbol.arguments
        for width in sorted({len(names) + 1 for names in variables})
        for atom in control.symbolic_atoms.by_signature("__broken", width)
        if atom.literal
    }
    core = solving.core(control, list(broken))
    if not core:  # No constraint is to blame, or the search for one was too long.
        shipped = {source.name for source in (*encodings(), label_encoding())}
        searching = [rule for rule in deduction.program.searching if rule in search]
        own = [rule for rule in searching if rule.source not in shipped]
        program = deduction.program
        loops = [r for r in search if r.shape.derives & program.closure(r.shape.reads)]
        if loops := [rule for rule in loops if not is_shipped(rule) and rule not in own]:
            yield from (f"  {rule}" for rule in (*own, *loops))
            yield f"    {min(loops[0].shape.derives)} changes what this rule reads"
            if "predicts/3" in loops[0].shape.reads:
                yield "    read detects/3 for what a model said before any correction"
        else:
            yield from (f"  {rule}" for rule in own or searching)
        return
    for literal in core[:_ATTEMPTS]:
        if literal in core and (
            smaller := solving.core(control, [x for x in core if x != literal])
        ):
            core = smaller

    by_rule = defaultdict(list)
    for literal in sorted(core, key=broken.__getitem__):
        number, *values = broken[literal]
        named = dict(zip(variables[number.number], map(str, values), strict=True))
        by_rule[rules[number.number]].append((literal, Instance(rules[number.number], named)))
    for rule, found in by_rule.items():
        if "budget/2" not in rule.shape.reads:
            yield from _described(deduction, rule, [instance for _, instance in found], len(found))
            continue
        yield f"  {rule.place}: the budget, Con ≤ {float(delta):g} × Pred"
        yield from _conflicts(control, [x for x in core if x not in dict(found)])


def _conflicts(control: clingo.Control, kept: list[int]) -> Iterator[str]:
    """The conflicts that the other constraints force."""
    clashes = {a.literal: a.symbol for a in control.symbolic_atoms.by_signature("clash", 2)}
    present = solving.first_model(control, kept, list(clashes))
    forced = [x for x in present[:_ATTEMPTS] if solving.core(control, [*kept, -x]) is not None]
    for symbol in sorted(clashes[x] for x in forced or present)[:SHOWN]:
        (a, first), (b, second) = (side.arguments for side in symbol.arguments)
        yield f"    {a} on object {first} conflicts with {b} on object {second}"
