"""`supervision.Detections` in and out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from abduce.scene.data import Array, Detections, Id
from abduce.scene.naming import class_names, distinct, id_array
from abduce.support.errors import InputError, require

_OWN = ("class_name", "image_id", "embedding")


def is_supervision(value: object) -> bool:
    """Whether this is a `supervision.Detections`, or a mapping of images to such."""
    frames = list(value.values()) if isinstance(value, Mapping) else [value]
    return bool(frames) and all(hasattr(frame, "xyxy") for frame in frames)


def from_supervision(frames: Any, image: Id = 0) -> Detections:
    """One frame's `supervision.Detections`, or a mapping of image ids to frames.

    In `data`, `class_name` names the classes, `embedding` holds a vector a row, `image_id`
    overrides `image`, and other columns that every frame has become attributes.
    """
    from abduce.formats import boxes

    given = frames.items() if isinstance(frames, Mapping) else [(image, frames)]
    filled = [(key, frame) for key, frame in given if len(frame.xyxy)]
    if not filled:
        return Detections(id_array([]), id_array([]), np.empty((0, 4)), np.empty(0))

    def joined(name: str) -> Array | None:
        parts = [frame.data.get(name, getattr(frame, name, None)) for _, frame in filled]
        if any(part is None for part in parts):
            if name in ("confidence", "embedding") and any(part is not None for part in parts):
                raise InputError(f"only some of the supervision frames have {name}")
            return None
        try:
            return np.concatenate(parts)
        except ValueError as error:
            raise InputError(f"{name} differs in shape between frames: {error}") from None

    numbers, names, images = joined("class_id"), joined("class_name"), joined("image_id")
    label = names if numbers is None else numbers
    if label is None:
        raise InputError("supervision detections need class_id or data['class_name']")
    if images is None:
        images = id_array([key for key, _ in filled]).repeat([len(f.xyxy) for _, f in filled])
    extras = {name: joined(name) for name in ("tracker_id", *filled[0][1].data) if name not in _OWN}
    return Detections(
        image=images,
        label=label,
        box=boxes.from_corners(np.concatenate([frame.xyxy for _, frame in filled], dtype=float)),
        score=joined("confidence"),
        embedding=joined("embedding"),
        categories=None
        if numbers is None or names is None
        else dict(zip(numbers.tolist(), names.tolist(), strict=True)),
        attributes={name: own for name, own in extras.items() if own is not None and own.ndim == 1},
    )


def to_supervision(found: Detections) -> Any:
    """A `supervision.Detections`, with `class_name`, `image_id` and the attributes in `data`.

    Classes that have no integer id are numbered by their place in `found.categories`.
    """
    from abduce.formats import boxes

    supervision = require("supervision", "supervision")
    if found.box is None:
        raise InputError("supervision detections need boxes, and a classifier has none")
    label = found.label
    if label.dtype.kind not in "iu":
        used, places = distinct(label)
        known = list(dict.fromkeys([*(found.categories or ()), *used]))
        label = np.array([known.index(key) for key in used], np.int64)[places]
    data = {
        **found.attributes,
        "class_name": class_names(found.label, found.categories).astype(str),
        "image_id": found.image,
    }
    if found.embedding is not None:
        data["embedding"] = found.embedding
    tracks = data.pop("tracker_id", None)
    return supervision.Detections(
        boxes.to_corners(found.box),
        confidence=found.score,
        class_id=label,
        tracker_id=tracks,
        data=data,
    )
