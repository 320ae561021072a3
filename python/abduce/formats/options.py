"""What a reader needs to know that the files do not say."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from abduce.scene.data import ClassMap, Id, ImageInfo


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
