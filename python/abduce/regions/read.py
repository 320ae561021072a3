"""Region files: masks as pictures or arrays, and polygons as JSON."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from abduce.formats import coco, read_categories
from abduce.formats.folders import entries
from abduce.formats.opening import suffix
from abduce.regions.atlas import EVERY_IMAGE, Regions, mask_of, names_of
from abduce.regions.maps import Mask
from abduce.regions.pairing import files_by_stem
from abduce.scene.data import Id
from abduce.scene.naming import as_id
from abduce.support import limits
from abduce.support.errors import InputError, require

_MASKS = (".png", ".bmp", ".tif", ".tiff", ".npy")
"""Not JPEG, which blurs the values."""


def read_regions(path: Path | str, image_size: tuple[float, float] | None = None) -> Regions:
    """A folder with a mask for each image, one mask for every image, or a JSON file of polygons.

    A file called `names` beside the masks, such as `names.json`, names their values.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and suffix(path) == ".json":
        return replace(_polygons(path), image_size=image_size)
    files: Mapping[Any, Path] = files_by_stem(path, *_MASKS) if path.is_dir() else {}
    if path.is_file() and path.suffix.lower() in _MASKS:
        files = {EVERY_IMAGE: path}
    if not files:
        raise InputError(f"{path}: expected masks ({', '.join(_MASKS)}) or polygons (.json)")
    legend = _legend(path if path.is_dir() else path.parent)
    maps = {key: partial(_mask, file, legend) for key, file in files.items()}
    return Regions(maps, names_of(legend), str(path), image_size)


def regions_in(folder: Path, image_size: tuple[float, float] | None = None) -> Regions | None:
    """The regions that a labelled folder holds, as `masks/` or `regions.json`."""
    found = [path for name in ("masks", "regions.json") if (path := folder / name).exists()]
    if len(found) > 1:
        raise InputError(f"{folder}: has both masks/ and regions.json; choose with --regions")
    return read_regions(found[0], image_size) if found else None


def _legend(folder: Path) -> dict[Id, str] | None:
    found = [file for file in entries(folder) if file.stem.lower() == "names"]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} both name the regions: keep one")
    return read_categories(found[0]) if found else None


def _mask(path: Path, legend: Mapping[Id, str] | None) -> Mask:
    limits.check_size(path)
    if path.suffix.lower() == ".npy":
        try:
            pixels = np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError):
            raise InputError(f"{path}: is not an array saved by numpy.save") from None
        return mask_of(pixels, legend, str(path))
    pillow = require("PIL.Image", "images")
    try:
        with pillow.open(path) as picture:
            by_colour = any(isinstance(key, str) for key in legend or ())
            coloured = by_colour or len(picture.getbands()) > 1
            pixels = np.asarray(picture.convert("RGB") if coloured else picture)
    except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as error:
        raise InputError(f"{path}: is not a readable image ({error})") from None
    return mask_of(pixels, legend, str(path))


def _polygons(path: Path) -> Regions:
    document = coco.load(path)
    if not isinstance(document, dict) or not document:
        raise InputError(f'{path}: expected polygons, such as {{"road": [[0, 0], [9, 0], [9, 9]]}}')
    if not coco.is_dataset(document):
        return Regions.from_polygons(document, str(path))
    names = coco.categories(document, path)
    found: dict[Any, dict[str, list]] = {key: {} for key in coco.images(document, path)}
    for number, annotation in enumerate(document.get("annotations") or [], 1):
        own = annotation if isinstance(annotation, dict) else {}
        image, category = as_id(own.get("image_id")), as_id(own.get("category_id"))
        if image is None or category is None or not isinstance(own.get("segmentation"), list):
            raise InputError(
                f"{path}, annotation {number}: needs an image_id, a category_id and a "
                "segmentation of polygons (save run-length masks as PNG files)"
            )
        name = names.get(category, str(category))
        found.setdefault(image, {}).setdefault(name, []).extend(own["segmentation"])
    return Regions.from_polygons(found, str(path))
