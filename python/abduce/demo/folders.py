"""The generated world as the files that the other commands read."""

import json
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.demo.street import REGIONS
from abduce.demo.world import View
from abduce.formats import write_detections, write_truth
from abduce.scene.align import align
from abduce.scene.attack import flip_labels
from abduce.scene.data import Array, Labelled


def attacked(view: View, rate: float, models: int = 3) -> View:
    """The same street after a coordinated label flip."""
    clean = view.labelled
    scene = flip_labels(align(clean.predictions, truth=clean.truth), rate, models=models)
    predictions = {}
    for number, name in enumerate(scene.models):
        own, label = scene.model == number, clean.predictions[name].label.copy()
        label[scene.row[own]] = np.array(scene.category_ids)[scene.label[own]]
        predictions[name] = replace(clean.predictions[name], label=label)
    return replace(view, labelled=Labelled(clean.truth, predictions))


def broken(view: View) -> View:
    """The same street, where one model writes corners and another is an image late."""
    predictions = dict(view.labelled.predictions)
    first, second = sorted(predictions)[:2]
    box, images = predictions[first].box, len(view.street.images)
    assert box is not None
    corners = np.hstack([box[:, :2], box[:, :2] + box[:, 2:]])
    predictions[first] = replace(predictions[first], box=corners)
    predictions[second] = replace(
        predictions[second], image=(predictions[second].image + 1) % images
    )
    return replace(view, labelled=Labelled(view.labelled.truth, predictions))


def write_labelled(folder: Path, labelled: Labelled) -> None:
    write_truth(folder / "truth.json", labelled.truth)
    for name, found in labelled.predictions.items():
        write_detections(folder / "predictions" / f"{name}.json", found)


def write_view(folder: Path, view: View) -> None:
    """A labelled folder, with each image and its region mask."""
    street = view.street
    write_labelled(folder, view.labelled)
    for kind, stack in (("images", np.rint(street.images * 255)), ("masks", street.masks)):
        (folder / kind).mkdir()
        for number, pixels in enumerate(stack.astype(np.uint8)):
            (folder / kind / f"{number}.png").write_bytes(_png(pixels))
    (folder / "masks" / "names.json").write_text(json.dumps(REGIONS) + "\n")


def _png(grey: Array) -> bytes:
    """The core install has no imaging library."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">2I5B", *grey.shape[::-1], 8, 0, 0, 0, 0)
    rows = zlib.compress(np.pad(grey, [(0, 0), (1, 0)]).tobytes())
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (b"IHDR" + header, b"IDAT" + rows, b"IEND")))
