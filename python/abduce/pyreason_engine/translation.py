"""A PyReason program that derives the same atoms as the ASP rules behind some predicates."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from abduce.program import driver, relations
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.syntax import Statement
from abduce.pyreason_engine.instances import Clause, RuleInstance, instances
from abduce.pyreason_engine.labels import Label, Vocabulary
from abduce.pyreason_engine.patterns import Pattern, patterns, refusal
from abduce.pyreason_engine.signatures import signatures

GIVEN = frozenset({"accept_at/3", "class/1", "model/1"})
"""The hypothesis and the names in use: taken as they are, whatever derives them."""

MAX_PAIRS = 20_000
"""PyReason's time grows with the square of the number of edges."""


class Rule(NamedTuple):
    head: str
    body: Sequence[str]


@dataclass(frozen=True)
class Translation:
    rules: dict[Statement, list[Rule]]
    steps: int
    """How many time steps its negations take to settle."""
    facts: list[str]
    edges: list[tuple[str, str]]
    objects: dict[str, str]
    """The ASP term of each node."""
    shown: dict[str, list[str | int]]
    """The ASP atom of each label of the targets."""


def rules_behind(program: Program, targets: Collection[str]) -> list[Statement]:
    """The rules that the targets depend on, short of what is given."""
    needed, waiting = set(targets), list(targets)
    while waiting:
        read = {p for rule in program.deriving.get(waiting.pop(), ()) for p in rule.shape.reads}
        waiting += read - needed - GIVEN
        needed |= read - GIVEN
    return [rule for rule in program.rules if rule.shape.derives & needed]


def analyse(atoms: Database, targets: Collection[str]) -> tuple[list[Pattern], Vocabulary]:
    """Raises an InputError that names the first rule that PyReason cannot state."""
    behind = rules_behind(atoms.program, targets)
    rules = [rule for rule in behind if rule.shape.body or not rule.shape.head]
    # Facts with ranges or compound terms count as rules to the parser.
    text = " ".join(rule.text for rule in behind if rule.shape.head and not rule.shape.body)
    more = (
        relations.read(driver.derive(atoms.program.constants + text, driver.GROUNDING_LIMIT))
        if text
        else {}
    )

    @cache
    def stated(predicate: str) -> relations.Table:
        facts = atoms.stated(predicate)
        return relations.union([facts, more[predicate]]) if predicate in more else facts

    roles = signatures(rules, targets, stated)
    searching = set(atoms.program.searching)
    about_objects = []
    for rule in rules:
        if rule in searching or not rule.shape.head:
            raise refusal(rule, "It makes a choice, or depends on its own negation")
        if rule.shape.head.predicate in roles:
            about_objects.append(rule)
        elif rule.shape.reads & roles.keys():
            raise refusal(rule, "It concludes something about the whole scene from its objects")
    cases = [pattern for rule in about_objects for pattern in patterns(rule, roles)]
    return cases, Vocabulary(roles, {predicate: stated(predicate) for predicate in roles})


def translate(atoms: Database, targets: Collection[str]) -> Translation:
    cases, vocabulary = analyse(atoms, targets)
    filled = _needed(instances(atoms, cases, vocabulary), targets)
    steps = _steps(filled)
    writer = _Writer(vocabulary)
    written: dict[Statement, list[Rule]] = {}
    for instance, step in zip(filled, steps, strict=True):
        written.setdefault(instance.origin, []).extend(writer.rules(instance, step))

    heads = (instance.head.label for instance in filled)
    shown = [label for label in (*vocabulary.stated, *heads) if label.predicate in targets]
    used = dict.fromkeys([*shown, *(c.label for instance in filled for c in instance.body)])
    facts = [fact for label in used for fact in vocabulary.facts(label)]
    edges = vocabulary.edges(set(used))
    if len(edges) > MAX_PAIRS:
        rule = next((i.origin for i in filled if any(c.label.edge for c in i.body)), cases[0].rule)
        raise refusal(rule, f"It reads {len(edges):,} pairs of objects; the limit is {MAX_PAIRS:,}")
    meanings = {vocabulary.word(label): vocabulary.atom(label) for label in shown}
    return Translation(written, max(steps, default=0), facts, edges, vocabulary.objects(), meanings)


def _needed(filled: Sequence[RuleInstance], targets: Collection[str]) -> list[RuleInstance]:
    """Without those that lead to no target, such as the conditions that were not picked."""
    needed = {i.head.label for i in filled if i.head.label.predicate in targets}
    while more := {c.label for i in filled if i.head.label in needed for c in i.body} - needed:
        needed |= more
    return [instance for instance in filled if instance.head.label in needed]


def _steps(filled: Sequence[RuleInstance]) -> list[int]:
    """When each rule may fire: one step after all that it negates is complete."""
    complete: dict[Label, int] = {}
    while True:
        before, steps = dict(complete), []
        for instance in filled:
            ready = max(complete.get(c.label, 0) + c.negated for c in instance.body)
            complete[instance.head.label] = max(ready, complete.get(instance.head.label, 0))
            steps.append(ready if any(clause.negated for clause in instance.body) else 0)
        if complete == before:
            return steps


class _Writer:
    """Clauses in the order and direction in which PyReason grounds them correctly."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._turned: dict[tuple[Label, str], str] = {}

    def rules(self, instance: RuleInstance, step: int) -> list[Rule]:
        """The instance, after any rule that it newly needs to read an edge backwards."""
        mentioned = itertools.chain(instance.head.nodes, *(c.nodes for c in instance.body))
        names = dict(zip(dict.fromkeys(mentioned), "xy", strict=False))
        rules = []

        def text(clause: Clause) -> str:
            word, bound = self._vocabulary.word(clause.label), clause.bound
            nodes = [names[node] for node in clause.nodes]
            # PyReason joins the clauses on a pair only if they all name it in the same order.
            if nodes == ["y", "x"]:
                if (key := (clause.label, bound)) not in self._turned:
                    self._turned[key] = f"{word}-turned-{len(self._turned) + 1}"
                    rules.append(Rule(f"{self._turned[key]}(y,x)", [f"{word}(x,y){bound}"]))
                word, nodes, bound = self._turned[key], ["x", "y"], ""
            return f"{'~' * clause.negated}{word}({','.join(nodes)}){bound}"

        # A negation holds of unlabelled nodes only once its variable has candidates.
        positive = sorted((c for c in instance.body if not c.negated), key=lambda c: -len(c.nodes))
        body = [text(clause) for clause in positive]
        body += [
            f"comes-{'before' if names[a] == 'x' else 'after'}(x,y)" for a, _ in instance.order
        ]
        body += [f"settled-at-{step}(x)"] if step else []
        body += [text(clause) for clause in instance.body if clause.negated]
        return [*rules, Rule(text(instance.head), body)]
