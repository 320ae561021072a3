"""clingo chooses among the candidate explanations, under the user's own rules."""

import logging
import math
from collections.abc import Mapping, Sequence

import numpy as np

from abduce.audit.attributes import Contradiction
from abduce.audit.axioms import VIOLATED, Floats, Rows
from abduce.audit.explanations import SuspectSets, prices
from abduce.audit.grading import Grader
from abduce.audit.records import REGIME
from abduce.program import driver
from abduce.program.driver import Source
from abduce.program.language.terms import SCALE, fact, term
from abduce.program.solving import Limit, Solution, best_of
from abduce.support.errors import InputError
from abduce.support.resources import ENCODINGS

log = logging.getLogger(__name__)

OPTIONS = ("--opt-strategy=usc,oll,3",)
FAR = np.log(50)
"""Explanations this much dearer than the best end the list of suspects."""

_SUPPLIED = ("record/1", "leaves/3", "member/2", "name/2", "attribute/3", "violated/2", "reads/2")
_BATCH = 250
_CONTENDERS = 2
"""Where no rule of the user's can exclude an explanation, only the cheapest two are offered."""


class Abduction:
    """The abduction task for some rows. Records are numbered from 1, in input order."""

    def __init__(
        self,
        grader: Grader,
        rows: Rows,
        found: SuspectSets,
        degrees: Floats,
        rules: Sequence[Source] = (),
        contradicted: Mapping[int, Sequence[Contradiction]] | None = None,
    ) -> None:
        self.contradicted = contradicted or {}
        self.corrected: set[tuple[int, str]] = set()
        """The rows and attributes that `explain` corrected."""
        self.grader, self.rows, self.degrees, self.rules = grader, rows, degrees, rules
        self._files = ", ".join(rule.name for rule in rules)
        self.altered, self.bits = found.altered, found.bits
        self._bits_of: dict[str, int] = {}
        """Each set of fields that clingo was offered, by its term."""
        self.prices = np.round(prices(grader) * SCALE).astype(np.int64)
        price = self.altered @ self.prices
        self.possible = np.isfinite(found.left)
        left = np.where(self.possible, found.left, 1e4)
        left = np.minimum(left - left.min(axis=1, keepdims=True), 1e4)
        # Equal totals are moved apart, so that no answer depends on the order of the search.
        total = np.round(left * SCALE).astype(np.int64) + price
        self.ranking = np.argsort(total, axis=1, kind="stable")
        steps = np.arange(total.shape[1])
        apart = np.maximum.accumulate(np.take_along_axis(total, self.ranking, 1) - steps, axis=1)
        np.put_along_axis(total, self.ranking, apart + steps, axis=1)
        self.cost, self.left = total / SCALE, total - price

    def encoding(self) -> list[Source]:
        names = self.grader.knowledge.names
        facts = [fact("price", *pair) for pair in zip(names, self.prices, strict=True)]
        facts += [fact("attribute", name) for name in self.grader.knowledge.attributes]
        return [
            Source.read(ENCODINGS / "audit" / "abduce.lp"),
            Source("knowledge.lp", "\n".join(facts) + "\n"),
            *self.rules,
        ]

    def facts(self, places: Rows, offered: np.ndarray, described: bool) -> str:
        """The facts for these places in `rows`. A set is named by its fields' numbers."""
        names, numbers = self.grader.knowledge.names, self.rows[places] + 1
        record, choice = np.nonzero(offered)
        bits = self.bits[places[record], choice].tolist()
        members = {b: [f for f in range(len(names)) if b >> f & 1] for b in sorted(set(bits))}
        sets = {b: f"fields({','.join(map(str, fields))})" for b, fields in members.items()}
        self._bits_of.update({name: b for b, name in sets.items()})
        lines = [f"record({number})." for number in numbers.tolist()]
        lines += [f"member({sets[b]},{term(names[f])})." for b in members for f in members[b]]
        left = self.left[places[record], choice].tolist()
        lines += [
            f"leaves({number},{sets[b]},{cost})."
            for number, b, cost in zip(numbers[record].tolist(), bits, left, strict=True)
        ]
        lines += [
            fact("contradicted", number, entry.attribute)
            for number in (numbers.tolist() if self.contradicted else ())
            for entry in self.contradicted.get(number - 1, ())
        ]
        if described:
            axioms = self.grader.knowledge.axioms
            lines += [fact("reads", a.name, field) for a in axioms for field in a.fields]
            lines += [line for place in places for line in self._description(place)]
        return "\n".join(lines) + "\n"

    def _description(self, place: int) -> list[str]:
        records, row = self.grader.records, self.rows[place]
        axioms = self.grader.knowledge.axioms
        return [
            fact("name", row + 1, records.ids[row]),
            *(
                fact("attribute", row + 1, name, labels[row])
                for name, labels in records.attributes.items()
                if labels[row] and name != REGIME
            ),
            *(
                fact("violated", row + 1, axioms[axiom].name)
                for axiom in np.flatnonzero(self.degrees[place] > VIOLATED)
            ),
        ]

    def explain(self, suspects: int) -> list[list[int]]:
        """For each row, its best candidate, then each next best one that adds a field."""
        chosen: list[list[int]] = [[] for _ in self.rows]
        listed, limit = np.zeros(len(self.rows), np.int64), np.full(len(self.rows), np.inf)
        encoding, places = self.encoding(), np.arange(len(self.rows))
        size = _BATCH // 4 if self.rules else _BATCH
        for turn in range(suspects):
            offered = self.possible & (self.bits & ~listed[:, None] > 0)
            offered &= self.cost <= limit[:, None]
            if not self.rules:
                ranked = np.take_along_axis(offered, self.ranking, axis=1)
                costs = np.take_along_axis(self.cost, self.ranking, axis=1)
                ranked &= costs <= costs[:, :1] + FAR
                ranked &= np.cumsum(ranked, axis=1) <= _CONTENDERS
                np.put_along_axis(offered, self.ranking, ranked, axis=1)
            disputed = np.isin(self.rows[places], [] if turn else list(self.contradicted))
            places = places[offered[places].any(axis=1) | disputed]
            for start in range(0, len(places), size):
                batch = places[start : start + size]
                for place, choice in self._solve(encoding, batch, offered, not turn):
                    chosen[place].append(choice)
                    listed[place] |= self.bits[place, choice]
                    limit[place] = self.cost[place, chosen[place][0]] + FAR
            places = np.array(
                [
                    p
                    for p in places
                    if len(chosen[p]) > turn and int(listed[p]).bit_count() < suspects
                ],
                np.intp,
            )
        return chosen

    def _solve(
        self,
        encoding: list[Source],
        batch: Rows,
        offered: np.ndarray,
        first: bool,
    ) -> list[tuple[int, int]]:
        names = self.grader.knowledge.names
        text = self.facts(batch, offered[batch], bool(self.rules))
        sources = [Source("records.lp", text), *encoding]
        if self.rules and first and not self.rows[batch[0]]:
            self._vet(sources)
        control = driver.ground(sources, OPTIONS)
        for atom in control.symbolic_atoms.by_signature("unknown_field", 1):
            raise InputError(
                f"{self._files}: {atom.symbol.arguments[0]} is not a field; "
                f"use one of {', '.join(names)}"
            )
        solution = best_of(control, Limit(None, math.inf))
        if solution.status == "optimal":
            if first:
                numbers, attributes = solution.table("corrected", int, str)
                self.corrected.update(zip((numbers - 1).tolist(), attributes, strict=True))
            return self._choices(solution, batch, offered)
        if len(batch) > 1:
            halves = np.array_split(batch, 2)
            return [pair for half in halves for pair in self._solve(encoding, half, offered, first)]
        if first:
            name = self.grader.records.ids[self.rows[batch[0]]]
            raise InputError(f"{self._files}: the rules cannot hold for record {name}")
        return []

    def _vet(self, sources: list[Source]) -> None:
        """Warn of misspelt predicates in the user's rules, and stop those that ground for ever."""
        from abduce.program.language import analysis, lint

        program = analysis.Program(sources[1:])
        for warning in lint.unknown_predicates(program, _SUPPLIED, ()):
            log.warning("%s", warning)
        try:
            driver.try_grounding(
                "\n".join(s.text for s in (sources[0], *program.sources)), driver.GROUNDING_LIMIT
            )
        except TimeoutError:
            raise InputError(
                f"{self._files}: grounding took over {driver.GROUNDING_LIMIT:g} s; "
                "look for a rule that makes ever new terms"
            ) from None

    def _choices(
        self, solution: Solution, batch: Rows, offered: np.ndarray
    ) -> list[tuple[int, int]]:
        places = dict(zip((self.rows[batch] + 1).tolist(), batch.tolist(), strict=True))
        found = []
        for number, fields in zip(*solution.table("chosen", int, str), strict=True):
            if fields not in self._bits_of:  # A set that the user's rules made up.
                continue
            place, bits = places[number], self._bits_of[fields]
            found.append((place, int((offered[place] & (self.bits[place] == bits)).argmax())))
        return found
