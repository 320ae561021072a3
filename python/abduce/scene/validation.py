"""Checks on the arrays of detections and truth, with messages that name the file and the row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from abduce.scene.data import Array, Detections, Id, Truth
from abduce.scene.naming import as_id, distinct, id_array
from abduce.support import limits
from abduce.support.errors import InputError

_ROUNDING = 1e-6
_MANY = 10
_LARGEST_FRACTION = 2.0
"""Boxes in fractions of the image may overhang it, but not by this much."""


class Checked:
    """The rows of one model, or of the truth, as arrays of the right shapes and types."""

    def __init__(self, name: str, rows: Detections | Truth) -> None:
        self.name = name
        self.source = rows.source or name
        self.from_file = bool(rows.source)
        self.categories = rows.categories or {}
        self._place = getattr(rows, "place", None)
        self.positional = getattr(rows, "positional", False)
        self.from_one = getattr(rows, "from_one", False)
        self.settled = getattr(rows, "settled", False)
        self.file_names = getattr(rows, "file_names", {})
        self.size = len(rows.image)
        self.images, self.image = self._ids(rows.image, "image id")
        self.labels, self.label = self._ids(rows.label, "class")
        self.box = None if rows.box is None else self._boxes(rows.box)
        self.score: Array | None = None
        self.embedding: Array | None = None
        self.attributes: Mapping[str, Array] = {}
        if isinstance(rows, Truth):
            return
        if rows.score is not None:
            self.score = self._column(self._numbers(rows.score, "score"), "score")
        if rows.embedding is not None and self.size + len(rows.embedding):
            self.embedding = self._embeddings(rows.embedding)
        self.attributes = {
            key: self._column(np.asarray(values), f"{key} value")
            for key, values in rows.attributes.items()
        }

    def error(self, row: int, cause: str) -> InputError:
        place = self._place(int(row)) if self._place else f"{self.source}, row {row + 1}"
        return InputError(f"{place}: {cause}")

    def _column(self, values: Array, what: str) -> Array:
        if values.shape != (self.size,):
            found = len(values) if values.ndim == 1 else f"an array of shape {values.shape}"
            raise InputError(f"{self.source}: {self.size} rows need one {what} each; found {found}")
        return values

    def _ids(self, values: Any, what: str) -> tuple[list[Id], Array]:
        array = id_array(values) if isinstance(values, list | tuple) else np.asarray(values)
        try:
            found, places = distinct(self._column(array, what))
        except TypeError:
            raise InputError(f"{self.source}: each {what} must be one integer or text") from None
        if array.dtype.kind not in "iu":
            written, found = found, [as_id(value) for value in found]
            if None in found:
                bad = found.index(None)
                cause = f"the {what} is {written[bad]!r}, not an integer or a name"
                raise self.error(int(np.argmax(places == bad)), cause)
        return found, places

    def _numbers(self, values: Any, what: str, shape: tuple[int, ...] = ()) -> Array:
        try:
            return np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            for row, value in enumerate(values):
                try:
                    np.asarray(value, dtype=np.float64).reshape(shape)
                except (TypeError, ValueError, OverflowError):
                    wanted = f"{shape[0]} numbers" if shape else "a number"
                    raise self.error(row, f"the {what} is {value!r}, not {wanted}") from None
            raise InputError(f"{self.source}: each {what} must be made of numbers") from None

    def _boxes(self, values: Any) -> Array:
        box = self._numbers(values, "box", (4,))
        if box.shape == (self.size, 4) or not (self.size or box.size):
            return box.reshape(-1, 4)
        if box.ndim == 2 and len(box) == self.size:
            raise self.error(0, f"the box has {box.shape[1]} numbers, not 4 (x, y, width, height)")
        raise InputError(
            f"{self.source}: {self.size} rows need boxes of shape ({self.size}, 4), not {box.shape}"
        )

    def _embeddings(self, values: Any) -> Array:
        try:
            vectors = np.asarray(values)
        except ValueError:
            raise InputError(f"{self.source}: the embeddings differ in width") from None
        if len(vectors) != self.size:
            raise InputError(
                f"{self.source}: has {self.size} detections, but its embeddings have"
                f" {len(vectors)} rows"
            )
        if vectors.ndim != 2 or vectors.dtype.kind not in "iuf" or not vectors.shape[1]:
            raise InputError(
                f"{self.source}: embeddings must be one row of numbers a detection, not"
                f" {vectors.dtype} of shape {vectors.shape}"
            )
        for start in range(0, self.size, 16384):
            finite = np.isfinite(vectors[start : start + 16384])
            if not finite.all():
                row = start + int(finite.all(axis=1).argmin())
                raise self.error(row, "the embedding holds NaN or infinity")
        return vectors


def _error_at(parts: Sequence[Checked], row: int, cause: str) -> InputError:
    for part in parts:
        if row < part.size:
            break
        row -= part.size
    return part.error(row, cause)


def joined_scores(parts: Sequence[Checked]) -> Array:
    score = np.concatenate([np.ones(p.size) if p.score is None else p.score for p in parts])
    if len(score) and not (score.min() >= 0 and score.max() <= 1):
        bad = np.flatnonzero(~(np.abs(score - 0.5) <= 0.5 + _ROUNDING))
        if len(bad):
            cause = f"the score is {score[bad[0]]:g}, not a number from 0 to 1"
            raise _error_at(parts, bad[0], cause.replace("nan", "NaN"))
        score = score.clip(0, 1)
    return score


def joined_boxes(parts: Sequence[Checked]) -> Array | None:
    """The boxes of all parts, which must agree on having boxes and on their unit."""
    filled = [part for part in parts if part.size]
    boxes = [part.box for part in filled if part.box is not None]
    if not boxes:
        return None if filled or all(part.box is None for part in parts) else np.empty((0, 4))
    if len(boxes) < len(filled):
        _refuse_mixture(filled, [part.box is None for part in filled], "has no box", "has boxes")
    box = np.concatenate(boxes)
    extents = np.maximum.reduceat(
        np.abs(box).ravel(), np.cumsum([0] + [part.size * 4 for part in filled[:-1]])
    ).tolist()
    if not all(extent <= limits.COORDINATE for extent in extents):
        row = int((np.abs(box) <= limits.COORDINATE).all(axis=1).argmin())
        fault = "NaN" if np.isnan(box[row]).any() else f"a number past {limits.COORDINATE:,.0f}"
        raise _error_at(filled, row, f"the box {box[row].tolist()} holds {fault}")
    if min(extents) <= _LARGEST_FRACTION < max(extents):
        sized = [n for n, each in enumerate(boxes) if (each[:, 2:] > 0).all(axis=1).any()]
        _refuse_mixture(
            [filled[n] for n in sized],
            [extents[n] <= _LARGEST_FRACTION for n in sized],
            "this box, like the rest, is in fractions of the image",
            "is in pixels; use one unit (for YOLO text, give the image sizes with --images)",
        )
    return box


def check_sizes(part: Checked) -> None:
    """A few boxes with no area are skipped. Where most have none, the columns were misread."""
    if part.box is None or not (part.size >= _MANY or (part.size and part.from_file)):
        return
    flat = np.minimum(part.box[:, 2], part.box[:, 3]) <= 0
    if flat.all() or (part.size >= _MANY and flat.mean() > 0.5):
        raise part.error(
            int(flat.argmax()),
            f"this box has zero or negative size, as do {flat.sum():,} of the {part.size:,}. Are"
            " the corners swapped, or are width and height named as a corner?",
        )


def _refuse_mixture(parts: Sequence[Checked], odd: list[bool], this: str, other: str) -> None:
    if any(odd) and not all(odd):
        raise parts[odd.index(True)].error(
            0, f"{this}, but {parts[odd.index(False)].source} {other}"
        )
