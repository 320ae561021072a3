"""Tables with a row for each prediction or true object."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from abduce.formats import boxes, shapes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.scene.data import ONE_CLASS, Array, Detections, Id, ImageInfo, Truth
from abduce.scene.naming import class_names, distinct, id_array, id_order, listing
from abduce.support import limits
from abduce.support.errors import InputError

FILE_NAME = ("file_name", "image_name", "image_path", "image_file", "file", "path", "im_name")
IMAGE = (
    "image_id",
    "img_id",
    "image",
    "img",
    *FILE_NAME,
    "frame_id",
    "frame",
    "frame_index",
    "frame_number",
    "item_id",
    "item",
    "sample_id",
    "id",
)
PREDICTION = ("prediction", "predicted", "pred", "predicted_label", "predicted_class", "y_pred")
SCORE = ("score", "confidence", "conf", "probability", "prob", "scores")
MODEL = ("model", "model_name", "detector")
CLASS = (
    "category_id",
    "class_id",
    "label_id",
    "category_name",
    "class_name",
    "label_name",
    "category",
    "class",
    "cls",
    "label",
)
OTHER_CLASS = ("name", "labels", "classes", "pred_classes", "type")
"""These hold the class where no other column does."""
_CROWD = ("iscrowd", "crowd", "ignore")
_NO_CLASSES = (
    "difficult",
    "track_id",
    "tracker_id",
    "video_id",
    "index",
    "column 1",
    "Unnamed: 0",
    "x",
    "y",
    "z",
    "width",
    "height",
)
_IN_SPACE = ("x", "y", "z", "width", "height", "length", "depth", "w", "h", "l", "zmin", "zmax")
_IMAGE_SIZE = (("image_width", "width"), ("image_height", "height"))
_NOT_ATTRIBUTES = ("id", "area", "iscrowd", *shapes.NAMES)
NAMES = (*IMAGE, *PREDICTION, *SCORE, *MODEL, *CLASS, *boxes.NAMES, *shapes.NAMES)


class NoScores(InputError):
    """Boxes without scores: truth, most likely, where predictions were expected."""


def column(table: Table, aliases: tuple[str, ...], what: str) -> str:
    if name := table.find(*aliases):
        return name
    raise InputError(
        f"{table.source}: has no column for the {what}, such as {aliases[0]}; its columns are"
        f" {listing(table.names, 20)}"
    )


def subset(table: Table, rows: Array) -> Table:
    """Some rows of a table, which keep their places for messages."""
    chosen = rows.tolist()
    columns = {name: list(map(table.cells(name).__getitem__, chosen)) for name in table.names}
    return replace(table, columns=columns, rows=chosen, place=lambda row: table.where(chosen[row]))


def _one_class(table: Table, options: ReadOptions, taken: Iterable[str | None]) -> Array:
    """The labels of a table with no class column. Another column may be that under another name."""
    options.used.add("class_name")
    if not options.class_name:
        known = [*taken, *map(table.find, (*IMAGE, *SCORE, *MODEL, *_CROWD, *_NO_CLASSES))]
        for name, values in attributes(table, known).items():
            if values.dtype.kind in "Oi" and len(set(values.tolist()) - {""}) > 1:
                raise InputError(
                    f"{table.source}: has no column for the class. If {name!r} is that, call it"
                    " label; if all the boxes are of one class, name it with --class-name"
                )
    return np.full(len(table), options.class_name or ONE_CLASS, object)


def _classes(
    table: Table, options: ReadOptions, box_columns: list[str]
) -> tuple[Array, dict[Id, str] | None, list[str]]:
    """The labels, their names where a second column gives them, and the columns read."""
    if box_columns and not table.find(*PREDICTION, *CLASS, *OTHER_CLASS):
        return _one_class(table, options, box_columns), None, []
    if predicted := table.find(*PREDICTION):
        unused = [name for alias in CLASS if (name := table.find(alias))]
        return table.ids(predicted, required=True), None, [predicted, *unused]
    first = column(table, (*CLASS, *OTHER_CLASS), "class")
    label = table.ids(first, required=True)
    others = [
        name for alias in (*CLASS, "name") if (name := table.find(alias)) not in (None, first)
    ]
    if not others or not (label.dtype.kind == "i" or first == table.find(*CLASS[:3])):
        return label, None, [first]
    second = str(others[0])
    names: dict[Id, str] = {}
    for row, (key, name) in enumerate(zip(label.tolist(), table.texts(second), strict=True)):
        if name and names.setdefault(key, name) != name:
            if second == table.find("name"):
                return label, None, [first]
            raise InputError(
                f"{table.where(row)}: class {key} is called {name!r} here but {names[key]!r} above"
            )
    return label, names, [first, second]


def attributes(table: Table, used: Iterable[str | None]) -> dict[str, Array]:
    """The remaining columns that hold single values."""
    taken = {*used, *map(table.find, _NOT_ATTRIBUTES)}
    return {
        name: table.values(name)
        for name, cells in table.columns.items()
        if name not in taken
        and getattr(cells, "ndim", 1) == 1
        and not (isinstance(cells, list) and set(map(type, cells)) & {list, dict})
    }


def _scores(table: Table, name: str) -> Array:
    values = table.numbers(name, required=True)
    return values / 100 if table.units.get(name) == "%" and values.max(initial=0) > 1 else values


def read_detections(table: Table, name: str, options: ReadOptions) -> dict[str, Detections]:
    """One model called `name`, or the several that a `model` column names."""
    if not table.names:
        nothing = np.empty(0, np.int64)
        return {
            name: Detections(nothing, nothing, np.empty((0, 4)), np.empty(0), source=table.source)
        }
    model = table.find(*MODEL)
    if model and len(table):
        names, places = distinct(table.ids(model, required=True))
        limits.check(len(names), limits.MODELS, "models", table.source)
        if len(names) == 1:
            return {name: _detections(table, options)}
        parts = (subset(table, np.flatnonzero(places == n)) for n in range(len(names)))
        return {str(n): _detections(part, options) for n, part in zip(names, parts, strict=True)}
    return {name: _detections(table, options)}


def _image_column(table: Table, aliases: tuple[str, ...]) -> str:
    if name := table.find(*aliases):
        return name
    raise InputError(
        f"{table.source}: has no column for the image, such as {aliases[0]}; its columns are"
        f" {listing(table.names, 20)}. If a model has a file for each image, give their folder as"
        " NAME=FOLDER"
    )


def _with_file_names(table: Table, key: str) -> tuple[Array, dict[Id, str]]:
    """Each row's image, and the names of the images' files if another column gives them."""
    image = table.ids(key, required=True)
    if (name := table.find(*FILE_NAME)) in (None, key):
        return image, {}
    texts = table.texts(str(name))
    pairs = {pair for pair in zip(image.tolist(), texts, strict=True) if pair[1]}
    if len(dict(pairs)) < len(pairs) and all(texts):  # One id for 1.jpg and 01.jpg.
        return id_array(texts), {}
    return image, dict(pairs)


def _detections(table: Table, options: ReadOptions) -> Detections:
    box, box_columns = shapes.read_boxes(table, options)
    image = _image_column(table, IMAGE if box is None else IMAGE[:-1])
    label, categories, class_columns = _classes(table, options, box_columns)
    score, embedding = table.find(*SCORE), table.find("embedding")
    if box is not None and not score and len(table):
        raise NoScores(
            f"{table.source}: has boxes but no score; its columns are {listing(table.names, 20)}"
        )
    vectors = boxes.vectors(table, embedding) if embedding and len(table) else None
    if isinstance(vectors, list):
        row = next(row for row, vector in enumerate(vectors) if len(vector) != len(vectors[0]))
        raise InputError(
            f"{table.where(row)}: the embedding is {len(vectors[row])} wide, but the first is"
            f" {len(vectors[0])}"
        )
    used = [image, score, embedding, table.find(*MODEL), *box_columns, *class_columns]
    own = attributes(table, used)
    if boxes.in_space(table):  # Written beside the box in the image, they would make it 3D.
        own = {f"{n}_3d" if n.lower() in _IN_SPACE else n: cells for n, cells in own.items()}
    images, file_names = _with_file_names(table, image)
    return Detections(
        image=images,
        label=label,
        box=box,
        score=_scores(table, score) if score else None,
        embedding=vectors,
        categories=categories,
        attributes=own,
        source=table.source,
        place=replace(table, columns={}).where,
        file_names=file_names,
    )


def read_images(
    table: Table, key: str, *, extras: bool = True, taken: Collection[str | None] = ()
) -> dict[Id, ImageInfo]:
    """The images of a table, by column `key`, with any further columns as their attributes."""
    file_name = table.find(*FILE_NAME)
    sides = [name if (name := table.find(*side)) not in taken else None for side in _IMAGE_SIZE]
    names = table.texts(file_name) if file_name else [""] * len(table)
    widths, heights = (
        [size if size > 0 else None for size in table.numbers(side).tolist()]
        if side
        else [None] * len(table)
        for side in sides
    )
    unused = map(table.find, ("license", "coco_url", "flickr_url", "date_captured"))
    own = attributes(table, [key, file_name, *sides, *unused]) if extras else {}
    values = {name: cells.tolist() for name, cells in own.items()}
    return {
        image: ImageInfo(
            names[row] or None,
            widths[row],
            heights[row],
            {name: v for name, cells in values.items() if (v := cells[row]) == v and v != ""},
        )
        for row, image in enumerate(table.ids(key, required=True).tolist())
    }


def read_truth(table: Table, options: ReadOptions) -> Truth:
    """True objects. A row with an image and nothing else lists an image with no objects."""
    image = column(table, IMAGE, "image")
    everything = table
    labels = table.find(*CLASS, *OTHER_CLASS)
    unlabelled = ~np.array(table.texts(labels), bool) if labels else np.ones(len(table), bool)
    if unlabelled.any():
        if name := table.find(*boxes.NAMES, *shapes.NAMES):
            unlabelled &= table.missing(name)
        table = subset(table, np.flatnonzero(~unlabelled)) if unlabelled.any() else table
    box, box_columns = shapes.read_boxes(table, options)
    label, categories, _ = _classes(table, options, box_columns)
    if len(options.categories or ()) == 1 and not labels and not options.class_name:
        label = id_array([*(options.categories or ())] * len(table))
    crowd = [flags(table, name) for alias in (*_CROWD, "difficult") if (name := table.find(alias))]
    if boxes.in_space(table):
        box_columns += filter(None, map(table.find, ("width", "height")))
    return Truth(
        image=table.ids(image, required=True),
        label=label,
        box=box,
        categories=categories or default_categories(label, options.categories),
        images=read_images(everything, image, extras=False, taken=box_columns),
        crowd=np.any(crowd, axis=0) if crowd else None,
        source=table.source,
        difficult=crowd[-1] if table.find("difficult") else None,
    )


def flags(table: Table, name: str) -> Array:
    words = {
        "": False,
        "0": False,
        "false": False,
        "no": False,
        "1": True,
        "true": True,
        "yes": True,
    }
    found = [words.get(text.lower().removesuffix(".0")) for text in table.texts(name)]
    if None in found:
        raise InputError(f"{table.where(found.index(None), name)}: expected 0 or 1")
    return np.array(found, bool)


def default_categories(label: Array, given: Mapping[Id, str] | None) -> Mapping[Id, str]:
    """The classes that the user gave, or else the labels as their own names."""
    return given or {key: str(key) for key in sorted(distinct(label)[0], key=id_order)}


def to_columns(rows: Detections | Truth) -> dict[str, Any]:
    """The image, class and box columns of a table of `rows`."""
    columns = {"id" if rows.box is None else "image_id": rows.image}
    if any(str(key) != name for key, name in (rows.categories or {}).items()):
        columns |= {"category_id": rows.label, "label": class_names(rows.label, rows.categories)}
    else:
        columns["label"] = rows.label
    if rows.box is not None:
        columns |= zip(("x", "y", "width", "height"), rows.box.T, strict=True)
    return columns


def truth_columns(truth: Truth) -> dict[str, Any]:
    """`to_columns`, with the images' names and sizes, and a row for each empty image."""
    columns = {name: values.tolist() for name, values in to_columns(truth).items()}
    if truth.crowd is not None and truth.crowd.any():
        columns["iscrowd"] = truth.crowd.astype(int).tolist()
    if truth.difficult is not None and truth.difficult.any():
        columns["difficult"] = truth.difficult.astype(int).tolist()
    images, *rest = columns.values()
    occupied = set(images)
    empty = [key for key in truth.images if key not in occupied]
    images.extend(empty)
    for cells in rest:
        cells.extend([None] * len(empty))
    infos = [truth.images.get(key, ImageInfo()) for key in images]
    for name, field in (
        ("file_name", "file_name"),
        ("image_width", "width"),
        ("image_height", "height"),
    ):
        if any(cells := [getattr(info, field) for info in infos]):
            columns[name] = cells
    return columns
