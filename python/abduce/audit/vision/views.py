"""Which photographs and overhead views belong to which record."""

import logging
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from abduce.audit.knowledge import Knowledge
from abduce.audit.units import declared_factor
from abduce.audit.vision.declarations import declarations
from abduce.audit.vision.geometry import POINTS
from abduce.formats.tables import Table, read_table
from abduce.scene.naming import IMAGE_SUFFIXES
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_COORDINATES = [f"{point}_{axis}" for point in POINTS for axis in "xy"]


@dataclass(frozen=True)
class TopView:
    source: Path | np.ndarray
    """An outline's file, or the key points shaped (4, 2)."""
    scale: float = math.nan
    """What one pixel or SVG unit is in the unit of the length field, or NaN if unknown."""


@dataclass(frozen=True)
class Views:
    """By the record's row."""

    photographs: dict[int, list[Path]] = field(default_factory=dict)
    top: dict[int, TopView] = field(default_factory=dict)


def read_views(
    path: Path, ids: Sequence[str], knowledge: Knowledge, scale: float | None = None
) -> Views:
    """From a table, or a folder of files named by id. `scale` serves where a row gives none."""
    if scale is not None and not 0 < scale < math.inf:
        raise InputError(f"the scale must be a positive number, not {scale}")
    rows = defaultdict(list)
    for row, name in enumerate(ids):
        rows[name].append(row)
    default = scale or math.nan
    entries = _in_folder(path, default) if path.is_dir() else _in_table(path, knowledge, default)
    views, strangers = Views(), []
    for name, view in entries:
        if name not in rows:
            strangers.append(name)
        for row in rows.get(name, ()):
            if isinstance(view, Path):
                views.photographs.setdefault(row, []).append(view)
            elif views.top.setdefault(row, view) is not view:
                raise InputError(f"{path}: record {name} has two overhead views; keep one")
    if strangers and len(strangers) == len(entries):
        raise InputError(f"{path}: none of its ids, such as {strangers[0]!r}, is a record's id")
    if strangers:
        log.warning("%s: %d images match no record, such as %r", path, len(strangers), strangers[0])
    if not entries:
        log.warning("%s: holds no images", path)
    return views


def cell_path(folder: Path, text: str) -> Path:
    """The file that a table's cell names, with either kind of slash."""
    return folder / text.replace("\\", "/")


def _in_folder(folder: Path, scale: float) -> list[tuple[str, Path | TopView]]:
    return [
        (
            unicodedata.normalize("NFC", file.stem),
            TopView(file, scale) if suffix == ".svg" else file,
        )
        for file in sorted(folder.iterdir())
        if (suffix := file.suffix.lower()) in {".svg", *IMAGE_SUFFIXES} and file.name[0] != "."
    ]


def _in_table(path: Path, knowledge: Knowledge, scale: float) -> list[tuple[str, Path | TopView]]:
    table = read_table(path, ["id", *knowledge.id_aliases, "image", "outline", *_COORDINATES])
    key, image, outline = (
        table.find("id", *knowledge.id_aliases),
        *map(table.find, ("image", "outline")),
    )
    coordinates = [column for name in _COORDINATES if (column := table.find(name))]
    if key is None or not (image or outline or coordinates):
        raise InputError(
            f"{path}: needs a column id, and image, outline or {', '.join(_COORDINATES)}"
        )
    if 0 < len(coordinates) < len(_COORDINATES):
        raise InputError(f"{path}: key points need all of {', '.join(_COORDINATES)}")
    ids, scales = table.texts(key), _scales(table, knowledge, scale)
    entries: list[tuple[str, Path | TopView]] = []
    for row, text in enumerate(table.texts(image) if image else ()):
        if text:
            entries.append((ids[row], cell_path(path.parent, text)))
    for row, text in enumerate(table.texts(outline) if outline else ()):
        if text:
            entries.append((ids[row], TopView(cell_path(path.parent, text), scales[row])))
    if coordinates:
        points = np.column_stack([table.numbers(name) for name in coordinates]).reshape(-1, 4, 2)
        given = ~np.all([table.missing(name) for name in coordinates], axis=0)
        entries += [(ids[row], TopView(points[row], scales[row])) for row in np.flatnonzero(given)]
    return entries


def _scales(table: Table, knowledge: Knowledge, default: float) -> np.ndarray:
    column, geometry = table.find("scale"), declarations(knowledge).geometry
    if column is None or geometry is None:
        return np.full(len(table), default)
    scales, missing = table.numbers(column), table.missing(column)
    for row in np.flatnonzero(~missing & ~(scales > 0))[:1].tolist():
        raise InputError(f"{table.where(row, column)}: give a positive number, or leave it empty")
    length = knowledge.fields[knowledge.names.index(geometry.length)]
    unit = re.sub(r"\s*(/|per )\s*(px|pixel|unit)$", "", table.units.get(column, length.unit))
    if (factor := declared_factor(knowledge, length, unit)) is None:
        raise InputError(f"{table.source}, column {column}: cannot convert {unit} to {length.unit}")
    return np.where(missing, default, scales * factor)
