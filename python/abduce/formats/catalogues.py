"""The files that go with predictions: class names, class maps and lists of images."""

import tomllib
from pathlib import Path
from typing import Any

from abduce.formats import coco, rows
from abduce.formats.folders import entries
from abduce.formats.opening import read_text, suffix
from abduce.formats.tables import SUFFIXES, read_table
from abduce.formats.tables.read import from_records
from abduce.formats.tables.table import cell_text
from abduce.scene.data import Id, ImageInfo
from abduce.scene.naming import IMAGE_SUFFIXES, as_id, as_number
from abduce.support import limits
from abduce.support.errors import InputError, require
from abduce.support.files import note_read
from abduce.support.progress import progress

_TURNED = (5, 6, 7, 8)
"""The values of the Exif orientation that swap width and height."""
_ORIENTATION = 0x0112


def read_document(path: Path) -> Any:
    """A JSON, TOML or YAML file's content, or None for any other kind of file."""
    kind = suffix(path)
    if kind == ".json":
        return coco.load(path)
    if kind not in (".toml", ".yaml", ".yml"):
        return None
    import yaml

    text = read_text(path, limits.MARKUP_BYTES)
    try:
        with limits.nesting(path):
            # This loader leaves every value as text: a class called `no` is not False.
            return (
                tomllib.loads(text) if kind == ".toml" else yaml.load(text, yaml.BaseLoader) or {}
            )
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None


def read_categories(path: str | Path) -> dict[Id, str]:
    """Class names by id, from a dataset file, a table, or a list that counts from 0."""
    path = Path(path)
    document = read_document(path)
    if coco.is_dataset(document):
        return coco.categories(document, path)
    if isinstance(document, dict):
        document = next((document[k] for k in ("names", "id2label") if k in document), document)
    elif document is None and suffix(path) in SUFFIXES:
        table = read_table(path, ("id", "name", *rows.CLASS))
        keys = table.ids(rows.column(table, ("id", *rows.CLASS[:3]), "id"), required=True)
        names = table.texts(rows.column(table, ("name", *rows.CLASS[3:]), "name"))
        document = dict(zip(keys.tolist(), names, strict=True))
    elif document is None:
        lines = read_text(path, limits.MARKUP_BYTES).split("\n")
        document = [line.strip() for line in lines if line.strip()]
    if isinstance(document, list):
        if document and isinstance(document[0], dict):
            return coco.categories({"categories": document}, path)
        document = dict(enumerate(document))
    if not isinstance(document, dict) or None in map(as_id, document.values()):
        raise InputError(f"{path}: expected class names, as a list or by id")
    limits.check(len(document), limits.CLASSES, "classes", path)
    return {as_number(key): cell_text(name) for key, name in document.items()}


def read_class_map(path: str | Path) -> dict[str, dict[Id, Id | None]]:
    """Renamings, for all models or under a model's name. No target leaves a class out."""
    path = Path(path)
    document = read_document(path)
    triples: list[tuple[str, Any, Any]] = []
    if document is None:
        table = read_table(path, ("model", "from", "to"))
        old = table.ids(rows.column(table, ("from",), "class to rename"), required=True)
        new = table.ids(rows.column(table, ("to",), "new class"))
        models = table.texts(name) if (name := table.find("model")) else [""] * len(table)
        triples += zip(models, old.tolist(), new.tolist(), strict=True)
    elif isinstance(document, dict):
        for key, value in document.items():
            if isinstance(value, list):
                value = dict(enumerate(value))
            pairs = value.items() if isinstance(value, dict) else [(key, value)]
            triples += [(key if isinstance(value, dict) else "", *pair) for pair in pairs]
            limits.check(len(triples), limits.CLASSES * limits.MODELS, "entries", path)
    else:
        raise InputError(f'{path}: expected a map such as {{"model": {{"auto": "car"}}}}')
    found: dict[str, dict[Id, Id | None]] = {}
    for model, key, value in triples:
        dropped = value in (None, "") or (
            suffix(path) in (".yaml", ".yml") and value in ("null", "~")
        )
        if isinstance(value, bool) or not (dropped or as_id(value) is not None):
            raise InputError(f"{path}: class {key!r} must map to a name, an id or nothing")
        target = None if dropped else as_id(value)
        if found.setdefault(model or "*", {}).setdefault(key, target) != target:
            raise InputError(f"{path}: class {key!r} is mapped twice")
    return found


def read_images(path: str | Path) -> dict[Id, ImageInfo]:
    """Images by id, from a dataset file, a table, or a folder of images or of VOC XML files."""
    path = Path(path)
    if path.is_dir():
        if pictures := entries(path, *IMAGE_SUFFIXES):
            return {file.stem: _picture(file) for file in progress(pictures, "measuring")}
        if not entries(path, ".xml"):
            raise InputError(f"{path}: holds no images and no XML annotations")
        from abduce.formats import voc

        return voc.read_images(entries(path, ".xml"))
    if suffix(path) == ".json":
        document = coco.load(path)
        if coco.is_dataset(document):
            return coco.images(document, path)
        table = from_records(document, str(path))
    elif suffix(path) == ".txt" and (names := _listed_files(path)):
        return {name: ImageInfo(name) for name in names}
    else:
        table = read_table(path, rows.NAMES)
    return rows.read_images(table, rows.column(table, ("image_id", "id", *rows.IMAGE), "image"))


def _listed_files(path: Path) -> list[str]:
    """The lines of a list of image files, such as YOLO's val.txt; nothing for any other text."""
    lines = [line.strip() for line in read_text(path).split("\n") if line.strip()]
    return lines if all(line.lower().endswith(IMAGE_SUFFIXES) for line in lines) else []


def _picture(path: Path) -> ImageInfo:
    note_read(path)
    pillow = require("PIL.Image", "images")
    try:
        with pillow.open(path) as picture:
            width, height = picture.size
            turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION) in _TURNED
    except (OSError, pillow.DecompressionBombError) as error:
        raise InputError(f"{path}: is not a readable image ({error})") from None
    return ImageInfo(path.name, *((height, width) if turned else (width, height)))
