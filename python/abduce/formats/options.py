"""What a reader needs to know that the files do not say."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from abduce.data import ClassMap, Id, ImageInfo


@dataclass(frozen=True)
class ReadOptions:
    images: Mapping[Id, ImageInfo] = field(default_factory=dict)
    """File names, sizes and attributes of the images. YOLO text needs the sizes."""
    categories: Mapping[Id, str] | None = None
    """Class names, for files that number their classes and list no names."""
    class_map: ClassMap | None = None
    """Passed on to `align`."""
    oriented: str | None = None
    """Read oriented boxes as their enclosing rectangles; angles are in "degrees" or "radians"."""
    models: tuple[str, ...] = ()
    """The columns of a classifier table that hold predictions."""
    truth_column: str | None = None
    """The column of a classifier table that holds the truth."""
