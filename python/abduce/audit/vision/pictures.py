"""Opening image files, within limits, and fitting them to the size that a backbone reads."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from abduce.support.errors import InputError
from abduce.support.files import note_read

MOST_PIXELS = 64_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")  # Not EPS, which would run Ghostscript.
_GREY = (124, 116, 104)


class BadImage(InputError):
    """One file cannot be read as an image. The work can go on without it."""


def open_image(path: Path, about: tuple[int, int] | None = None) -> Image.Image:
    """The upright image in a file. A JPEG may be decoded at a reduced size, down to `about`."""
    note_read(path)
    too_large = f"{path}: has more than {MOST_PIXELS:,} pixels; reduce it"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, about)
            return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise BadImage(too_large) from None
    except Image.UnidentifiedImageError:
        raise BadImage(f"{path}: is not a {', '.join(_FORMATS)} image") from None
    except (OSError, ValueError, SyntaxError) as error:  # Pillow raises all three for damage.
        raise BadImage(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def fitted(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """The image in RGB at `size`, undistorted, with grey margins."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip 16-bit values to white.
        values = np.asarray(image, np.float32)
        image = Image.fromarray(values * (255 / max(float(values.max()), 1e-9)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return _padded(image.convert("RGB"), size, _GREY)


def _padded(image: Image.Image, size: tuple[int, int], margin: int | tuple) -> Image.Image:
    factor = min(size[0] / image.width, size[1] / image.height)
    width, height = (max(1, round(side * factor)) for side in image.size)
    canvas = Image.new(image.mode, size, margin)
    corner = (size[0] - width) // 2, (size[1] - height) // 2
    canvas.paste(image.resize((width, height), Image.Resampling.BICUBIC), corner)
    return canvas


def read_mask(path: Path, shape: tuple[int, int], size: tuple[int, int]) -> Image.Image:
    """A part's mask, fitted to `size` as its image of `shape` is. The part is light or opaque."""
    mask = open_image(path)
    if abs(np.log(mask.width / mask.height * shape[1] / shape[0])) > 0.02:
        raise InputError(f"{path}: is {mask.width}×{mask.height}, not the shape of its image")
    if mask.has_transparency_data and not (alpha := np.asarray(mask.convert("RGBA"))[..., 3]).all():
        values = alpha
    else:
        plain = mask.convert("RGB") if mask.mode in ("P", "RGBA", "LA") else mask
        values = np.atleast_3d(np.asarray(plain)).max(2)
    return _padded(Image.fromarray(values > values.max() / 2).convert("L"), size, 0)
