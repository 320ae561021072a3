"""Finding the few readings of a model's boxes that are worth a full tally. The rules judge them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from heapq import nlargest
from itertools import chain, compress, product
from typing import TYPE_CHECKING

import numpy as np

from abduce.diagnosis.faults import Reading, fault, kind_of
from abduce.diagnosis.mending import BY_IMAGE, MOVING, true_boxes, written_on
from abduce.diagnosis.resizing import resizings
from abduce.diagnosis.sample import edges_of, iou_of, spread, surest_rows
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array
from abduce.scene.parts import image_sizes

if TYPE_CHECKING:
    from abduce.diagnosis.boxes import Views

_GLANCE, _CLOSE_LOOK, _RIVALS = 96, 768, 12
"""On so many images, the model's surest box is held against so many of the other's."""
_PARTNERS = 3
_WORTH_A_LOOK, _NEARLY_BEST, _RUINED = 0.02, 0.03, 0.42
"""In mean IoU: the least gain, how far behind the best one may be, and what two faults leave."""
_SOLVED = 0.87
"""The search ends at this part of the best agreement between two models as written."""


def proposals(views: "Views", doubtful: Sequence[tuple[int, int]]) -> dict[int, list[Reading]]:
    """The dearer searches run only for a pair that the cheaper ones leave far apart."""
    sample, search = views.sample, _Search(views, _GLANCE)
    found = defaultdict[int, list[Reading]](list)
    ways = [way for pair in doubtful for way in (pair, pair[::-1]) if way[0] in sample.models]
    written = {way: search.glance(*way, [()])[0] for way in {*ways, *sample.pairs}}
    ways.sort(key=lambda way: (written[way], way))
    enough = max(_SOLVED * max(written.values()), 0.6)

    def best(model: int, other: int) -> float:
        return search.glance(model, other, [(), *found[model]]).max()

    def is_solved(model: int, other: int) -> bool:
        return bool(best(model, other) > max(enough, written[model, other] + _WORTH_A_LOOK))

    def is_open(model: int, other: int) -> bool:
        """Whether the two hardly meet, or meet a little better under a reading that is not it."""
        now = max(best(model, other), best(other, model))
        if model in solved or (other in solved and best(other, model) > _RUINED):
            return False
        return now < _RUINED or written[model, other] + 2 * _WORTH_A_LOOK < now < enough

    for step in (search.simple, search.combined, partial(search.by_image, enough)):
        tries = dict.fromkeys(sample.models, 0)
        for model, other in ways:
            if not is_solved(model, other) and tries[model] < _PARTNERS:
                tries[model] += 1
                found[model] += [r for r in step(model, other) if r not in found[model]]
        solved = {model for model, other in ways if is_solved(model, other)}
        ways = [way for way in ways if is_open(*way)]
    return {model: found[model] for model in sample.models}


class _Search:
    def __init__(self, views: "Views", images: int) -> None:
        self.views, self.scene = views, views.sample.scene
        self.images = spread(len(ids := self.scene.image_ids), images)
        self.sizes = image_sizes(self.scene, self.images)
        self.forms: list[Reading] = [(f"box_form({name})",) for name in views.guide.forms]
        gaps = ids.dtype.kind == "i" and ids[-1] - ids[0] >= len(ids)
        steps = [step for step in views.guide.offsets if 2 * abs(step) < len(ids)]
        self.offsets: list[list[Reading]] = [
            [(fault(kind, step),) for step in steps] for kind in MOVING[: 1 + gaps]
        ]
        self.surest, self.rivals = cache(self._surest), cache(self._rivals)

    @cached_property
    def closer(self) -> "_Search":
        return _Search(self.views, _CLOSE_LOOK)

    def _boxes(self, rows: Array) -> Array:
        assert self.scene.box is not None
        return np.where(rows[..., None] >= 0, self.scene.box[rows], np.nan)

    def _surest(self, model: int, reading: Reading) -> Array:
        """Images × 4: the model's surest box, or NaN."""
        scene, moves = self.scene, tuple(text for text in reading if kind_of(text) in MOVING)
        if moves != reading:
            box = self.surest(model, moves)
            return true_boxes(scene, model, reading, self.views.guide.forms, box, self.images)
        rows = surest_rows(scene, model, written_on(scene, reading, self.images), 1)[:, 0]
        return self._boxes(np.where(scene.score[rows] >= self.views.sample.sure[model], rows, -1))

    def _rivals(self, model: int) -> Array:
        return self._boxes(surest_rows(self.scene, model, self.images, _RIVALS))

    def glance(self, model: int, other: int, readings: Sequence[Reading]) -> Array:
        """For each reading, the mean IoU of the model's surest boxes with the other's closest."""
        own = np.array([self.surest(model, reading) for reading in readings])
        ratio = iou_of(edges_of(own)[..., None], edges_of(self.rivals(other))[:, None])
        closest = np.nan_to_num(np.fmax.reduce(ratio, axis=2))
        return closest.sum(axis=1) / ((~np.isnan(own[..., 0])).sum(axis=1) + 2)

    def _best(self, model: int, other: int, readings: Sequence[Reading]) -> Reading:
        return readings[int(self.glance(model, other, readings).argmax())] if readings else ()

    def simple(self, model: int, other: int) -> list[Reading]:
        """A form or an offset, a resizing, or the best of the former with a resizing."""
        plain = [self._best(model, other, own) for own in [self.forms, *self.offsets]]
        return self._kept(model, other, plain, [(), self._best(model, other, [(), *plain])])

    def combined(self, model: int, other: int) -> list[Reading]:
        """Any two of a form, an offset and a resizing."""
        pairs = ([a + b for a, b in product(self.forms, own)] for own in self.offsets)
        plain = [self._best(model, other, own) for own in pairs]
        return self._kept(model, other, plain, [*self.forms, *chain(*self.offsets)])

    def by_image(self, enough: float, model: int, other: int) -> list[Reading]:
        """These fit each image apart, so they must do far better than on the wrong images."""
        if other not in self.views.sample.models or not np.isnan(self.sizes).any():
            return []
        allies = {n: self.glance(n, other, [()])[0] for n in self.views.sample.models if n != model}
        allies = {n: seen for n, seen in allies.items() if seen >= _SOLVED * enough}
        names = sorted(
            self.scene.models[n] for n in nlargest(_PARTNERS + 1, allies, allies.__getitem__)
        )
        padded, scaled = (tuple(fault(kind, name) for name in names) for kind in BY_IMAGE[::-1])
        sides = (np.sqrt(np.abs(self.surest(m, ())[:, 2:].prod(axis=1))) for m in (model, other))
        ratios = np.sort(next(sides) / next(sides))
        if not names or not (known := np.count_nonzero(ratios > 0)):
            return []
        gain = SCALE * ratios[ratios > 0][known // 2]
        for step in (0.02, 0.006):
            gains = np.rint(gain * (1 + step * np.arange(-2, 3))).clip(1, 1e9).astype(int).tolist()
            boxed = [(fault("scaled", own, own), *padded) for own in gains]
            gain = gains[self.glance(model, other, boxed).argmax()]
        tried = [padded, (fault("scaled", gain, gain), *padded), scaled]
        astray = (fault("images_late", len(self.scene.image_ids) // 2),)
        chance = self.glance(model, other, [astray + reading for reading in tried])
        seen = self.glance(model, other, tried)
        return list(compress(tried, (seen >= enough) & (seen > chance + _RUINED / 2)))

    def _kept(
        self, model: int, other: int, plain: list[Reading], bases: Sequence[Reading]
    ) -> list[Reading]:
        """The best of the `plain` readings, and of the `bases` with a resizing."""
        resized = {
            own: base for base in dict.fromkeys(bases) for own in self._resized(model, other, base)
        }
        written, *seen = self.glance(model, other, [(), *(tried := [*plain, *resized])])
        if max(seen) < written + _WORTH_A_LOOK:
            return []
        search = self
        if (winner := tried[np.argmax(seen)]) in resized and max(seen) > _RUINED:
            search = self.closer
            tried = [*plain, *search._resized(model, other, resized[winner])]
            written, *seen = search.glance(model, other, [(), *tried])
        # Of one kind, the simplest comes first, and gives way only to one that is clearly closer.
        best: dict[tuple[str, ...], tuple[float, Reading]] = {}
        for reading, closeness in zip(tried, seen, strict=True):
            kinds = tuple(map(kind_of, reading))
            if kinds not in best or closeness > best[kinds][0] + 0.003:
                best[kinds] = closeness, reading
        least = max(written + _WORTH_A_LOOK, max(seen) - _NEARLY_BEST)
        return [reading for closeness, reading in best.values() if closeness >= least]

    def _resized(self, model: int, other: int, base: Reading) -> list[Reading]:
        found = resizings(self.surest(model, base), self.rivals(other), self.sizes)
        return [base + reading for reading in found]
