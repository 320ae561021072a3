"""Text files of words in columns, as YOLO and VOC results are."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from abduce.formats.tables import Table
from abduce.formats.tables.numbers import SEPARATOR
from abduce.support import limits
from abduce.support.files import read_text
from abduce.support.progress import progress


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
