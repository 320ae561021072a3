"""Which tool's lines a text file holds, by its name and its first lines."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import islice
from pathlib import Path

from abduce.formats import rows
from abduce.formats.nested import STRINGS
from abduce.formats.opening import base_name, read_text, suffix
from abduce.formats.options import ReadOptions
from abduce.formats.tables import header_key
from abduce.formats.tables.numbers import is_number

RESULT_FILE = re.compile(r"(?:(?:comp\d.*?_)?det_[a-z]+\d*|task[12])_(.+)", re.IGNORECASE)
DOTA_HEAD = ("imagesource:", "gsd:")
_FIRST_LINES = 20


class Kind(Enum):
    VOC = "VOC annotations"
    VOC_RESULTS = "VOC results"
    YOLO = "YOLO text"
    YOLO_CLASSES = "YOLO's classification text"
    KITTI = "KITTI labels"
    DOTA = "DOTA labels"
    LISTED = "rows for one image, as --columns names them"
    TABLE = "a table"
    """The rows name their images, so one file is enough for a model."""
    EMPTY = "nothing"
    OTHER = "other text"


_FORMS = {
    Kind.KITTI: re.compile("wn{14,15}"),
    Kind.DOTA: re.compile("n{8}wn?"),
    Kind.YOLO_CLASSES: re.compile("nw+"),
    Kind.TABLE: re.compile("nnwn{14,15}"),
}
"""By a line's numbers (n) and words (w). The last is KITTI's form for tracking."""


def kind_of(file: Path, options: ReadOptions) -> Kind:
    if suffix(file) != ".txt":
        return Kind.VOC if suffix(file) == ".xml" else Kind.TABLE
    if RESULT_FILE.fullmatch(base_name(file)):
        return Kind.VOC_RESULTS
    filled = (found[0].strip() for found in re.finditer(r"[^\s].*", read_text(file)))
    lines = list(islice((line for line in filled if line[0] != "#"), _FIRST_LINES))
    if not lines:
        return Kind.EMPTY
    if lines[0].startswith(DOTA_HEAD):
        return Kind.DOTA
    if any(map(_is_header, lines)):
        return Kind.TABLE
    kinds = (_line_kind(line, options) for line in lines)
    return next((kind for kind in kinds if kind != Kind.OTHER), Kind.OTHER)


def _is_header(line: str) -> bool:
    known = set(map(header_key, (*rows.NAMES, *STRINGS)))
    for cells in re.split(r"[,;|\t]", line), line.split():
        hits = sum(header_key(cell) in known for cell in cells)
        if hits >= 2 and (hits * 2 >= len(cells) or "\t" in line or cells != line.split()):
            return not any(map(is_number, cells))
    return False


def _line_kind(line: str, options: ReadOptions) -> Kind:
    words = line.split()
    form = "".join("n" if is_number(word) and word[-1] != "," else "w" for word in words)
    for kind, pattern in _FORMS.items():
        if pattern.fullmatch(form) and (
            kind != Kind.YOLO_CLASSES or re.match(r"[01]\.\d\d ", line)
        ):
            return kind
    cells = words if form.count("n") >= 4 else re.split(r"[,;|\t]", line)
    if sum(is_number(cell.strip('" ')) for cell in cells) < 4:
        return Kind.OTHER
    if "w" not in form and len(words) > 4 and all(_is_fraction(word) for word in words[1:5]):
        return Kind.YOLO if options.task or len(options.columns) != len(words) else _listed(options)
    if options.columns:
        return _listed(options)
    return Kind.YOLO if form in ("nnnn", "nnnnn", "nnnnnn") and "\t" not in line else Kind.TABLE


def _listed(options: ReadOptions) -> Kind:
    named = set(map(header_key, options.columns)) & set(map(header_key, rows.IMAGE[:-1]))
    return Kind.TABLE if named else Kind.LISTED


def _is_fraction(word: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(?:[01]?[.,]\d*|[01]|.*[eE](?:-\d+|\+?0+))", word))


def kind_of_all(files: Iterable[Path], options: ReadOptions) -> Kind:
    """The kind of the first file that shows one."""
    found = Kind.OTHER
    for file in files:
        kind = kind_of(file, options)
        if kind not in (Kind.EMPTY, Kind.OTHER):
            return kind
        found = kind if kind == Kind.EMPTY else found
    return found


def results_among(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if RESULT_FILE.fullmatch(base_name(file))]
