"""Check several models' predictions and put them under one numbering."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from abduce.scene.classes import number_classes, truth_numbers
from abduce.scene.data import Array, ClassMap, Detections, Id, ImageInfo, Scene, Targets, Truth
from abduce.scene.naming import id_array, listing, look_up, number_images, stem
from abduce.scene.offsets import check_offsets
from abduce.scene.paths import folders
from abduce.scene.validation import Checked, check_sizes, joined_boxes, joined_scores
from abduce.support import limits
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_NO_ROWS = np.empty(0, np.intp)
_SCORE_STEPS = 2**24


def align(
    predictions: Mapping[str, Detections],
    *,
    categories: Mapping[Id, str] | None = None,
    truth: Truth | None = None,
    class_map: ClassMap | None = None,
    images: Mapping[Id, ImageInfo] | None = None,
) -> Scene:
    """Validate `predictions`, by model name, and number their models, images and classes.

    The classes are `categories` (id to name), or else the truth's, or else those predicted.
    `images` adds file names, sizes and attributes. With `truth`, the scene has exactly the
    labelled images.
    """
    if not predictions:
        raise InputError("there are no predictions: give at least one model")
    limits.check(len(predictions), limits.MODELS, "models", "predictions")
    models = tuple(sorted(predictions))
    sizes = [len(predictions[name]) for name in models]
    total = sum(sizes)
    limits.check(total, limits.ROWS, "detections", "predictions")
    parts = [Checked(name, predictions[name]) for name in models]
    score = joined_scores(parts)
    known = images or {}
    labelled = None
    if truth is not None:
        labelled = Checked("truth", truth)
        known = _described(truth, labelled, known)
    everything = [*parts, labelled] if labelled else parts
    every_box = joined_boxes(everything)
    for part in everything:
        check_sizes(part)
    box = None if every_box is None else every_box[:total]

    if categories is None and truth is not None:
        categories = truth.categories or None
    classes, class_numbers = number_classes(parts, labelled, categories, class_map or {})
    image_ids, image_numbers = number_images(
        [*(p.images for p in everything), list(known)], known, [p.file_names for p in parts]
    )
    _check_folders(everything, image_numbers, image_ids)
    label = _spread([part.label for part in everything], class_numbers)
    image = _spread([part.image for part in everything], image_numbers[:-1])
    model = np.repeat(np.arange(len(models)), sizes)
    row = np.concatenate([np.arange(size) for size in sizes])
    described = image_numbers[-1]

    if truth is not None:
        covered = np.unique(np.array(described + image_numbers[-2], np.intp))
        renumbered = np.full(len(image_ids), -1)
        renumbered[covered] = np.arange(len(covered))
        image, described = renumbered[image], renumbered[described].tolist()
        image_ids = [image_ids[number] for number in covered]

    keep = np.ones(total, bool)

    def leave_out(unwanted: Array, reason: str) -> dict[str, Array]:
        rows = dict.fromkeys(models, _NO_ROWS)
        if unwanted.any():
            unwanted &= keep
            keep[unwanted] = False
            rows = {name: row[unwanted & (model == n)] for n, name in enumerate(models)}
            counts = [f"{name} {len(found):,}" for name, found in rows.items() if len(found)]
            if counts:
                log.warning("skipped %s %s (%s)", f"{unwanted.sum():,}", reason, listing(counts))
        return rows

    targets = None
    if truth is not None and labelled:
        _check_overlap(parts, np.bincount(model, image[:total] >= 0, len(models)), labelled, known)
        true_box = None if every_box is None else every_box[total:]
        targets = _targets(truth, image[total:], label[total:], true_box)
        if truth.complete is not None:
            places = dict(zip(known, described, strict=True))
            numbers = truth_numbers(labelled, classes, class_map or {})
            targets = replace(targets, complete=_complete(truth.complete, places, numbers))
    unlabelled = leave_out(image[:total] < 0, "predictions on images that the truth does not list")
    unmapped = leave_out(label[:total] < 0, "predictions of classes that the class map leaves out")
    skipped = leave_out(~keep if box is None else _flat(box), "boxes of zero or negative size")

    order = _content_order(parts, model, image[:total], label[:total], box, score, row)
    order = order[keep[order]]
    scene = Scene(
        models=models,
        classes=classes.names,
        category_ids=classes.ids,
        image_ids=id_array(image_ids),
        model=model[order],
        image=image[order],
        label=label[order],
        box=None if box is None else box.take(order, axis=0),
        score=score[order],
        row=row[order],
        embeddings={part.name: part.embedding for part in parts if part.embedding is not None},
        attributes={part.name: part.attributes for part in parts},
        skipped=skipped,
        targets=targets,
        unmapped=unmapped,
        unlabelled=unlabelled,
        image_info=dict(zip(described, known.values(), strict=True)),
    )
    check_offsets(scene, parts)
    return scene


def _described(
    truth: Truth, labelled: Checked, images: Mapping[Id, ImageInfo]
) -> Mapping[Id, ImageInfo]:
    """The labelled images, with what `images` adds to the truth's account of them."""
    known = truth.images or dict.fromkeys(labelled.images, ImageInfo())
    if not images:
        return known
    added = look_up(list(known), images)
    return {key: own.completed(more) for (key, own), more in zip(known.items(), added, strict=True)}


def _spread(places: Sequence[Array], numbers: Sequence[Sequence[int]]) -> Array:
    """For every row of every part, the number that its distinct value was given."""
    return np.concatenate([np.array(n, np.intp)[p] for p, n in zip(places, numbers, strict=True)])


def _flat(box: Array) -> Array:
    return np.minimum(box[:, 2], box[:, 3]) <= 0


def _check_overlap(
    parts: Sequence[Checked], covered: Array, truth: Checked, known: Mapping[Id, ImageInfo]
) -> None:
    for part, count in zip(parts, covered, strict=True):
        if part.size and not count:
            listed = [f"{k} ({i.file_name})" if i.file_name else k for k, i in known.items()]
            in_folders = stem(name := str(part.images[0])) != name and folders(name)
            advice = "; to go by the files' names alone, add --ignore-folders" if in_folders else ""
            raise InputError(
                f"{part.source}: none of its images ({listing(part.images, 3)}) is in"
                f" {truth.source}, which lists {listing(listed, 3) or 'no images'}{advice}"
            )


def _check_folders(
    parts: Sequence[Checked], numbers: Sequence[Sequence[int]], image_ids: Sequence[Id]
) -> None:
    """Say so where two files have images of one name, and none of them in common."""
    if not any(isinstance(key, str) and stem(key) != key for key in image_ids):
        return
    seen: dict[str, tuple[int, Id]] = {}
    images = [set(own) for own in numbers]
    for place, part in enumerate(parts):
        for image in part.images:
            other, theirs = seen.setdefault(stem(str(image)), (place, image))
            if other != place and images[other].isdisjoint(images[place]):
                log.warning(
                    "%s in %s and %s in %s are taken for two images; if they are one, add"
                    " --ignore-folders",
                    *(theirs, parts[other].source, image, part.source),
                )
                return


def _content_order(
    parts: Sequence[Checked],
    model: Array,
    image: Array,
    label: Array,
    box: Array | None,
    score: Array,
    row: Array,
) -> Array:
    """Rows by model, image and falling score. Only the ties pay for a sort on all the rest."""
    rank = ((1 - score) * (_SCORE_STEPS - 1)).astype(np.int64)
    key = ((model << 30) + (image + 1)) * _SCORE_STEPS + rank
    order = key.argsort()
    key = key[order]
    same = key[1:] == key[:-1]
    if not same.any():
        return order
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    extras = np.zeros((2, len(rows)))
    for number, part in enumerate(parts):
        if part.embedding is not None or part.attributes:
            own = model[rows] == number
            extras[:, own] = _fingerprints(part, row[rows[own]])
    corners = () if box is None else box[rows].T[::-1]
    order[tied] = rows[np.lexsort((*extras, *corners, label[rows], -score[rows], key[tied]))]
    return order


def _fingerprints(part: Checked, rows: Array) -> Array:
    """Numbers that order rows which differ only in their embedding or attributes."""
    marks = np.zeros((2, len(rows)))
    if part.embedding is not None:
        weights = np.sqrt(np.arange(2, part.embedding.shape[1] + 2))
        marks[0] = np.einsum("ij,j->i", part.embedding[rows], weights)
    for name in sorted(part.attributes):
        values, ranks = np.unique(part.attributes[name][rows].astype(str), return_inverse=True)
        marks[1] = np.unique(marks[1] * len(values) + ranks, return_inverse=True)[1]
    return marks


def _targets(truth: Truth, image: Array, label: Array, box: Array | None) -> Targets:
    source = truth.source or "truth"
    crowd = np.zeros(len(image), bool) if truth.crowd is None else np.asarray(truth.crowd, bool)
    if crowd.shape != image.shape:
        raise InputError(f"{source}: has {len(image)} objects but {crowd.size} crowd flags")
    keep = label >= 0
    if box is not None and (flat := _flat(box)).any():
        log.warning("%s: skipped %d true boxes of zero or negative size", source, flat.sum())
        keep &= ~flat
    order = np.lexsort((crowd, *(() if box is None else box.T[::-1]), label, image))
    order = order[keep[order]]
    difficult = None if truth.difficult is None else np.asarray(truth.difficult, bool)[order]
    box = None if box is None else box[order]
    return Targets(image[order], label[order], box, crowd[order], difficult)


def _complete(
    listed: Mapping[Id, Collection[Id]], images: Mapping[Id, int], classes: Mapping[Id, int]
) -> Array:
    """The (image, class) pairs at which each of the truth's classes of that number is complete."""
    members = Counter(classes.values())
    pairs = Counter(
        (images[image], classes[key])
        for image, keys in listed.items()
        for key in classes.keys() & keys
    )
    whole = [pair for pair, count in pairs.items() if count == members[pair[1]]]
    return np.array(whole, np.int64).reshape(-1, 2)
