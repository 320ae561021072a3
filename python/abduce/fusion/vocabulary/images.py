"""The image that an object is on, and its size."""

import numpy as np

from abduce.fusion.vocabulary.subjects import Measure, Subjects, terms, whole
from abduce.program.language.terms import LARGEST, SCALE
from abduce.program.relations import Columns, Names
from abduce.scene.data import Array, Scene


def image_terms(scene: Scene, images: Array) -> Names:
    """The caller's ids. A number that clingo cannot hold is written as text."""
    ids = scene.image_ids.tolist()
    return terms(images, [str(n) if isinstance(n, int) and abs(n) > LARGEST else n for n in ids])


def image_sizes(scene: Scene) -> Array:
    """Images × (width, height), NaN where unknown."""
    sizes = np.full((len(scene.image_ids), 2), np.nan)
    for number, info in scene.image_info.items():
        if info.width and info.height:
            sizes[number] = info.width, info.height
    return sizes


def _on_image(subjects: Subjects, _predicate: str) -> Columns:
    image = subjects.object_image
    return np.arange(len(image)), image_terms(subjects.scene, image)


def _image_size(subjects: Subjects, predicate: str) -> Columns:
    scene, sizes = subjects.scene, image_sizes(subjects.scene)
    if subjects.fractions:
        sizes[:] = SCALE
    if len(unknown := scene.image[np.isnan(sizes[scene.image, 0])]):
        cause = f"the size of image {scene.image_ids[unknown[0]]} is not known: give --images"
        raise subjects.refusal(predicate, cause)
    known = np.flatnonzero(~np.isnan(sizes[:, 0]))
    return image_terms(scene, known), *whole(sizes[known]).T


FACTS: dict[str, Measure] = {"on_image/2": _on_image, "image_size/3": _image_size}
