"""What the numbers on a line of YOLO text are, which differs by task.

After the class come a box (detect), a box and key points (pose), four corners (obb) or an outline
(segment); then a score, if it was saved; then a track's id, if the objects were tracked.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abduce.formats import boxes
from abduce.formats.lines import Lines
from abduce.formats.options import ReadOptions
from abduce.formats.rows import NoScores
from abduce.formats.tables.numbers import parse
from abduce.formats.ultralytics import Stated
from abduce.support.errors import InputError

OVERHANG = 2
NOT_FRACTIONS = (
    "YOLO text has a class number and then fractions of the image, not pixels. For other lines,"
    " name the values with --columns, such as image,x,y,width,height,score (VOC result files are"
    " called comp4_det_test_CLASS.txt)"
)
_MEANINGS = {
    "detect": "a box",
    "pose": "a box and key points",
    "obb": "an oriented box's corners",
    "segment": "an outline",
}
_SAMPLE = 50
_TAILS = (("score",), ("score", "track_id"), (), ("track_id",))


class Form(NamedTuple):
    task: str
    tail: tuple[str, ...]
    """What follows the shape."""

    def __str__(self) -> str:
        tail = " and ".join(f"a {name.replace('_', ' ')}" for name in self.tail)
        return _MEANINGS[self.task] + f" with {tail}" * bool(tail)


def _fits(form: Form, lengths: Sequence[int], point_values: int | None) -> bool:
    sizes = {length - 1 - len(form.tail) for length in lengths}
    if form.task == "segment":  # Labelling tools put plain boxes among the outlines.
        return all(size >= 4 and size % 2 == 0 for size in sizes) and max(sizes) > 4
    if len(sizes) > 1:
        return False
    if form.task == "pose":
        rest = min(sizes) - 4
        return rest == point_values if point_values else rest > 1 and 0 in (rest % 2, rest % 3)
    return sizes == {4 if form.task == "detect" else 8}


def _possible(lines: Lines, point_values: int | None) -> list[Form]:
    """The forms that fit every line. A track's id is a whole number that comes once in a frame."""
    last = [
        (lines.file[row], text.rsplit(None, 1)[-1])
        for length, rows in lines.by_length.items()
        for row, text in zip(rows, lines.texts(length), strict=True)
    ]
    whole = [word for _, word in last if word.isdecimal() and len(word) < 16]
    tracked = len(whole) == len(last) and len(set(last)) == len(last)
    past_one = any(word.lstrip("0") not in ("", "1") for word in whole)
    forms = [Form(task, tail) for task in _MEANINGS for tail in _TAILS]
    return [
        form
        for form in forms
        if _fits(form, list(lines.by_length), point_values)
        and (tracked or "track_id" not in form.tail)
        # In a truth, 2 says that a key point is visible.
        and (not (past_one and tracked) or "track_id" in form.tail or form == Form("pose", ()))
    ]


def _likely(forms: list[Form], lines: Lines, options: ReadOptions) -> list[Form]:
    """Where no task is stated, one key point is no pose, and --oriented speaks for four corners."""
    length = min(lines.by_length)
    corners = [form for form in forms if form.task == "obb"]
    if corners and boxes.oriented_allowed(options):
        return corners
    return [form for form in forms if form.task != "pose" or length - len(form.tail) > 8]


def _best_poses(forms: list[Form], lines: Lines) -> list[Form]:
    """A point has two numbers or three, so lengths fit several forms; but it lies in its box."""
    sample = lines.texts(min(lines.by_length))[:_SAMPLE]
    values = np.array([[parse(word, ".") for word in text.split()] for text in sample])

    def inside(form: Form, width: int) -> float:
        rest = values[:, 5 : values.shape[1] - len(form.tail)]
        if rest.shape[1] % width:
            return 0
        points = rest.reshape(len(rest), -1, width)[..., :2]
        near = (np.abs(points - values[:, None, 1:3]) <= values[:, None, 3:5] * 0.6).all(axis=2)
        return float((near | ~points.any(axis=2)).mean())

    merits = [max(inside(form, 2), inside(form, 3)) for form in forms]
    return [form for form, merit in zip(forms, merits, strict=True) if merit >= max(merits) - 0.1]


def find_form(lines: Lines, stated: Stated, options: ReadOptions, *, scored: bool) -> Form:
    """The one reading that fits every line, the task, and whether scores are wanted."""
    if not lines.file:
        return Form("detect", ("score",) * scored)
    first = lines.texts(next(iter(lines.by_length)))[0]
    if any(abs(parse(word, ".")) > OVERHANG for word in first.split()[1:5]):
        raise InputError(f"{lines.where(0)}: {NOT_FRACTIONS}")
    options.used.add("task")
    forms = _possible(lines, stated.point_values)
    if not scored:
        forms = [form for form in forms if "score" not in form.tail]
    if options.task == "track":
        forms = [form for form in forms if "track_id" in form.tail] or forms
    chosen = None if options.task == "track" else options.task
    # Plain boxes may lie beside the files of another task.
    plain = [form for form in forms if form.task == "detect"]
    if task := chosen or stated.task:
        own = [form for form in forms if form.task == task]
        scoreless = scored and not any("score" in form.tail for form in own)
        forms = (plain if scoreless else []) or own or plain or ([] if chosen else forms)
    if not task or any(form.task != task for form in forms):
        forms = _likely(forms, lines, options)
    if not forms:
        raise _unfitting(lines, task, scored)
    if len(forms) > 1 and {form.task for form in forms} == {"pose"}:
        forms = _best_poses(forms, lines)
    if scored and "score" not in {name for form in forms for name in form.tail}:
        after = "a track's id but no" if all(form.tail for form in forms) else "no"
        raise NoScores(f"{lines.where(0)}: has {after} score at its end; save with save_conf=True")
    if len({form.task for form in forms}) > 1:
        ways = {form.task: form for form in reversed(forms)}
        raise InputError(
            f"{lines.where(0)}: could be "
            + ", or ".join(f"{form} (--task {task})" for task, form in reversed(ways.items()))
            + "; say which, with that option or with `task:` in data.yaml"
            + " (--oriented stands for obb too)" * ("obb" in ways)
        )
    task = forms[0].task
    if forms[0].tail == ("score",) and Form(task, ("track_id",)) in forms and not chosen:
        raise InputError(
            f"{lines.where(0)}: the last value may be a score (--task {task}) or a track's id"
            " (--task track; for scores too, save with save_conf=True)"
        )
    return next(form for form in forms if ("score" in form.tail) == scored)


def _unfitting(lines: Lines, task: str | None, scored: bool) -> InputError:
    """Names a line of the rarest length, which is the likeliest to be at fault."""
    length = min(reversed(lines.by_length), key=lambda length: len(lines.by_length[length]))
    where = lines.where(lines.by_length[length][0])
    if task not in (None, "detect"):
        return InputError(f"{where}: has {length} values, which does not fit the task {task}")
    if len(lines.by_length) > 1:
        usual = max(lines.by_length.keys() - {length}, key=lambda n: len(lines.by_length[n]))
        return InputError(f"{where}: has {length} values, where other lines have {usual}")
    layout = "class cx cy width height" + " score" * scored
    return InputError(f"{where}: has {length} values, not {5 + scored} ({layout})")
