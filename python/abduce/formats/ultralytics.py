"""What an Ultralytics run or dataset says about its files: their classes and their task."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from abduce.formats import catalogues, coco
from abduce.formats.folders import CLASS_LISTS
from abduce.formats.options import TASKS, ReadOptions
from abduce.formats.tables import Table
from abduce.scene.data import Detections, Id
from abduce.scene.from_one import own_names
from abduce.scene.naming import as_number, distinct
from abduce.support.errors import InputError

_VAL_KEYS = {"image_id", "file_name", "category_id", "score"}
_VAL_SHAPES = {"bbox", "segmentation", "keypoints", "rbox", "poly"}


class Stated(NamedTuple):
    task: str | None = None
    point_values: int | None = None
    """How many numbers the key points of one object take."""


def _near(folder: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """The files of these names in a folder, above it, or above `labels/val`."""
    folder = folder.absolute()
    places = [folder, folder.parent, *[folder.parent.parent] * ("labels" in folder.parts[-2:])]
    return (file for place in places for name in names if (file := place / name).is_file())


def own_classes(folder: Path, options: ReadOptions) -> Mapping[Id, str] | None:
    """The list in the folder, or the one above it unless the user has named the classes."""
    for file in _near(folder, CLASS_LISTS):
        if file.parent == folder.absolute() or not options.categories or options.dataset:
            document = catalogues.read_document(file)
            settings = isinstance(document, dict) and document.keys() & {"task", "kpt_shape", "nc"}
            if not settings or "names" in document:
                return catalogues.read_categories(file)
    return None


def stated(folder: Path) -> Stated:
    """The `task` or `kpt_shape` of the nearest data.yaml or args.yaml that has one."""
    for file in _near(folder, ("data.yaml", "dataset.yaml", "args.yaml")):
        document = catalogues.read_document(file)
        if not isinstance(document, dict):
            continue
        if shape := document.get("kpt_shape"):
            sides = [as_number(side) for side in shape if isinstance(side, str)]
            if len(sides) != 2 or not (isinstance(sides[0], int) and sides[1] in (2, 3)):
                raise InputError(f"{file}: kpt_shape must be a count and 2 or 3, such as [17, 3]")
            return Stated("pose", sides[0] * int(sides[1]))
        if task := document.get("task"):
            if task not in TASKS:
                raise InputError(f"{file}: task {task!r} is not one of {', '.join(TASKS)}")
            return Stated(task)
    return Stated()


def recognised(found: Detections, table: Table, path: Path, options: ReadOptions) -> Detections:
    """Mark the predictions of `val save_json=True`, and name their classes if a list is at hand.

    Such a file has exactly these fields, and each image's id is the stem of its file's name.
    Where `file_name` comes last, it was added by another tool, such as `abduce convert`.
    """
    if options.class_offset is not None or set(table.names) - _VAL_SHAPES != _VAL_KEYS:
        return found
    if table.names[-1] == "file_name":
        return found
    stems = (as_number(Path(name).stem) == as_number(key) for key, name in found.file_names.items())
    if (
        not all(stems)
        or found.label.dtype.kind != "i"
        or not (len(found) and found.label.min() > 0)
    ):
        return found
    found, labels, occupied = replace(found, from_one=True), distinct(found.label)[0], None
    names = own_classes(path.parent, options)
    if not names and (names := options.categories) and options.dataset and 0 in names:
        occupied = _occupied(options.dataset)
    if not names:
        return found
    mapped = {
        key for section in (options.class_map or {}).values() for key in map(as_number, section)
    }
    own = own_names(
        [label for label in labels if label not in mapped], names, found.source, occupied
    )
    if own is None:
        raise InputError(
            f"{found.source}: counts its classes from 1 to {max(labels)}, but there are"
            f" {len(names)} names; give the model's own with --classes"
        )
    return replace(found, categories=own)


def _occupied(dataset: Path) -> set[Id] | None:
    """The classes of a dataset file's objects, if it has any."""
    document = catalogues.read_document(dataset)
    if not coco.is_dataset(document) or not document.get("annotations"):
        return None
    return set(coco.read_dataset(document, dataset, ReadOptions(oriented=True)).label.tolist())
