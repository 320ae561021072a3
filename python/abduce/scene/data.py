"""The columnar types that every reader and adapter produces."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from abduce.support.bundles import bundle

Array = NDArray[Any]
Id = int | str
ClassMap = Mapping[str, Mapping[Id, Id | None]]
"""By model ("*" for all), the class that an id or name stands for; None leaves its rows out."""
ONE_CLASS = "object"
"""The class of boxes that were given none. It stands for the only class that is known."""


@dataclass(frozen=True)
class Detections:
    """One model's predictions, a row each, under the caller's own ids."""

    image: Array
    """Image (or item) ids: integers or text."""
    label: Array
    """Category ids, or class names."""
    box: Array | None = None
    """(x, y, width, height) a row. A classifier has none."""
    score: Array | None = None
    """Confidence in [0, 1]. Hard labels have none."""
    embedding: Array | None = None
    """One vector a row, of any width."""
    categories: Mapping[Id, str] | None = None
    """This model's own class name for each category id, where known."""
    attributes: Mapping[str, Array] = field(default_factory=dict)
    """The user's own columns, for rules to read."""
    source: str = ""
    """The file that messages should name."""
    place: Callable[[int], str] | None = field(default=None, compare=False, repr=False)
    """Where a row was read, for messages, if not at that row of `source`."""
    positional: bool = False
    """Labels are places in a list of classes, from 0, as in YOLO text."""
    from_one: bool = False
    """Labels are such places from 1, or COCO's ids, as in Ultralytics' `val` JSON."""
    settled: bool = False
    """The user has said where the class numbers start."""
    file_names: Mapping[Id, str] = field(default_factory=dict)
    """By image id, its file's name or stem. Where that is known too, it counts before the id."""

    def __len__(self) -> int:
        return len(self.image)


@dataclass(frozen=True)
class ImageInfo:
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    attributes: Mapping[str, Id | float] = field(default_factory=dict)

    def completed(self, other: "ImageInfo") -> "ImageInfo":
        """With its gaps filled from another account of the same image."""
        return ImageInfo(
            self.file_name or other.file_name,
            self.width or other.width,
            self.height or other.height,
            {**self.attributes, **other.attributes},
        )


@dataclass(frozen=True)
class Truth:
    """The true objects, a row each, and every labelled image, empty ones included."""

    image: Array
    label: Array
    box: Array | None
    categories: Mapping[Id, str]
    images: Mapping[Id, ImageInfo]
    crowd: Array | None = None
    """Rows that count neither way, as COCO's `iscrowd` and VOC's `difficult`."""
    source: str = ""
    difficult: Array | None = None
    """Those of them that are single objects: a box must match one, not just lie inside it."""
    complete: Mapping[Id, Collection[Id]] | None = None
    """By image, the classes of which every object is labelled, if not all are, as in LVIS."""
    positional: bool = False
    """Labels are places in a list of classes, from 0."""


@dataclass(frozen=True)
class Labelled:
    """Predictions of one or more models on the same labelled images."""

    truth: Truth
    predictions: Mapping[str, Detections]


@bundle
class Targets:
    """True objects under a Scene's numbering."""

    image: Array
    label: Array
    box: Array | None
    crowd: Array
    difficult: Array | None = None
    complete: Array | None = None
    """The (image, label) pairs at which an unmatched box is wrong. With None, all of them."""


@bundle
class Scene:
    """Several models' checked predictions under one numbering.

    Models, classes and images are sorted, and rows are sorted by model, image, falling score and
    the remaining content, so nothing downstream depends on the order of the input. `model`,
    `image` and `label` index `models`, `image_ids` and `classes`.
    """

    models: tuple[str, ...]
    classes: tuple[str, ...]
    category_ids: tuple[Id, ...]
    """The caller's id for each class."""
    image_ids: Array
    model: Array
    image: Array
    label: Array
    box: Array | None
    score: Array
    """1 for hard labels."""
    row: Array
    """Each row's place in its model's Detections."""
    embeddings: Mapping[str, Array]
    """By model, in the order of its Detections: index with `row`."""
    attributes: Mapping[str, Mapping[str, Array]]
    """By model and name, indexed like the embeddings."""
    skipped: Mapping[str, Array]
    """By model, the rows left out because their box has no area."""
    targets: Targets | None = None
    unmapped: Mapping[str, Array] = field(default_factory=dict)
    """By model, the rows that the class map leaves out."""
    unlabelled: Mapping[str, Array] = field(default_factory=dict)
    """By model, the rows left out because the truth does not cover their image."""
    image_info: Mapping[int, ImageInfo] = field(default_factory=dict)
    """By image number, its size and the user's attributes, where known."""
    absent: Array | None = None
    """Models × images: where a fault has taken a model's say away, and its rows with it."""
    withdrawn: Mapping[str, Array] = field(default_factory=dict)
    """By model, the rows left out because of a fault. A model may have left `models` too."""

    def __len__(self) -> int:
        return len(self.model)
