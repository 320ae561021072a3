"""The three steps, which can also be taken one at a time."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from abduce import engines
from abduce.engines import Answer, Problem
from abduce.engines.budget import budget_fact
from abduce.engines.problem import Solver
from abduce.fusion.reasoning.logistic import LOGISTIC
from abduce.fusion.reasoning.rules import LABEL_CHOICES, Rules
from abduce.fusion.reasoning.shipped import label_encoding
from abduce.fusion.reasoning.slips import warn_once
from abduce.fusion.reasoning.task import Task, task_of
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.parsing import statement_of
from abduce.program.language.source import Source
from abduce.program.language.stages import Stage
from abduce.program.language.syntax import Statement
from abduce.program.relations import ArgumentKind, Facts, Table
from abduce.scene.data import Array
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.fusion.reasoning.labelling import Labelling


class Clash(InputError):
    """The rules cannot hold together."""


def deduce(
    rules: Rules, facts: Facts, epsilons: Sequence[int] = (0,), time_limit: float | None = None
) -> "Deduction":
    """All that follows from the facts before any pair is accepted. Nothing runs until asked for."""
    levels = np.array(sorted(set(epsilons)), np.int64)
    deduction = Deduction(rules, {**facts, **LOGISTIC, "epsilon/1": (levels,)}, time_limit)
    warn_once(rules, deduction)
    return deduction


class Deduction(Database):
    """One scene under one program. It can be solved any number of times."""

    program: Rules

    @cached_property
    def task(self) -> Task:
        return task_of(self)

    def problem(self, delta: Fraction, purpose: str = "this") -> Problem:
        """The task as arrays. Rules that those cannot express raise an InputError."""
        if departure := self.program.departure:
            raise InputError(f"{purpose} cannot represent {departure}\nUse the solver asp.")
        for top, bottom in zip(*self.table("budget", int, int), strict=True):
            if top < 0 or bottom <= 0:
                raise InputError(f"budget({top},{bottom}) is not a share: state δ with --delta")
            delta = min(delta, Fraction(int(top), int(bottom)))
        return self.task.within(delta)

    def abduce(self, delta: Fraction, solver: Solver = "asp", shortcut: bool = True) -> "Reasoning":
        if delta < 0:
            raise InputError(f"δ must be zero or more, not {float(delta)}")
        general = solver == "asp" and self.program.departure
        problem = None if general else self.problem(delta, f"the solver {solver}")
        if any(map(self._breaks, self.program.checks)):
            answer = Answer("infeasible", 0, 0, None, {})
            return Reasoning(self, delta, problem, answer, self._settled({}))
        if problem is not None:
            answer = engines.solve(problem, solver, self.time_limit, shortcut)
            return self.decide(answer, delta, problem)

        from abduce.engines.asp.whole_program import solve_program

        shown = "".join(f"#show {predicate}." for predicate in sorted(self.program.chosen))
        rules = "\n".join(rule.text for rule in self.program.abduction)
        sources = [Source("abduction", rules + shown), *self.search_facts(delta)]
        self.try_grounding(self.program.abduction, sources, self.program.guessed)
        answer, model = solve_program(sources, self.time_limit, self.program.encoding)
        return self._labelled(answer, delta, None, self._settled(relations.read(model)))

    def _breaks(self, constraint: Statement) -> bool:
        probe = statement_of(f"__broken{constraint.text.removeprefix('#false')}", constraint)
        return bool(self.fire(Stage(probe, None, [constraint])).shape[1])

    def decide(
        self, answer: Answer, delta: Fraction, problem: Problem | None = None
    ) -> "Reasoning":
        """What follows from accepting the answer's pairs, within the budget or not."""
        for rule in self.program.hypothesising:
            if rule.shape.derives - {"accept_at/3"}:
                raise InputError(f"accepted pairs alone do not settle the choice at {rule}")
        atoms = self._given({"accept_at/3": self.task.accept_at(answer.accepted)})
        return self._labelled(answer, delta, problem, atoms)

    def _settled(self, atoms: dict[str, Table]) -> Database:
        return self._given({p: atoms.get(p, relations.empty(p)) for p in self.program.chosen})

    def _given(self, chosen: dict[str, Table]) -> Database:
        """An export's own account of its hypothesis gives way to this one."""
        unchosen = {p: self.stated(p) for p in LABEL_CHOICES}
        known = {p: table for p, table in self._known.items() if p in self.program.guessed}
        return self.given(
            {**known, "settled/0": relations.empty("settled/0"), **unchosen, **chosen}
        )

    def _labelled(
        self, answer: Answer, delta: Fraction, problem: Problem | None, atoms: Database
    ) -> "Reasoning":
        if not self.program.constrains_labels or answer.status not in ("optimal", "feasible"):
            return Reasoning(self, delta, problem, answer, atoms)
        from abduce.fusion.reasoning.labelling import search_of

        labelling = search_of(self.program).solve(atoms)
        if labelling.status in ("infeasible", "unknown"):
            answer = replace(answer, status=labelling.status)
        return Reasoning(self, delta, problem, answer, labelling.atoms, labelling)

    def search_facts(self, delta: Fraction) -> list[Source]:
        """All that the rules of the abduction task read."""
        program = self.program
        read = frozenset().union(*(rule.shape.reads for rule in program.abduction))
        stated = "".join(relations.write(p, self.stated(p)) for p in sorted(program.chosen))
        return [
            Source("stated", program.constants + stated),
            self.source("deduced", read - program.guessed, derived=True),
            self.budget(delta),
        ]

    def budget(self, delta: Fraction) -> Source:
        """The `budget/2` fact, in terms small enough for clingo's sum over this scene."""
        if "predicts/3" in self.program.guessed:
            objects = np.arange(2**16)  # A guess; clingo refuses a sum that is too large.
        else:
            objects = relations.union([self["predicts/3"][1:]])[1]
        labels = np.bincount(relations.places(objects, objects))
        conflicts = int((labels * (labels - 1) // 2).sum())
        if "incompatible/4" not in self.program.guessed:
            conflicts += self["incompatible/4"].shape[1]
        if self.program.departure:  # The user's own rules may derive more.
            conflicts += len(objects)
        return Source("budget.lp", budget_fact(delta, len(objects), conflicts) + "\n")


@bundle
class Reasoning:
    deduction: Deduction
    delta: Fraction
    problem: Problem | None
    """None when the user's rules changed the task itself, so that clingo solved them as written."""
    answer: Answer
    atoms: Database
    labelling: "Labelling | None" = None
    """None unless the user's rules constrain the labels."""

    def table(self, name: str, *kinds: ArgumentKind) -> tuple[Array, ...]:
        """Any predicate's atoms in the answer set, such as `table("label", classes, int)`."""
        return self.atoms.table(name, *kinds)

    def sources(self, facts: Collection[str] = ()) -> list[Source]:
        """The whole problem for stock clingo, with these facts even if no rule reads them."""
        deduction, program = self.deduction, self.deduction.program
        wanted = sorted(deduction.facts.keys() & program.read.union(facts))
        declared = "".join(f"#defined {p}.\n" for p in wanted if not deduction.measured(p).shape[1])
        measured = Source("facts.lp", declared + deduction.source("", wanted).text)
        sources = [*program.sources, measured, deduction.budget(self.delta)]
        if program.constrains_labels or "score_term/4" in program.deriving:
            sources += [
                self._handover(),
                *[label_encoding()] * ("given_up/2" not in program.deriving),
            ]
        return sources

    def _handover(self) -> Source:
        """The facts that `handover.lp` describes."""
        rule = (
            "left_out(M,C,E) :- pair(M,C), epsilon(E), not never_accept(M,C), not accept_at(M,C,E)."
        )
        left_out = self.atoms.fire(Stage(statement_of(rule, self.deduction.program.rules[0])))
        return Source("hypothesis.lp", f"settled.\n{relations.write('left_out/3', left_out)}")

    def summary(self) -> dict[str, object]:
        """The answer, as `abduce solve` prints it."""
        return {**vars(self.answer), "accepted": [list(pair) for pair in self.answer.accepted]}

    def require_answer(self) -> None:
        if self.answer.status == "infeasible":
            raise Clash(self.clash())
        if self.answer.status == "unknown":
            raise InputError("the solver found no answer within its limit")

    def clash(self) -> str:
        """For the status `infeasible`: the rules that cannot hold together, with their objects."""
        from abduce.fusion.reasoning.clash import clash, clash_among

        deduction = self.deduction
        if self.labelling:
            return clash_among(self.atoms, self.labelling.rules, [self.labelling.facts], self.delta)
        return clash(deduction, deduction.program, self.delta, deduction.search_facts)
