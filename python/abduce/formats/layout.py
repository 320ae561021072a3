"""Which models and truth the files and folders at some paths hold."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from abduce.formats.folders import entries
from abduce.formats.tables import SUFFIXES
from abduce.scene.naming import fold, listing
from abduce.support.errors import InputError
from abduce.support.files import note_model_folder
from abduce.support.outputs.places import TRUTH

CLASS_LISTS = ("classes.txt", "classes.names", "obj.names", "data.yaml", "dataset.yaml")
LABELLED = "a labelled folder has truth.json and predictions/"
_NOT_MODELS = (*TRUTH, "images", "classes", "class_map")
PIECES = (".txt", ".xml")
"""The formats in which one model is many files."""


def sidecar(path: Path) -> Path:
    """Where the embeddings of a file, or of a folder of files, are kept."""
    path = path.resolve() if path.name in ("", "..") else path
    return path.with_name(f"{path.stem if path.suffix.lower() in SUFFIXES else path.name}.npy")


def label_files(files: Sequence[Path]) -> list[Path]:
    skipped = (*CLASS_LISTS, "readme.txt", "license.txt")
    return [file for file in files if file.name.lower() not in skipped]


def pieces_in(folder: Path) -> list[Path]:
    """The text or XML files of a folder, or of the `labels` folder in it."""
    found = entries(folder, ".xml") or entries(folder, ".txt")
    if (folder / "labels").is_dir():
        return entries(folder / "labels", ".txt") or found
    return found if label_files(found) or (folder / "classes.txt") in found else []


def _folder_name(folder: Path) -> str:
    folder = folder.resolve() if folder.name in ("", "..", "labels") else folder
    return folder.parent.name if folder.name == "labels" else folder.name


def sources(paths: Sequence[str | Path]) -> Iterator[tuple[str, Path, list[Path]]]:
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
        elif path.suffix.lower() in PIECES and not name:
            loose.setdefault(path.parent, []).append(path)
        elif path.suffix.lower() != ".npy":  # As in `predictions/*`; it is read with its file.
            yield name or path.stem, path, [path] if path.suffix.lower() in PIECES else []
    yield from ((_folder_name(folder), folder, sorted(files)) for folder, files in loose.items())


def _models_in(folder: Path) -> list[tuple[str, Path, list[Path]]]:
    note_model_folder(folder)
    models: list[tuple[str, Path, list[Path]]] = []
    for path in entries(folder):
        if path.is_dir():
            if fold(path.name) not in _NOT_MODELS and (pieces := pieces_in(path)):
                models.append((path.name, path, pieces))
        elif path.suffix.lower() in SUFFIXES and fold(path.stem) not in _NOT_MODELS:
            models.append((path.stem, path, []))
    if not models and (pieces := pieces_in(folder)):
        return [(_folder_name(folder), folder, pieces)]
    if not models:
        raise InputError(
            f"{folder}: holds no predictions: a file for each model ({', '.join(SUFFIXES)}), or a"
            " folder of YOLO or VOC files"
        )
    return models


def find_truth(folder: Path) -> Path | None:
    for name in TRUTH:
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
