"""Work out which models, truth and formats some paths hold, and read them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce import limits
from abduce.data import Array, Detections, Labelled, Truth
from abduce.errors import InputError
from abduce.formats import boxes, classifiers, coco, rows, yolo
from abduce.formats.folders import entries
from abduce.formats.options import ReadOptions
from abduce.naming import fold, listing
from abduce.tables import SUFFIXES, Table, read_table
from abduce.tables.read import from_records

log = logging.getLogger(__name__)

Paths = str | Path | Sequence[str | Path]

_TRUTH = ("truth", "ground_truth", "annotations", "labels", "gt")
_NOT_MODELS = (*_TRUTH, "images", "classes", "class_map")
_PIECES = (".txt", ".xml")
"""The formats in which one model is many files."""


def read_predictions(paths: Paths, options: ReadOptions | None = None) -> dict[str, Detections]:
    """Each model's predictions, from files, folders of them, or NAME=PATH."""
    options = options or ReadOptions()
    found: dict[str, Detections] = {}
    sources = list(_sources([paths] if isinstance(paths, str | Path) else paths))
    if not sources:
        raise InputError("there are no predictions: give at least one file or folder")
    limits.check(len(sources), limits.MODELS, "models", sources[0][1].parent)
    for name, path, pieces in sources:
        if pieces:
            models = {name: _read_pieces(pieces, options)}
        else:
            models = _read_file(path, options)
            models = {name: models[path.stem]} if list(models) == [path.stem] else models
        for model, own in models.items():
            if model in found:
                raise InputError(
                    f"{found[model].source} and {own.source} are both model {model}; remove one,"
                    " or name them as NAME=PATH"
                )
            found[model] = own
        if (vectors := sidecar(path)).exists():
            if len(models) > 1:
                raise InputError(f"{vectors}: {path} holds several models; give each its own file")
            found[model] = replace(own, embedding=_embeddings(vectors, own))
        limits.check(sum(map(len, found.values())), limits.ROWS, "detections", path)
    names = options.categories
    # Beside YOLO text, a list that counts from 0 is YOLO's: other files keep their own ids.
    if names and not (0 in names and any(own.positional for own in found.values())):
        found = {
            model: replace(own, categories=own.categories or names) for model, own in found.items()
        }
    return found


def sidecar(path: Path) -> Path:
    """Where the embeddings of a file, or of a folder of files, are kept."""
    path = path.resolve() if path.name in ("", "..") else path
    return path.with_name(f"{path.stem if path.suffix.lower() in SUFFIXES else path.name}.npy")


def _embeddings(path: Path, found: Detections) -> Array:
    try:
        vectors = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, OverflowError, SyntaxError) as error:
        raise InputError(
            f"{path}: is not an array of numbers as numpy.save writes it ({error})"
        ) from None
    if vectors.shape[:1] != (len(found),):
        count = len(vectors) if vectors.ndim else 0
        raise InputError(
            f"{path}: has {count} rows, but {found.source} has {len(found)} detections"
        )
    return vectors


def _pieces(folder: Path) -> list[Path]:
    """The text or XML files of a folder, or of the `labels` folder in it."""
    found = entries(folder, ".xml") or entries(folder, ".txt")
    if (folder / "labels").is_dir():
        return entries(folder / "labels", ".txt") or found
    return found if yolo.label_files(found) or (folder / "classes.txt") in found else []


def _folder_name(folder: Path) -> str:
    folder = folder.resolve() if folder.name in ("", "..", "labels") else folder
    return folder.parent.name if folder.name == "labels" else folder.name


def _sources(paths: Sequence[str | Path]) -> Iterator[tuple[str, Path, list[Path]]]:
    """Each model's name, its file or folder, and the folder's files."""
    loose: dict[Path, list[Path]] = {}
    for given in paths:
        path, name = Path(given), ""
        if not path.exists() and "=" in str(given):
            name, _, rest = str(given).partition("=")
            path = Path(rest)
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            models = _models_in(path / "predictions" if (path / "predictions").is_dir() else path)
            if name and len(models) > 1:
                raise InputError(f"{path}: holds {len(models)} models, so it cannot be {name}")
            yield from ((name or own, place, pieces) for own, place, pieces in models)
        elif path.suffix.lower() in _PIECES and not name:
            loose.setdefault(path.parent, []).append(path)
        elif path.suffix.lower() != ".npy":  # As in `predictions/*`; it is read with its file.
            yield name or path.stem, path, [path] if path.suffix.lower() in _PIECES else []
    yield from ((_folder_name(folder), folder, sorted(files)) for folder, files in loose.items())


def _models_in(folder: Path) -> list[tuple[str, Path, list[Path]]]:
    models: list[tuple[str, Path, list[Path]]] = []
    for path in entries(folder):
        if path.is_dir():
            if fold(path.name) not in _NOT_MODELS and (pieces := _pieces(path)):
                models.append((path.name, path, pieces))
        elif path.suffix.lower() in SUFFIXES and fold(path.stem) not in _NOT_MODELS:
            models.append((path.stem, path, []))
    if not models and (pieces := _pieces(folder)):
        return [(_folder_name(folder), folder, pieces)]
    if not models:
        raise InputError(
            f"{folder}: holds no predictions: a file for each model ({', '.join(SUFFIXES)}), or a"
            " folder of YOLO or VOC files"
        )
    return models


def _read_pieces(files: list[Path], options: ReadOptions) -> Detections:
    from abduce.formats import voc

    if files[0].suffix.lower() == ".xml":
        return voc.read_predictions(files, options)
    if results := voc.result_files(files):
        return voc.read_results(results, options)
    return yolo.read_predictions(files, options)


def _table(path: Path, options: ReadOptions) -> Table | dict:
    """A file as a table, or the content of a COCO dataset file."""
    if path.suffix.lower() != ".json":
        return read_table(path, (*classifiers.NAMES, *options.models, *options.fitted))
    document = coco.load(path)
    return document if coco.is_dataset(document) else from_records(document, str(path))


def _read_file(path: Path, options: ReadOptions) -> dict[str, Detections]:
    if path.suffix.lower() == ".json" and (plain := coco.read_plain_results(path)) is not None:
        return {path.stem: plain}
    table = _table(path, options)
    if isinstance(table, dict):
        return coco.read_scored(table, path, options)
    if table.names and not boxes.has_boxes(table):
        if not classifiers.is_one_model(table, options):
            return classifiers.Ensemble(table, options).predictions()
        if fold(path.stem) in _TRUTH:
            raise rows.NoScores(f"{path}: is named as the truth, and holds no model's predictions")
    return rows.read_detections(table, path.stem, options)


def _find_truth(folder: Path) -> Path | None:
    for name in _TRUTH:
        found = [
            path
            for path in entries(folder)
            if (fold(path.name) == name and path.is_dir())
            or (fold(path.stem) == name and path.suffix.lower() in SUFFIXES)
        ]
        if len(found) > 1:
            raise InputError(
                f"{folder}: either {listing(p.name for p in found)} may be the truth; keep one"
            )
        if found:
            return found[0]
    return None


def read_truth(path: str | Path, options: ReadOptions | None = None) -> Truth:
    """The truth in a dataset file, a table, a folder of VOC or YOLO files, or a labelled folder."""
    path, options = Path(path), options or ReadOptions()
    if path.is_dir() and (inner := _find_truth(path)):
        path = inner
    if path.is_dir() or path.suffix.lower() in _PIECES:
        from abduce.formats import voc

        files = _pieces(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: holds no truth.json, and no VOC or YOLO annotations")
        return (voc if files[0].suffix.lower() == ".xml" else yolo).read_truth(files, options)
    table = _table(path, options)
    if isinstance(table, dict):
        return coco.read_dataset(table, path, options)
    if boxes.has_boxes(table):
        return rows.read_truth(table, options)
    return classifiers.Ensemble(table, options).labels()


def read_labelled(path: str | Path, options: ReadOptions | None = None) -> Labelled:
    """A folder with the truth and the predictions, or a classifier table with a truth column."""
    path, options = Path(path), options or ReadOptions()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    wanted = "a labelled folder has truth.json and predictions/"
    if not path.is_dir():
        table = _table(path, options)
        if isinstance(table, dict) or not table.names or boxes.has_boxes(table):
            raise InputError(f"{path}: is one file of boxes; {wanted}")
        ensemble = classifiers.Ensemble(table, options)
        return Labelled(ensemble.labels(), ensemble.predictions())
    if _find_truth(path) is None:
        raise InputError(f"{path}: has no truth; {wanted}")
    truth = read_truth(path, options)
    images = {**truth.images, **options.images} if options.images else truth.images
    predictions = read_predictions(path, replace(options, images=images))
    if all(key == name for key, name in truth.categories.items()) and not options.class_map:
        truth = _with_predicted_classes(truth, predictions)
    return Labelled(truth, predictions)


def _with_predicted_classes(truth: Truth, predictions: dict[str, Detections]) -> Truth:
    """A truth that lists no classes knows only those it shows; the models may know more."""
    shown = set(map(fold, truth.categories.values()))
    extra: dict[str, str] = {}
    for found in predictions.values():
        if found.categories or found.label.dtype.kind == "O":
            names = {
                fold(n): n for n in sorted(set(rows.class_names(found.label, found.categories)))
            }
            if shown & names.keys():
                extra = {key: name for key, name in names.items() if key not in shown} | extra
    if extra:
        log.warning(
            "%s: has no object of the predicted %s", truth.source, listing(sorted(extra.values()))
        )
    return replace(
        truth, categories={**truth.categories, **{name: name for name in extra.values()}}
    )
