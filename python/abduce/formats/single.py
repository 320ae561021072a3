"""One file of rows: a COCO dataset, a table of boxes, or a classifier ensemble."""

from pathlib import Path

from abduce.formats import boxes, classifiers, coco, layout, rows
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, read_table
from abduce.formats.tables.read import from_records
from abduce.scene.data import Detections, Labelled, Truth
from abduce.scene.naming import fold
from abduce.support.errors import InputError


def _table(path: Path, options: ReadOptions) -> Table | dict:
    """A file as a table, or the content of a COCO dataset file."""
    if path.suffix.lower() != ".json":
        return read_table(path, (*classifiers.NAMES, *options.models, *options.fitted))
    document = coco.load(path)
    return document if coco.is_dataset(document) else from_records(document, str(path))


def read_predictions(path: Path, options: ReadOptions) -> dict[str, Detections]:
    table = _table(path, options)
    if isinstance(table, dict):
        return coco.read_scored(table, path, options)
    if table.names and not boxes.has_boxes(table):
        if not classifiers.is_one_model(table, options):
            return classifiers.Ensemble(table, options).predictions()
        if fold(path.stem) in layout.TRUTH:
            raise rows.NoScores(f"{path}: is named as the truth, and holds no model's predictions")
    return rows.read_detections(table, path.stem, options)


def read_truth(path: Path, options: ReadOptions) -> Truth:
    table = _table(path, options)
    if isinstance(table, dict):
        return coco.read_dataset(table, path, options)
    if boxes.has_boxes(table):
        return rows.read_truth(table, options)
    return classifiers.Ensemble(table, options).labels()


def read_labelled(path: Path, options: ReadOptions) -> Labelled:
    table = _table(path, options)
    if isinstance(table, dict) or not table.names or boxes.has_boxes(table):
        raise InputError(f"{path}: is one file of boxes; {layout.LABELLED}")
    ensemble = classifiers.Ensemble(table, options)
    return Labelled(ensemble.labels(), ensemble.predictions())
