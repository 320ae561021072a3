"""The facts that only users' rules read: boxes, images, regions and attributes.

Nothing here is imported until a rule reads one of them. `docs/predicates.md` is the reference.
"""

from abduce.fusion.vocabulary import attributes, geometry, images, places
from abduce.fusion.vocabulary.subjects import Subjects
from abduce.program.relations import Columns

__all__ = ["Subjects", "measure"]

_MEASURES = geometry.FACTS | images.FACTS | places.FACTS | attributes.FACTS


def measure(subjects: Subjects, predicate: str) -> Columns:
    return _MEASURES[predicate](subjects, predicate)
