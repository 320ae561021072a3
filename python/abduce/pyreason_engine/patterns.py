"""An ASP rule, split into what it says about objects and what it says about names.

PyReason's variables range over nodes only. So models, classes and thresholds are filled in
beforehand, and one ASP rule becomes a PyReason rule for each way of doing that.
"""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from abduce.program.language.syntax import Atom, Literal, Statement, Term, variables_of
from abduce.pyreason_engine.signatures import Arguments
from abduce.support.errors import InputError

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


@dataclass(frozen=True)
class Fragment:
    """An atom about objects. Its terms still have the statement's constants set aside."""

    predicate: str
    nodes: tuple[str, ...]
    """One variable, or two that stand for different objects."""
    names: tuple[Term, ...]
    negated: bool = False
    limits: tuple[tuple[int, str, Term], ...] = ()
    """(place of a measure, relation, term)"""


@dataclass(frozen=True)
class Pattern:
    rule: Statement
    head: Fragment
    body: tuple[Fragment, ...]
    conditions: tuple[Literal, ...]
    """The literals about names alone."""
    order: tuple[tuple[str, str], ...] = ()
    """Pairs of variables of which the first must be the lesser object."""


def refusal(rule: Statement, cause: str) -> InputError:
    return InputError(f"PyReason cannot represent the rule at {rule}\n{cause}. Use clingo for it.")


def patterns(rule: Statement, signatures: Mapping[str, Arguments]) -> list[Pattern]:
    """The rule's pattern; for a rule about two objects, also the one where they are the same."""
    head = rule.shape.head
    assert head
    about_objects, others = [], []
    for literal in rule.shape.body:
        if literal.atom and literal.atom.predicate in signatures:
            about_objects.append(literal)
        elif any(inner.atom and inner.atom.predicate in signatures for inner in literal.walk()):
            raise refusal(rule, "It has an aggregate or a conditional literal over objects")
        else:
            others.append(literal)
    atoms = _named(rule, about_objects)
    nodes = _nodes(rule, [head, *(atom for atom, _ in atoms)], signatures)
    free = _free_measures(rule, atoms, others, signatures)

    limits: dict[str, list[tuple[str, Term]]] = {variable: [] for variable in free}
    relations, conditions = [], []
    for literal in others:
        for left, relation, right in () if literal.negations else literal.compared:
            if left in nodes and right in nodes:
                relations.append((left, relation, right))
            elif left in free and relation in _MIRRORED:
                limits[left].append((relation, right))
            elif right in free and relation in _MIRRORED:
                limits[right].append((_MIRRORED[relation], left))
            else:
                conditions.append(Literal.comparison(left, relation, right))
        if not literal.compared or literal.negations:
            conditions.append(literal)

    def part(atom: Atom, negated: bool) -> Fragment:
        signature, terms = signatures[atom.predicate], atom.arguments
        if negated and signature.measures:
            raise refusal(rule, f"It negates the measure {atom.name}; compare its value instead")
        return Fragment(
            atom.predicate,
            tuple(dict.fromkeys(terms[place] for place in signature.objects)),
            tuple(terms[place] for place in signature.names),
            negated,
            tuple(
                (place, *limit)
                for place in signature.measures
                for limit in limits.get(terms[place], [("=", terms[place])])
            ),
        )

    pattern = Pattern(rule, part(head, False), tuple(part(*a) for a in atoms), tuple(conditions))
    _check(pattern, nodes, free)
    same = all(relation in ("=", "<=", ">=") for _, relation, _ in relations)
    found = [_on_one_node(pattern)] if same else []
    reflexive = [r for left, r, right in relations if left == right]
    between = [(left, r, right) for left, r, right in relations if left != right]
    if (
        len(nodes) == 2
        and {*reflexive} <= {"=", "<=", ">="}
        and all(r != "=" for _, r, _ in between)
    ):
        order = [(a, b) if r[0] == "<" else (b, a) for a, r, b in between if r != "!="]
        found.append(replace(pattern, order=tuple(order)))
    return found


def _named(rule: Statement, literals: list[Literal]) -> list[tuple[Atom, bool]]:
    """Each atom and whether it is negated, with a name for every `_` that is not."""
    numbers = itertools.count()

    def named(term: Term) -> Term:
        return Term.variable(f"__Any{next(numbers)}") if term == "_" else term

    atoms = []
    for literal in literals:
        assert literal.atom
        terms = literal.atom.arguments
        inside = [inner for term in terms if term.parts for inner in term.walk()]
        if literal.negations == 2 or any(term.operator == ".." for term in inside):
            raise refusal(rule, f"It has a double negation or a range in {literal.atom.name}")
        if literal.binds:
            terms = tuple(term.changed(named) for term in terms)
        elif "_" in inside:
            raise refusal(rule, f"It negates {literal.atom.name} with _ inside a term")
        atoms.append((Atom(literal.atom.name, terms), not literal.binds))
    return atoms


def _nodes(rule: Statement, atoms: list[Atom], signatures: Mapping[str, Arguments]) -> set[Term]:
    """The variables that stand for objects."""
    nodes = {a.arguments[place] for a in atoms for place in signatures[a.predicate].objects}
    if "_" in nodes:
        raise refusal(rule, "It negates an atom for any object; derive that in a rule of its own")
    if not all(node.is_variable for node in nodes):
        raise refusal(rule, "It names one object; state a fact about the object and test that")
    if len(nodes) > 2 or any(len(signatures[a.predicate].objects) > 2 for a in atoms):
        raise refusal(rule, "It relates more than two objects")
    return nodes


def _free_measures(
    rule: Statement,
    atoms: list[tuple[Atom, bool]],
    others: list[Literal],
    signatures: Mapping[str, Arguments],
) -> set[Term]:
    """The variables that take their value from a measure and from nothing else."""
    measured: Counter[Term] = Counter()
    bound = {term for o in others if o.binds and o.atom for term in o.atom.arguments}
    for atom in (atom for atom, negated in atoms if not negated):
        signature = signatures[atom.predicate]
        measured.update(atom.arguments[place] for place in signature.measures)
        bound.update(atom.arguments[place] for place in signature.names)
    free = {term for term in measured if term.is_variable} - bound
    if any(measured[variable] > 1 for variable in free):
        raise refusal(rule, "It compares one measure with another")
    return free


def _check(pattern: Pattern, nodes: set[Term], free: set[Term]) -> None:
    parts = (pattern.head, *pattern.body)
    terms = [term for p in parts for term in (*p.names, *(limit for *_, limit in p.limits))]
    left_over = set(variables_of([*terms, *pattern.conditions]))
    if misused := sorted(free & left_over):
        cause = f"It uses the measure {misused[0]} other than by <, <=, =, >= or > with a number"
        raise refusal(pattern.rule, cause)
    if misused := sorted(nodes & left_over):
        raise refusal(pattern.rule, f"It uses the object {misused[0]} as a name or a number")
    if not any(set(part.nodes) == nodes and not part.negated for part in pattern.body):
        raise refusal(pattern.rule, "No atom of its body holds of all its objects together")


def _on_one_node(pattern: Pattern) -> Pattern:
    node = pattern.head.nodes[:1]
    body = tuple(replace(part, nodes=node) for part in pattern.body)
    return replace(pattern, head=replace(pattern.head, nodes=node), body=body)
