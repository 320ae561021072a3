"""What each argument of a predicate becomes in PyReason: a node, a bound, or part of a label."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from abduce.program import relations
from abduce.program.language.syntax import Statement

_OBJECTS = {
    "object/1": (0,),
    "detects/3": (2,),
    "predicts/3": (2,),
    "error/3": (2,),
    "error_at/4": (2,),
    "assign/2": (1,),
    "conflict/4": (1, 3),
    "incompatible/4": (1, 3),
    "overlap/3": (0, 1),
    "inside/3": (0, 1),
}


@dataclass(frozen=True)
class Arguments:
    """The places of a predicate's arguments, by role."""

    objects: tuple[int, ...]
    """One object is a node; two are an edge."""
    measures: tuple[int, ...]
    """Numbers, each the bound of a label of its own."""
    names: tuple[int, ...]
    """The rest, spelt out in the label."""


def signatures(
    rules: Sequence[Statement], targets: Collection[str], stated: Callable[[str], relations.Table]
) -> dict[str, Arguments]:
    """The signature of each predicate about objects among the targets and in the rules."""
    places = _object_places(rules)
    predicates = set(targets).union(*(rule.shape.reads | rule.shape.derives for rule in rules))
    derived = set().union(*(rule.shape.derives for rule in rules))
    found = {}
    for predicate in sorted(predicates):
        every = range(relations.arity(predicate))
        if objects := tuple(place for place in every if (predicate, place) in places):
            fixed = predicate in derived or predicate == "error_at/4"
            measures = () if fixed else _measures(stated(predicate), objects)
            names = tuple(place for place in every if place not in objects + measures)
            found[predicate] = Arguments(objects, measures, names)
    return found


def _object_places(rules: Sequence[Statement]) -> set[tuple[str, int]]:
    """The known places of objects, and those that share a variable with one in some rule."""
    shared: list[set[tuple[str, int]]] = []
    for shape in {rule.shape for rule in rules}:
        uses: dict[str, set[tuple[str, int]]] = {}
        for atom in (*shape.heads, *shape.atoms):
            for place, argument in enumerate(atom.arguments):
                if argument.is_variable:
                    uses.setdefault(argument, set()).add((atom.predicate, place))
        shared += uses.values()
    places = {(predicate, place) for predicate, own in _OBJECTS.items() for place in own}
    while fresh := [group for group in shared if group & places and group - places]:
        places = places.union(*fresh)
    return places


def _measures(facts: relations.Table, objects: tuple[int, ...]) -> tuple[int, ...]:
    """The numbers after the objects, provided that the other arguments determine them."""
    every = range(len(facts))
    numbers = tuple(p for p in every if p > objects[-1] and (facts[p] < relations.TERMS).all())
    keys = facts[[place for place in every if place not in numbers]]
    return numbers if facts.size and relations.union([keys]).shape == keys.shape else ()
