"""The cheapest readings: by clingo, by an integer program, or greedily."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from abduce.diagnosis.inquiry import Row, table_of, texts_of
from abduce.engines.problem import Solver
from abduce.program import relations
from abduce.program.language.source import Source
from abduce.program.solving import optimise
from abduce.support.errors import InputError
from abduce.support.resources import ENCODINGS

AS_WRITTEN = "0"
Question = tuple[str, str]
"""What is asked, and about which model. Like readings, both are terms."""
Option = tuple[Question, str]
Choice = dict[Question, str]


@dataclass(frozen=True)
class Task:
    options: Mapping[Option, tuple[int, int]]
    """Each one's cost and rank."""
    clashes: Mapping[tuple[Option, Option], int]

    @classmethod
    def of(cls, options: relations.Table, clashes: relations.Table) -> "Task":
        own = {((q, m), r): (int(cost), int(rank)) for q, m, r, cost, rank in texts_of(options)}
        pairs = {(((q, m), r), ((q, n), s)): int(c) for q, m, r, n, s, c in texts_of(clashes)}
        return cls(own, {pair: c for pair, c in pairs.items() if own.keys() >= set(pair)})

    def cost(self, choice: Choice) -> tuple[int, int]:
        costs, ranks = zip(
            (0, 0), *(self.options[option] for option in choice.items()), strict=True
        )
        chosen = choice.items()
        clashes = (
            c for (one, other), c in self.clashes.items() if one in chosen and other in chosen
        )
        return sum(costs) + sum(clashes), sum(ranks)

    def sparing(self, question: Question) -> "Task":
        """With the model taken as written on this question."""
        own = {o: c for o, c in self.options.items() if o[0] != question or o[1] == AS_WRITTEN}
        clashes = {pair: c for pair, c in self.clashes.items() if own.keys() >= set(pair)}
        return replace(self, options=own, clashes=clashes)


@cache
def encoding() -> Source:
    return Source.read(ENCODINGS / "fusion" / "diagnose.lp")


def solve(task: Task, solver: Solver) -> Choice:
    if solver not in _ENGINES:
        raise InputError(f"unknown solver {solver!r}: choose asp, ip or hs")
    return _ENGINES[solver](task)


def rival(task: Task, choice: Choice, solver: Solver) -> Choice | None:
    """An explanation that costs no more, and blames another model."""
    tied = {option[0] for pair in task.clashes for option in pair}
    for question in sorted(q for q in tied if choice[q] != AS_WRITTEN):
        other = solve(task.sparing(question), solver)
        blames_another = any(choice[q] == AS_WRITTEN != reading for q, reading in other.items())
        if blames_another and task.cost(other)[0] == task.cost(choice)[0]:
            return other
    return None


def _by_clingo(task: Task) -> Choice:
    facts: dict[str, list[Row]] = {
        "reading_option/5": [(*q, r, *counts) for (q, r), counts in task.options.items()],
        "readings_clash/6": [(*q, r, p[1], s, c) for ((q, r), (p, s)), c in task.clashes.items()],
    }
    text = "".join(relations.write(p, table_of(p, rows)) for p, rows in facts.items())
    found = optimise([encoding(), Source("readings", text)], options=["--opt-strategy=usc"])
    if found.status != "optimal":
        raise InputError(
            "the search for the models' faults reached its limit: rule some out with forbid_fault/2"
        )
    return {(q, m): r for q, m, r in texts_of(found["read_as/3"])}


def _by_integer_program(task: Task) -> Choice:
    import pulp

    model = pulp.LpProblem("diagnosis", pulp.LpMinimize)
    takes = {o: model.add_variable(f"take{n}", 0, 1, "Integer") for n, o in enumerate(task.options)}
    for question in dict.fromkeys(question for question, _ in takes):
        model += pulp.lpSum(taken for (own, _), taken in takes.items() if own == question) == 1
    costs = [cost * takes[option] for option, (cost, _) in task.options.items()]
    for number, ((one, other), cost) in enumerate(task.clashes.items()):
        both = model.add_variable(f"clash{number}", 0, 1)
        model += both >= takes[one] + takes[other] - 1
        costs.append(cost * both)
    ranks = [rank * takes[option] for option, (_, rank) in task.options.items()]
    for parts in (costs, ranks):
        # A term that is always zero keeps the objective from being empty.
        model.setObjective(total := pulp.lpSum([*parts, 0 * next(iter(takes.values()))]))
        model.solve(pulp.HiGHS(msg=False, gapRel=0))
        model += total <= round(total.value() or 0) + 0.5
    return dict(option for option, taken in takes.items() if (taken.varValue or 0) > 0.5)


def _greedily(task: Task) -> Choice:
    """From every model as written, make the one change that saves most, while one does."""
    choice = {question: AS_WRITTEN for question, _ in task.options}
    while True:
        best = min((choice | {q: reading} for q, reading in task.options), key=task.cost)
        if task.cost(best) >= task.cost(choice):
            return choice
        choice = best


_ENGINES = {"asp": _by_clingo, "ip": _by_integer_program, "hs": _greedily}
