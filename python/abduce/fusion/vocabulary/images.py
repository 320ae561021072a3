"""The image that an object is on, and its size."""

import numpy as np

from abduce.fusion.vocabulary.subjects import Measure, Subjects, terms, whole
from abduce.program.language.terms import SCALE, held
from abduce.program.relations import Columns, Names
from abduce.scene.data import Array, Scene
from abduce.scene.parts import image_sizes


def image_terms(scene: Scene, images: Array) -> Names:
    """The caller's ids."""
    return terms(images, list(map(held, scene.image_ids.tolist())))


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
