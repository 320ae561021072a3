"""What the formats with a file for each image or class share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from abduce import limits
from abduce.data import Id
from abduce.errors import InputError
from abduce.files import read_text, replacing_folder
from abduce.progress import progress
from abduce.tables import Table
from abduce.tables.numbers import SEPARATOR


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
        self._texts: dict[int, list[str]] = defaultdict(list)
        self.by_length: dict[int, list[int]] = defaultdict(list)
        """The rows that have each number of words."""
        for place, file in enumerate(progress(files, "reading")):
            limits.check_size(file)
            for number, line in enumerate(read_text(file).split("\n"), 1):
                if (words := line.split()) and not words[0].startswith("#"):
                    self.by_length[len(words)].append(len(self.file))
                    self.file.append(place)
                    self.line.append(number)
                    self._texts[len(words)].append(line)
            limits.check(len(self.file), limits.ROWS, "rows", file.parent)

    def where(self, row: int) -> str:
        return f"{self.files[self.file[row]]}, line {self.line[row]}"

    def table(self, names: Sequence[str]) -> Table:
        """Take out the lines with as many words as there are `names`."""
        rows = self.by_length[len(names)]
        words = " ".join(self._texts.pop(len(names))).replace(SEPARATOR, "\ufffd").split()
        columns = {name: SEPARATOR.join(words[n :: len(names)]) for n, name in enumerate(names)}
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
