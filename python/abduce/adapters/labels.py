"""From a detector's own class numbers to names, and to a dataset's category ids."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from abduce.scene.data import Detections, Id, Truth
from abduce.scene.naming import Catalogue, id_array, id_order, listing
from abduce.support.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClassNames:
    names: Sequence[str]
    ids: Sequence[Id | None]
    """What to write for each of the detector's classes. None leaves the class out."""

    def apply(self, found: Detections) -> Detections:
        kept = np.array([id is not None for id in self.ids], bool)[found.label]
        if not kept.all():
            counts = Counter(self.names[label] for label in found.label[~kept])
            log.warning(
                "left out %d detections of classes that the dataset lacks: %s",
                counts.total(),
                listing(f"{name} {count}" for name, count in counts.most_common()),
            )
            columns = {
                name: getattr(found, name)
                for name in ("image", "label", "box", "score", "embedding")
            }
            found = replace(found, **{k: v[kept] for k, v in columns.items() if v is not None})
        return replace(
            found,
            label=id_array([self.ids[label] for label in found.label]),
            categories={
                id: name for id, name in zip(self.ids, self.names, strict=True) if id is not None
            },
        )


def choose_labels(classes: Sequence[str] | int, dataset: Truth | None) -> ClassNames:
    """Match by name. A model without names has the dataset's categories, by rising id."""
    if dataset is None or not dataset.categories:
        if isinstance(classes, int):
            log.warning("the model does not name its classes, so they are numbered; see --classes")
            return ClassNames([str(number) for number in range(classes)], range(classes))
        return ClassNames(classes, classes)
    if isinstance(classes, int):
        ordered = sorted(dataset.categories, key=id_order)
        if len(ordered) != classes:
            raise InputError(
                f"{dataset.source}: has {len(ordered)} categories, but the model has {classes}"
                " unnamed classes; name them with --classes"
            )
        names = [dataset.categories[id] for id in ordered]
        log.info("the model's unnamed classes are taken to be %s", listing(names))
        return ClassNames(names, ordered)

    known = Catalogue(dataset.categories.items())
    places = [known.find("", name) for name in classes]
    if all(place is None for place in places):
        raise InputError(
            f"{dataset.source}: none of its categories ({listing(known.names, 4)}) is a class of"
            f" the model ({listing(classes, 4)}); rename the model's with --classes"
        )
    if absent := [name for place, name in enumerate(known.names) if place not in places]:
        log.warning("the model has no class named %s; --classes renames its own", listing(absent))
    return ClassNames(
        [
            n if p is None else dataset.categories[known.ids[p]]
            for n, p in zip(classes, places, strict=True)
        ],
        [None if place is None else known.ids[place] for place in places],
    )
