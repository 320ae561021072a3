"""Read predictions and truth in whichever format they have.

Plain COCO results are the usual case, so every other reader is imported only when it is needed.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import layout
from abduce.formats.folders import LABELLED
from abduce.formats.opening import base_name, suffix
from abduce.formats.options import ReadOptions
from abduce.formats.renumbering import renumbered
from abduce.formats.results import read_plain_results
from abduce.scene.classes import report_sections
from abduce.scene.data import Array, Detections, Labelled, Truth
from abduce.scene.naming import class_names, fold, listing
from abduce.support import limits
from abduce.support.errors import InputError
from abduce.support.files import note_read

log = logging.getLogger(__name__)

Paths = str | Path | Sequence[str | Path]


def read_predictions(paths: Paths, options: ReadOptions | None = None) -> dict[str, Detections]:
    """Each model's predictions, from files, folders of them, or NAME=PATH."""
    options = options or ReadOptions()
    found = _read_models([paths] if isinstance(paths, str | Path) else paths, options)
    report_sections(options.class_map, sorted({*found, *options.fitted}))
    return found


def _read_models(paths: Sequence[str | Path], options: ReadOptions) -> dict[str, Detections]:
    found: dict[str, Detections] = {}
    sources = layout.sources(paths, options)
    if not sources:
        raise InputError("there are no predictions: give at least one file or folder")
    for name, path, pieces, _ in sources:
        if pieces:
            from abduce.formats import many

            models = {name: many.read_predictions(pieces, options)}
        else:
            models = _read_file(path, options)
            models = (
                {name: models[base_name(path)]} if list(models) == [base_name(path)] else models
            )
        # Only now, since a fault in the first file may be why there seem to be so many.
        limits.check(len(sources), limits.MODELS, "models", path.parent)
        for model, own in models.items():
            if model in found:
                raise InputError(
                    f"{found[model].source} and {own.source} are both model {model}; remove one,"
                    " or name them as NAME=PATH"
                )
            found[model] = own
        if (vectors := layout.sidecar(path)).exists():
            if len(models) > 1:
                raise InputError(f"{vectors}: {path} holds several models; give each its own file")
            found[model] = replace(own, embedding=_embeddings(vectors, own))
        limits.check(sum(map(len, found.values())), limits.ROWS, "detections", path)
    if videos := [source for source in sources if source.maybe_video]:
        from abduce.formats.videos import check_one_video

        check_one_video([found[source.name] for source in videos], videos[0].path.parent)
    found = {model: renumbered(own, options) for model, own in found.items()}
    names = options.categories
    # Beside YOLO text, a list that counts from 0 is YOLO's: other files keep their own ids.
    if names and not (0 in names and any(own.positional for own in found.values())):
        found = {
            model: replace(own, categories=own.categories or names) for model, own in found.items()
        }
    return found


def _embeddings(path: Path, found: Detections) -> Array:
    note_read(path)
    try:
        vectors = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # numpy passes on whatever parsing the header raises.
        raise InputError(
            f"{path}: is not an array of numbers as numpy.save writes it ({error})"
        ) from None
    if vectors.shape[:1] != (len(found),):
        count = len(vectors) if vectors.ndim else 0
        raise InputError(
            f"{path}: has {count} rows, but {found.source} has {len(found)} detections"
        )
    return vectors


def _read_file(path: Path, options: ReadOptions) -> dict[str, Detections]:
    if suffix(path) == ".json" and (plain := read_plain_results(path)) is not None:
        return {base_name(path): plain}
    from abduce.formats import single

    return single.read_predictions(path, options)


def read_truth(path: str | Path, options: ReadOptions | None = None) -> Truth:
    """The truth in a dataset file, a table, a folder of annotations, or a labelled folder."""
    path, options = Path(path), options or ReadOptions()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return _read_truth((path.is_dir() and layout.find_truth(path)) or path, options)


def _read_truth(path: Path, options: ReadOptions) -> Truth:
    if files := layout.truth_pieces(path, options):
        from abduce.formats import many

        return many.read_truth(files, options)
    from abduce.formats import single

    return single.read_truth(path, options)


def read_labelled(path: str | Path, options: ReadOptions | None = None) -> Labelled:
    """A folder with the truth and the predictions, or a classifier table with a truth column."""
    path, options = Path(path), options or ReadOptions()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        from abduce.formats import single

        truth, predictions = single.read_labelled(path, options)
        return Labelled(
            truth, {name: renumbered(own, options) for name, own in predictions.items()}
        )
    if (inner := layout.find_truth(path)) is None:
        raise InputError(f"{path}: has no truth; {LABELLED}")
    truth = _read_truth(inner, options)
    images = {**truth.images, **options.images} if options.images else truth.images
    predictions = _read_models([path], replace(options, images=images))
    if all(key == name for key, name in truth.categories.items()) and not options.class_map:
        truth = _with_predicted_classes(truth, predictions)
    return Labelled(truth, predictions)


def _with_predicted_classes(truth: Truth, predictions: dict[str, Detections]) -> Truth:
    """A truth that lists no classes knows only those it shows; the models may know more."""
    shown = set(map(fold, truth.categories.values()))
    extra: dict[str, str] = {}
    for found in predictions.values():
        if found.categories or found.label.dtype.kind == "O":
            names = {fold(n): n for n in sorted(set(class_names(found.label, found.categories)))}
            if shown & names.keys():
                extra = {key: name for key, name in names.items() if key not in shown} | extra
    if extra:
        log.warning(
            "%s: has no object of the predicted %s", truth.source, listing(sorted(extra.values()))
        )
    return replace(
        truth, categories={**truth.categories, **{name: name for name in extra.values()}}
    )
