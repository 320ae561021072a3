"""The quick way through a COCO results file."""

import codecs
from itertools import chain
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from abduce.formats.opening import read_bytes
from abduce.scene.data import Array, Detections
from abduce.scene.naming import id_array

_BATCH = 32768


class _Result(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    score: float


_RESULTS = msgspec.json.Decoder(list[_Result])


def read_plain_results(path: Path) -> Detections | None:
    """None unless every row is sound and has just the four usual fields."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        if len(data) < 256 * _BATCH:
            parts = [_arrays(_RESULTS.decode(data))]
        else:  # In batches, since a decoded row takes five times the memory of its numbers.
            raw = msgspec.json.decode(data, type=list[msgspec.Raw])
            batches = (b",".join(raw[at : at + _BATCH]) for at in range(0, len(raw) + 1, _BATCH))
            parts = [_arrays(_RESULTS.decode(b"[%b]" % batch)) for batch in batches]
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return None
    image, label, box, score = map(np.concatenate, zip(*parts, strict=True))
    return Detections(image, label, box, score, source=str(path))


def _arrays(results: list[_Result]) -> tuple[Array, Array, Array, Array]:
    sides = chain.from_iterable(map(attrgetter("bbox"), results))
    return (
        id_array([result.image_id for result in results]),
        id_array([result.category_id for result in results]),
        np.fromiter(sides, np.float64, 4 * len(results)).reshape(-1, 4),
        np.fromiter(map(attrgetter("score"), results), np.float64, len(results)),
    )
