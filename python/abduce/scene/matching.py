"""Which boxes show the same thing: overlaps, matching to the truth, and grouping into objects.

Boxes are (x, y, width, height) rows. Where `box` is None the rows are a classifier's, and all
rows of one item overlap fully.
"""

from collections.abc import Iterator

import numpy as np

from abduce.scene.data import Array, Targets

MATCH_IOU = 0.5
_BATCH = 1 << 18
"""Candidate pairs tested at once: few enough to stay in the processor's cache."""


def intersection(first: Array, second: Array) -> Array:
    """The common area of boxes, row by row."""
    low = np.maximum(first[:, :2], second[:, :2])
    high = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    sides = np.maximum(high - low, 0)
    return sides[:, 0] * sides[:, 1]


def area(box: Array) -> Array:
    return box[:, 2] * box[:, 3]


def in_fractions(box: Array | None) -> bool:
    """Whether the boxes are measured in fractions of the image, not in pixels."""
    return box is not None and len(box) > 0 and bool(box.max() <= 2)


def iou(first: Array, second: Array) -> Array:
    """Intersection over union, row by row."""
    common = intersection(first, second)
    return common / (area(first) + area(second) - common)


def spans(start: Array, stop: Array) -> tuple[Array, Array]:
    """Every (i, j) with start[i] <= j < stop[i]."""
    length = stop - start
    owner = np.arange(len(start)).repeat(length)
    return owner, np.arange(len(owner)) + (stop - length.cumsum())[owner]


def _batched_spans(start: Array, stop: Array) -> Iterator[tuple[Array, Array]]:
    total = (stop - start).cumsum()
    if not len(total) or total[-1] <= _BATCH:
        yield spans(start, stop)
        return
    cuts = total.searchsorted(np.arange(_BATCH, total[-1], _BATCH))
    for low, high in zip([0, *cuts], [*cuts, len(start)], strict=True):
        owner, other = spans(start[low:high], stop[low:high])
        yield owner + low, other


def overlaps(image: Array, box: Array, least: float) -> tuple[Array, Array, Array]:
    """Each pair of boxes on one image that meet with IoU >= `least`, once, and that IoU."""
    if not len(image):
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    # Sweep from left to right. Complex numbers sort by real and then imaginary part.
    edge = image + 1j * box[:, 0]
    order = np.lexsort((box[:, 0], image))
    edge = edge[order]
    left, top, width, height = box.take(order, axis=0).T.copy()
    right, bottom, size = left + width, top + height, width * height
    reach = edge.searchsorted(edge + 1j * width * (1.001 - least), "right")
    found = []
    for one, other in _batched_spans(np.arange(1, len(order) + 1), reach):
        tall = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
        near = np.flatnonzero(tall > height[one] * least * 0.999)
        one, other = one[near], other[near]
        common = tall[near] * (np.minimum(right[one], right[other]) - left[other])
        ratio = common / (size[one] + size[other] - common)
        keep = np.flatnonzero((ratio >= least) & (ratio > 0))
        found.append((order[one[keep]], order[other[keep]], ratio[keep]))
    return _joined(found)


def _joined(batches: list[tuple[Array, Array, Array]]) -> tuple[Array, Array, Array]:
    if len(batches) == 1:
        return batches[0]
    first, second, ratios = map(np.concatenate, zip(*batches, strict=True))
    return first, second, ratios


def target_overlaps(
    image: Array, box: Array | None, targets: Targets, least: float = MATCH_IOU
) -> tuple[Array, Array, Array]:
    """Each (row, target) on one image with overlap >= `least`, and that overlap.

    As in COCO, the overlap with a crowd is the share of the box that lies inside it. As in VOC,
    that with a difficult object is their IoU.
    """
    region = targets.crowd if targets.difficult is None else targets.crowd & ~targets.difficult
    order = targets.image.argsort(kind="stable")
    ordered = targets.image[order]
    found = []
    for row, place in _batched_spans(
        np.searchsorted(ordered, image), np.searchsorted(ordered, image, side="right")
    ):
        target, ratio = order[place], np.ones(len(row))
        if box is not None and targets.box is not None:
            common = intersection(box[row], targets.box[target])
            union = area(box[row]) + area(targets.box[target]) - common
            ratio = common / np.where(region[target], area(box[row]), union)
        keep = ratio >= least
        found.append((row[keep], target[keep], ratio[keep]))
    return _joined(found)


def best_of(group: Array, *keys: Array) -> Array:
    """The index of each group's row with the lowest keys (then the first), in group order."""
    order = np.lexsort((*reversed(keys), group))
    return order[starts(group[order])]


def starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    return _begins(ordered).nonzero()[0]


def runs(ordered: Array) -> tuple[Array, Array]:
    """Those starts, and the number of each row's run."""
    begins = _begins(ordered)
    return begins.nonzero()[0], begins.cumsum() - 1


def _begins(ordered: Array) -> Array:
    begins = np.empty(len(ordered), bool)
    begins[:1], begins[1:] = True, ordered[1:] != ordered[:-1]
    return begins


def match(
    image: Array, label: Array, box: Array | None, score: Array, targets: Targets
) -> tuple[Array, Array]:
    """COCO's matching at IoU 0.5: each row's target or -1, and the rows that count neither way.

    In falling order of score, each box takes the free target of its class that it overlaps most.
    """
    row, target, ratio = target_overlaps(image, box, targets)
    same = label[row] == targets.label[target]
    crowd = targets.crowd[target].astype(bool)
    ignored = np.zeros(len(image), bool)
    if targets.complete is not None:
        ignored = ~np.isin((image.astype(np.int64) << 32) + label, targets.complete @ [1 << 32, 1])
    ignored[row[same & crowd]] = True
    row, target, ratio = (column[same & ~crowd] for column in (row, target, ratio))
    order = np.lexsort((-target, -ratio, row, -score[row]))
    row, target = row[order], target[order]
    matched = np.full(len(image), -1)
    taken = np.zeros(len(targets.image), bool)
    while len(row):
        # A pair that comes first both for its row and for its target is what the greedy pass takes.
        settled = np.intersect1d(starts(row), np.unique(target, return_index=True)[1])
        matched[row[settled]] = target[settled]
        taken[target[settled]] = True
        free = (matched[row] < 0) & ~taken[target]
        row, target = row[free], target[free]
    return matched, ignored & (matched < 0)


def leaders(priority: Array, first: Array, second: Array) -> Array:
    """Greedy suppression: a row leads unless it is paired with a leader of higher priority.

    Of two equals, the earlier row has it.
    """
    gap = priority[second] - priority[first]
    upper = np.where((gap > 0) | ((gap == 0) & (second < first)), second, first)
    lower = first + second - upper
    leads = np.ones(len(priority), bool)
    while len(upper):
        waiting = np.zeros(len(priority), bool)
        waiting[lower] = True
        leads[lower[~waiting[upper]]] = False
        unsettled = np.flatnonzero(leads[upper] & leads[lower])
        upper, lower = upper[unsettled], lower[unsettled]
    return leads


def gather(leads: Array, first: Array, second: Array, closeness: Array) -> Array:
    """Each row's leader: itself, or the closest one that it is paired with."""
    if not len(first):
        return np.arange(len(leads))
    mixed = np.flatnonzero(leads[first] != leads[second])
    first, second, closeness = first[mixed], second[mixed], closeness[mixed]
    head = np.where(leads[first], first, second)
    member = first + second - head
    closest = np.zeros(len(leads))
    np.maximum.at(closest, member, closeness)
    best = closeness == closest[member]
    leader = np.where(leads, np.arange(len(leads)), len(leads))
    np.minimum.at(leader, member[best], head[best])
    return leader


def group(image: Array, box: Array | None, priority: Array, least: float) -> Array:
    """Each row's object number, with no truth used and whatever the labels.

    Boxes lead in falling order of priority, and the rest join the leader that they overlap most.
    """
    if box is None:
        return np.unique(image, return_inverse=True)[1]
    first, second, ratio = overlaps(image, box, least)
    leads = leaders(priority, first, second)
    heads = np.flatnonzero(leads)
    number = np.empty(len(image), np.intp)
    number[heads[image[heads].argsort(kind="stable")]] = np.arange(len(heads))
    return number[gather(leads, first, second, ratio)]
