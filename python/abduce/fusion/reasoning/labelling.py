"""Constraints over labels, which clingo settles among the labels that they can touch.

The scores are known by then. Every other object keeps what the decision rules give it unaided, and
clingo never hears of it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from abduce.fusion.reasoning.places import OBJECTS, spread
from abduce.fusion.reasoning.rules import LABEL_CHOICES, Rules
from abduce.fusion.reasoning.shipped import shipped_decision
from abduce.fusion.reasoning.stakes import out_of_reach
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.grounding.relevance import Overlay, Relevance, Touch, within
from abduce.program.language.analysis import Program
from abduce.program.language.source import Source
from abduce.program.language.stages import stages_of
from abduce.program.language.syntax import Statement
from abduce.program.relations import Table
from abduce.program.solving import Solution, Status
from abduce.program.solving.independent import optimise_apart
from abduce.scene.data import Array

_NEGOTIABLE = "negotiable/2"


@dataclass(frozen=True)
class Labelling:
    status: Status
    atoms: Database
    touched: Mapping[Statement, Array]
    """For each of the user's constraints and choices, the objects that it could bear on."""
    objects: int
    """How many objects clingo was asked about."""
    paid: bool
    """Whether a weak constraint of the user's may have been paid for rather than met."""
    unaided: Callable[[], Table]
    """The labels without the user's constraints, choices and objectives."""
    rules: Sequence[Statement]
    facts: Source
    """What clingo was given."""

    def changes(self) -> tuple[int, int]:
        """How many labels were lost, and how many gained."""
        before, after = self.unaided(), self.atoms["label/2"]
        either = relations.union([before, after]).shape[1]
        return either - after.shape[1], either - before.shape[1]


class LabelSearch:
    """One for each program that has constraints, choices or objectives over labels."""

    def __init__(self, program: Rules) -> None:
        self.program, self.open = program, program.open_among_labels
        searching = set(program.about_labels)
        wanted = program.closure(p for rule in searching for p in rule.shape.reads)
        self.rules = [
            rule
            for rule in program.rules
            if rule in searching or rule.shape.derives & wanted & self.open
        ]
        self.own = [rule for rule in self.rules if rule.meaning not in shipped_decision()]
        self.shipped = [rule for rule in self.rules if rule.meaning in shipped_decision()]
        self.objects = spread({rule.shape for rule in self.shipped}, OBJECTS)
        # The user's predicates that merely follow from the labels.
        searched = {p for rule in searching for p in rule.shape.derives} | self._decided
        derived = {p for rule in self.own for p in rule.shape.derives}
        self.helpers = {p for p in derived - searched if not program.cycle(p)}
        self.relevance = Relevance(self.rules, self.own, self.open, self.helpers, program.constants)

    @cached_property
    def _decided(self) -> frozenset[str]:
        """The open predicates that the shipped rules read or derive."""
        return self.open & {p for r in self.shipped for p in r.shape.reads | r.shape.derives}

    def solve(self, scored: Database) -> Labelling:
        """`scored` holds a hypothesis."""
        contenders = scored["contender/2"]
        offered = scored.given({_NEGOTIABLE: contenders}, self._after_offer)
        touches = list(self.relevance.reach(offered))
        if (hopeless := self._hopeless(offered, touches)).shape[1]:
            contenders = contenders.compress(relations.find(contenders, hopeless) < 0, axis=1)
            offered = scored.given({_NEGOTIABLE: contenders}, self._after_offer)
            touches = list(self.relevance.reach(offered))
        facts, touched = self._relevant(offered, touches)
        objects = _connected(_joined(touched.values()), scored["contest/4"])
        negotiable = self._about(objects, "viable/2", contenders)
        offered = scored.given({_NEGOTIABLE: negotiable}, self._after_offer)
        for predicate in {p for rule in self.shipped for p in rule.shape.reads} - self.open:
            facts[predicate].append(self._about(objects, predicate, offered[predicate]))
        for predicate in self.open:
            facts[predicate].append(self._about(objects, predicate, scored.stated(predicate)))
        lines = (relations.write(p, relations.union(tables)) for p, tables in sorted(facts.items()))
        given = Source("facts", self.program.constants + "".join(lines))

        solution = self._optimum(offered, given)
        derived = {p for rule in self.rules for p in rule.shape.derives} - self.helpers
        found = {p: self._about(objects, p, solution[p]) for p in derived}
        atoms = _Settled.upon(offered, self, found)
        paid = solution.costs.get(0, 0) > 0 and self._weighs_labels
        unaided = partial(self._unaided, offered)
        return Labelling(
            solution.status, atoms, touched, len(objects), paid, unaided, self.rules, given
        )

    def _hopeless(self, offered: Database, touches: Sequence[Touch]) -> Table:
        """The candidates that no optimum raises."""
        priced = any({"raised/2", "over_bar/3"} == r.shape.reads for r in self.shipped)
        reads = {touch.predicate for touch in touches}
        if (
            not priced
            or reads & self._after_offer - self.open
            or not any(t.stakes for t in touches)
        ):
            return relations.empty(_NEGOTIABLE)
        decided = (touch for touch in touches if touch.predicate in self._decided)
        return out_of_reach(decided, self.objects, offered["over_bar/3"], offered["contest/4"])

    @cached_property
    def _weighs_labels(self) -> bool:
        """Whether the user has a weak constraint at priority 0, and no choice of their own."""
        weak = (rule for rule in self.own if rule.shape.kind == "objective")
        levels = (rule.fill(rule.shape.terms[1]).lstrip("-") for rule in weak)
        chooses = any(rule.shape.kind == "choice" for rule in self.own)
        return not chooses and any(level == "0" or not level.isdigit() for level in levels)

    def _unaided(self, offered: Database) -> Table:
        return Overlay.upon(offered, self._without_search, self.open)["label/2"]

    @cached_property
    def _without_search(self) -> Program:
        """Without the user's rules that choose, that loop, or that follow from one that does."""
        searching = set(self.program.about_labels)
        looping = {p for rule in searching if rule.shape.head for p in rule.shape.derives}
        left_out = {
            rule
            for rule in self.own
            if rule in searching or any(self.program.cycle(p) & looping for p in rule.shape.derives)
        }
        while True:
            gone = {p for rule in left_out for p in rule.shape.derives} - self._decided
            if not (more := {rule for rule in self.own if rule.shape.reads & gone} - left_out):
                break
            left_out |= more
        kept = (rule.text for rule in self.rules if rule.shape.head and rule not in left_out)
        return Program([Source("the plain decision", self.program.constants + "\n".join(kept))])

    @cached_property
    def _after_offer(self) -> frozenset[str]:
        return self.program.depending_on({_NEGOTIABLE})

    @cached_property
    def _chosen(self) -> frozenset[str]:
        return LABEL_CHOICES.union(*(rule.shape.derives for rule in self.own)) - self.helpers

    def _relevant(
        self, offered: Database, touches: Iterable[Touch]
    ) -> tuple[dict[str, list[Table]], dict[Statement, Array]]:
        """The facts that the user's rules can read, and the objects whose labels they can."""
        facts, touched = (
            defaultdict[str, list[Table]](list),
            defaultdict[Statement, list[Array]](list),
        )
        for rule, predicate, reach, _ in touches:
            places, values = reach
            if predicate not in self.open:
                facts[predicate].append(within(offered[predicate], reach))
            elif predicate in self._decided and values.shape[1]:
                touched[rule] += (
                    values[places.index(place)] if place in places else offered[_NEGOTIABLE][1]
                    for place in self.objects[predicate]
                )
        return facts, {rule: _joined(objects) for rule, objects in touched.items()}

    def _about(self, objects: Array, predicate: str, table: Table) -> Table:
        """The atoms of a predicate of the shipped rules that speak of these objects alone."""
        for place in self.objects[predicate]:
            table = table.compress(relations.places(table[place], objects) >= 0, axis=1)
        return table

    def _optimum(self, offered: Database, facts: Source) -> Solution:
        sources = [Source("labels", "\n".join(rule.text for rule in self.rules)), facts]
        offered.try_grounding(self.own, sources, self.open)
        return optimise_apart(sources, self._chosen, offered.time_limit)


@lru_cache(maxsize=16)
def search_of(program: Rules) -> LabelSearch:
    return LabelSearch(program)


def _joined(parts: Iterable[Array]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.int64), *parts]))


def _connected(objects: Array, contests: Table) -> Array:
    """The objects, and all whose labels contest theirs."""
    ends = contests[1::2].compress(contests[1] != contests[3], axis=1)
    while (linked := np.isin(ends, objects).any(axis=0)).any():
        objects, ends = _joined([objects, *ends[:, linked]]), ends[:, ~linked]
    return objects


class _Settled(Database):
    """The shipped rules on every object, with clingo's atoms in place of the user's rules."""

    search: LabelSearch
    found: Mapping[str, Table]

    @classmethod
    def upon(cls, offered: Database, search: LabelSearch, found: Mapping[str, Table]) -> Database:
        atoms = cls(offered.program, offered.facts, offered.time_limit)
        atoms._base, atoms._open, atoms._inputs = offered, search.open, offered._inputs
        atoms.search, atoms.found = search, found
        return atoms

    def __getitem__(self, predicate: str) -> Table:
        if predicate in self.found and predicate not in self._known:
            rules = (rule for rule in self.search.shipped if rule.shape.head)
            stages = stages_of([rule for rule in rules if predicate in rule.shape.derives])
            derived = [self.found[predicate], *map(self.fire, stages)]
            self._known[predicate] = self._merged(predicate, derived)
        return super().__getitem__(predicate)
