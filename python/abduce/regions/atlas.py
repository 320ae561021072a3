"""The region maps of many images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from abduce.regions.maps import Mask, Polygons, RegionMap
from abduce.regions.pairing import paired
from abduce.scene.data import Array, Id, Scene
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

EVERY_IMAGE = None


@dataclass(frozen=True)
class Regions:
    """Make one with `from_masks`, `from_polygons` or `read_regions`."""

    maps: Mapping[Any, RegionMap | Callable[[], RegionMap]]
    """By image id or file name, or under EVERY_IMAGE. A function opens a file when it is needed."""
    names: Sequence[str] = ()
    """Every region, where that is known without opening the maps."""
    source: str = "regions"
    image_size: tuple[float, float] | None = None
    """Width and height of every image whose size is not otherwise known."""

    @classmethod
    def from_masks(
        cls, masks: Array | Mapping[Id, Array], names: Mapping[Id, str] | None = None
    ) -> "Regions":
        """An integer for each pixel: by image id, or one mask for every image.

        `names` gives the region that each value stands for.
        """
        own: Mapping[Any, Array] = masks if isinstance(masks, Mapping) else {EVERY_IMAGE: masks}
        maps = {key: mask_of(mask, names, _title(key)) for key, mask in own.items()}
        return cls(maps, names_of(names))

    @classmethod
    def from_polygons(cls, polygons: Mapping[Any, Any], source: str = "regions") -> "Regions":
        """`{region: polygons}` for every image, or `{image id: {region: polygons}}`.

        A polygon is a list of (x, y). A region has one polygon, or a list of them.
        """
        by_image = all(isinstance(value, Mapping) for value in polygons.values())
        outlines = {
            key: {
                str(name): _polygons(value, f"{_title(key, source)}, region {name}")
                for name, value in own.items()
            }
            for key, own in (polygons if by_image else {EVERY_IMAGE: polygons}).items()
        }
        every = [corners for own in outlines.values() for part in own.values() for corners in part]
        fractions = max((corners.max() for corners in every), default=0) <= 2
        names = sorted({name for own in outlines.values() for name in own})
        return cls({key: Polygons(own, fractions) for key, own in outlines.items()}, names, source)

    def for_images(self, scene: Scene) -> tuple[list[Any], Array]:
        """The keys of the maps that the scene uses, and each image's place among them or -1."""
        if EVERY_IMAGE in self.maps:
            return [EVERY_IMAGE], np.zeros(len(scene.image_ids), np.intp)
        found = paired(scene, self.maps)
        place = np.full(len(scene.image_ids), -1)
        place[list(found)] = np.arange(len(found))
        return list(found.values()), place

    def open(self, key: Any) -> RegionMap:
        found = self.maps[key]
        return found() if callable(found) else found


@bundle
class MappedScene(Scene):
    """A scene whose images have regions."""

    regions: Regions = field(default_factory=partial(Regions, {}))


def _title(key: object, source: str = "regions") -> str:
    return source if key is EVERY_IMAGE else f"{source}, image {key}"


def names_of(legend: Mapping[Id, str] | None) -> list[str]:
    return sorted(set(legend.values())) if legend else []


def mask_of(pixels: Array, legend: Mapping[Id, str] | None, source: str) -> Mask:
    """From height × width integers, or height × width × 3 colours."""
    pixels = np.asarray(pixels)
    coloured = pixels.ndim == 3 and pixels.shape[2] == 3 and pixels.dtype == np.uint8
    if not (coloured or pixels.ndim == 2) or pixels.dtype.kind not in "iub" or not pixels.size:
        raise InputError(
            f"{source}: a mask is height × width integers, not "
            f"{' × '.join(map(str, pixels.shape))} values of type {pixels.dtype}"
        )
    if coloured and not any(isinstance(key, str) for key in legend or ()):
        if (pixels == pixels[..., :1]).all():  # Grey, saved as colour.
            return Mask(pixels[..., 0], legend)
        if legend:
            raise InputError(f'{source}: is in colour, so name regions as {{"#804080": "road"}}')
    if coloured:
        legend = legend and {str(key).lower(): name for key, name in legend.items()}
        return Mask(pixels.astype(np.int32) @ np.array([65536, 256, 1]), legend, coloured=True)
    if legend and not any(isinstance(key, int | np.integer) for key in legend):
        raise InputError(f'{source}: holds numbers, so name regions as {{1: "road"}}')
    return Mask(pixels.view(np.uint8) if pixels.dtype == bool else pixels, legend)


def _polygons(value: Any, source: str) -> list[Array]:
    """One polygon or several, each as pairs or as COCO's flat x, y, x, y, ..."""
    try:
        single = np.ndim(value[0]) == 0 or np.shape(value[0]) == (2,) if len(value) else False
        found = [np.asarray(part, float) for part in ([value] if single else value)]
        if all(p.shape[1:] in ((), (2,)) and p.size >= 6 and np.isfinite(p).all() for p in found):
            return [corners.reshape(-1, 2) for corners in found]
    except (TypeError, ValueError, KeyError, OverflowError):
        pass
    raise InputError(f"{source}: a polygon is a list of at least three [x, y] corners")
