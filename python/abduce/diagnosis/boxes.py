"""Tallies of how closely each two models' boxes agree, as written and under other readings."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from abduce.diagnosis.faults import BOXES, Reading
from abduce.diagnosis.habits import box_misfit
from abduce.diagnosis.inquiry import Inquiry
from abduce.diagnosis.mending import true_boxes, written_on
from abduce.diagnosis.sample import Boxes, Sample
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array
from abduce.scene.parts import image_sizes

_MATCHED = 0.3
"""Boxes with this IoU are taken to show one thing when their drift is measured."""


def ask_about_boxes(inquiry: Inquiry) -> None:
    sample = inquiry.sample
    if sample.scene.box is None:
        return
    inquiry.add("box_match/5", _as_written(sample))
    number = {name: place for place, name in enumerate(sample.names)}
    doubtful = [(number[m], number[n]) for m, n in inquiry.rows("doubtful_pair/2")]
    proposed = {model: inquiry.known(model, BOXES) for model in sample.models}
    if not doubtful and not any(proposed.values()):
        return
    views = Views(inquiry)
    if doubtful:
        from abduce.diagnosis.box_search import proposals

        for model, found in proposals(views, doubtful).items():
            proposed[model] += [reading for reading in found if reading not in proposed[model]]
    for model, readings in proposed.items():
        inquiry.propose(BOXES, model, readings)
        for place, reading in enumerate(readings, 1):
            _gains(inquiry, views, model, place, reading)
    if offered := inquiry.offered(BOXES):
        every = {model: [(), *proposed.get(model, ())] for model in offered}
        _agreements(inquiry, views, {m: {r: every[m][r] for r in offered[m]} for m in offered})


def _as_written(sample: Sample) -> list[tuple[str, str, int, int, int]]:
    """For each pair, the better of its two directions: one model may simply find less."""
    heard, box, size = sample.hearing, sample.scene.box, len(sample.names)
    assert box is not None
    model, claim = np.nonzero(heard.covered)
    pair, closest = model * size + heard.owner[claim], heard.closest[model, claim]

    def total(values: Array | None, rows: Array | slice = slice(None)) -> Array:
        return np.bincount(pair[rows], values, size * size).reshape(size, size)

    closeness = total(closest) / np.maximum(total(None), 1)
    opens = np.diff(pair * len(sample.images) + heard.place[claim], prepend=-1) != 0
    images = total(opens).astype(int)
    met = np.flatnonzero(closest >= _MATCHED)
    centres = (
        (own[:, :2] + own[:, 2:] / 2).T
        for own in (box[heard.row[claim[met]]], box[heard.match[model[met], claim[met]]])
    )
    ours, theirs = (np.array([total(axis, met) for axis in own]) for own in centres)
    ours, theirs = ours + theirs.transpose(0, 2, 1), theirs + ours.transpose(0, 2, 1)
    drift = np.abs(2 * (ours - theirs) / np.maximum(np.abs(ours + theirs), 1e-9)).max(axis=0)
    found = []
    for m, n in sample.pairs:
        best = max((m, n), (n, m), key=lambda way: closeness[way] * images[way] / (images[way] + 2))
        counts = _whole(closeness[best]), _whole(min(drift[m, n], 1)), int(images[best])
        found += [(sample.names[a], sample.names[b], *counts) for a, b in ((m, n), (n, m))]
    return found


class Views:
    """Each model's boxes on the sample's images, under any reading."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.sample, self.guide = inquiry.sample, inquiry.guide
        self.sizes = image_sizes(self.sample.scene, self.sample.images)
        self.boxes = cache(self._boxes)
        self.confirmed = cache(self._confirmed)

    def _boxes(self, model: int, reading: Reading) -> Boxes:
        sample = self.sample
        if not reading:
            return sample.boxes[model]
        own = sample.boxes_on(model, written_on(sample.scene, reading, sample.images))
        box = true_boxes(
            sample.scene, model, reading, self.guide.forms, own.box, sample.images[own.place]
        )
        return replace(own, box=np.nan_to_num(box))

    def _confirmed(self, model: int, reading: Reading, other: int, its: Reading) -> Array:
        """For each image, the mean IoU of the model's claims with the other's closest boxes."""
        sample, own = self.sample, self.boxes(model, reading)
        claims = sample.claims(model, own)
        claims = claims[sample.said[other, sample.scene.label[own.row[claims]]] > 0]
        place, closest = own.place[claims], np.zeros(len(claims))
        claim, _, ratio = self.boxes(other, its).meeting(place, own.edges[:, claims])
        np.maximum.at(closest, claim, ratio)
        sums, counts = (np.bincount(place, w, len(sample.images)) for w in (closest, None))
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)

    def both_ways(self, model: int, reading: Reading, other: int, its: Reading) -> list[Array]:
        one, two = (model, reading), (other, its)
        return [self.confirmed(*one, *two), self.confirmed(*two, *one)]

    def closeness(self, model: int, reading: Reading, other: int, its: Reading = ()) -> float:
        return _mean(max(self.both_ways(model, reading, other, its), key=_weighed))


def _mean(values: Array) -> float:
    return float(np.nansum(values) / max(np.count_nonzero(~np.isnan(values)), 1))


def _weighed(values: Array) -> float:
    """The mean, less a little if it rests on few images."""
    return float(np.nansum(values) / (np.count_nonzero(~np.isnan(values)) + 2))


def _whole(share: float) -> int:
    return round(SCALE * float(share))


def _gains(inquiry: Inquiry, views: Views, model: int, number: int, reading: Reading) -> None:
    names, best = inquiry.sample.names, 0.0
    for other in inquiry.sample.partners(model):
        ways = (views.both_ways(model, own, other, ()) for own in (reading, ()))
        after, before = max(zip(*ways, strict=True), key=lambda way: _weighed(way[0]))
        if not (images := np.count_nonzero(~np.isnan(after))):
            continue
        written = views.closeness(model, (), other)
        change = (after - np.where(np.isnan(before), written, before))[~np.isnan(after)]
        # One image of doubt is added, so that a few that happen to be alike prove nothing.
        error = np.sqrt(change.var() * images + 0.25) / images
        gain = _mean(after) - written
        fit = sum(map(_mean, views.both_ways(model, reading, other, ()))) / 2
        counts = map(_whole, (_mean(after), gain, error, fit))
        inquiry.add("box_gain/7", [(names[model], number, names[other], *counts)])
        if gain > best:
            best = gain
            inquiry.evidence[model, str(number)] = (
                f"on {images} images, its boxes overlap those of {inquiry.who(other)} by "
                f"{written:.0%} as written, and by {_mean(after):.0%} when read so"
            )


def _agreements(inquiry: Inquiry, views: Views, readings: dict[int, dict[int, Reading]]) -> None:
    sample, names = inquiry.sample, inquiry.sample.names
    for m, n in sample.pairs:
        for (r, one), (s, other) in product(readings[m].items(), readings[n].items()):
            closeness = _whole(views.closeness(m, one, n, other))
            rows = (names[m], r, names[n], s, closeness), (names[n], s, names[m], r, closeness)
            inquiry.add("box_agreement/5", rows)
    for model in sample.models:
        habits = inquiry.habits.get(sample.scene.models[model])
        for number, reading in readings[model].items():
            own = views.boxes(model, reading)
            if inquiry.has_enough:
                misfit = box_misfit(own.box, views.sizes[own.place], habits)
                inquiry.add("reading_misfit/4", [(BOXES, names[model], number, _whole(misfit))])
