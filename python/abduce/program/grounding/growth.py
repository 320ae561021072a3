"""An estimate of how many instances of a rule the grounder would try."""

import math
from collections.abc import Mapping, Sequence, Set

import numpy as np

from abduce.program.language.syntax import Atom, Statement, variables_of
from abduce.program.relations import Table, match
from abduce.scene.data import Array

VAST = 3e7


def is_vast(rule: Statement, facts: Mapping[str, Table], written: float = math.inf) -> bool:
    """Whether its joins could take minutes. clingo gets at most `written` of the facts."""
    shape = rule.shape
    inner = [[x.atom for x in e if x.binds and x.atom] for y in shape.body for e in y.elements]
    for atoms in ([*shape.required, *element] for element in inner or [[]]):
        known = [atom for atom in atoms if atom.predicate in facts]
        most = math.prod(min(facts[atom.predicate].shape[1], written) for atom in known)
        if most > VAST and _join_size(known, facts) > VAST:
            return True
    return False


def _join_size(atoms: Sequence[Atom], facts: Mapping[str, Table]) -> float:
    waiting = sorted(atoms, key=lambda atom: -facts[atom.predicate].shape[1])
    size, bound = 1.0, set[str]()
    while waiting:
        waiting.remove(atom := max(waiting, key=lambda a: len(bound.intersection(a.arguments))))
        groups = group_sizes(atom, facts[atom.predicate], bound).astype(float)
        size *= groups @ groups / groups.sum()  # The size of a typical fact's group.
        bound.update(variables_of(atom.arguments))
    return size


def group_sizes(atom: Atom, table: Table, bound: Set[str]) -> Array:
    """How many facts there are for each value of the atom's bound variables."""
    shared = [place for place, name in atom.variables if name in bound]
    if not shared:
        return np.array([table.shape[1]])
    return np.bincount(match(table[shared, :0], table[shared])[1])
