"""Taking scenes apart and putting them together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from abduce.scene.data import Array, Scene, Targets
from abduce.scene.naming import as_number, id_order
from abduce.support.errors import InputError


def by_model(scene: Scene) -> Iterator[tuple[str, slice]]:
    """Each model that has predictions, and its rows."""
    edges = np.searchsorted(scene.model, np.arange(len(scene.models) + 1)).tolist()
    for name, start, stop in zip(scene.models, edges, edges[1:], strict=False):
        if stop > start:
            yield name, slice(start, stop)


def subset(scene: Scene, rows: Array) -> Scene:
    """The given rows, which must be in rising order."""
    return replace(
        scene,
        model=scene.model[rows],
        image=scene.image[rows],
        label=scene.label[rows],
        box=None if scene.box is None else scene.box.take(rows, axis=0),
        score=scene.score[rows],
        row=scene.row[rows],
    )


def with_models(scene: Scene, names: Sequence[str]) -> Scene:
    """The scene as these models alone see it."""
    numbers = [scene.models.index(name) for name in names]
    part = subset(scene, np.flatnonzero(np.isin(scene.model, numbers)))
    model, absent = np.searchsorted(numbers, part.model), scene.absent
    absent = None if absent is None else absent[numbers]
    return replace(part, models=tuple(names), model=model, absent=absent)


def on_images(scene: Scene, kept: Array) -> Scene:
    """A labelled scene with only the marked images."""
    targets, number = targets_of(scene), kept.cumsum() - 1
    part, own = subset(scene, np.flatnonzero(kept[scene.image])), kept[targets.image]
    columns = {n: v[own] for n, v in vars(targets).items() if v is not None and n != "complete"}
    columns["image"] = number[columns["image"]]
    if (pairs := targets.complete) is not None:
        pairs = pairs[kept[pairs[:, 0]]]
        columns["complete"] = np.column_stack([number[pairs[:, 0]], pairs[:, 1]])
    return replace(
        part,
        image_ids=scene.image_ids[kept],
        image=number[part.image],
        targets=replace(targets, **columns),
        image_info={int(number[n]): info for n, info in scene.image_info.items() if kept[n]},
        absent=None if scene.absent is None else scene.absent[:, kept],
    )


def in_id_order(scene: Scene) -> Array:
    """The classes, by their ids."""
    ids = [id_order(as_number(key)) for key in scene.category_ids]
    return np.array(sorted(range(len(ids)), key=ids.__getitem__), np.intp)


def image_sizes(scene: Scene, images: Array | None = None) -> Array:
    """(Width, height) of these images, or of all. NaN where unknown."""
    numbers = range(len(scene.image_ids)) if images is None else images.tolist()
    sizes = np.full((len(numbers), 2), np.nan)
    for place, info in enumerate(map(scene.image_info.get, numbers) if scene.image_info else ()):
        if info and info.width and info.height:
            sizes[place] = info.width, info.height
    return sizes


def targets_of(scene: Scene) -> Targets:
    if scene.targets is None:
        raise InputError("the scene has no truth to compare with")
    return scene.targets


def joined(scenes: Sequence[Scene]) -> Scene:
    """Labelled scenes of the same models as one, with their images kept apart."""
    if len(scenes) == 1:
        return scenes[0]
    first = scenes[0]
    offsets = np.cumsum([0, *(len(scene.image_ids) for scene in scenes)])
    truths = [targets_of(scene) for scene in scenes]
    order = np.argsort(np.concatenate([scene.model for scene in scenes]), kind="stable")

    def column(parts: Sequence[Scene | Targets], name: str) -> Array:
        arrays = [getattr(part, name) for part in parts]
        if name == "image":
            arrays = [array + offset for array, offset in zip(arrays, offsets, strict=False)]
        return np.concatenate(arrays)

    model, embeddings = column(scenes, "model")[order], {}
    for name in first.models:
        own = [(s, rows) for s in scenes for other, rows in by_model(s) if other == name]
        if own and all(name in scene.embeddings for scene, _ in own):
            embeddings[name] = np.concatenate([s.embeddings[name][s.row[r]] for s, r in own])
    boxes = first.box is not None
    return replace(
        first,
        image_ids=np.arange(offsets[-1]),
        model=model,
        image=column(scenes, "image")[order],
        label=column(scenes, "label")[order],
        box=column(scenes, "box")[order] if boxes else None,
        score=column(scenes, "score")[order],
        row=np.arange(len(model)) - np.searchsorted(model, model),
        embeddings=embeddings,
        attributes={},
        image_info={},
        targets=Targets(
            column(truths, "image"),
            column(truths, "label"),
            column(truths, "box") if boxes else None,
            column(truths, "crowd"),
            np.concatenate([t.crowd & (t.difficult is not None and t.difficult) for t in truths]),
            _complete(scenes, offsets),
        ),
    )


def _complete(scenes: Sequence[Scene], offsets: Array) -> Array | None:
    own = [targets_of(scene).complete for scene in scenes]
    if all(pairs is None for pairs in own):
        return None
    return np.concatenate(
        [
            (np.argwhere(np.ones((len(s.image_ids), len(s.classes)))) if pairs is None else pairs)
            + np.array([offset, 0])
            for s, pairs, offset in zip(scenes, own, offsets, strict=False)
        ]
    )
