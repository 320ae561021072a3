"""Which arguments of a program's predicates are objects, and which are images."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from abduce.program.language.syntax import Atom, Shape, Term

Places = Mapping[str, Collection[int]]
"""By predicate, some of its arguments."""

OF_IMAGES = "image_size/3 region_name/1 image_attribute/3 image_attribute_thousandths/3"
OF_OBJECTS = "region/2 foot_region/2 region_share/3 mapped/1"
OF_PREDICTIONS = "region/4 foot_region/4 region_share/5 attribute/5 attribute_thousandths/5"

_OBJECT_AT = {
    (): f"fitted_model/1 {OF_IMAGES}",
    (0,): "object/1 must_cover/1 box/5 box_width/2 box_height/2 box_area/2 box_aspect/2"
    f" box_centre/3 on_image/2 {OF_OBJECTS}",
    (1,): "assign/2 label/2 viable/2 at_fault_on/2 box_shape/5 opinion/3 opinion_under_attack/3"
    " joint_opinion/3 joint_opinion_under_attack/3",
    (2,): "detects/3 score/4 error_score/4 doubt/4 measured_reliability/4 reliability/4"
    " looks_like/5 forged/4 box/7 box_width/4 box_height/4 box_area/4 box_aspect/4 box_centre/5"
    f" predicts/3 error/3 error_at/4 corrected/4 trusted/3 backs/4 {OF_PREDICTIONS}",
    (0, 1): "overlap/3 inside/3",
    (1, 2): "peer_box/7",
    (1, 3): "incompatible/4 rival_box/5",
}
OBJECTS: Places = {p: places for places, names in _OBJECT_AT.items() for p in names.split()}
IMAGES: Places = {"on_image/2": (1,)}


def terms_at(atom: Atom, places: Places) -> set[Term]:
    return {atom.arguments[place] for place in places[atom.predicate]}


def spread(shapes: Iterable[Shape], known: Places) -> Places:
    """An argument that shares a variable with one of the known ones is of their kind too."""
    places = defaultdict[str, set[int]](set, {p: set(own) for p, own in known.items()})
    shapes, grown = list(shapes), True
    while grown:
        grown = False
        for shape in shapes:
            atoms = (*shape.heads, *shape.atoms)
            names = {name for atom in atoms for name in terms_at(atom, places)} - {"_"}
            for atom in atoms:
                found = {n for n, argument in enumerate(atom.arguments) if argument in names}
                grown |= not found <= places[atom.predicate]
                places[atom.predicate] |= found
    return places
