"""One file of rows: a COCO dataset, a table of boxes, or a classifier ensemble."""

from dataclasses import replace
from pathlib import Path

from abduce.formats import classifiers, coco, kitti, mot, nested, rows, shapes, ultralytics
from abduce.formats.boxless import check_labels_only
from abduce.formats.folders import LABELLED
from abduce.formats.headerless import with_names
from abduce.formats.opening import base_name, is_blank, suffix
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, read_table
from abduce.formats.tables.read import from_records
from abduce.scene.data import Array, Detections, Id, ImageInfo, Truth
from abduce.scene.naming import fold
from abduce.support import limits
from abduce.support.errors import InputError
from abduce.support.outputs.places import TRUTH


def _content(path: Path, options: ReadOptions) -> Table | dict:
    """A file as a table, or the content of a COCO dataset file."""
    if suffix(path) == ".txt" and is_blank(path):  # As a tracker leaves it, if it saw nothing.
        return from_records([], str(path))
    if suffix(path) != ".json":
        names = (*classifiers.NAMES, *nested.STRINGS, *options.models, *options.fitted)
        return read_table(path, names, headerless=True)
    document = coco.load(path)
    if coco.is_dataset(document):
        return document
    if isinstance(document, dict) and {"scores", "labels"} <= document.keys():
        document = [document]  # One image's lists, as MMDetection saves them.
    return from_records(document, str(path))


def _prepared(table: Table, options: ReadOptions, scored: bool) -> Table:
    """With named columns, and a row for each box."""
    if not table.find(*nested.STRINGS):
        table = with_names(table, options, scored=scored)
    return nested.spread(table, options)


def table_of(path: Path, options: ReadOptions, *, scored: bool) -> Table:
    table = _content(path, options)
    if isinstance(table, dict):
        raise InputError(f"{path}: is a dataset file; give it on its own")
    table = _prepared(table, options, scored)
    check_labels_only(table, options)
    return table


def is_for_one_image(path: Path, options: ReadOptions) -> bool:
    """Whether a file is a table of boxes that names no image."""
    try:
        table = _content(path, options)
    except InputError:  # The folder is then named as not read.
        return False
    return isinstance(table, Table) and shapes.has_boxes(table) and not table.find(*rows.IMAGE[:-1])


def read_predictions(path: Path, options: ReadOptions) -> dict[str, Detections]:
    table = _content(path, options)
    if isinstance(table, dict):
        return coco.read_scored(table, path, options)
    table = _prepared(table, options, scored=True)
    if table.names and not shapes.has_boxes(table):
        one_model = classifiers.is_one_model(table, options)
        labelled = options.fitted or table.find(*rows.CLASS, *classifiers.TRUTH[:-1])
        scored = bool(table.find(*rows.SCORE)) and not labelled
        check_labels_only(table, options, one_model=one_model or scored)
        if not one_model:
            return classifiers.Ensemble(table, options).predictions()
        if fold(base_name(path)) in TRUTH:
            raise rows.NoScores(f"{path}: is named as the truth, and holds no model's predictions")
    found = rows.read_detections(table, base_name(path), options)
    return {name: ultralytics.recognised(own, table, path, options) for name, own in found.items()}


def frames(path: Path, table: Table, frame: Array) -> dict[Id, ImageInfo]:
    """All frames of a video's truth. Those with no rows have no objects."""
    if not (len(frame) and {"frame_id", "track_id"} <= set(table.names)):
        return {}
    first, last = min(0 if kitti.is_kitti(table) else 1, int(frame.min())), int(frame.max())
    limits.check(last - first, limits.ROWS, "frames", path)
    return dict.fromkeys(range(first, last + 1), ImageInfo()) | mot.frames(path)


def read_truth(path: Path, options: ReadOptions) -> Truth:
    content = _content(path, options)
    if isinstance(content, dict):
        return coco.read_dataset(content, path, options)
    table = _prepared(content, options, scored=False)
    if not shapes.has_boxes(table):
        check_labels_only(table, options, one_model=False)
        return classifiers.Ensemble(table, options).labels()
    truth = rows.read_truth(kitti.with_regions(table), options)
    if content.named or truth.image.dtype.kind != "i":
        return truth
    return replace(truth, images={**truth.images, **frames(path, table, truth.image)})


def read_labelled(path: Path, options: ReadOptions) -> tuple[Truth, dict[str, Detections]]:
    table = _content(path, options)
    if isinstance(table, Table):
        table = _prepared(table, options, scored=False)
    if isinstance(table, dict) or not table.names or shapes.has_boxes(table):
        raise InputError(f"{path}: is one file of boxes; {LABELLED}")
    check_labels_only(table, options, one_model=False)
    ensemble = classifiers.Ensemble(table, options)
    return ensemble.labels(), ensemble.predictions()
