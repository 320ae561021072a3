"""The task in counts, which stop growing with the scene.

Whether an object gets a class depends only on which models support that class there, and at which
ε. So assign atoms with the same class and support are one *group*, and hold or fail together.

A hypothesis is a *choice*: classes × models × ε values, true where a pair is accepted at that ε.
"""

from collections.abc import Iterable
from fractions import Fraction
from itertools import count

import numpy as np

from abduce.engines.budget import simplest
from abduce.engines.problem import Problem
from abduce.scene.data import Array
from abduce.support.bundles import bundle


@bundle
class Cliques:
    """Con by sets of groups that all conflict: n of a set's groups make n(n − 1)/2 conflicts."""

    clique: Array
    member: Array
    """One row for each group in each clique."""
    weight: Array
    """How many times each clique occurs."""

    def members_with(self, values: Array) -> Array:
        """For each clique, the sum of a value of its groups."""
        return np.bincount(self.clique, values[self.member], len(self.weight))

    def spread(self, values: Array, groups: int) -> Array:
        """For each group, the weighted sum of a value of its cliques."""
        return np.bincount(self.member, (values * self.weight)[self.clique], groups)


@bundle
class Groups:
    options: Array
    """Classes × models × ε values: what a hypothesis may choose from."""
    required: Array
    """Classes × models."""
    label: Array
    """The class of each group, rising."""
    support: Array
    """Groups × models × ε values: any one of these options makes the group hold."""
    size: Array
    """The assign atoms in each group."""
    first: Array
    second: Array
    clashes: Array
    """The conflicts that arise when groups `first` and `second` both hold."""
    cliques: Cliques
    """The same conflicts, in the form that gives tighter bounds."""
    covers: list[tuple[int, ...]]
    """Sets of groups, of which at least one must hold."""
    delta: Fraction

    def of_class(self, label: int) -> slice:
        """The groups of a class."""
        return slice(*np.searchsorted(self.label, [label, label + 1]).tolist())

    def alone(self, model: int) -> Array:
        """The choice of one model's pairs and of the required ones, at the lowest ε."""
        choice = np.zeros_like(self.options)
        choice[:, :, 0] = self.required
        choice[:, model, 0] = True
        return np.asarray(choice & self.options)

    def holding(self, choice: Array) -> Array:
        return np.asarray((self.support & choice[self.label]).any(axis=(1, 2)))

    def count(self, choice: Array) -> tuple[int, int]:
        """Pred and Con."""
        holds = self.holding(choice)
        return int(self.size @ holds), int(self.clashes @ (holds[self.first] & holds[self.second]))

    def permits(self, choice: Array) -> bool:
        """Whether the choice accepts every required pair and keeps every cover."""
        holds = self.holding(choice).tolist() if self.covers else []
        return not (self.required & ~choice.any(axis=2)).any() and all(
            any(holds[number] for number in cover) for cover in self.covers
        )

    def touching(self, label: int) -> Array:
        """The clashes in which a class takes part."""
        start, stop = np.searchsorted(self.label, [label, label + 1])
        return np.flatnonzero(
            (self.first < stop)
            & (self.second >= start)
            & ((self.first >= start) | (self.second < stop))
        )

    def allowance(self, pred: int) -> int:
        """The most conflicts that the budget allows at this Pred."""
        return pred * self.delta.numerator // self.delta.denominator


def acceptable(problem: Problem) -> Array:
    """Classes × models: the pairs that a hypothesis may accept."""
    pairs = _marked(problem, problem.required)
    pairs[problem.label, problem.model] = True
    return pairs & ~_marked(problem, problem.forbidden)


def named(problem: Problem, choice: Array) -> dict[tuple[str, str], int]:
    """A choice as `Answer.accepted`."""
    return {
        (problem.models[model], problem.classes[label]): problem.epsilons[epsilon]
        for model, label, epsilon in np.argwhere(choice.transpose(1, 0, 2)).tolist()
    }


def group(problem: Problem, merge: bool = True) -> Groups:
    """Count the problem by groups. Without `merge`, each assign atom is a group of its own."""
    width = len(problem.classes)
    pairs = acceptable(problem)
    rows = np.flatnonzero(problem.survives.any(axis=1) & pairs[problem.label, problem.model])
    atoms, atom_of_row = np.unique(
        problem.object[rows].astype(np.int64) * width + problem.label[rows], return_inverse=True
    )
    objects, labels = np.divmod(atoms, max(width, 1))
    copies = np.ones_like(atoms) if problem.copies is None else problem.copies[objects]
    copies = copies.astype(np.int64)
    support = np.zeros((len(atoms), len(problem.models), len(problem.epsilons)), bool)
    row, epsilon = np.nonzero(problem.survives[rows])
    support[atom_of_row[row], problem.model[rows[row]], epsilon] = True

    group_of = number_rows(labels, flat(support) if merge else objects)
    example = examples(group_of)
    total = len(example)

    one, other = _conflicting_atoms(problem, atoms, objects, labels)
    first, second, clashes = merge_clashes(
        group_of[one], group_of[other], _times(one, other, objects, copies), total
    )
    size = add_up(group_of, copies, total)

    starts, stops = (np.searchsorted(objects, problem.covered, side) for side in ("left", "right"))
    covers = {
        tuple(group_of[start:stop].tolist()) for start, stop in zip(starts, stops, strict=True)
    }
    options = _distinct_options(pairs, labels[example], support[example])
    return Groups(
        options=options,
        required=_marked(problem, problem.required),
        label=labels[example],
        support=support[example] & options[labels[example]],
        size=size,
        first=first,
        second=second,
        clashes=clashes,
        cliques=_cliques(one, other, objects, copies, group_of),
        covers=sorted(covers),
        delta=simplest(problem.delta, int(size.sum()), int(clashes.sum())),
    )


def merge_clashes(
    one: Array, other: Array, weights: Array, groups: int
) -> tuple[Array, Array, Array]:
    """Each unordered pair of groups once, with the sum of its weights."""
    keys = np.minimum(one, other) * groups + np.maximum(one, other)
    keys, slot = np.unique(keys, return_inverse=True)
    first, second = np.divmod(keys, max(groups, 1))
    return first, second, add_up(slot, weights, len(keys))


def add_up(index: Array, weights: Array, length: int) -> Array:
    """The sum of the integer weights at each index."""
    totals = np.zeros(length, np.int64)
    np.add.at(totals, index, weights)
    return totals


def number_rows(*parts: Array) -> Array:
    """Number, in order, the distinct rows of integer columns and boolean blocks side by side."""
    number = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        for column in _words(part).T if part.dtype == bool else [part]:
            low, high = int(column.min(initial=0)), int(column.max(initial=0))
            if (int(number.max(initial=0)) + 1) * (high - low + 1) >= 2**62:
                number = np.unique(number, return_inverse=True)[1]
            number = number * (high - low + 1) + (column.astype(np.int64) - low)
    return np.unique(number, return_inverse=True)[1]


def _words(block: Array) -> Array:
    packed = np.zeros((len(block), -(-block.shape[1] // 32) * 4), np.uint8)
    packed[:, : -(-block.shape[1] // 8)] = np.packbits(block, axis=1)
    return packed.view(">u4")


def examples(number: Array) -> Array:
    """One row for each number that `number_rows` gave."""
    example = np.empty(int(number.max(initial=-1)) + 1, np.intp)
    example[number] = np.arange(len(number))
    return example


def flat(support: Array) -> Array:
    """Models × ε values as one axis."""
    return support.reshape(len(support), support.shape[1] * support.shape[2])


def _marked(problem: Problem, pairs: Iterable[tuple[int, int]]) -> Array:
    marks = np.zeros((len(problem.classes), len(problem.models)), bool)
    for model, label in pairs:
        marks[label, model] = True
    return marks


def _distinct_options(pairs: Array, label: Array, support: Array) -> Array:
    """Leave out an ε that supports the same groups as a lower one, which would win the tie."""
    options = np.repeat(pairs[:, :, None], support.shape[2], axis=2)
    for higher in range(support.shape[2]):
        for lower in range(higher):
            differs = np.zeros_like(pairs)
            groups, models = np.nonzero(support[:, :, higher] != support[:, :, lower])
            differs[label[groups], models] = True
            options[:, :, higher] &= differs
    return options


def _conflicting_atoms(
    problem: Problem, atoms: Array, objects: Array, labels: Array
) -> tuple[Array, Array]:
    """Each pair of atoms that conflict, once. The atoms are sorted by object."""
    ones, others = [], []
    one = np.arange(len(atoms))
    for step in count(1):
        one = one[one + step < len(atoms)]
        one = one[objects[one] == objects[one + step]]
        exclusive = problem.exclusive
        ones.append(one if exclusive is None else one[exclusive[labels[one], labels[one + step]]])
        others.append(ones[-1] + step)
        if len(one) == 0:
            break
    one, other = np.concatenate(ones), np.concatenate(others)
    if len(problem.links) == 0:
        return one, other
    links = problem.links.astype(np.int64)
    ends = np.sort(links[:, [1, 3]] * len(problem.classes) + links[:, [0, 2]])
    ends = np.searchsorted(
        atoms, ends[np.isin(ends, atoms).all(axis=1) & (ends[:, 0] < ends[:, 1])]
    )
    keys = np.union1d(one * len(atoms) + other, ends[:, 0] * len(atoms) + ends[:, 1])
    return np.divmod(keys, max(len(atoms), 1))


def _times(one: Array, other: Array, objects: Array, copies: Array) -> Array:
    """How many conflicts each pair of atoms stands for."""
    return np.asarray(copies[one] * np.where(objects[one] == objects[other], 1, copies[other]))


def _cliques(one: Array, other: Array, objects: Array, copies: Array, group_of: Array) -> Cliques:
    """An object whose atoms all conflict is one clique; any other conflict is a clique of two."""
    start = np.searchsorted(objects, objects)
    atoms = np.bincount(start, minlength=len(start))
    inside = objects[one] == objects[other]
    whole = (atoms > 2) & (
        np.bincount(start[one[inside]], minlength=len(start)) == atoms * (atoms - 1) // 2
    )
    loose = ~(inside & whole[start[one]])
    one, other = one[loose], other[loose]
    blocks = [(np.stack([one, other], axis=1), _times(one, other, objects, copies))]
    for length in sorted(set(atoms[whole].tolist())):
        starts = np.flatnonzero(whole & (atoms == length))
        blocks.append((starts[:, None] + np.arange(length), copies[starts]))

    members, weights, lengths = [], [], []
    for block, times in blocks:
        number = number_rows(*group_of[block].T)
        example = examples(number)
        members.append(group_of[block[example]].ravel())
        weights.append(add_up(number, times, len(example)))
        lengths.append(np.full(len(example), block.shape[1]))
    weight = np.concatenate(weights)
    clique = np.repeat(np.arange(len(weight)), np.concatenate(lengths))
    return Cliques(clique, np.concatenate(members), weight)
