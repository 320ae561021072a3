"""MOTChallenge: `frame, id, left, top, width, height, confidence`, and up to three more."""

import configparser
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import rows
from abduce.formats.opening import base_name, read_text
from abduce.formats.tables import Table
from abduce.formats.videos import bounded
from abduce.scene.data import Array, Id, ImageInfo
from abduce.support import limits
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_START = ("frame_id", "track_id", "left", "top", "width", "height")
_PEDESTRIAN = 1
_DISTRACTORS = (2, 6, 7, 8, 12)
"""Riders, their vehicles, people who keep still, look-alikes and reflections."""


def _column(table: Table, place: int) -> Array:
    return table.numbers(table.names[place], required=True)


def _whole(values: Array) -> bool:
    return bool(((values % 1 == 0) & (np.abs(values) < 2**53)).all())


def fits(table: Table) -> bool:
    """Whether the columns are MOTChallenge's, by the -1 that marks those it does not use."""
    count = len(table.names)
    if not 7 <= count <= 10:
        return False
    frame, track, last = (table.numbers(table.names[place]) for place in (0, 1, -1))
    # A cell with no number is named once the columns are known.
    sound = ~np.isnan(frame + track + last)
    if sound.mean() < 0.5:
        return False
    frame, track, last = frame[sound], track[sound], last[sound]
    if not (_whole(frame) and _whole(track)):
        return False
    if (track == -1).all() or (count > 7 and (last == -1).all()):
        return True
    once = len(np.unique(frame + 1j * track)) == len(frame)
    in_world = count == 10 and not last.any() and not _whole(table.numbers(table.names[7]))
    return once and (in_world or _is_truth(table))


def _is_truth(table: Table) -> bool:
    """Nine columns that end in a flag, a class and the share that is visible."""
    if len(table.names) != 9:
        return False
    flag, label, seen = map(table.numbers, table.names[6:])
    return bool(
        np.isin(flag, (0, 1)).all() and _whole(label) and not ((seen < 0) | (seen > 1)).any()
    )


def _start(table: Table) -> dict[str, Array]:
    columns = {name: _column(table, place) for place, name in enumerate(_START)}
    return columns | {name: columns[name].astype(np.int64) for name in _START[:2]}


def _classes(table: Table) -> Array:
    """The eighth column is the class, unless it is unused or a place in the world."""
    if len(table.names) > 7 and (len(table.names) < 10 or (_column(table, 8) == -1).all()):
        label = _column(table, 7)
        if _whole(label) and (label >= 0).all():
            return label.astype(np.int64)
    return np.full(len(table), _PEDESTRIAN)


def as_predictions(table: Table) -> Table:
    if _is_truth(table) or base_name(Path(table.source)) == "gt":
        raise rows.NoScores(f"{table.source}: is MOTChallenge's truth, with no scores")
    columns, score, label = _start(table), _column(table, 6), _classes(table)
    if (columns["track_id"] == -1).all():
        del columns["track_id"]
    if (label != _PEDESTRIAN).any():
        columns["class_id"] = label
    columns["score"] = np.ones(len(score)) if (score == -1).all() else bounded(score, table.source)
    return replace(table, columns=columns, named=True)


def as_truth(table: Table) -> Table:
    """Rows flagged 0 are not counted. A box on a distractor counts neither way."""
    columns, counted, label = _start(table), _column(table, 6) != 0, _classes(table)
    columns["difficult"] = (~counted).astype(np.int64)
    if (label[counted] != _PEDESTRIAN).any():
        return replace(table, columns=columns | {"class_id": label}, named=True)
    keep = counted | np.isin(label, _DISTRACTORS)
    table = replace(table, columns=columns, named=True)
    if keep.all():
        return table
    log.info("%s: left out %d rows that MOTChallenge does not count", table.source, (~keep).sum())
    return rows.subset(table, np.flatnonzero(keep))


def frames(file: Path) -> dict[Id, ImageInfo]:
    """Every frame of the video, if VIDEO/seqinfo.ini describes it."""
    path = file.absolute().parent.parent / "seqinfo.ini"
    if not path.is_file():
        return {}
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(path, limits.MARKUP_BYTES))
        count, width, height = (
            parser.getint("Sequence", key) for key in ("seqLength", "imWidth", "imHeight")
        )
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    limits.check(count, limits.ROWS, "frames", path)
    return dict.fromkeys(range(1, count + 1), ImageInfo(None, width, height))
