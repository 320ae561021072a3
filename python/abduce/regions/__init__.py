"""Named regions of images, such as a road, from segmentation masks or polygons."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from abduce.regions.atlas import MappedScene, Regions
from abduce.regions.read import read_regions, regions_in
from abduce.scene.data import Scene
from abduce.support.errors import InputError

__all__ = ["MappedScene", "Regions", "for_each", "read_regions", "regions_in", "with_regions"]


Given = Regions | Path | str | None


def for_each(regions: Given | Sequence[Given], count: int) -> list[Regions | None]:
    """The regions of each of `count` labelled sets, from one for all or one for each."""
    given = [regions] if isinstance(regions, Given) else list(regions)
    if len(given) not in (1, count):
        raise InputError(
            f"{len(given)} sets of regions were given for {count} labelled sets: "
            "give one for all, or one for each"
        )
    read = [read_regions(own) if isinstance(own, Path | str) else own for own in given]
    return read * (count // len(read))


def with_regions(scene: Scene, regions: Given) -> Scene:
    """The scene, with regions for rules to read."""
    if regions is None:
        return scene
    own = {field.name: getattr(scene, field.name) for field in fields(Scene)}
    atlas = regions if isinstance(regions, Regions) else read_regions(regions)
    return MappedScene(**own, regions=atlas)
