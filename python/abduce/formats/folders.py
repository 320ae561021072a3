"""What the formats with a file for each image or class share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from abduce.formats.opening import suffix
from abduce.scene.data import Id
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind, replacing_folder

CLASS_LISTS = ("classes.txt", "classes.names", "obj.names", "data.yaml", "dataset.yaml")
LABELLED = "a labelled folder has truth.json and predictions/"
_NOTES = re.compile(r"(readme|license|licence)([._-].*)?\.txt", re.IGNORECASE)


def entries(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's content, or its files of some kinds, without hidden files and lock files."""
    found = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return [path for path in found if not suffixes or suffix(path) in suffixes]


def label_files(files: Sequence[Path]) -> list[Path]:
    """Without the lists of classes and the notes that tools put among the labels."""
    return [f for f in files if f.name.lower() not in CLASS_LISTS and not _NOTES.fullmatch(f.name)]


def write_folder(path: Path, texts: Mapping[str, str], kind: OutputKind) -> None:
    with replacing_folder(path, kind) as draft:
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8")


def file_names(names: Iterable[Id], pattern: str, folder: Path) -> list[str]:
    """`pattern` filled with each name, which must stay a file of its own inside `folder`."""
    files: dict[str, str] = {}
    for name in map(str, names):
        file = pattern.format(name)
        if set(name) & set('/\\:*?"<>|') or not name.isprintable() or file.startswith((".", "~$")):
            raise InputError(
                f"{folder}: {name!r} cannot be part of a file name; use another format"
            )
        if file.casefold() in files:
            raise InputError(f"{folder}: two files would be called {file}; use another format")
        files[file.casefold()] = file
    return list(files.values())
