"""From the atoms that deduction leaves to the engines' arrays, and from their answer back."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import clingo
import numpy as np

from abduce.engines import Problem
from abduce.program.grounding.database import Database
from abduce.program.relations import Table, find, name_of, places, text_of, union
from abduce.scene.data import Array
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

Hypothesis = Mapping[tuple[str, str], int]
"""The ε of each accepted (model, class) pair."""


@bundle
class Task:
    problem: Problem
    models: dict[str, int]
    """The code of each name."""
    classes: dict[str, int]

    def within(self, delta: Fraction) -> Problem:
        return replace(self.problem, delta=delta)

    def accept_at(self, accepted: Hypothesis) -> Table:
        """A pair with no prediction here, as on one shard of a scene, is left out."""
        rows = [(self.models[m], self.classes[c], e) for (m, c), e in self._known(accepted).items()]
        return np.array(rows, np.int64).reshape(-1, 3).T

    def _known(self, accepted: Hypothesis) -> Hypothesis:
        return {
            (m, c): e for (m, c), e in accepted.items() if m in self.models and c in self.classes
        }


def task_of(atoms: Database) -> Task:
    predicts, required = atoms["predicts/3"], atoms["always_accept/2"]
    models = _names(predicts[0], required[0], atoms["model/1"][0])
    classes = _names(predicts[1], required[1], atoms["class/1"][0])
    model_codes, class_codes = (np.array([*n.values()], np.int64) for n in (models, classes))
    epsilons = sorted(atoms.table("epsilon", int)[0].tolist())
    if not epsilons:
        raise InputError("there is no ε to accept a pair at: state one, such as epsilon(0).")

    surviving = atoms["survives/4"]
    row, survives = (
        find(surviving[:3], predicts),
        np.zeros((predicts.shape[1], len(epsilons)), bool),
    )
    level = np.searchsorted(epsilons, surviving[3])
    survives[row[row >= 0], level[row >= 0]] = True

    incompatible, covered = atoms["incompatible/4"], atoms["must_cover/1"][0]
    objects, first, second, covered = _numbered(predicts[2], *incompatible[1::2], covered)
    links = incompatible.T
    if len(links):
        one, other = (places(side, class_codes) for side in incompatible[::2])
        real = (one >= 0) & (other >= 0) & ((one != other) | (first != second))
        links = np.column_stack([one, first, other, second])[real]

    def pairs(table: Table) -> frozenset[tuple[int, int]]:
        if not table.size:
            return frozenset()
        found = zip(places(table[0], model_codes), places(table[1], class_codes), strict=True)
        return frozenset((int(m), int(c)) for m, c in found if m >= 0 and c >= 0)

    problem = Problem(
        models=tuple(models),
        classes=tuple(classes),
        model=places(predicts[0], model_codes),
        label=places(predicts[1], class_codes),
        object=objects,
        survives=survives,
        delta=Fraction(0),
        epsilons=tuple(epsilons),
        exclusive=_exclusive(atoms["exclusive/2"].tobytes(), tuple(classes.values())),
        links=links,
        required=pairs(required),
        forbidden=pairs(atoms["never_accept/2"]),
        covered=covered,
    )
    return Task(problem, models, classes)


@lru_cache(maxsize=4)
def _exclusive(pairs: bytes, classes: tuple[int, ...]) -> Array | None:
    """`exclusive/2` as the engines take it. It seldom changes from one frame to the next."""
    exclusive = np.zeros((len(classes) + 1,) * 2, bool)  # The last place takes unknown classes.
    sides = np.frombuffer(pairs, np.int64).reshape(2, -1)
    exclusive[tuple(places(side, np.array(classes, np.int64)) for side in sides)] = True
    exclusive = (exclusive | exclusive.T)[:-1, :-1]
    np.fill_diagonal(exclusive, False)
    return None if exclusive.sum() == len(classes) * (len(classes) - 1) else exclusive


def _names(*columns: Array) -> dict[str, int]:
    joined = np.concatenate(columns)
    return _in_order(
        frozenset((union([joined[None]])[0] if len(joined) > 999 else joined).tolist())
    )


@lru_cache(maxsize=64)
def _in_order(codes: frozenset[int]) -> dict[str, int]:
    names: dict[str, int] = {}
    for value in sorted(codes, key=lambda value: clingo.parse_term(text_of(value))):
        if (other := names.setdefault(name_of(value), value)) != value:
            raise InputError(
                f"the rules use both {text_of(other)} and {text_of(value)}, which clingo takes "
                "for different names: write each with quotes"
            )
    return names


def _numbered(*columns: Array) -> list[Array]:
    """Objects as the engines number them. Small natural numbers stay as they are."""
    joined = np.concatenate(columns)
    if not len(joined) or (joined.min() >= 0 and joined.max() < 4 * len(joined) + 2**16):
        return list(columns)
    numbers = np.unique(joined, return_inverse=True)[1]
    return np.split(numbers, np.cumsum([len(column) for column in columns[:-1]]))
