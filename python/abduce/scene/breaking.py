"""Ordinary faults, put into some models of a scene to see what they cost."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from abduce.scene.data import Scene
from abduce.scene.parts import in_id_order, subset
from abduce.support.errors import InputError

OF_CLASSES = ("shifted", "swapped")
OF_BOXES = ("corners", "centres", "resized", "late", "stuck")
FAULTS = (*OF_CLASSES, *OF_BOXES)
_FORMS: dict[str, list[list[float]]] = {
    "corners": [[1, 0, 0, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]],
    "centres": [[1, 0, 0.5, 0], [0, 1, 0, 0.5], [0, 0, 1, 0], [0, 0, 0, 1]],
    "resized": (np.eye(4) / 2).tolist(),
}


def faults_for(scene: Scene) -> tuple[str, ...]:
    """Those that the scene has the classes or the boxes for."""
    return OF_CLASSES * (len(scene.classes) > 1) + OF_BOXES * (scene.box is not None)


def break_models(scene: Scene, fault: str, models: Collection[str]) -> Scene:
    """The scene with the same fault in each of these models.

    Classes are `shifted` to the next, or the two commonest are `swapped`. Boxes hold their
    `corners` or `centres`, or are `resized` to half. They come one image `late`, or are `stuck` for
    the last third of the images.
    """
    if fault not in faults_for(scene):
        raise InputError(
            f"the faults for this scene are {', '.join(faults_for(scene))}, not {fault}"
        )
    numbers = [scene.models.index(name) for name in models]
    own, images = np.isin(scene.model, numbers), len(scene.image_ids)
    if fault in OF_CLASSES:
        said = np.arange(len(scene.classes))
        moved = in_id_order(scene)
        if fault == "swapped":
            moved = np.argsort(-np.bincount(scene.label, scene.score**4, len(said)))[:2]
        said[moved] = np.roll(moved, -1)
        return replace(scene, label=np.where(own, said[scene.label], scene.label))
    if fault in _FORMS:
        assert scene.box is not None
        return replace(
            scene, box=np.where(own[:, None], scene.box @ np.transpose(_FORMS[fault]), scene.box)
        )
    if fault == "late":
        rows, image = np.arange(len(scene)), (scene.image + own) % images
    else:
        later = np.arange(2 * images // 3, images)
        rows = np.flatnonzero(~own | (scene.image < later[0]))
        image = scene.image[rows]
        for turn, model in enumerate(numbers, 1):
            frozen = np.flatnonzero((scene.model == model) & (scene.image == later[0] - turn))
            rows = np.append(rows, np.tile(frozen, len(later)))
            image = np.append(image, later.repeat(len(frozen)))
    order = np.lexsort((image, scene.model[rows]))
    return replace(subset(scene, rows[order]), image=image[order])
