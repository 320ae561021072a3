"""What the formats with a file for each image or class share."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from abduce import limits
from abduce.data import Id
from abduce.errors import InputError
from abduce.files import read_text, replacing_folder
from abduce.progress import progress
from abduce.tables import Table


def entries(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's content, or its files of some kinds, without hidden files and lock files."""
    found = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return [path for path in found if not suffixes or path.suffix.lower() in suffixes]


class Lines:
    """The words on each line of many text files."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self.file: list[int] = []
        self.line: list[int] = []
        self.words: list[list[str]] = []
        for place, file in enumerate(progress(files, "reading")):
            limits.check_size(file)
            for number, line in enumerate(read_text(file).split("\n"), 1):
                if (words := line.split()) and not words[0].startswith("#"):
                    self.file.append(place)
                    self.line.append(number)
                    self.words.append(words)
            limits.check(len(self.words), limits.ROWS, "rows", file.parent)

    def where(self, row: int) -> str:
        return f"{self.files[self.file[row]]}, line {self.line[row]}"

    def by_length(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, words in enumerate(self.words):
            rows.setdefault(len(words), []).append(row)
        return rows

    def table(self, rows: list[int], names: Sequence[str]) -> Table:
        """Lines with as many words as there are `names`."""
        cells = zip(*(self.words[row] for row in rows), strict=True)
        columns = {name: list(column) for name, column in zip(names, cells, strict=True)}
        return Table("", columns, rows, typed=False, place=lambda row: self.where(rows[row]))


def write_folder(path: Path, texts: Mapping[str, str]) -> None:
    with replacing_folder(path, ".checksum") as draft:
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
