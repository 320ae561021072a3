"""Measuring a scene in shards of whole images, on both cores and in bounded memory."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from abduce.data import Array, Scene
from abduce.fusion.measure import evidence as passes
from abduce.fusion.measure.evidence import Evidence, Recipe
from abduce.progress import progress
from abduce.scenes import subset

Mapper = Callable[..., Iterable[Any]]

_SHARD_ROWS = 24_000


@dataclass(frozen=True)
class Measures:
    evidence: Evidence
    tampering: Array
    """The scene's tallies from the three passes."""
    disagreement: Array
    chances: Array


def measure(recipe: Recipe, scene: Scene, objects: Array | None = None) -> Measures:
    if objects is not None or len(scene) <= _SHARD_ROWS:
        return _measure(recipe, [scene], map, objects)[0]
    rows = shard_rows(scene, _SHARD_ROWS)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        parts = _measure(recipe, list(pool.map(partial(subset, scene), rows)), pool.map)
    return replace(parts[0], evidence=_together([part.evidence for part in parts], rows))


def shard_rows(scene: Scene, size: int) -> list[Array]:
    """The rows of each shard: runs of whole images, with about `size` rows in each."""
    count = -(-len(scene) // size)
    before = np.cumsum(sizes := np.bincount(scene.image)) - sizes
    shard = (before * count // len(scene)).astype(np.uint16)[scene.image]
    parts = np.split(np.argsort(shard, kind="stable"), np.cumsum(np.bincount(shard))[:-1])
    return [rows for rows in parts if len(rows)]


def _measure(
    recipe: Recipe, scenes: list[Scene], mapper: Mapper, objects: Array | None = None
) -> list[Measures]:
    def each(what: str, step: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        results = mapper(partial(step, recipe), scenes, *arguments)
        return list(progress(results, what, len(scenes)) if len(scenes) > 8 else results)

    found = each("reading embeddings", passes.inspect)
    tampering = sum(part.tally for part in found)
    found = each("grouping boxes", passes.assemble, found, repeat(tampering), repeat(objects))
    disagreement = sum(part.tally for part in found)
    found = each("weighing votes", passes.weigh, found, repeat(disagreement))
    chances = sum(counts for _, counts in found)
    return [Measures(evidence, tampering, disagreement, chances) for evidence, _ in found]


def _together(parts: list[Evidence], rows: list[Array]) -> Evidence:
    first_objects = np.cumsum([0, *(part.object.max() + 1 for part in parts)])
    whole = {
        field.name: np.empty(sum(map(len, rows)), getattr(parts[0], field.name).dtype)
        for field in fields(Evidence)
    }
    for part, own, offset in zip(parts, rows, first_objects, strict=False):
        for name, column in whole.items():
            column[own] = getattr(part, name) + offset if name == "object" else getattr(part, name)
    return Evidence(**whole)
