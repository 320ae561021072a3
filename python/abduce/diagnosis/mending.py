"""Undoing the faults that can be undone, and taking a model's say away where they cannot."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from abduce.diagnosis.faults import Reading, arguments_of, by_kind, kind_of
from abduce.diagnosis.sample import surest_rows
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array, Id, Scene
from abduce.scene.naming import as_number, id_order
from abduce.scene.parts import by_model, image_sizes, in_id_order, subset, with_models
from abduce.support.errors import InputError

COLUMNS = {
    **{"x1": (1, 0, 0, 0), "y1": (0, 1, 0, 0), "width": (0, 0, 1, 0), "height": (0, 0, 0, 1)},
    **{"x2": (1, 0, 1, 0), "y2": (0, 1, 0, 1), "cx": (1, 0, 0.5, 0), "cy": (0, 1, 0, 0.5)},
}
"""What a box's column may hold, in terms of x, y, width and height."""
Forms = Mapping[str, tuple[str, ...]]
"""The four columns of each form of box."""

BY_SIZE = ("upside_down", "stretched_to", "letterboxed_to", "longest_side", "shortest_side")
"""The kinds that depend on each image's size."""
BY_IMAGE = ("scaled_by_image", "padded_by_image")
"""Those that stand in for them when the sizes are not known."""
MOVING = ("images_late", "ids_raised")
WHOLE = ("copy_of", "useless")
_OTHER_CLASS = 0.2
"""How much less likely two boxes are to show one thing if their classes differ."""


def true_boxes(
    scene: Scene, model: int, reading: Reading, forms: Forms, box: Array, image: Array
) -> Array:
    """Some of the model's boxes as they were meant. `image` holds each one's true image."""
    faults = by_kind(reading)
    if "box_form" in faults:
        box = box @ np.linalg.inv([COLUMNS[name] for name in forms[faults["box_form"][0]]]).T
    gain = np.array(faults.get("scaled", (SCALE, SCALE))) / SCALE
    shift = np.array(faults.get("padded", (0, 0)), float)
    if faults.keys() & {*BY_SIZE, *BY_IMAGE}:
        images, place = np.unique(image, return_inverse=True)
        size = image_sizes(scene, images)[place]
    if "stretched_to" in faults:
        gain = gain * faults["stretched_to"] / size
    if frame := faults.get("letterboxed_to"):
        gain = gain * (frame / size).min(axis=1, keepdims=True)
        shift = shift + (frame - gain * size) / 2
    if "longest_side" in faults:
        gain = gain * faults["longest_side"] / size.max(axis=1, keepdims=True)
    if "shortest_side" in faults:
        gain = gain * faults["shortest_side"] / size.min(axis=1, keepdims=True)
    corner, sides = (box[:, :2] - shift) / gain, box[:, 2:] / gain
    if (gain < 0).any():  # The axis runs the other way, so the far edge is the near one.
        corner, sides = corner + sides * (gain < 0), sides * np.sign(gain)
    if "upside_down" in faults:
        corner[:, 1] = size[:, 1] - corner[:, 1] - sides[:, 1]
    for kind in (kind for kind in BY_IMAGE if kind in faults):
        gain, shift = (own[place] for own in _by_image(scene, model, reading, forms, images, kind))
        corner, sides = (corner - shift) / gain, sides / gain
    return np.hstack([corner, sides])


def _by_image(
    scene: Scene, model: int, reading: Reading, forms: Forms, images: Array, kind: str
) -> tuple[Array, Array]:
    from abduce.diagnosis.by_image import SUREST, placing

    assert scene.box is not None
    rest = tuple(text for text in reading if kind_of(text) not in BY_IMAGE)
    ours = surest_rows(scene, model, written_on(scene, rest, images), SUREST)
    others = [arguments_of(text)[0] for text in reading if kind_of(text) == kind]
    theirs = np.hstack([surest_rows(scene, scene.models.index(n), images, SUREST) for n in others])
    own = true_boxes(scene, model, rest, forms, scene.box[ours.ravel()], images.repeat(SUREST))
    ours, theirs = ours[:, :, None], theirs[:, None]
    weight = scene.score[ours] * scene.score[theirs] * (ours >= 0) * (theirs >= 0)
    weight = weight * np.where(scene.label[ours] == scene.label[theirs], 1, _OTHER_CLASS)
    return placing(own.reshape(-1, SUREST, 4), scene.box[theirs[:, 0]], weight, kind == BY_IMAGE[0])


def written_on(scene: Scene, reading: Reading, images: Array, way: int = 1) -> Array:
    """The images under which these ones' boxes were written, or with `way` -1 the reverse.

    An image that is not in the scene is -1.
    """
    faults, ids = by_kind(reading), scene.image_ids
    if "images_late" in faults:
        images = (images + way * faults["images_late"][0]) % len(ids)
    if "ids_raised" in faults:
        wanted = ids[images] + way * faults["ids_raised"][0]
        images = ids.searchsorted(wanted).clip(max=len(ids) - 1)
        images = np.where(ids[images] == wanted, images, -1)
    return images


def true_classes(scene: Scene, reading: Reading) -> Array:
    """For each class that the model says, the one that it means."""
    meant = np.arange(len(scene.classes))
    number = {name: place for place, name in enumerate(scene.classes)}
    for text in reading:
        if kind_of(text) == "classes_shifted":
            order = in_id_order(scene)
            meant[order] = np.roll(order, arguments_of(text)[0])
        elif kind_of(text) == "class_means":
            said, other = map(number.__getitem__, arguments_of(text))
            meant[said] = other
    return meant


def images_between(scene: Scene, first: Id, last: Id) -> Array:
    low, high = (id_order(as_number(end)) for end in (first, last))
    keys = (id_order(as_number(key)) for key in scene.image_ids.tolist())
    return np.array([low <= key <= high for key in keys], bool)


def reread(scene: Scene, readings: Mapping[str, Reading], forms: Forms) -> Scene:
    """With each model's boxes, images and classes as they were meant."""
    image, label = scene.image.copy(), scene.label.copy()
    box = None if scene.box is None else scene.box.copy()
    for name, rows in by_model(scene):
        if not (reading := readings.get(name)):
            continue
        image[rows] = written_on(scene, reading, image[rows], -1)
        label[rows] = true_classes(scene, reading)[label[rows]]
        if box is not None:
            box[rows] = true_boxes(
                scene, scene.models.index(name), reading, forms, box[rows], image[rows]
            )
            if (unknown := np.isnan(box[rows]).any(axis=1) & (image[rows] >= 0)).any():
                raise InputError(
                    f"{name} has the fault {min(by_kind(reading).keys() & BY_SIZE)}, and undoing "
                    f"it takes the size of image {scene.image_ids[image[rows][unknown.argmax()]]}: "
                    "give --images"
                )
    scene = replace(scene, image=image, label=label, box=box)
    scene = subset(scene, np.lexsort((image, scene.model)))
    flat = False if scene.box is None else ~(scene.box[:, 2:] > 0).all(axis=1)
    return _without_rows(scene, (scene.image < 0) | flat)


def withdraw(scene: Scene, images: Mapping[str, Array], whole: Collection[str]) -> Scene:
    """Without some models on the marked images, and without the `whole` ones at all."""
    absent = np.zeros((len(scene.models), len(scene.image_ids)), bool)
    if scene.absent is not None:
        absent |= scene.absent
    for name, marked in {**images, **dict.fromkeys(whole, True)}.items():
        absent[scene.models.index(name)] |= marked
    scene = _without_rows(replace(scene, absent=absent), absent[scene.model, scene.image])
    if not (kept := [name for name in scene.models if name not in whole]):
        raise InputError("every model is set aside by a fault, so there is nothing to fuse")
    scene = with_models(scene, kept)
    return scene if np.any(scene.absent) else replace(scene, absent=None)


def _without_rows(scene: Scene, gone: Array) -> Scene:
    withdrawn = dict(scene.withdrawn)
    for name, rows in by_model(scene):
        if len(own := scene.row[rows][gone[rows]]):
            withdrawn[name] = np.append(withdrawn.get(name, own[:0]), own)
    return replace(subset(scene, np.flatnonzero(~gone)), withdrawn=withdrawn)
