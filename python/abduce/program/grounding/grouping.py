"""Grounding one rule once for each distinct piece of evidence.

What a rule derives in one of its cases depends only on

- the facts of every other atom that agree with the case (its *view* of that atom),
- how the case's values compare with what the rule compares them with, and
- those of its values that the rule computes with.

A `#sum` that is only compared counts as a comparison, where that is safe (see `quota`).

Cases that agree in all three have one *signature*. clingo grounds one case of each signature, and
the others take its result with their own values filled in. This holds for any rule: one that names
an object, or relates two, just has more signatures. Signatures are 64-bit hashes, so among a
million distinct ones the chance that any two are confused is under one in thirty million.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from abduce.program import relations
from abduce.program.grounding.cases import Cases, Projection, cases_of, expand, matching
from abduce.program.grounding.quota import Quota
from abduce.program.language.stages import Stage
from abduce.program.language.syntax import Atom, Statement, Term, variables_of
from abduce.program.relations import TERMS, Table, code, fingerprints
from abduce.scene.data import Array

SMALL_SCENE = 2_000
"""Results are remembered for scenes with up to this many cases, such as video frames."""
REMEMBERED = 200_000
_NO_TERMS = np.empty((0, 0), np.int64)

Run = Callable[[str, str], Table]
"""Grounds a program and gives the atoms of one predicate."""


def derive(stage: Stage, facts: Mapping[str, Table], run: Run) -> tuple[Table, bool]:
    """What a stage with a plain atom derives, and whether no atom is there twice."""
    rule = stage.rule
    assert rule.shape.head
    arguments = rule.shape.head.arguments
    cases = cases_of(rule, facts)
    covered = frozenset(cases.covered)
    plan = stage.memory.get(covered) or stage.memory.setdefault(covered, _Plan(rule, cases))

    views: list[Projection] = []
    for atom, required in plan.atoms:
        views.append(cases.view(atom, matching(rule, atom, facts[atom.predicate])))
        if required:
            cases.narrow(views[-1].of_case >= 0, views)
    for quota in plan.bounds:
        cases.narrow(quota.within_reach(rule, cases, views), views)

    results: dict[str, Array] = {}
    if cases.count and (plan.body or plan.computed):
        case, found = plan.results(cases, views, run)
        cases.values = {name: cases.values[name] for name in arguments if name in cases.values}
        if plan.computed or len(case) < cases.count:
            cases.keep(case)
        results = dict(zip(plan.computed, found, strict=True))
    head = np.empty((len(arguments), cases.count), np.int64)
    for place, argument in enumerate(arguments if cases.count else ()):
        column = cases.values.get(argument, results.get(argument))
        head[place] = code(rule.fill(argument)) if column is None else column
    return head, cases.key.issubset(arguments)


class _Comparison(NamedTuple):
    """A value of the case against another, a constant, or a column of one view."""

    own: Term
    ordered: bool
    other: Term
    view: int | None = None
    place: int = 0


class _Plan:
    """The rest of a rule, once its cases are known, and what that can tell apart."""

    def __init__(self, rule: Statement, cases: Cases) -> None:
        assert rule.shape.head
        self.rule, known = rule, set(cases.values)
        self.body = [x for number, x in enumerate(rule.shape.body) if number not in cases.covered]
        self.computed = [a for a in rule.shape.head.arguments if not (a in known or a.is_constant)]
        self.memory: dict[tuple[bool, ...], dict[int, list[list[int]]]] = {}

        inner = [x for literal in self.body for x in literal.walk() if x.atom]
        self.atoms = [(x.atom, x.binds and any(x is y for y in self.body)) for x in inner if x.atom]
        view_of = {id(x): number for number, x in enumerate(inner)}
        # An aggregate without tuples counts atoms, so there even `_` tells facts apart.
        counts_atoms = any(x.aggregate and not x.aggregate.function for x in self.body)
        unseen = known if counts_atoms else {*known, "_"}
        self.seen = [
            [place for place, a in enumerate(atom.arguments) if not (a in unseen or a.is_constant)]
            for atom, _ in self.atoms
        ]

        exact = [
            *self.computed,
            *(a for atom, _ in self.atoms for a in atom.arguments if a not in known),
        ]
        self.bounds: list[Quota] = []
        self.sums: list[tuple[Quota, list[str]]] = []
        """Those that need not be told apart further than by their standing, and their variables."""
        self.comparisons: list[_Comparison] = []
        for literal in self.body:
            quota = Quota.of(literal, rule, known, view_of)
            if quota and quota.whole:
                self.sums.append((quota, sorted(known.intersection(literal.variables))))
                continue
            self.bounds += [quota] if quota else []
            if literal.aggregate:
                exact += literal.outer_terms
                exact += (term for terms in literal.aggregate.tuples for term in terms)
            for scope in ((literal,), *literal.elements):
                binders = {
                    view_of[id(x)]: x.atom for x in (*self.body, *scope) if x.binds and x.atom
                }
                for left, relation, right in (c for x in scope for c in _by_parts(x.compared)):
                    own, other = (left, right) if left in known else (right, left)
                    comparison = _Comparison(own, relation not in ("=", "!="), other)
                    if own in known and (other in known or other.is_constant):
                        self.comparisons.append(comparison)
                    elif own in known and (column := _column_of(other, binders)):
                        self.comparisons.append(
                            comparison._replace(view=column[0], place=column[1])
                        )
                    else:
                        exact += left, right
        self.exact = sorted(known.intersection(variables_of(exact)))

        body = "".join(f"; {literal.text}" for literal in self.body)
        self.needed = sorted(known.intersection(variables_of([*self.body, *self.computed])))
        head, case = (",".join(["__N", *terms]) for terms in (self.computed, self.needed))
        self.text = rule.fill(f"__out({head}) :- __case({case}){body}.\n")

    def results(self, cases: Cases, views: list[Projection], run: Run) -> tuple[Array, Table]:
        """For each atom that the rule derives: its case, and the computed terms of its head."""

        def ground(chosen: Array) -> Table:
            own = np.array(
                [np.arange(len(chosen)), *(cases.values[n][chosen] for n in self.needed)]
            )
            parts = [self.text, relations.write(f"__case/{len(own)}", own)]
            for (atom, _), view in zip(self.atoms, views, strict=True):
                seen = np.zeros(len(view.group) + 1, bool)
                seen[view.of_case[chosen]] = True
                parts.append(relations.write(atom.predicate, view.facts[:, seen[view.group]]))
            return run("".join(parts), f"__out/{len(self.computed) + 1}")

        signatures, way = self._signatures(cases, views)
        if cases.count > SMALL_SCENE:
            chosen, kind = _distinct(_stirred([signatures]).view(np.uint64))
            found = ground(chosen)
            case, outcome = expand(kind, found[0], len(chosen))
            return case, found[1:, outcome]

        memory = self.memory.get(way)
        if memory is None or len(memory) > REMEMBERED:
            memory = self.memory[way] = {}
        keys = signatures.tolist()
        if not memory.keys() >= (kinds := set(keys)):
            new = {key: case for case, key in enumerate(keys) if key not in memory}
            fresh: list[list[list[int]]] = [[] for _ in new]
            for number, *result in ground(np.array([*new.values()])).T.tolist():
                fresh[number].append(result)
            memory.update(zip(new, fresh, strict=True))
        if not self.computed:
            holds = {key for key in kinds if memory[key]}
            if len(holds) == len(kinds):
                return np.arange(cases.count), _NO_TERMS
            return np.fromiter(map(holds.__contains__, keys), bool).nonzero()[0], _NO_TERMS
        results = list(map(memory.__getitem__, keys))
        case = np.arange(cases.count).repeat(np.fromiter(map(len, results), np.intp))
        rows = [row for rows in results for row in rows]
        return case, np.array(rows, np.int64).reshape(len(case), len(self.computed)).T

    def _signatures(self, cases: Cases, views: list[Projection]) -> tuple[Array, tuple[bool, ...]]:
        """Each case's signature, and the way in which those were made."""
        parts, way = [cases.values[name] for name in self.exact], []
        settled: set[int] = set()
        for quota, names in self.sums:
            outcome = quota.standing(self.rule, cases, views)
            way.append(outcome is None)
            if outcome is None:
                parts += (cases.values[name] for name in names)
            else:
                parts.append(outcome)
                settled.update(view for view, _, _ in quota.weights)
        for number, (view, places) in enumerate(zip(views, self.seen, strict=True)):
            way.append(bool(len(view.group)) and number not in settled)
            if way[-1] and places:
                sums = np.zeros(len(view.group) + 1, np.int64)  # A sum does not depend on order.
                np.add.at(sums, view.group, _stirred([view.facts[place] for place in places]))
                parts.append(sums[view.of_case])
            elif way[-1]:
                parts.append(view.of_case >= 0)
        for comparison in self.comparisons:
            own, other = cases.values[comparison.own], comparison.other
            if comparison.view is None:
                against = code(self.rule.fill(other)) if other.is_constant else cases.values[other]
                outcome = _relation(own, against, comparison.ordered)
            else:
                outcome = _rank(own, views[comparison.view], comparison.place)
            way.append(outcome is None)
            exact = [cases.values[name] for name in (comparison.own, other) if name in cases.values]
            parts += exact if outcome is None else [outcome]
        return fingerprints(parts or [np.zeros(cases.count, np.int64)]), tuple(way)


def _by_parts(comparisons: Iterable[tuple[Term, str, Term]]) -> Iterator[tuple[Term, str, Term]]:
    """How two tuples compare follows from how their parts do."""
    for left, relation, right in comparisons:
        if left.is_tuple and right.is_tuple and len(left.parts) == len(right.parts):
            yield from ((a, relation, b) for a, b in zip(left.parts, right.parts, strict=True))
        else:
            yield left, relation, right


def _column_of(name: Term, atoms: Mapping[int, Atom]) -> tuple[int, int] | None:
    found = ((view, a.arguments.index(name)) for view, a in atoms.items() if name in a.arguments)
    return next(found, None) if name.is_variable else None


def _relation(own: Array, other: Array | int, ordered: bool) -> Array | None:
    if not ordered:
        return own == other
    if np.maximum(own, other).max() >= TERMS:  # The codes of names are not in clingo's order.
        return None
    return np.sign(own - other)


def _rank(own: Array, view: Projection, place: int) -> Array | None:
    """Where each case's number stands among those in its view."""
    cuts = view.facts[place]
    if not len(cuts) or max(own.max(), cuts.max()) >= TERMS:
        return None
    line = np.sort(view.group * 2 * TERMS + cuts)
    point = view.of_case * 2 * TERMS + own
    below = line.searchsorted(point)
    first = line.searchsorted(np.arange(-1, len(line)) * 2 * TERMS - TERMS)
    return 2 * (below - first[view.of_case + 1]) + (line.take(below, mode="clip") == point)


_STEP, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)


def _stirred(columns: list[Array]) -> Array:
    """Fingerprints that can be added up, as each bit depends on all the others."""
    state = fingerprints(columns).view(np.uint64) + _STEP
    for factor in (_MIX, _STEP):
        state *= factor
        state ^= state >> _HALF
    return state.view(np.int64)


def _distinct(signatures: Array) -> tuple[Array, Array]:
    """One case of each signature, and each case's place among those."""
    count = len(signatures)
    slot = (signatures >> np.uint64(62 - count.bit_length())).view(np.int64)
    leader, waiting = np.empty(count, np.int64), np.arange(count)
    table = np.empty(4 << count.bit_length(), np.int32)
    while len(waiting):  # Signatures that lose their slot to another try again.
        table[slot] = waiting
        leader[waiting] = winner = table[slot]
        lost = signatures[winner] != signatures[waiting]
        waiting, slot = waiting[lost], slot[lost]
    leads = leader == np.arange(count)
    return np.flatnonzero(leads), leads.cumsum()[leader] - 1
