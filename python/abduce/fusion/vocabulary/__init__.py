"""The facts about boxes, images, regions and attributes. `docs/predicates.md` is the reference.

A module here is imported only when a rule reads one of its predicates.
"""

import importlib
from typing import TYPE_CHECKING

from abduce.program.relations import Columns

if TYPE_CHECKING:
    from abduce.fusion.vocabulary.subjects import Subjects

_PREDICATES = {
    "geometry": "box/7 box/5 box_width/4 box_width/2 box_height/4 box_height/2 box_area/4"
    " box_area/2 box_aspect/4 box_aspect/2 box_centre/5 box_centre/3 overlap/3 inside/3",
    "images": "on_image/2 image_size/3",
    "places": "region/4 region/2 foot_region/4 foot_region/2 region_share/5 region_share/3"
    " mapped/1 region_name/1",
    "attributes": "attribute/5 attribute_thousandths/5 image_attribute/3"
    " image_attribute_thousandths/3",
}
VOCABULARY = {p: module for module, names in _PREDICATES.items() for p in names.split()}
"""The module that measures each predicate."""


def measure(subjects: "Subjects", predicate: str) -> Columns:
    module = importlib.import_module(f"{__name__}.{VOCABULARY[predicate]}")
    return module.FACTS[predicate](subjects, predicate)
