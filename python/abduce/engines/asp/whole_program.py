"""The ASP engine on a whole program, object by object, for rules that `Problem` cannot hold."""

import random
from collections import defaultdict
from collections.abc import Sequence

import clingo

from abduce.engines.asp.grouped import WORK
from abduce.engines.asp.open_part import CONFIGURATION
from abduce.engines.problem import Answer, Encoding
from abduce.program.driver import Source, ground
from abduce.program.relations import code, name_of
from abduce.program.solving import Limit, Status, shoot, true_in
from abduce.support.errors import InputError


def solve_program(
    sources: Sequence[Source], time_limit: float | None = None, encoding: Encoding = "shipped"
) -> tuple[Answer, str]:
    """Solve abduce.lp, objective.lp and whatever rules and facts come with them.

    Returns the answer, and the shown atoms of the best model as clingo prints them.
    """
    limit = Limit(time_limit, WORK)
    search = _Search(ground(sources, [CONFIGURATION]), limit, encoding)
    share = WORK / 16
    exhausted = search.improve(share)
    while not exhausted and not limit.reached:
        search.improve_by_classes(4 * share)
        share *= 2
        exhausted = search.improve(share)
    return search.answer(exhausted), search.shown


class _Search:
    def __init__(self, control: clingo.Control, limit: Limit, encoding: Encoding) -> None:
        self.control, self.limit, self.encoding = control, limit, encoding
        self.pred_first = encoding != "other objective"
        atoms = control.symbolic_atoms
        self.options = {atom.literal: atom.symbol for atom in atoms.by_signature("accept_at", 3)}
        self.assigns = [atom.literal for atom in atoms.by_signature("assign", 2)]
        self.clashes = [atom.literal for atom in atoms.by_signature("clash", 2)]
        self.size = len(self.assigns) + len(self.clashes)
        self.price = 60 + min(self.size / 100, 500)
        self.random = random.Random(0)
        self.chosen: set[int] | None = None
        self.cost: list[int] = []
        self.pred = self.conflicts = 0
        self.shown = ""

    def improve(self, work: float, assumptions: Sequence[int] = ()) -> bool:
        self.limit.spend(self.size / 2)
        exhausted = shoot(
            self.control,
            self.limit,
            self._keep,
            price=self.price,
            work=work,
            assumptions=assumptions,
            cost=self.cost,
        )
        # With no objective, any answer set is the best.
        return exhausted or (self.chosen is not None and not self.cost)

    def improve_by_classes(self, work: float) -> None:
        """Free the pairs of a few classes at a time, and hold the rest as in the best model."""
        by_class = defaultdict(list)
        for literal, symbol in self.options.items():
            by_class[symbol.arguments[1]].append(literal)
        classes = sorted(by_class)
        if self.chosen is None or len(classes) < 5:
            return
        stop = self.limit.spent + work
        while self.limit.spent < stop and not self.limit.reached:
            self.random.shuffle(classes)
            held = [literal for label in classes[3:] for literal in by_class[label]]
            self.improve(300 * self.price, [x if x in self.chosen else -x for x in held])

    def _keep(self, model: clingo.Model) -> None:
        first = self.control.get_const("pred_priority")
        if not model.priority or (first is not None and model.priority[0] != first.number):
            self._other_objective(
                "Pred must be the first objective: see pred_priority in objective.lp"
            )
        if self.chosen is not None and model.cost >= self.cost:
            return
        self.chosen, self.cost = set(true_in(model, self.options)), model.cost
        self.pred = len(true_in(model, self.assigns))
        self.conflicts = len(true_in(model, self.clashes))
        self.shown = str(model)

    def answer(self, exhausted: bool) -> Answer:
        bound = len(self.assigns)
        if self.chosen is None:
            if exhausted:
                return Answer("infeasible", 0, 0, None, {})
            return Answer("unknown", 0, 0, bound, {})
        if self.cost[:1] != [-self.pred]:
            self._other_objective(
                "the first objective must be Pred and nothing else: see objective.lp"
            )
        for atom in self.control.symbolic_atoms.by_signature("budget", 2):
            top, bottom = (argument.number for argument in atom.symbol.arguments)
            over = atom.is_fact and self.conflicts * bottom > self.pred * top
            if over and self.encoding == "shipped":
                raise RuntimeError(f"Con {self.conflicts} at Pred {self.pred} breaks {atom.symbol}")
        accepted = {
            (_name(model), _name(label)): epsilon.number
            for model, label, epsilon in (self.options[x].arguments for x in self.chosen)
        }
        accepted = dict(sorted(accepted.items()))
        if not self.pred_first:
            status: Status = "optimal" if exhausted else "feasible"
            return Answer(status, self.pred, self.conflicts, None, accepted)
        bound = self.pred if exhausted else bound
        status = "optimal" if bound == self.pred else "feasible"
        return Answer(status, self.pred, self.conflicts, bound, accepted)

    def _other_objective(self, complaint: str) -> None:
        """Beside the shipped encodings that is a slip. In edited ones it is the user's aim."""
        if self.encoding == "shipped":
            raise InputError(complaint)
        self.pred_first = False


def _name(symbol: clingo.Symbol) -> str:
    return name_of(code(str(symbol)))
