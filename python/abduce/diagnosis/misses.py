"""Tallies of where a model misses what the others agree on: which classes, and which images."""

from collections.abc import Iterator

import numpy as np

from abduce.diagnosis.faults import fault
from abduce.diagnosis.inquiry import Inquiry, Row
from abduce.diagnosis.sample import Sample, rows_on, spread
from abduce.diagnosis.trials import FOUND, SILENT, UNTRIED, WRONG, trials
from abduce.program.language.terms import LARGEST, held, term
from abduce.scene.data import Array, Scene

_OUTCOMES = {FOUND: "found", WRONG: "wrong", SILENT: "silent"}
_WORTH = np.array([0, -1.5, 1, 1])
"""What each outcome adds to a stretch's case."""
_SHORTEST, _MOST_STRETCHES, _WINDOW = 5, 8, 128
_FEWEST_PREDICTIONS = 50
"""A model that says less than this is not asked why it leaves a class out."""


def ask_about_stretches(inquiry: Inquiry) -> None:
    sample = inquiry.sample
    if sample.scene.box is None or not sample.pairs:
        return
    outcomes, ids = trials(sample), sample.scene.image_ids

    def ends(first: int, last: int) -> tuple[int | str, int | str]:
        return held(ids[[first]].item()), held(ids[[last]].item())

    repeats = [_repeats(sample, model, sample.images) for model in range(len(sample.names))]
    for model in sample.models:
        name, own = sample.names[model], outcomes[model].copy()
        for low, high in _runs(
            repeats[model] & ~np.all([repeats[n] for n in sample.partners(model)], 0)
        ):
            span = ends(*_whole_repeat(sample, model, sample.images[low]))
            found, tried = _counts(trials(sample, loosely=True)[model, low : high + 1])
            inquiry.add("repeated_stretch/5", [(name, *map(term, span), found, tried)])
            inquiry.evidence[model, fault("stuck_on", *span)] = (
                f"they show what another model is surest of on {found} of {tried} images"
            )
            if 2 * found < tried:
                own[low : high + 1] = UNTRIED
        stretches = list(_missed(own.copy()))
        rest = own.copy()
        for low, high in stretches:
            rest[low : high + 1] = UNTRIED
        for low, high in stretches:
            span = ends(_edge(sample, model, low, -1), _edge(sample, model, high, 1))
            counts = *_counts(own[low : high + 1]), *_counts(rest)
            inquiry.add("missed_stretch/7", [(name, *map(term, span), *counts)])
            inquiry.evidence[model, fault("useless_on", *span)] = _finding(inquiry, *counts)


def ask_about_coverage(inquiry: Inquiry) -> None:
    """Classes that a model leaves out, kinds of image that it fails on, and failure on all."""
    sample, scene = inquiry.sample, inquiry.sample.scene
    inquiry.add("unsaid_class/3", _unsaid(inquiry))
    if scene.box is None or not sample.pairs:
        return
    outcomes = trials(sample)
    images = [term(held(key)) for key in scene.image_ids[sample.images].tolist()]
    inquiry.add("image_property/3", properties(scene, sample.images))
    for model, place in np.argwhere(outcomes[: len(sample.models)] != UNTRIED).tolist():
        outcome = _OUTCOMES[outcomes[model, place]]
        inquiry.add("image_trial/3", [(sample.names[model], images[place], outcome)])
    for model in sample.models:
        found, wrong = (int(np.sum(outcomes[model] == own)) for own in (FOUND, WRONG))
        inquiry.evidence[model, "useless"] = _finding(inquiry, found, found + wrong)
    for name, _, text, *counts in inquiry.rows("finds_less/7") if scene.image_info else ():
        inquiry.evidence[sample.names.index(name), text] = _finding(inquiry, *map(int, counts))


def _finding(inquiry: Inquiry, found: int, tried: int, *elsewhere: int) -> str:
    what = "a true object" if inquiry.sample.has_truth else "what the others agree on"
    rest = ", and elsewhere on {} of {}".format(*elsewhere) if elsewhere else ""
    return f"it finds {what} on {found} of {tried} images{rest}"


def properties(scene: Scene, images: Array) -> Iterator[Row]:
    """The user's attributes, rounded to whole numbers, and each image's shape."""
    for number in images.tolist() if scene.image_info else ():
        if (info := scene.image_info.get(number)) is None:
            continue
        values: dict[str, object] = dict(info.attributes)
        if info.width and info.height:
            values = {"shape": "portrait" if info.height > info.width else "landscape"} | values
        image = term(held(scene.image_ids[[number]].item()))
        for name, value in values.items():
            if isinstance(value, str):
                yield image, term(name), term(value)
            elif isinstance(value, int | float | np.number) and abs(float(value)) <= LARGEST:
                yield image, term(name), round(float(value))


def _unsaid(inquiry: Inquiry) -> Iterator[Row]:
    sample, scene = inquiry.sample, inquiry.sample.scene
    said = sample.said
    unsaid = (said == 0) & said.any(axis=0) & (said.sum(axis=1) >= _FEWEST_PREDICTIONS)[:, None]
    if not unsaid[: len(sample.models)].any():
        return
    sure = np.zeros_like(said)
    for model in [len(sample.models)] if sample.has_truth else sample.models:
        rows = sample.rows_of(model)
        labels = scene.label[rows][scene.score[rows] >= sample.sure[model]]
        sure[model] = np.bincount(labels, None, len(scene.classes))
    if scene.box is None and not sample.has_truth:  # One that has collapsed gives a class to all.
        sure[sure.argmax(axis=0), np.arange(len(scene.classes))] = 0
    most, keenest = sure.max(axis=0), sure.argmax(axis=0)
    for model, label in np.argwhere((unsaid & (most > 0))[: len(sample.models)]).tolist():
        yield sample.names[model], inquiry.class_term(label), int(most[label])
        inquiry.evidence[model, fault("does_not_cover", scene.classes[label])] = (
            f"{inquiry.who(keenest[label])} has {most[label]:,} of {scene.classes[label]}"
        )


def _counts(outcomes: Array) -> tuple[int, int]:
    return int(np.count_nonzero(outcomes == FOUND)), int(np.count_nonzero(outcomes != UNTRIED))


def _missed(outcomes: Array) -> Iterator[tuple[int, int]]:
    """The stretches of the sample with the most misses beyond their finds, the worst first."""
    worth = _WORTH[outcomes]
    for _ in range(_MOST_STRETCHES):
        sums = np.append(0, worth.cumsum())
        gains = sums - np.minimum.accumulate(sums)
        if gains[stop := int(gains.argmax())] < _SHORTEST:
            return
        low = stop - int(sums[stop::-1].argmin())
        yield low, stop - 1
        worth[low:stop] = -len(worth)


def _edge(sample: Sample, model: int, place: int, way: int) -> int:
    """The scene's image at which a stretch ends, from where it ends in the sample.

    A chance find can end it early there, so the search starts a few images to either side.
    """
    images, last = sample.images, len(sample.scene.image_ids) - 1
    inner, outer = place - 2 * way, place + 6 * way
    low = images[np.clip(inner, 0, len(images) - 1)]
    high = images[outer] if 0 <= outer < len(images) else last * (way > 0)
    while True:
        window = low + way * spread(abs(high - low) + 1, _WINDOW)
        part = sample.on(np.sort(window))
        outcomes = trials(part, loosely=True)[model, ::way]
        sums = _WORTH[outcomes].cumsum()
        end = len(sums) - 1 - int(sums[::-1].argmax())
        if abs(high - low) < _WINDOW:
            return int(window[end])
        low, high = window[max(end - 2, 0)], window[min(end + 4, len(window) - 1)]


def _repeats(sample: Sample, model: int, images: Array) -> Array:
    """Whether the model's boxes on each image but the first are those of the one before."""
    assert sample.scene.box is not None
    first, stop = rows_on(sample.scene, model, images)
    rows = np.array([first, stop - 1]).clip(0, len(sample.scene) - 1)
    marks = np.hstack([*sample.scene.box[rows], (stop - first)[:, None]])
    return (marks[1:] == marks[:-1]).all(axis=1) & (stop > first)[1:]


def _runs(repeats: Array) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2)
    long = edges[edges[:, 1] - edges[:, 0] + 1 >= _SHORTEST]
    yield from map(tuple, long[np.argsort(long[:, 0] - long[:, 1])[:_MOST_STRETCHES]].tolist())


def _whole_repeat(sample: Sample, model: int, image: int) -> tuple[int, int]:
    """The first and last of the images around this one that have the same boxes."""
    breaks = np.flatnonzero(~_repeats(sample, model, np.arange(len(sample.scene.image_ids))))
    ends = np.concatenate([[-1], breaks, [len(sample.scene.image_ids) - 1]])
    after = ends.searchsorted(image)
    return int(ends[after - 1]) + 1, int(ends[after])
