"""Which models and truth the files and folders at some paths hold."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from abduce.formats import unread
from abduce.formats.folders import entries, label_files
from abduce.formats.opening import base_name, suffix
from abduce.formats.options import ReadOptions
from abduce.formats.tables import SUFFIXES
from abduce.scene.naming import fold, listing
from abduce.support.errors import InputError
from abduce.support.files import note_model_folder
from abduce.support.outputs.places import TRUTH

log = logging.getLogger(__name__)

_NOT_MODELS = (*TRUTH, "images", "classes", "class_map", "masks", "img1")
PIECES = (".txt", ".xml")
"""The formats in which one model may be many files."""


class ModelFiles(NamedTuple):
    """One model, or one table of models."""

    name: str
    path: Path
    pieces: Sequence[Path] = ()
    """Its files, if it has one for each image, class or video."""
    maybe_video: bool = False
    """It was found beside others like it, which could also be one model's videos."""


def sidecar(path: Path) -> Path:
    """Where the embeddings of a file, or of a folder of files, are kept."""
    path = path.resolve() if path.name in ("", "..") else path
    one_file = suffix(path) in (*SUFFIXES, ".txt")
    return path.with_name(f"{base_name(path) if one_file else path.name}.npy")


def split_name(given: str | Path) -> tuple[str, Path]:
    """The two parts of NAME=PATH; a plain path has no name."""
    if Path(given).exists() or "=" not in str(given):
        return "", Path(given)
    name, _, path = str(given).partition("=")
    return name, Path(path)


def is_predictions(given: str | Path) -> bool:
    """Whether this is a file or NAME=PATH, which cannot be a model's folder."""
    name, path = split_name(given)
    return bool(name) or path.is_file()


def pieces_in(folder: Path, options: ReadOptions, role: str = "det") -> list[Path]:
    """The files of one model or truth in a folder, or in the `labels` folder in it.

    MOTChallenge keeps each video's in VIDEO/det/det.txt and VIDEO/gt/gt.txt, as `role` says.
    """
    if (folder / "labels").is_dir() and (inner := entries(folder / "labels", ".txt")):
        return inner
    if annotations := entries(folder, ".xml"):
        return annotations
    if not (texts := entries(folder, ".txt")):
        return sorted(folder.glob(f"*/{role}/{role}.txt"))
    from abduce.formats import kinds

    if results := kinds.results_among(texts):
        return results
    if labels := label_files(texts):
        return [] if kinds.kind_of_all(labels, options) == kinds.Kind.OTHER else texts
    return texts if folder / "classes.txt" in texts else []


def _are_tables(files: Sequence[Path], options: ReadOptions) -> bool:
    """Whether these text files are tables, whose rows name their images."""
    from abduce.formats import kinds

    return kinds.kind_of_all(label_files(files), options) == kinds.Kind.TABLE


def _folder_name(folder: Path) -> str:
    folder = folder.resolve() if folder.name in ("", "..", "labels") else folder
    return folder.parent.name if folder.name == "labels" else folder.name


def sources(paths: Sequence[str | Path], options: ReadOptions) -> list[ModelFiles]:
    """The models at these paths. Whatever else is there is named in a message."""
    found: list[ModelFiles] = []
    loose: dict[Path, list[Path]] = {}
    seen: list[Path] = []
    for name, path in map(split_name, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            folder = path / "predictions" if (path / "predictions").is_dir() else path
            models = _models_in(
                folder,
                options,
                whole=bool(name) or (len(paths) > 1 and len(entries(folder, ".txt")) == 1),
            )
            if name and len(models) > 1:
                models = [_one_of_tables(folder, models, name, options)]
            found += (model._replace(name=name or model.name) for model in models)
            seen += _contents(folder, models)
        elif suffix(path) == ".npy":  # As in `predictions/*`; it is read with its file.
            seen.append(path)
        elif suffix(path) not in PIECES or (name and _are_tables([path], options)):
            unread.refuse_other_data([path])
            found.append(ModelFiles(name or base_name(path), path))
        elif name:
            found.append(ModelFiles(name, path, [path]))
        else:
            loose.setdefault(path.parent, []).append(path)
    for folder, files in loose.items():
        if _are_tables(files, options):
            found += (ModelFiles(base_name(path), path) for path in label_files(files))
        else:
            found.append(ModelFiles(_folder_name(folder), folder, sorted(files)))
        seen += files
    read = [file for model in found for file in label_files(model.pieces) or [model.path]]
    unread.report(seen, read + [sidecar(model.path) for model in found], "predictions")
    return found


def _one_of_tables(
    folder: Path, models: list[ModelFiles], name: str, options: ReadOptions
) -> ModelFiles:
    files = [model.path for model in models if not model.pieces]
    if len(files) < len(models) or not _for_one_image(files[0], options):
        raise InputError(f"{folder}: holds {len(models)} models, so it cannot be {name}")
    return ModelFiles(name, folder, files)


def _for_one_image(file: Path, options: ReadOptions) -> bool:
    from abduce.formats import single

    return single.is_for_one_image(file, options)


def _models_in(folder: Path, options: ReadOptions, *, whole: bool) -> list[ModelFiles]:
    """With `whole`, tables of text are the videos of one model, and not a model each."""
    note_model_folder(folder)
    paths = [path for path in entries(folder) if _stem(path) not in _NOT_MODELS]
    files = [path for path in paths if suffix(path) in SUFFIXES and not path.is_dir()]
    models = [ModelFiles(base_name(path), path) for path in files]
    folders = [path for path in paths if path.is_dir()]
    models += (ModelFiles(p.name, p, own) for p in folders if (own := pieces_in(p, options)))
    texts = label_files([path for path in paths if suffix(path) == ".txt"])
    if texts and (models or not whole) and _are_tables(texts, options):
        from abduce.formats.kinds import Kind, kind_of

        tables = [path for path in texts if kind_of(path, options) in (Kind.TABLE, Kind.EMPTY)]
        doubtful = len(tables) > 1 and not (
            models or options.columns or folder.name == "predictions"
        )
        models += (ModelFiles(base_name(path), path, (), doubtful) for path in tables)
    if not models and (pieces := pieces_in(folder, options)):
        return [ModelFiles(_folder_name(folder), folder, pieces)]
    alone = not models
    for path in sorted(set(folders) - {model.path for model in models}):
        tables = entries(path, *SUFFIXES) if alone or folder.name == "predictions" else []
        if alone and len(tables) == 1 and not _for_one_image(tables[0], options):
            models.append(ModelFiles(path.name, tables[0]))
        elif tables and _for_one_image(tables[0], options):
            models.append(ModelFiles(path.name, path, tables))
    unread.refuse_other_data(paths, [model.name for model in models])
    if not models:
        others = f"; it has {listing(path.name for path in entries(folder))}" if paths else ""
        raise InputError(
            f"{folder}: holds no predictions: a file for each model ({', '.join(SUFFIXES)}), or a"
            f" folder of YOLO, VOC, KITTI or MOTChallenge files{others}"
        )
    return sorted(models, key=lambda model: model.path)


def _stem(path: Path) -> str:
    return fold(path.name if path.is_dir() else base_name(path))


def _contents(folder: Path, models: Sequence[ModelFiles]) -> list[Path]:
    """What a user may expect to be read as predictions, in a folder and in its models' folders."""
    homes = {file.parent for model in models for file in model.pieces or [model.path]}
    found = entries(folder)
    if folder.name != "predictions":
        found = [path for path in found if _stem(path) not in _NOT_MODELS]
    return found + [path for home in sorted(homes - {folder}) for path in entries(home)]


def find_truth(folder: Path) -> Path | None:
    paths = [p for p in entries(folder) if p.is_dir() or suffix(p) in (*SUFFIXES, ".txt")]
    # labels.txt is as a rule a list of classes.
    paths = [path for path in paths if _stem(path) in TRUTH and path.name.lower() != "labels.txt"]
    for name in TRUTH:
        found = [path for path in paths if _stem(path) == name]
        if len(found) > 1:
            raise InputError(
                f"{folder}: either {listing(p.name for p in found)} may be the truth; keep one"
            )
        if found:
            if others := [path.name for path in paths if path != found[0]]:
                log.warning("%s: the truth is %s, not %s", folder, found[0].name, listing(others))
            return found[0]
    return None


def truth_pieces(path: Path, options: ReadOptions) -> list[Path]:
    """The files of a truth that is not one table or dataset file."""
    if not path.is_dir():
        return [path] if suffix(path) in PIECES and not _are_tables([path], options) else []
    files = pieces_in(path, options, "gt")
    if (path / "gt.txt") in files:
        files = [path / "gt.txt"]
    if not files:
        raise InputError(
            f"{path}: holds no truth.json, and no VOC, YOLO, KITTI, DOTA or MOTChallenge labels"
        )
    unread.report(entries(files[0].parent), label_files(files), "truth")
    return files
