"""YOLO text: a file for each image, a line for each box, in fractions of the image's size."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from abduce.formats import boxes, catalogues, rows, ultralytics
from abduce.formats.folders import entries, file_names, label_files, write_folder
from abduce.formats.lines import Lines
from abduce.formats.opening import base_name
from abduce.formats.options import ReadOptions
from abduce.formats.yolo_lines import NOT_FRACTIONS, OVERHANG, Form, find_form
from abduce.scene.data import Array, Detections, Id, ImageInfo, Truth
from abduce.scene.naming import (
    IMAGE_SUFFIXES,
    as_files,
    as_number,
    distinct,
    id_array,
    id_order,
    look_up,
    stem,
)
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind


def _own_categories(folder: Path, options: ReadOptions) -> Mapping[Id, str] | None:
    """The run's own list, else the user's, whose nth class is number n."""
    given = ultralytics.own_classes(folder, options) or options.categories
    if not given or 0 in given:
        return given
    return {number: given[key] for number, key in enumerate(sorted(given, key=id_order))}


def _pictures(folder: Path, stems: set[str]) -> dict[Id, ImageInfo]:
    """The images of these labels, if they are where YOLO's layouts keep them."""
    folder = folder.absolute()
    above = folder.parent.parent / "images"
    for place in (folder, folder.parent / "images", above / folder.name, above):
        if place.is_dir() and stems & {file.stem for file in entries(place, *IMAGE_SUFFIXES)}:
            return catalogues.read_images(place)
    return {}


def _sizes(ids: Sequence[Id], infos: list[ImageInfo], options: ReadOptions, folder: Path) -> Array:
    options.used.add("image_size")
    sizes = [(i.width, i.height) if i.width and i.height else options.image_size for i in infos]
    if None in sizes:
        raise InputError(
            f"{folder}: YOLO boxes are fractions of the image, and the size of image"
            f" {ids[sizes.index(None)]} is not known; give --images or --image-size"
        )
    return np.tile(np.array(sizes, np.float64).reshape(-1, 2), 2)


def _parsed(lines: Lines, form: Form) -> dict[str, Array]:
    """Each line's class, its box by centre and size, and any score and track."""
    count = len(lines.file)
    found = {name: np.empty(count) for name in ("class", *form.tail)} | {
        "box": np.empty((count, 4))
    }
    for length, chosen in lines.by_length.items():
        size = length - 1 - len(form.tail)
        sides = [f"{'xy'[n % 2]}{n // 2 + 1}" for n in range(size)]
        outline = form.task in ("segment", "obb") and size > 4
        if not outline:
            sides[:4] = ["cx", "cy", "width", "height"]
        table = lines.table(["class", *sides, *form.tail])
        values = boxes.stacked(table, sides if outline else sides[:4])
        for name in ("class", *form.tail):
            found[name][chosen] = table.numbers(name, required=True)
        classes = found["class"][chosen]
        odd = (np.abs(values) > OVERHANG).any(axis=1) | (classes % 1 != 0) | (abs(classes) > 1e9)
        if odd.any():
            raise InputError(f"{table.where(int(odd.argmax()))}: {NOT_FRACTIONS}")
        if outline:
            points = values.reshape(len(values), -1, 2)
            low, high = points.min(axis=1), points.max(axis=1)
            values = np.hstack([(low + high) / 2, high - low])
        found["box"][chosen] = values
    return found


def _read(
    files: Sequence[Path], options: ReadOptions, *, scored: bool
) -> tuple[Detections, dict[Id, ImageInfo]]:
    """The rows, and the images: those with a file, and those found in the images' folder."""
    folder = files[0].parent
    lines = Lines(label_files(files))
    values = _parsed(lines, find_form(lines, ultralytics.stated(folder), options, scored=scored))
    label = values["class"].astype(np.int64)
    stems = [base_name(file) for file in lines.files]
    given = ImageInfo(None, *options.image_size or ())
    infos = [info.completed(given) for info in look_up(stems, options.images, as_files(stems))]
    images: dict[Id, ImageInfo] = dict(zip(stems, infos, strict=True))
    if not (scored and all(info.width for info in infos)):
        for key, picture in _pictures(folder, set(stems)).items():
            images[key] = images.get(key, picture).completed(picture)

    used, places = distinct(np.array(lines.file, np.intp))
    ids = [stems[place] for place in used]
    sizes = _sizes(ids, [images[key] for key in ids], options, folder)
    categories = _own_categories(folder, options)
    if scored and options.class_offset:
        options.used.add("class_offset")
        label += options.class_offset
    if categories and (beyond := ~np.isin(label, list(categories))).any():
        raise InputError(
            f"{lines.where(int(beyond.argmax()))}: class {label[beyond][0]} is not among the"
            f" {len(categories)} names, which count from 0"
        )
    found = Detections(
        image=id_array(ids)[places],
        label=label,
        box=boxes.from_centres(values["box"] * sizes[places]),
        score=values.get("score"),
        categories=categories,
        attributes={name: values[name].astype(np.int64) for name in {"track_id"} & values.keys()},
        source=str(folder),
        place=lines.where,
        positional=True,
        settled=scored and options.class_offset is not None,
    )
    return found, images


def read_predictions(files: Sequence[Path], options: ReadOptions) -> Detections:
    return _read(files, options, scored=True)[0]


def read_truth(files: Sequence[Path], options: ReadOptions) -> Truth:
    """An image with an empty file, or in the images' folder with no file, has no objects."""
    found, images = _read(files, options, scored=False)
    names = rows.default_categories(found.label, found.categories)
    return Truth(
        found.image, found.label, found.box, names, images, source=found.source, positional=True
    )


def write(
    path: Path,
    found: Detections,
    images: Mapping[Id, ImageInfo],
    options: ReadOptions,
    kind: OutputKind,
) -> Array:
    """Write a file for each image, also for the empty ones in `images`; return the rows' order."""
    assert found.box is not None
    ids, places = distinct(found.image)
    infos = look_up(ids, {**options.images, **images}, found.file_names)
    sizes = _sizes(ids, infos, options, path)[places]
    centred = np.hstack([found.box[:, :2] + found.box[:, 2:] / 2, found.box[:, 2:]]) / sizes
    categories = rows.default_categories(found.label, found.categories)
    number = {as_number(key): place for place, key in enumerate(sorted(categories, key=id_order))}
    names = [categories[key] for key in sorted(categories, key=id_order)]
    if odd := [name for name in names if not name.strip() or "\n" in name or "\r" in name]:
        raise InputError(f"{path}: class {odd[0]!r} cannot be a line of classes.txt")
    empty = sorted(images.keys() - set(ids), key=id_order)
    stems = [
        stem(i.file_name or str(k))
        for k, i in zip(ids + empty, infos + [images[k] for k in empty], strict=True)
    ]
    files = file_names([*stems, "classes"], "{}.txt", path)
    texts: list[list[str]] = [[] for _ in stems]
    values = centred if found.score is None else np.column_stack([centred, found.score])
    for place, label, row in zip(
        places.tolist(), found.label.tolist(), values.tolist(), strict=True
    ):
        texts[place].append(" ".join(map(str, (number[as_number(label)], *row))))
    contents = ("".join(f"{line}\n" for line in lines) for lines in (*texts, names))
    write_folder(path, dict(zip(files, contents, strict=True)), kind)
    return np.argsort(np.array(files)[places], kind="stable")
