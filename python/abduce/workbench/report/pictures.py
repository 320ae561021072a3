"""The parts of the user's images that the report shows."""

import base64
import io
import logging
import math
from dataclasses import dataclass
from pathlib import Path

from abduce.adapters.images import measure
from abduce.regions.pairing import files_by_stem, paired
from abduce.scene.data import Scene
from abduce.scene.naming import IMAGE_SUFFIXES, listing
from abduce.support.errors import InputError, require

log = logging.getLogger(__name__)

_SIDE = 360
"""A crop is shrunk to this many pixels."""


@dataclass(frozen=True)
class Crop:
    jpeg: str
    """In base 64."""
    box: list[float]
    """Where it lies, in the units of the scene's boxes."""


class Album:
    """A folder of images. One that is missing or damaged costs its drawing only the background."""

    def __init__(self, scene: Scene, folder: Path | None) -> None:
        self.scene, self.folder = scene, folder
        self.files: dict[int, Path] = {}
        self.missing: dict[str, None] = {}
        if folder is not None:
            require("PIL.Image", "images")
            if not folder.is_dir():
                raise InputError(f"{folder}: is not a folder of images")
            files = files_by_stem(folder, *IMAGE_SUFFIXES)
            self.files = {number: files[str(key)] for number, key in paired(scene, files).items()}

    def _file(self, folder: Path, image: int) -> Path:
        """A file name may lead into a subfolder, but not out of the folder."""
        info = self.scene.image_info.get(image)
        name = Path(((info and info.file_name) or "").replace("\\", "/"))
        if not name.is_absolute() and ".." not in name.parts and (folder / name).is_file():
            return folder / name
        if image not in self.files:
            raise InputError(f"{folder} has no file for image {self.scene.image_ids[image]}")
        return self.files[image]

    def crop(self, image: int, view: list[float] | None, fractions: bool) -> Crop | None:
        """The part of the image under the view, or with no view all of it."""
        if self.folder is None:
            return None
        try:
            file = self._file(self.folder, image)
            picture = measure(image, file, self.scene.image_info.get(image)).open()
        except InputError as error:
            self.missing[str(error)] = None
            return None
        width, height = picture.size
        across, down = (width, height) if fractions else (1, 1)
        x, y, wide, tall = view or (0, 0, width, height)
        left, top = max(math.floor(x * across), 0), max(math.floor(y * down), 0)
        right = min(math.ceil((x + wide) * across), width)
        bottom = min(math.ceil((y + tall) * down), height)
        if left >= right or top >= bottom:
            return None
        part = picture.crop((left, top, right, bottom))
        part.thumbnail((_SIDE, _SIDE))
        part.save(buffer := io.BytesIO(), "JPEG", quality=90)
        box = [left / across, top / down, (right - left) / across, (bottom - top) / down]
        return Crop(base64.b64encode(buffer.getvalue()).decode(), box)

    def tell_missing(self) -> None:
        if self.missing:
            log.warning("the report leaves out some images: %s", listing(self.missing, 2))
