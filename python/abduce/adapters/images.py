"""Finding the images to run on, and opening them as a detector expects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abduce.adapters.detector import first_line
from abduce.scene.data import Id, ImageInfo, Truth
from abduce.scene.naming import IMAGE_SUFFIXES
from abduce.support.errors import InputError, require
from abduce.support.files import note_read

_ORIENTATION = 0x0112


@dataclass(frozen=True)
class Picture:
    id: Id
    path: Path
    size: tuple[int, int]
    """Width and height, as the detector will see it."""
    upright: bool
    """Whether to turn it as its EXIF data says."""

    def open(self) -> Any:
        with _opened(self.path) as image:
            if self.upright:
                image = require("PIL.ImageOps", "images").exif_transpose(image)
            return image.convert("RGB")


def find_images(source: Path, dataset: Truth | None = None) -> dict[Id, Path]:
    """The dataset's images under its ids, or else every image under its path without the suffix."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if dataset is not None:
        return {id: _listed(source, dataset, id) for id in dataset.images}
    if not source.is_dir():
        return {source.stem: source}
    images: dict[Id, Path] = {}
    for path in sorted(source.rglob("*")):
        relative = path.relative_to(source)
        hidden = any(part.startswith(".") for part in relative.parts)
        if path.suffix.lower() in IMAGE_SUFFIXES and not hidden and not path.is_dir():
            name = relative.with_suffix("").as_posix()
            if images.setdefault(name, path) != path:
                raise InputError(f"{images[name]} and {path} would both have the id {name}")
    if not images:
        raise InputError(f"{source}: holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return images


def measure(id: Id, path: Path, stated: ImageInfo | None = None) -> Picture:
    """Read an image's header. Boxes will be in the frame whose size the dataset states."""
    with _opened(path) as image:
        # The base method reads the header alone, where PNG's own would decode every pixel.
        exif = require("PIL.Image", "images").Image.getexif(image)
        stored, mode, orientation = image.size, image.mode, exif.get(_ORIENTATION, 1)
    if mode == "F" or mode.startswith("I"):
        raise InputError(
            f"{path}: has more than 8 bits a channel; scale it to 8 as for the detector's training"
        )
    upright = stored[::-1] if orientation in (5, 6, 7, 8) else stored
    size = (stated.width, stated.height) if stated and stated.width and stated.height else upright
    if size == upright:
        return Picture(id, path, upright, upright=orientation != 1)
    if size == stored:
        return Picture(id, path, stored, upright=False)
    raise InputError(
        f"{path}: is {upright[0]} × {upright[1]} pixels, "
        f"but the dataset file says {size[0]:g} × {size[1]:g}"
    )


def _listed(folder: Path, dataset: Truth, id: Id) -> Path:
    name = dataset.images[id].file_name
    if not name:
        raise InputError(f"{dataset.source}: image {id} has no file_name")
    return folder / name.replace("\\", "/")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    note_read(path)
    pillow = require("PIL.Image", "images")
    try:
        with pillow.open(path) as image:
            yield image
    except pillow.UnidentifiedImageError:
        raise InputError(f"{path}: is not an image, or is damaged") from None
    except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as error:
        raise InputError(
            f"{path}: {getattr(error, 'strerror', None) or first_line(error)}"
        ) from None
