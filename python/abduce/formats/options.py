"""What a reader needs to know that the files do not say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.scene.data import ClassMap, Id, ImageInfo

TASKS = ("detect", "segment", "pose", "obb", "track", "classify")
_FOR_SOME_FILES = (
    "image_size",
    "oriented",
    "radians",
    "models",
    "truth_column",
    "task",
    "columns",
    "class_name",
    "class_offset",
    "ignore_folders",
)


@dataclass(frozen=True)
class ReadOptions:
    images: Mapping[Id, ImageInfo] = field(default_factory=dict)
    """File names, sizes and attributes of the images. YOLO text needs the sizes."""
    image_size: tuple[float, float] | None = None
    """Width and height of every image that `images` gives no size."""
    categories: Mapping[Id, str] | None = None
    """Class names, for files that number their classes and list no names."""
    class_map: ClassMap | None = None
    """Passed on to `align`."""
    oriented: bool = False
    """Read oriented boxes and polygons as their enclosing rectangles."""
    radians: bool = False
    """Angles in tables and COCO files are in radians, not degrees."""
    models: tuple[str, ...] = ()
    """The columns of a classifier table that hold predictions."""
    fitted: tuple[str, ...] = ()
    """The fitted models: in a classifier table, their columns hold the predictions."""
    truth_column: str | None = None
    """The column of a classifier table that holds the truth."""
    dataset: Path | None = None
    """The dataset file that `categories` came from. A run's own list of names goes before it."""
    task: str | None = None
    """One of `TASKS`: what wrote the files, where their rows could come from several."""
    columns: tuple[str, ...] = ()
    """The names of the values in a row that has no header, or in a prediction string."""
    class_name: str | None = None
    """The class of boxes that have none."""
    image_offset: int = 0
    """Added to the predictions' image numbers."""
    class_offset: int | None = None
    """Added to the predictions' class numbers. 0 takes them as they are written."""
    ignore_folders: bool = False
    """Know the predictions' images by their files' names alone."""
    used: set[str] = field(default_factory=set, compare=False, repr=False)
    """The options that a reader has had a use for."""

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"there is no task {self.task!r}: choose from {', '.join(TASKS)}")

    def unused(self) -> list[str]:
        """The options that are set, and that nothing read so far has needed."""
        given = [name for name in _FOR_SOME_FILES if getattr(self, name)]
        return [name for name in given if name not in self.used]
