"""The three steps, which can also be taken one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from abduce import engines
from abduce.engines import Answer, Problem
from abduce.engines.budget import budget_fact
from abduce.engines.problem import Solver
from abduce.fusion.reasoning.clash import clash
from abduce.fusion.reasoning.rules import Rules
from abduce.fusion.reasoning.task import Hypothesis, Task, task_of
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.grounding.provenance import Instance, instances
from abduce.program.language.source import Source
from abduce.program.relations import Facts, Kind
from abduce.scene.data import Array
from abduce.support.errors import InputError


class Clash(InputError):
    """The rules cannot hold together."""


def deduce(
    rules: Rules, facts: Facts, epsilons: Sequence[int] = (0,), time_limit: float | None = None
) -> "Deduction":
    """All that follows from the facts before any pair is accepted. Nothing runs until asked for."""
    levels = np.array(sorted(set(epsilons)), np.int64)
    deduction = Deduction(rules, {**facts, "epsilon/1": (levels,)}, time_limit)
    rules.warn_once(deduction)
    return deduction


def reason(
    rules: Rules,
    facts: Facts,
    *,
    delta: Fraction,
    epsilons: Sequence[int] = (0,),
    solver: Solver = "asp",
    time_limit: float | None = None,
) -> "Reasoning":
    """The best answer set of the rules with these facts."""
    return deduce(rules, facts, epsilons, time_limit).abduce(delta, solver)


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
        if any(instances(self, Instance(rule, {}))[1] for rule in self.program.checks):
            answer = Answer("infeasible", 0, 0, None, {})
            return Reasoning(self, delta, problem, answer, self._settled({}))
        if problem is not None:
            answer = engines.solve(problem, solver, self.time_limit, shortcut)
            return Reasoning(self, delta, problem, answer, self.decide(answer.accepted))

        from abduce.engines.asp.whole_program import solve_program

        shown = "".join(f"#show {predicate}." for predicate in sorted(self.program.chosen))
        rules = "\n".join(rule.text for rule in self.program.abduction)
        sources = [Source("abduction", rules + shown), *self.search_facts(delta)]
        self.try_grounding(self.program.abduction, sources)
        answer, model = solve_program(sources, self.time_limit, self.program.encoding)
        return Reasoning(self, delta, None, answer, self._settled(relations.read(model)))

    def decide(self, accepted: Hypothesis) -> Database:
        """The atoms that follow from accepting these pairs, within the budget or not."""
        for rule in self.program.searching:
            if rule.shape.derives - {"accept_at/3"}:
                raise InputError(f"accepted pairs alone do not settle the choice at {rule}")
        chosen = {"accept_at/3": self.task.accept_at(accepted)}
        if not self.program.departure:
            chosen["assign/2"] = self.task.assign(accepted)
        return self.given(chosen)

    def _settled(self, atoms: dict[str, relations.Table]) -> Database:
        return self.given({p: atoms.get(p, relations.empty(p)) for p in self.program.chosen})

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


@dataclass(frozen=True)
class Reasoning:
    deduction: Deduction
    delta: Fraction
    problem: Problem | None
    """None when the user's rules changed the task itself, so that clingo solved them as written."""
    answer: Answer
    atoms: Database

    def table(self, name: str, *kinds: Kind) -> tuple[Array, ...]:
        """Any predicate's atoms in the answer set, such as `table("label", classes, int)`."""
        return self.atoms.table(name, *kinds)

    def sources(self) -> list[Source]:
        """The whole problem, for stock clingo."""
        deduction = self.deduction
        facts = deduction.source("facts.lp", deduction.facts.keys() & deduction.program.read)
        return [*deduction.program.sources, facts, deduction.budget(self.delta)]

    def summary(self) -> dict[str, object]:
        """The answer, as `abduce solve` prints it."""
        return {**vars(self.answer), "accepted": [list(pair) for pair in self.answer.accepted]}

    def require_answer(self) -> None:
        if self.answer.status == "infeasible":
            raise Clash(self.clash())
        if self.answer.status == "unknown":
            raise InputError("the solver found no hypothesis within its limit")

    def clash(self) -> str:
        """For the status `infeasible`: the rules that cannot hold together, with their objects."""
        deduction = self.deduction
        return clash(deduction, deduction.program, self.delta, deduction.search_facts)
