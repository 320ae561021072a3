"""Text files of words in columns, as YOLO and VOC results are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats.opening import base_name, read_text
from abduce.formats.tables import Table
from abduce.formats.tables.numbers import SEPARATOR
from abduce.scene.data import Array
from abduce.scene.naming import id_array
from abduce.support import limits
from abduce.support.errors import InputError
from abduce.support.progress import progress


class Lines:
    """The words on each line of many text files."""

    def __init__(self, files: Sequence[Path], skip: tuple[str, ...] = ()) -> None:
        """Lines that start with # or with any of `skip` are left out."""
        self.files = files
        self.file: list[int] = []
        self.line: list[int] = []
        self._texts: dict[int, list[str]] = defaultdict(list)
        self.by_length: dict[int, list[int]] = defaultdict(list)
        """The rows that have each number of words."""
        for place, file in enumerate(progress(files, "reading")):
            for number, line in enumerate(read_text(file).split("\n"), 1):
                if (words := line.split()) and not words[0].startswith(("#", *skip)):
                    self.by_length[len(words)].append(len(self.file))
                    self.file.append(place)
                    self.line.append(number)
                    self._texts[len(words)].append(line)
            limits.check(len(self.file), limits.ROWS, "rows", file.parent)

    def where(self, row: int) -> str:
        return f"{self.files[self.file[row]]}, line {self.line[row]}"

    def texts(self, length: int) -> list[str]:
        """The lines that have this many words."""
        return self._texts[length]

    def images(self) -> Array:
        """Each row's image, where a file is named after one."""
        return id_array([base_name(file) for file in self.files])[np.array(self.file, np.intp)]

    def joined(self, forms: Sequence[Sequence[str]], what: str) -> Table:
        """All lines as one table. Each of `forms` names the words of the lines of its length."""
        by_length = {len(names): names for names in forms}
        columns: dict[str, Array] = {}
        for length, rows in self.by_length.items():
            if length not in by_length:
                raise InputError(
                    f"{self.where(rows[0])}: has {length} values, but {what} has"
                    f" {' or '.join(map(str, by_length))}"
                )
        for length, rows in self.by_length.items():
            table = self.table(by_length[length])
            if len(self.by_length) == 1:
                return replace(table, source=str(self.files[0].parent))
            for name in table.names:
                cells = columns.setdefault(name, np.full(len(self.file), "", object))
                cells[rows] = table.cells(name)
        cells_of = {name: list(columns.get(name, ())) for name in columns or forms[0]}
        source, places = str(self.files[0].parent), range(len(self.file))
        return Table(source, cells_of, places, typed=False, place=self.where)

    def table(self, names: Sequence[str]) -> Table:
        """Take out the lines with as many words as there are `names`."""
        rows = self.by_length[len(names)]
        words = " ".join(self._texts.pop(len(names))).replace(SEPARATOR, "\ufffd").split()
        columns = {name: SEPARATOR.join(words[n :: len(names)]) for n, name in enumerate(names)}
        return Table("", columns, rows, typed=False, place=lambda row: self.where(rows[row]))
