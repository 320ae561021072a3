"""Pascal VOC: an XML file for each image, and a result file for each class."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from abduce.formats import boxes, rows
from abduce.formats.folders import file_names, write_folder
from abduce.formats.kinds import RESULT_FILE
from abduce.formats.lines import Lines
from abduce.formats.opening import base_name, read_bytes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.formats.tables.numbers import parse
from abduce.scene.data import Array, Detections, Id, ImageInfo, Truth
from abduce.scene.naming import class_names, distinct, id_array, look_up, stem
from abduce.support import limits
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind
from abduce.support.progress import progress

_SHAPES = {
    "bndbox": boxes.CORNERS,
    "polygon": boxes.POLYGON,
    "robndbox": ("cx", "cy", "w", "h", "angle"),
}


def read_results(files: Sequence[Path], options: ReadOptions) -> Detections:
    lines = Lines(files)
    count = len(lines.file)
    image, box, score = np.empty(count, object), np.empty((count, 4)), np.empty(count)
    for length, chosen in lines.by_length.items():
        if length not in (6, 10):
            raise InputError(
                f"{lines.where(chosen[0])}: has {length} values, not 6"
                " (image score xmin ymin xmax ymax)"
            )
        sides = boxes.CORNERS if length == 6 else boxes.POLYGON
        table = lines.table(["image", "score", *sides])
        image[chosen] = table.texts("image")
        score[chosen] = table.numbers("score", required=True)
        box[chosen] = boxes.read_boxes(table, options)[0]

    classes = [RESULT_FILE.sub(r"\1", base_name(file)) for file in files]
    if len(set(classes)) < len(classes):
        twice = next(name for name in classes if classes.count(name) > 1)
        raise InputError(f"{files[0].parent}: has two result files for class {twice}; keep one run")
    label = id_array(classes)[np.array(lines.file, np.intp)]
    return Detections(image, label, box, score, source=str(files[0].parent), place=lines.where)


class _NoDoctype(ElementTree.TreeBuilder):
    """Refuses a document type, whose entities could swell a small file."""

    def doctype(self, *_: object) -> None:
        raise ElementTree.ParseError("it declares a document type")


def _parsed(files: Sequence[Path]) -> Iterator[tuple[Path, Element]]:
    for file in progress(files, "reading"):
        data = read_bytes(file, limits.MARKUP_BYTES)
        try:
            root = ElementTree.fromstring(data.lstrip(), ElementTree.XMLParser(target=_NoDoctype()))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{file}: is not a readable annotation: {error}") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        if root.tag != "annotation":
            raise InputError(f"{file}: starts with <{root.tag}>, not VOC's <annotation>")
        yield file, root


def _info(file: Path, root: Element) -> ImageInfo:
    """Tools leave <filename> stale when files are renamed, so it counts only if it agrees."""
    sizes = (parse(root.findtext(f"size/{side}", ""), ".") for side in ("width", "height"))
    width, height = (size if size > 0 else None for size in sizes)
    name = root.findtext("filename", "").strip()
    return ImageInfo(name if stem(name) == base_name(file) else None, width, height)


def read_images(files: Sequence[Path]) -> dict[Id, ImageInfo]:
    return {base_name(file): _info(file, root) for file, root in _parsed(files)}


def _objects(
    files: Sequence[Path], options: ReadOptions
) -> tuple[Table, Array, dict[Id, ImageInfo]]:
    images: dict[Id, ImageInfo] = {}
    places: list[str] = []
    columns: dict[str, list[str]] = {"image": [], "name": [], "score": [], "difficult": []}
    shapes: dict[str, tuple[list[int], dict[str, list[str]]]] = {}
    for file, root in _parsed(files):
        images[base_name(file)] = _info(file, root)
        for number, item in enumerate(root.findall("object"), 1):
            shape = next((found for tag in _SHAPES if (found := item.find(tag)) is not None), None)
            places.append(f"{file}, object {number}")
            if shape is None:
                raise InputError(f"{places[-1]}: has no <bndbox>")
            if shape.tag != "bndbox" and not boxes.oriented_allowed(options):
                raise InputError(f"{places[-1]}: the box is oriented; {boxes.NOT_ASKED}")
            chosen, sides = shapes.setdefault(shape.tag, ([], {s: [] for s in _SHAPES[shape.tag]}))
            chosen.append(len(places) - 1)
            for side, cells in sides.items():
                cells.append(shape.findtext(side, ""))
            columns["image"].append(base_name(file))
            columns["name"].append(item.findtext("name", ""))
            columns["score"].append(item.findtext("score") or item.findtext("confidence", ""))
            columns["difficult"].append(item.findtext("difficult", ""))
    source = str(files[0].parent)
    box = np.empty((len(places), 4))
    for chosen, sides in shapes.values():
        place = [places[row] for row in chosen].__getitem__
        box[chosen] = boxes.read_boxes(
            Table(source, sides, chosen, {"angle": "radians"}, place=place), options
        )[0]
    return Table(source, columns, range(len(places)), place=places.__getitem__), box, images


def read_truth(files: Sequence[Path], options: ReadOptions) -> Truth:
    table, box, images = _objects(files, options)
    label = table.ids("name", required=True)
    crowd = rows.flags(table, "difficult")
    categories = rows.default_categories(label, options.categories)
    image = id_array(table.cells("image"))
    return Truth(image, label, box, categories, images, crowd, table.source, difficult=crowd)


def read_predictions(files: Sequence[Path], options: ReadOptions) -> Detections:
    table, box, _ = _objects(files, options)
    if len(table) and table.missing("score").all():
        raise rows.NoScores(f"{table.where(0)}: has no <score>")
    return Detections(
        id_array(table.cells("image")),
        table.ids("name", required=True),
        box,
        table.numbers("score", required=True),
        source=table.source,
        place=table.place,
    )


def _stems(ids: Sequence[Id], infos: Sequence[ImageInfo]) -> list[str]:
    return [stem(info.file_name or str(key)) for key, info in zip(ids, infos, strict=True)]


def write_results(path: Path, found: Detections, options: ReadOptions, kind: OutputKind) -> Array:
    """Write a file for each class; return the order in which the rows are read back."""
    assert found.box is not None
    assert found.score is not None
    ids, images = distinct(found.image)
    stems = _stems(ids, look_up(ids, options.images, found.file_names))
    if twice := [name for name, count in Counter(stems).items() if count > 1]:
        raise InputError(f"{path}: two images would be called {twice[0]}; use another format")
    if odd := [name for name in stems if name.split() != [name] or name.startswith("#")]:
        raise InputError(f"{path}: image {odd[0]!r} cannot start a line of VOC results")
    used = class_names(found.label, found.categories)
    classes, places = distinct(used)
    classes += sorted(set((found.categories or {}).values()) - set(classes))
    files = file_names(classes or ["none"], "comp4_det_test_{}.txt", path)
    texts: list[list[str]] = [[] for _ in files]
    values = np.column_stack([found.score, boxes.to_corners(found.box)])
    for place, image, row in zip(places.tolist(), images.tolist(), values.tolist(), strict=True):
        texts[place].append(" ".join(map(str, (stems[image], *row))) + "\n")
    write_folder(path, dict(zip(files, map("".join, texts), strict=True)), kind)
    return np.argsort(np.array(files)[places], kind="stable")


def write_annotations(path: Path, truth: Truth, kind: OutputKind) -> None:
    assert truth.box is not None
    images: Mapping[Id, ImageInfo] = dict.fromkeys(truth.image.tolist(), ImageInfo()) | dict(
        truth.images
    )
    roots = {key: Element("annotation") for key in images}

    def add(parent: Element, **children: object) -> None:
        for tag, value in children.items():
            text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
            if re.search("[\0-\x08\x0b-\x1f]", text):
                raise InputError(f"{path}: {text!r} cannot be written in XML")
            if value is not None:
                SubElement(parent, tag).text = text

    for key, info in images.items():
        add(roots[key], filename=info.file_name)
        add(SubElement(roots[key], "size"), width=info.width, height=info.height)
    crowd = np.zeros(len(truth.image), bool) if truth.crowd is None else truth.crowd
    names = class_names(truth.label, truth.categories)
    corners = boxes.to_corners(truth.box).tolist()
    for key, name, flag, sides in zip(truth.image.tolist(), names, crowd, corners, strict=True):
        item = SubElement(roots[key], "object")
        add(item, name=name, difficult=int(flag))
        add(SubElement(item, "bndbox"), **dict(zip(boxes.CORNERS, sides, strict=True)))
    for root in roots.values():
        ElementTree.indent(root)
    files = file_names(_stems(list(images), list(images.values())), "{}.xml", path)
    texts = (ElementTree.tostring(root, "unicode") + "\n" for root in roots.values())
    write_folder(path, dict(zip(files, texts, strict=True)), kind)
