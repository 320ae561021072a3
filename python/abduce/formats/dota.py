"""DOTA's truth: a file for each image, and a line with four corners for each object."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from abduce.formats import boxes
from abduce.formats.kinds import DOTA_HEAD
from abduce.formats.lines import Lines
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table

log = logging.getLogger(__name__)

_OBJECT = (*boxes.POLYGON, "label")


def read_table(files: Sequence[Path], options: ReadOptions) -> Table:
    """The enclosing rectangles, which are the truth of DOTA's task for upright boxes."""
    lines = Lines(files, DOTA_HEAD)
    table = lines.joined([_OBJECT, (*_OBJECT, "difficult")], "a DOTA line")
    corners = boxes.stacked(table, boxes.POLYGON)
    if not boxes.oriented_allowed(options) and boxes.is_turned(corners).any():
        log.info("%s: read the oriented boxes as their enclosing rectangles", table.source)
    columns = {"image": lines.images(), "label": table.columns["label"]}
    columns["bbox"] = boxes.from_polygons(corners)
    if "difficult" in table.columns:  # The tool that cuts images into tiles marks cut objects 2.
        columns["difficult"] = ["1" if text == "2" else text for text in table.texts("difficult")]
    return replace(table, columns=columns)
