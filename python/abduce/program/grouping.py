"""Grounding one rule once for each distinct piece of evidence.

Take the rule's largest positive atom, and call each of its facts a *case*. What the rule derives
in a case depends only on

- the facts of every other atom that agree with the case (its *view* of that atom),
- how the case's values compare with what the rule compares them with, and
- those of its values that the rule computes with.

Cases that agree in all three have one *signature*. clingo grounds one case of each signature, and
the others take its result with their own values filled in. This holds for any rule: one that names
an object, or relates two, just has more signatures. Signatures are 64-bit hashes, so among a
million distinct ones the chance that any two are confused is under one in thirty million.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from abduce.data import Array
from abduce.program import tables
from abduce.program.stages import Stage
from abduce.program.syntax import CONSTANT, VARIABLE, Atom, Literal, Statement
from abduce.program.tables import TERMS, Table, code, match

REMEMBERED_CASES = 2_000
"""A stage remembers its results between scenes that have up to this many signatures each."""
MEMORY = 200_000


@dataclass
class _View:
    """The facts of one atom, in groups, and the group that agrees with each case (or -1)."""

    atom: Atom
    facts: Table
    group: Array
    of_case: Array


def derive(
    stage: Stage, facts: Mapping[str, Table], run: Callable[[str], str]
) -> tuple[Table, bool] | None:
    """The atoms that the stage derives and whether they are all different, or None with no cases.

    `run` grounds a program and gives its shown atoms.
    """
    rule = stage.rule
    assert rule.shape.head
    anchors = [literal for literal in rule.shape.body if _is_plain(literal)]
    if not anchors:
        return None
    values, rest = _cases(rule, anchors, facts)
    count = values.count
    if not count:
        return tables.empty(rule.shape.head.predicate), True

    views = {
        id(inner): _view(rule, inner.atom, facts, values)
        for literal in rest
        for inner in literal.walk()
        if inner.atom
    }
    # A case that lacks a fact which the body needs derives nothing.
    for literal in rest:
        if literal.binds and not (possible := views[id(literal)].of_case >= 0).all():
            values = values.take(np.flatnonzero(possible))
            for view in views.values():
                view.of_case = view.of_case[possible]
    if not values.count:
        return tables.empty(rule.shape.head.predicate), True

    arguments = rule.shape.head.arguments
    computed = [a for a in arguments if a not in values and not CONSTANT.fullmatch(a)]
    signature, plan = _signature(rule, rest, computed, values, views)
    body = "".join(f"; {literal.text}" for literal in rest)
    mentioned = set(VARIABLE.findall(",".join([body, *computed])))
    needed = [name for name in values if name in mentioned]
    result = f"__out({','.join(['__N', *computed])})"
    text = rule.fill(f"{result} :- __case({','.join(['__N', *needed])}){body}.\n")
    shown = f"__out/{len(computed) + 1}"

    def ground(chosen: Array) -> Table:
        cases = np.array([np.arange(len(chosen)), *(values[name][chosen] for name in needed)])
        parts = [text, f"#show {shown}.\n", tables.write(f"__case/{len(cases)}", cases)]
        for view in views.values():
            seen = np.zeros(len(view.group) + 1, bool)
            seen[view.of_case[chosen]] = True
            parts.append(tables.write(view.atom.predicate, view.facts[:, seen[view.group]]))
        return tables.read_one(shown, run("".join(parts)))

    distinct, kind = np.unique(signature, return_inverse=True)
    chosen = np.empty(len(distinct), np.int64)
    chosen[kind] = np.arange(len(kind))
    if len(distinct) > REMEMBERED_CASES:
        found = ground(chosen)
    else:
        memory = stage.memory.setdefault((text, plan), {})
        found = _recall(memory, distinct.tolist(), chosen, ground, len(computed))
    case, outcome = _expand(kind, found[0], len(distinct))
    results = dict(zip(computed, found[1:], strict=True))
    head = np.empty((len(arguments), len(case)), np.int64)
    for place, argument in enumerate(arguments):
        if argument in values:
            head[place] = values[argument][case]
        elif argument in results:
            head[place] = results[argument][outcome]
        else:
            head[place] = code(rule.fill(argument))
    return head, values.key <= set(arguments)


class _Cases(dict[str, Array]):
    """The value of each variable in each case."""

    count: int
    key: set[str]
    """Variables whose values tell all the cases apart."""

    def take(self, rows: Array) -> "_Cases":
        kept = _Cases({name: column[rows] for name, column in self.items()})
        kept.count, kept.key = len(rows), self.key
        return kept


def _is_plain(literal: Literal) -> bool:
    """A positive atom whose arguments are constants and different variables."""
    if not (literal.binds and literal.atom):
        return False
    names = [a for a in literal.atom.arguments if a != "_" and not CONSTANT.fullmatch(a)]
    return len(set(names)) == len(names) and all(map(VARIABLE.fullmatch, names))


def _matching(rule: Statement, atom: Atom, facts: Mapping[str, Table]) -> Table:
    """The facts that have the atom's constants."""
    table = facts[atom.predicate]
    for place, argument in enumerate(atom.arguments):
        if argument[0] == "$":
            table = table.compress(table[place] == code(rule.fill(argument)), axis=1)
    return table


def _cases(
    rule: Statement, anchors: list[Literal], facts: Mapping[str, Table]
) -> tuple[_Cases, list[Literal]]:
    """The cases, and the literals left for clingo.

    An atom with at most one fact for each case, such as a second measure of the same detection,
    becomes part of the case, so that its values too count only as far as the rule tells them apart.
    """
    atoms = {id(a): (a.atom, _matching(rule, a.atom, facts)) for a in anchors if a.atom}
    order = sorted(atoms, key=lambda key: atoms[key][1].shape[::-1], reverse=True)
    atom, table = atoms[order[0]]
    values = _Cases(_variables(atom, table))
    values.count, values.key = table.shape[1], set(filter(_may_vary, atom.arguments))
    absorbed = {order[0]}
    for key in order[1:]:
        atom, table = atoms[key]
        of_case, group = _agree(atom, table, values)
        if (group != np.arange(len(group))).any():
            continue
        if not (possible := of_case >= 0).all():
            values, of_case = values.take(np.flatnonzero(possible)), of_case[possible]
        for name, column in _variables(atom, table).items():
            if name not in values:
                values[name] = column[of_case]
        absorbed.add(key)
    return values, [literal for literal in rule.shape.body if id(literal) not in absorbed]


def _may_vary(argument: str) -> bool:
    return argument[0] != "$"


def _variables(atom: Atom, table: Table) -> dict[str, Array]:
    named = zip(atom.arguments, table, strict=True)
    return {name: column for name, column in named if name != "_" and _may_vary(name)}


def _agree(atom: Atom, table: Table, values: _Cases) -> tuple[Array, Array]:
    shared = [place for place, argument in enumerate(atom.arguments) if argument in values]
    cases = np.array([values[atom.arguments[place]] for place in shared], np.int64)
    return match(cases.reshape(len(shared), values.count), table[shared])


def _view(rule: Statement, atom: Atom, facts: Mapping[str, Table], values: _Cases) -> _View:
    table = _matching(rule, atom, facts)
    of_case, group = _agree(atom, table, values)
    return _View(atom, table, group, of_case)


def _signature(
    rule: Statement,
    rest: list[Literal],
    computed: list[str],
    values: _Cases,
    views: Mapping[int, _View],
) -> tuple[Array, tuple[object, ...]]:
    """Each case's signature, and a key that differs whenever signatures are made another way."""
    parts: list[Array] = []
    exact = list(computed)  # Terms whose variables count with their very values.
    plan: list[object] = []
    # An aggregate without tuples counts atoms, so there even `_` tells facts apart.
    counts_atoms = any(
        " {" in f" {literal.text}" and "#" not in literal.text.partition("{")[0] for literal in rest
    )
    for literal in rest:
        exact += literal.terms
        for scope in ((literal,), *literal.elements):
            for inner in scope:
                if inner.atom:
                    view = views[id(inner)]
                    parts.append(_contents(view, values, counts_atoms))
                    exact += [a for a in inner.atom.arguments if a not in values]
                for left, relation, right in inner.compared:
                    binders = [views[id(other)] for other in (*rest, *scope) if other.binds]
                    outcome = _comparison(rule, left, relation, right, values, binders)
                    plan.append(outcome is None)
                    if outcome is None:
                        exact += left, right
                    else:
                        parts.append(outcome)
    names = set(VARIABLE.findall(",".join(exact)))
    parts += [column for name, column in values.items() if name in names]
    return _hash(parts, values.count), (*plan, *values)


def _contents(view: _View, values: _Cases, keep_anonymous: bool) -> Array:
    """A hash of each case's view, as a set, without the values that the case itself supplies."""
    columns = [
        column
        for argument, column in zip(view.atom.arguments, view.facts, strict=True)
        if argument not in values and _may_vary(argument) and (argument != "_" or keep_anonymous)
    ]
    if not columns and not keep_anonymous:
        return view.of_case >= 0
    sums = np.zeros(len(view.group) + 1, np.uint64)
    np.add.at(sums, view.group, _hash(columns, len(view.group)))
    return sums[view.of_case]


def _comparison(
    rule: Statement, left: str, relation: str, right: str, values: _Cases, binders: list[_View]
) -> Array | None:
    """All that a comparison can learn of each case, or None if that takes the exact values."""
    if left not in values:
        left, right = right, left
    if left not in values:
        return None
    own = values[left]
    ordered = relation not in ("=", "!=")  # The codes of names are not in clingo's order.
    if right in values or CONSTANT.fullmatch(right):
        other = values[right] if right in values else code(rule.fill(right))
        if ordered and max(own.max(), np.max(other)) >= TERMS:
            return None
        return np.sign(own - other) if ordered else own == other
    view = next((view for view in binders if right in view.atom.arguments), None)
    if view is None or right == "_" or not VARIABLE.fullmatch(right) or not len(view.group):
        return None
    cuts = view.facts[view.atom.arguments.index(right)]
    if max(own.max(), cuts.max()) >= TERMS:
        return None
    # How many of the view's values are below the case's own, plus how many are not above it.
    line = np.sort(view.group * 2 * TERMS + cuts)
    start = view.of_case * 2 * TERMS
    below = line.searchsorted(start + own)
    equal = line[np.minimum(below, len(line) - 1)] == start + own
    first = line.searchsorted(np.arange(-1, len(line)) * 2 * TERMS - TERMS)
    return 2 * (below - first[view.of_case + 1]) + equal


_STEP, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)


def _hash(columns: list[Array], count: int) -> Array:
    state = np.full(count, _STEP)
    for column in columns:
        state += column.astype(np.uint64)
        state *= _MIX
        state ^= state >> _HALF
        state *= _STEP
        state ^= state >> _HALF
    return state


def _recall(
    memory: dict[int, list[list[int]]],
    signatures: list[int],
    chosen: Array,
    ground: Callable[[Array], Table],
    width: int,
) -> Table:
    """What `ground(chosen)` gives, grounding only the signatures that are new."""
    known = [memory.get(signature) for signature in signatures]
    if new := [number for number, results in enumerate(known) if results is None]:
        fresh: list[list[list[int]]] = [[] for _ in new]
        for number, *result in ground(chosen[new]).T.tolist():
            fresh[number].append(result)
        if len(memory) > MEMORY:
            memory.clear()
        for number, results in zip(new, fresh, strict=True):
            known[number] = memory[signatures[number]] = results
    rows = [(number, *result) for number, results in enumerate(known) for result in results or ()]
    return np.array(rows, np.int64).reshape(-1, width + 1).T


def _expand(kind: Array, owner: Array, kinds: int) -> tuple[Array, Array]:
    """Each pairing of a case with a result of its signature, as (case, result)."""
    counts = np.bincount(owner, minlength=kinds)
    order = owner.argsort(kind="stable")
    first = counts.cumsum() - counts
    repeats = counts[kind]
    case = np.arange(len(kind)).repeat(repeats)
    offset = first[kind] - repeats.cumsum() + repeats
    return case, order[offset[case] + np.arange(len(case))]
