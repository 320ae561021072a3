"""COCO dataset files."""

import logging
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from abduce.formats import rows
from abduce.formats.boxless import check_labels_only
from abduce.formats.opening import base_name, read_text
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.formats.tables.read import from_records, parse_json
from abduce.scene.data import Detections, Id, ImageInfo, Truth
from abduce.scene.naming import as_id
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind, replacing_file

log = logging.getLogger(__name__)

_SECTIONS = ("images", "annotations", "categories")


def load(path: Path) -> Any:
    return parse_json(read_text(path), path)


def is_dataset(document: Any) -> bool:
    return isinstance(document, dict) and any(
        isinstance(document.get(key), list) for key in _SECTIONS
    )


def _section(document: dict[str, Any], key: str, path: Path) -> Table:
    if key not in document:
        lists = {k.lower(): k for k, v in document.items() if isinstance(v, list) and v}
        others = [name for name in lists if lists[name] not in _SECTIONS]
        near = get_close_matches(key, others, cutoff=0.7)
        if key == "annotations":
            near += [name for name in others if _holds_objects(document[lists[name]])]
        if near:
            raise InputError(
                f'{path}: has the key "{lists[near[0]]}" where a COCO dataset has "{key}";'
                " rename it"
            )
    return from_records(document.get(key) or [], f"{path}, {key}")


def _holds_objects(records: list[Any]) -> bool:
    return isinstance(records[0], dict) and bool(records[0].keys() & {"bbox", "image_id"})


def _listed(table: Table, keys: list[Id]) -> list[Id]:
    seen: set[Id] = set()
    for row, key in enumerate(keys):
        if key in seen:
            raise InputError(f"{table.where(row)}: id {key!r} is listed twice")
        seen.add(key)
    return keys


def categories(document: dict[str, Any], path: Path) -> dict[Id, str]:
    table = _section(document, "categories", path)
    if not len(table):
        return {}
    keys = _listed(table, table.ids(rows.column(table, ("id",), "id"), required=True).tolist())
    names = table.texts(rows.column(table, ("name", "id"), "name"))
    return {key: name or str(key) for key, name in zip(keys, names, strict=True)}


def images(document: dict[str, Any], path: Path) -> dict[Id, ImageInfo]:
    table = _section(document, "images", path)
    if not len(table):
        return {}
    key = rows.column(table, ("id",), "id")
    _listed(table, table.ids(key, required=True).tolist())
    return rows.read_images(table, key)


def read_scored(
    document: dict[str, Any], path: Path, options: ReadOptions
) -> dict[str, Detections]:
    """The predictions in a dataset file whose annotations have scores."""
    table = _section(document, "annotations", path)
    if "annotations" not in document:
        raise rows.NoScores(f"{path}: is a dataset file with no predictions")
    check_labels_only(table, options)
    names = categories(document, path)
    files = {key: info.file_name for key, info in images(document, path).items() if info.file_name}
    return {
        model: replace(own, categories=names or own.categories, file_names=files or own.file_names)
        for model, own in rows.read_detections(table, base_name(path), options).items()
    }


def read_dataset(document: dict[str, Any], path: Path, options: ReadOptions) -> Truth:
    table = _section(document, "annotations", path)
    if "annotations" not in document:
        log.warning('%s: has no "annotations", so its images have no objects', path)
    check_labels_only(table, options)
    if len(table):
        truth = rows.read_truth(table, options)
    else:
        nothing = np.empty(0, np.int64)
        truth = Truth(nothing, nothing, np.empty((0, 4)), options.categories or {}, {})
    return replace(
        truth,
        categories=categories(document, path) or truth.categories,
        images=images(document, path) or truth.images,
        source=str(path),
        complete=_complete(_section(document, "images", path), truth),
    )


def _complete(table: Table, truth: Truth) -> dict[Id, set[Id]] | None:
    """By image, the classes that LVIS has ruled out, or of which it has labelled every object."""
    absent, partial = map(table.find, ("neg_category_ids", "not_exhaustive_category_ids"))
    if not (absent or partial):
        return None

    def listed(name: str | None) -> list[set[Id]]:
        cells = table.cells(name) if name else [[]] * len(table)
        for row, cell in enumerate(cells):
            if not isinstance(cell, list) or None in map(as_id, cell):
                raise InputError(f"{table.where(row, name)}: expected a list of category ids")
        return list(map(set, cells))

    keys = table.ids(rows.column(table, ("id",), "id")).tolist()
    found = dict(zip(keys, listed(absent), strict=True))
    for image, label in zip(truth.image.tolist(), truth.label.tolist(), strict=True):
        found.get(image, set()).add(label)
    return {key: found[key] - some for key, some in zip(keys, listed(partial), strict=True)}


def write_dataset(path: Path, truth: Truth, kind: OutputKind) -> None:
    """Classes that have only names are numbered from 1, as COCO's tools need."""
    names = truth.categories or rows.default_categories(truth.label, None)
    listed = dict.fromkeys(truth.image.tolist(), ImageInfo()) | dict(truth.images)
    category = {k: n if k == names[k] else k for n, k in enumerate(names, 1)}
    if len(set(category.values())) < len(names):
        category = {key: key for key in names}
    crowd = np.zeros(len(truth.image), int) if truth.crowd is None else truth.crowd.astype(int)
    annotations = [
        {
            "id": number,
            "image_id": image,
            "category_id": category.get(label, label),
            "iscrowd": flag,
        }
        for number, (image, label, flag) in enumerate(
            zip(truth.image.tolist(), truth.label.tolist(), crowd.tolist(), strict=True), 1
        )
    ]
    if truth.box is not None:
        for annotation, box in zip(annotations, truth.box.tolist(), strict=True):
            annotation.update(bbox=box, area=box[2] * box[3])
    for row in () if truth.difficult is None else np.flatnonzero(truth.difficult):
        annotations[row]["difficult"] = 1
    document = {
        "info": {},
        "images": [{**info.attributes, "id": key, **_known(info)} for key, info in listed.items()],
        "categories": [{"id": category[key], "name": name} for key, name in names.items()],
        "annotations": annotations,
    }
    with replacing_file(path, kind) as draft:
        draft.write_bytes(msgspec.json.encode(document) + b"\n")


def _known(info: ImageInfo) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "file_name": info.file_name,
        "width": info.width,
        "height": info.height,
    }
    return {key: as_id(value) or value for key, value in fields.items() if value}
