"""Measuring a scene in shards of whole images, on all cores or on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, repeat
from typing import TypeVar

import numpy as np

from abduce.fusion.measure import evidence as passes
from abduce.fusion.measure.evidence import Recipe, RowEvidence
from abduce.scene.data import Array, Scene
from abduce.scene.matching import starts
from abduce.scene.parts import by_model, subset
from abduce.support.bundles import bundle
from abduce.support.pools import Pool
from abduce.support.progress import progress

T = TypeVar("T")

MEASURING_ROWS = 24_000
"""The rows in a shard whose measures stay in a core's cache."""
REASONING_ROWS = 200_000
"""The rows in a shard that repays grounding the rules again. Twice this is reasoned as a whole."""


@bundle
class Measures:
    evidence: RowEvidence
    disagreement: Array
    """The whole scene's tally."""
    grouped: bool = True
    """Whether grouping the boxes by these shares gives these objects."""


@bundle
class Shard:
    """A run of whole images. How a scene is cut depends on the scene alone, never on the pool."""

    whole: Scene
    images: range
    spans: tuple[tuple[int, int], ...]
    """Each model's rows."""

    @property
    def rows(self) -> Array:
        return np.concatenate([np.arange(*span) for span in self.spans])

    def scene(self, pool: Pool, *, embeddings: bool = False) -> Scene:
        """With its images numbered from 0, and nothing of the other shards if it has to travel."""
        whole, first = self.whole, self.images.start
        part = subset(whole, self.rows)
        part = Scene(
            models=whole.models,
            classes=whole.classes,
            category_ids=whole.category_ids,
            image_ids=whole.image_ids[first : self.images.stop],
            model=part.model,
            image=part.image - first,
            label=part.label,
            box=part.box,
            score=part.score,
            row=part.row,
            embeddings=whole.embeddings,
            attributes={},
            skipped={},
            absent=None if whole.absent is None else whole.absent[:, first : self.images.stop],
        )
        if not pool.remote:
            return part
        own = {name: part.row[rows] for name, rows in by_model(part) if embeddings}
        return replace(
            part,
            row=np.arange(len(part)) - np.searchsorted(part.model, part.model),
            embeddings={name: kept[own.get(name, [])] for name, kept in whole.embeddings.items()},
        )


def shards_of(scene: Scene, size: int) -> list[Shard]:
    """Shards of about `size` rows each."""
    reached = np.cumsum(np.bincount(scene.image))
    count = -(-len(scene) // size)
    lasts = np.searchsorted(reached, len(scene) * np.arange(1, count + 1) // count)
    edges = np.append(0, lasts[starts(lasts)] + 1)
    rows = [span.start + np.searchsorted(scene.image[span], edges) for _, span in by_model(scene)]
    spans = zip(*(pairwise(own.tolist()) for own in rows), strict=True)
    images = (range(*pair) for pair in pairwise(edges.tolist()))
    return list(map(partial(Shard, scene), images, spans))


def shown(results: Iterable[T], what: str, shards: list[Shard]) -> Iterator[T]:
    return iter(progress(results, what, len(shards)) if len(shards) > 8 else results)


def measure(
    recipe: Recipe, scene: Scene, objects: Array | None = None, pool: Pool | None = None
) -> Measures:
    if objects is None and len(scene) > MEASURING_ROWS:
        return _in_shards(recipe, scene, pool or Pool())
    inspection = passes.inspect(recipe, scene)
    evidence, tally = passes.assemble(recipe, scene, inspection, inspection.tally, objects)
    return Measures(evidence, tally, objects is None)


def _in_shards(recipe: Recipe, scene: Scene, pool: Pool) -> Measures:
    shards, recipes = shards_of(scene, MEASURING_ROWS), repeat(pool.share(recipe))
    scenes = (shard.scene(pool, embeddings=True) for shard in shards)
    found = list(shown(pool.map(passes.inspect, recipes, scenes), "reading embeddings", shards))
    tampering = np.sum([part.tally for part in found], axis=0)

    scenes = (shard.scene(pool) for shard in shards)
    parts = pool.map(passes.assemble, recipes, scenes, _drained(found), repeat(tampering))
    whole: dict[str, Array] = {}
    tallies, objects = [], 0
    for (part, tally), shard in zip(shown(parts, "grouping boxes", shards), shards, strict=True):
        part, rows = replace(part, object=part.object + objects), shard.rows
        for name, column in vars(part).items():
            if name not in whole:
                whole[name] = np.empty((len(scene), *column.shape[1:]), column.dtype)
            whole[name][rows] = column
        tallies.append(tally)
        objects = part.object.max() + 1
    return Measures(RowEvidence(**whole), np.sum(tallies, axis=0))


def _drained(items: list[T]) -> Iterator[T]:
    """The items, each let go as it is taken."""
    items.reverse()
    while items:
        yield items.pop()
