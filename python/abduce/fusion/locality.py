"""Whether rules give the same answer on each shard of a scene as on the whole.

They do if no rule relates objects of different images, draws a conclusion about the whole scene
from its objects, or depends on an object's number. The test errs on the side of saying no.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from abduce.fusion.reasoning import Rules
from abduce.program.language.syntax import Atom, Literal, Shape, Term, variables_of

SCENE_WIDE = ("model/1", "class/1", "nothing/1", "outvoted_pair/3", "tie_break/1", "epsilon/1")
"""The facts that are the same on every shard, and at hand."""
_OF_IMAGES = "image_size/3 region_name/1 image_attribute/3 image_attribute_thousandths/3"
_OF_OBJECTS = "region/2 foot_region/2 region_share/3 mapped/1"
_OF_PREDICTIONS = "region/4 foot_region/4 region_share/5 attribute/5 attribute_thousandths/5"
STAYING = frozenset(f"{_OF_IMAGES} {_OF_OBJECTS} {_OF_PREDICTIONS}".split())
"""The facts from the user's further files, which other machines do not have."""
GATHERED = "pair/2"
"""The one conclusion about the whole scene that is put together from the shards."""

_OBJECT_AT = {
    (): f"fitted_model/1 {_OF_IMAGES}",
    (0,): "object/1 must_cover/1 box/5 box_width/2 box_height/2 box_area/2 box_aspect/2"
    f" box_centre/3 on_image/2 {_OF_OBJECTS}",
    (1,): "assign/2 label/2 viable/2",
    (2,): "detects/3 score/4 error_score/4 doubt/4 reliability/4 evidence/4 looks_like/5 forged/4"
    " box/7 box_width/4 box_height/4 box_area/4 box_aspect/4 box_centre/5"
    f" predicts/3 error/3 error_at/4 corrected/4 trusted/3 backs/4 {_OF_PREDICTIONS}",
    (0, 1): "overlap/3 inside/3",
    (1, 3): "incompatible/4",
}
_TASK = (
    *("predicts/3", "error/3", "error_at/4", "exclusive/2", "incompatible/4", "must_cover/1"),
    *("always_accept/2", "never_accept/2"),
)

Places = Mapping[str, Collection[int]]
"""By predicate, the arguments that are objects."""


def obstacle(rules: Rules, supplied: Collection[str]) -> str | None:
    """What keeps these rules from running shard by shard, given the facts that Python supplies."""
    if rules.departure:
        return rules.departure
    if GATHERED in rules.closure(_TASK):
        return f"an error or conflict that depends on {GATHERED}"
    known = {p: set(places) for places, names in _OBJECT_AT.items() for p in names.split()}
    if others := sorted(rules.read.intersection(supplied) - known.keys() - set(SCENE_WIDE)):
        return f"the facts {others[0]}"
    solved = set(rules.abduction) & set(rules.searching)
    shapes = {
        rule.shape: rule
        for rule in rules.rules
        if rule not in solved and not rule.shape.derives & {GATHERED, "clash/2"}
    }
    if readers := [rule for shape, rule in shapes.items() if "clash/2" in shape.reads]:
        return f"the rule at {readers[0].place}"
    places = _spread(shapes, known)
    if stated := sorted(p for p in rules.facts if places[p]):
        return f"the facts of {stated[0]} in a rule file"
    own_images = "on_image/2" in supplied
    odd = (rule for shape, rule in shapes.items() if not _is_local(shape, places, own_images))
    return next((f"the rule at {rule.place}" for rule in odd), None)


def _objects(atom: Atom, places: Places) -> set[Term]:
    return {atom.arguments[place] for place in places[atom.predicate]}


def _spread(shapes: Iterable[Shape], known: dict[str, set[int]]) -> Places:
    """An argument that shares a variable with an object is an object too."""
    places = defaultdict(set, known)
    grown = True
    while grown:
        grown = False
        for shape in shapes:
            atoms = (*shape.heads, *shape.atoms)
            names = {name for atom in atoms for name in _objects(atom, places)} - {"_"}
            for atom in atoms:
                found = {n for n, argument in enumerate(atom.arguments) if argument in names}
                grown |= not found <= places[atom.predicate]
                places[atom.predicate] |= found
    return places


def _is_local(shape: Shape, places: Places, own_images: bool) -> bool:
    atoms = (*shape.heads, *shape.atoms)
    names = {name for atom in atoms for name in _objects(atom, places)} - {"_"}
    if not any(places[atom.predicate] for atom in atoms):
        return True
    if not all(n.is_variable for n in names) or not all(places[a.predicate] for a in shape.heads):
        return False
    nested = (a for atom in atoms for a in atom.arguments if a not in names)
    if names.intersection(variables_of(nested)):
        return False
    if not all(_blind(inner, names) for literal in shape.body for inner in literal.walk()):
        return False

    def links(atom: Atom) -> set[Term]:
        """The variables that a true instance of the atom places on one image."""
        on_image = own_images and atom.predicate == "on_image/2"
        found = set(atom.arguments) if on_image else _objects(atom, places)
        return {term for term in found if term.is_variable}

    def reach(literals: Sequence[Literal], start: set[Term]) -> set[Term] | None:
        """The variables on the image of `start`, if the literals speak of no other objects."""
        reached, about = set(start), [x for x in literals if x.atom and places[x.atom.predicate]]
        for _ in about:
            for x in about:
                if x.atom and x.binds and links(x.atom) & reached:
                    reached |= links(x.atom)
        own = [links(x.atom) for x in about if x.atom]
        return reached if all(found and found <= reached for found in own) else None

    bound = {name for atom in shape.required for name in _objects(atom, places)} & names
    reached = reach(shape.body, {min(bound)}) if bound else None
    if reached is None or not all(_objects(atom, places) <= reached for atom in shape.heads):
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
