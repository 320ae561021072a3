"""Whether rules give the same answer on each shard of a scene as on the whole.

They do if no rule relates objects of different images, draws a conclusion about the whole scene
from its objects, or depends on an object's number. The test errs on the side of saying no.
"""

from collections.abc import Collection, Sequence

from abduce.fusion.reasoning import Rules
from abduce.fusion.reasoning.places import (
    IMAGES,
    OBJECTS,
    OF_IMAGES,
    OF_OBJECTS,
    OF_PREDICTIONS,
    Places,
    spread,
    terms_at,
)
from abduce.fusion.reasoning.shipped import is_shipped
from abduce.program.language.syntax import Atom, Literal, Shape, Term, variables_of

SCENE_WIDE = frozenset(
    """model/1 fitted_model/1 class/1 outvoted_pair/3 disputed_share/1 tie_break/1 epsilon/1
    logistic/2 log_odds/2 model_fault/2""".split()  # noqa: SIM905
)
"""The facts that are the same on every shard, and at hand."""
STAYING = frozenset(f"{OF_IMAGES} {OF_OBJECTS} {OF_PREDICTIONS}".split())
"""The facts from the user's further files, which other machines do not have."""
PAIRS = ("pair/2", "unflagged_pair/2")
COUNTS = "chance_count/2"
"""The conclusions about the whole scene that are put together from the shards."""

_TASK = (
    *("survives/4", "exclusive/2", "incompatible/4", "must_cover/1"),
    *("always_accept/2", "never_accept/2"),
)


def obstacle(rules: Rules, supplied: Collection[str]) -> str | None:
    """What keeps these rules from running shard by shard, given the facts that Python supplies."""
    if rules.departure:
        return rules.departure
    if rules.constrains_labels:
        return "the constraints over labels"
    if gathered := sorted(rules.closure(_TASK).intersection(PAIRS)):
        return f"an error or conflict that depends on {gathered[0]}"
    if others := sorted(rules.read.intersection(supplied) - OBJECTS.keys() - SCENE_WIDE):
        return f"the facts {others[0]}"
    solved, apart = set(rules.hypothesising), {*PAIRS, COUNTS, "clash/2"}
    shapes = {
        rule.shape: rule
        for rule in rules.rules
        if rule not in solved and not (rule.shape.derives & apart and is_shipped(rule))
    }
    if readers := [rule for shape, rule in shapes.items() if "clash/2" in shape.reads]:
        return f"the rule at {readers[0].place}"
    objects = spread(shapes, OBJECTS)
    if stated := sorted(p for p in rules.facts if objects[p]):
        return f"the facts of {stated[0]} in a rule file"
    # What is concluded about an image from its objects stays within one shard, as they do.
    images, of_objects = spread(shapes, IMAGES), rules.depending_on(IMAGES.keys() & supplied)
    anchors = {p: {*objects[p], *(images[p] if p in of_objects else ())} for p in [*objects]}
    odd = (rule for shape, rule in shapes.items() if not _is_local(shape, objects, anchors))
    return next((f"the rule at {rule.place}" for rule in odd), None)


def _is_local(shape: Shape, objects: Places, anchors: Places) -> bool:
    """`anchors` are the arguments that tie an atom to one image."""
    atoms = (*shape.heads, *shape.atoms)
    names = {name for atom in atoms for name in terms_at(atom, objects)} - {"_"}
    if not any(anchors[atom.predicate] for atom in atoms):
        return True
    if not all(n.is_variable for n in names) or not all(anchors[a.predicate] for a in shape.heads):
        return False
    nested = (a for atom in atoms for a in atom.arguments if a not in names)
    if names.intersection(variables_of(nested)):
        return False
    if not all(_blind(inner, names) for literal in shape.body for inner in literal.walk()):
        return False

    def links(atom: Atom) -> set[Term]:
        """The variables that a true instance of the atom places on one image."""
        return {term for term in terms_at(atom, anchors) if term.is_variable}

    def reach(literals: Sequence[Literal], start: set[Term]) -> set[Term] | None:
        """The variables on the image of `start`, if the literals speak of no other image."""
        reached, about = set(start), [x for x in literals if x.atom and anchors[x.atom.predicate]]
        for _ in about:
            for x in about:
                if x.atom and x.binds and links(x.atom) & reached:
                    reached |= links(x.atom)
        own = [links(x.atom) for x in about if x.atom]
        return reached if all(found and found <= reached for found in own) else None

    bound = {name for atom in shape.required for name in links(atom)}
    reached = reach(shape.body, {min(bound)}) if bound else None
    if reached is None or not all(terms_at(atom, anchors) <= reached for atom in shape.heads):
        return False
    return all(reach(each, reached) is not None for x in shape.body for each in x.elements)


def _blind(literal: Literal, names: set[Term]) -> bool:
    """Whether it uses objects only to tell them apart, or to order them among themselves."""

    def comparable(left: Term, right: Term) -> bool:
        if not names.intersection(variables_of([left, right])):
            return True
        if left.is_tuple and right.is_tuple:
            lefts, rights = left.parts, right.parts
            return len(lefts) == len(rights) and all(map(comparable, lefts, rights))
        return left in names and right in names

    valued = [*literal.outer_terms] if literal.aggregate else []
    if literal.aggregate and (function := literal.aggregate.function):
        counting = function == "#count"
        for terms in literal.aggregate.tuples:
            valued += [t for n, t in enumerate(terms) if t not in names or not (n or counting)]
    if names.intersection(variables_of(valued)):
        return False
    return all(comparable(left, right) for left, _, right in literal.compared)
