"""KITTI: a file for each image, or for tracking a file for each video, with 2D and 3D boxes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import rows
from abduce.formats.lines import Lines
from abduce.formats.tables import Table
from abduce.formats.videos import bounded

log = logging.getLogger(__name__)

_OBJECT = (
    *("label", "truncated", "occluded", "alpha", "left", "top", "right", "bottom"),
    *("height_3d", "width_3d", "length_3d", "x_3d", "y_3d", "z_3d", "rotation_y"),
)
_TRACKED = ("frame_id", "track_id", *_OBJECT)
_UNLABELLED = "DontCare"


def read_table(files: Sequence[Path], *, scored: bool) -> Table:
    lines = Lines(files)
    table = lines.joined([_OBJECT, (*_OBJECT, "score")], "a KITTI line")
    return _finished(replace(table, columns={**table.columns, "image": lines.images()}), scored)


def is_tracking(table: Table) -> bool:
    if len(table.names) - len(_TRACKED) not in (0, 1):
        return False
    first = rows.subset(table, np.arange(1))
    words = [bool(np.isnan(first.numbers(name)[0])) for name in first.names]
    return words == [place == 2 for place in range(len(words))]


def from_tracking(table: Table, *, scored: bool) -> Table:
    columns = dict(zip((*_TRACKED, "score"), table.columns.values(), strict=False))
    return _finished(replace(table, columns=columns, named=True), scored)


def is_kitti(table: Table) -> bool:
    return set(_OBJECT) <= set(table.names)


def _finished(table: Table, scored: bool) -> Table:
    if not (scored and "score" in table.columns):
        return table
    if (region := np.array(table.texts("label"), object) == _UNLABELLED).any():
        log.info("%s: left out %d %s regions", table.source, region.sum(), _UNLABELLED)
        table = rows.subset(table, np.flatnonzero(~region))
    score = bounded(table.numbers("score", required=True), table.source)
    return replace(table, columns={**table.columns, "score": score})


def with_regions(table: Table) -> Table:
    """In KITTI's truth, a region that was not labelled is a crowd of every class."""
    if not is_kitti(table):
        return table
    label = np.array(table.texts("label"), object)
    objects, regions = np.flatnonzero(label != _UNLABELLED), np.flatnonzero(label == _UNLABELLED)
    classes = np.array(sorted(set(label[objects])), object)
    table = rows.subset(table, np.append(objects, regions.repeat(len(classes))))
    label = np.append(label[objects], np.tile(classes, len(regions)))
    crowd = (np.arange(len(label)) >= len(objects)).astype(np.int64)
    return replace(table, columns={**table.columns, "label": label, "iscrowd": crowd})
