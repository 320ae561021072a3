"""clingo on the part of a grouped problem that is still open, with the rest held fixed."""

from collections.abc import Iterator
from functools import cache

import clingo
import numpy as np

from abduce.engines.asp.relaxation import Ceiling
from abduce.engines.budget import loosened
from abduce.engines.groups import Groups, add_up, examples, flat, merge_clashes, number_rows
from abduce.engines.search import Best
from abduce.program import driver
from abduce.program.language.terms import LARGEST
from abduce.program.solving import Limit, shoot
from abduce.scene.data import Array
from abduce.support.resources import ENCODINGS

CONFIGURATION = "--configuration=trendy"

FACT_WORK = 10
"""The work of writing and grounding one fact."""


class Part:
    """The hypotheses that pick from some `options` and take every `fixed` one.

    Groups that the open options cannot tell apart are merged. Number 0 stands for those that
    `always` hold; those that hold neither always nor `sometimes` are left out. `effect`
    numbers the groups of each class, where the caller knows better which behave alike.
    """

    def __init__(
        self,
        groups: Groups,
        fixed: Array,
        options: Array,
        always: Array,
        sometimes: Array,
        effect: Array | None = None,
    ) -> None:
        self.groups, self.fixed, self.options = groups, fixed, options
        label = groups.label[sometimes]
        support = groups.support[sometimes] & options[label]
        merged = number_rows(label, flat(support) if effect is None else effect[sometimes])
        example = examples(merged)
        self.label, self.support = label[example], support[example]
        self.number = np.where(always, 0, -1)
        self.number[sometimes] = merged + 1
        kept = self.number >= 0
        self.size = add_up(self.number[kept], groups.size[kept], len(example) + 1)
        kept = kept[groups.first] & kept[groups.second]
        self.clashes = merge_clashes(
            self.number[groups.first[kept]],
            self.number[groups.second[kept]],
            groups.clashes[kept],
            len(self.size),
        )
        self.length = (
            int(options.sum() + self.support.sum()) + len(self.size) + len(self.clashes[0])
        )
        """About how many facts state the part."""

    @classmethod
    def around(cls, groups: Groups, choice: Array, free: Array) -> "Part":
        """The hypotheses that differ from a choice only in the `free` pairs (classes × models)."""
        fixed, options = choice & ~free[:, :, None], groups.options & free[:, :, None]
        always = groups.holding(fixed)
        return cls(groups, fixed, options, always, groups.holding(options) & ~always)

    def optimise(self, best: Best, limit: Limit, work: float, target: int) -> bool:
        """Offer the part's best hypothesis, if its Pred reaches the target.

        Returns whether that is settled: the search was exhausted.
        """
        most = best.groups.allowance(best.bound)
        found: list[Array] = []
        while True:
            found.clear()
            limit.spend(4000 + FACT_WORK * self.length + len(self.groups.first) / 50)
            control = self.ground(most)
            exhausted = shoot(
                control,
                limit,
                lambda model: found.append(self.choice(model)),
                price=self.price,
                work=work,
                cost=[int(self.size.sum()) - target],
            )
            if not found:
                return exhausted
            best.offer(found[-1])
            pred, conflicts = self.groups.count(found[-1])
            if not exhausted or conflicts <= self.groups.allowance(pred):
                return exhausted
            # The budget was loosened to fit 32 bits, and its optimum is over the real one. No
            # valid hypothesis reaches that Pred, so none has as many conflicts.
            most = self.groups.allowance(pred - 1)

    @property
    def price(self) -> float:
        """The work of one of the solver's conflicts."""
        return 25 + self.length / 250

    def ground(self, most_conflicts: int) -> clingo.Control:
        total = int(self.clashes[2].sum())
        budget = loosened(self.groups.delta, int(self.size.sum()), total)
        limits = (
            f"budget({budget.numerator},{budget.denominator}). most({min(most_conflicts, total)})."
        )
        return driver.ground_own(
            "\n".join([limits, *self._program()]), [CONFIGURATION, "--models=0"]
        )

    def choice(self, model: clingo.Model) -> Array:
        choice = self.fixed.copy()
        for atom in model.symbols(shown=True):
            pair, epsilon = (argument.number for argument in atom.arguments)
            choice[pair % len(choice), pair // len(choice), epsilon] = True
        return choice

    def _pair(self, label: Array | int, model: Array) -> Array:
        """Pairs are numbered in the order of their names."""
        return np.asarray(model * len(self.options) + label)

    def _program(self) -> Iterator[str]:
        yield _encoding("grouped.lp")
        label, model, epsilon = np.nonzero(self.options)
        yield _facts("option", self._pair(label, model), epsilon)
        label, model = np.nonzero(self.groups.required & ~self.fixed.any(axis=2))
        yield _facts("required", self._pair(label, model))
        number, model, epsilon = np.nonzero(self.support)
        yield _facts("supports", self._pair(self.label[number], model), epsilon, number + 1)
        yield _facts("size", np.arange(len(self.size)), self.size)
        yield _facts("clashes", *self.clashes)
        numbers = self.number.tolist()
        covers = {
            frozenset(numbers[group] for group in cover) - {-1} for cover in self.groups.covers
        }
        for cover, members in enumerate(
            sorted(sorted(cover) for cover in covers if 0 not in cover)
        ):
            yield f"cover({cover})." + "".join(f"covers({group},{cover})." for group in members)


class Core(Part):
    """The hypotheses that a ceiling leaves, with its regrets as a further, implied constraint."""

    def __init__(self, ceiling: Ceiling, room: int, every_tie: bool = False) -> None:
        self.ceiling, self.room = ceiling, room
        states, groups = ceiling.states, ceiling.states.groups
        fixed, options = np.zeros_like(groups.options), np.zeros_like(groups.options)
        self.candidates = []
        effect = np.zeros(len(groups.size), np.int64)
        for label, regret in enumerate(ceiling.regret):
            left = np.flatnonzero(np.isfinite(regret))
            if len(left) > 1 and not every_tie:
                left = states.undominated(label, left)
            left = left[np.argsort(regret[left], kind="stable")]
            choices = states.choices(left)
            fixed[label] = choices.all(axis=0)
            options[label] = choices.any(axis=0) & ~fixed[label]
            if len(left) > 1:
                self.candidates.append((label, regret[left], choices & options[label]))
                effect[groups.of_class(label)] = number_rows(states.holding(label, left))
        super().__init__(groups, fixed, options, ceiling.always, ceiling.sometimes, effect)
        self.members, self.surplus, self.shortfall = self._open_cliques()
        self.length += sum(choices.size for _, _, choices in self.candidates)
        self.length += 2 * int(np.count_nonzero(self.members))

    def _open_cliques(self) -> tuple[Array, Array, Array]:
        """Cliques × places: the open groups (0 pads), and the regret if so many hold, or fewer.

        A clique with only one open group has left nothing out of the states' regrets.
        """
        ceiling, cliques = self.ceiling, self.groups.cliques
        lengths = cliques.members_with(ceiling.sometimes)
        rows = np.flatnonzero(ceiling.sometimes[cliques.member] & (lengths[cliques.clique] > 1))
        clique = cliques.clique[rows]
        place = np.arange(len(rows)) - np.searchsorted(clique, clique)
        row = np.cumsum(place == 0) - 1
        members = np.zeros((np.count_nonzero(place == 0), place.max(initial=0) + 1), np.int64)
        members[row, place] = self.number[cliques.member[rows]]
        merged = number_rows(*members.T)
        members = members[examples(merged)]
        before = cliques.members_with(ceiling.always).astype(np.int64)[clique] + place
        steps = cliques.weight[clique] * (ceiling.fine * before - ceiling.slope[clique])
        cell = merged[row] * members.shape[1] + place
        surplus, shortfall = (
            add_up(cell, side.clip(0), members.size).reshape(members.shape)
            for side in (steps, -steps)
        )
        return members, surplus, shortfall

    def _program(self) -> Iterator[str]:
        yield from super()._program()
        yield _encoding("grouped_regret.lp")
        # Costs are rounded down to a coarser unit, which only weakens the constraint.
        unit = self.room // min(10_000, LARGEST // (4 * self.length + 4)) + 1
        yield f"room({self.room // unit})."
        for label, regret, choices in self.candidates:
            steps = np.diff(regret.astype(np.int64) // unit, prepend=0)
            yield _facts("state", np.full(len(steps), label), np.arange(len(steps)), steps)
            state, model, epsilon = np.nonzero(choices)
            yield _facts(
                "picks", np.full(len(state), label), state, self._pair(label, model), epsilon
            )
        clique, place = np.nonzero(self.members)
        yield _facts("member", clique, place, self.members[clique, place])
        for name, regrets in (("surplus", self.surplus), ("shortfall", self.shortfall)):
            costs = np.minimum(regrets // unit, self.room // unit + 1)
            clique, place = np.nonzero(costs)
            yield _facts(name, clique, place + 1, costs[clique, place])


@cache
def _encoding(name: str) -> str:
    return (ENCODINGS / "fusion" / name).read_text(encoding="utf-8")


def _facts(predicate: str, *columns: Array) -> str:
    pattern = f"{predicate}({','.join(['%d'] * len(columns))})."
    return pattern * len(columns[0]) % tuple(np.stack(columns, axis=1).ravel().tolist())
