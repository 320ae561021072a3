"""Readers and writers for the files that people have."""

from typing import TYPE_CHECKING

from abduce.support.lazy import exports

if TYPE_CHECKING:
    from abduce.formats.catalogues import read_categories, read_class_map, read_images
    from abduce.formats.options import ReadOptions
    from abduce.formats.read import read_labelled, read_predictions, read_truth
    from abduce.formats.supervision import from_supervision, is_supervision, to_supervision
    from abduce.formats.write import FORMATS, output_format, write_detections, write_truth

__all__ = [
    "FORMATS",
    "ReadOptions",
    "from_supervision",
    "is_supervision",
    "output_format",
    "read_categories",
    "read_class_map",
    "read_images",
    "read_labelled",
    "read_predictions",
    "read_truth",
    "to_supervision",
    "write_detections",
    "write_truth",
]

__getattr__ = exports(
    __name__,
    {
        "catalogues": ["read_categories", "read_class_map", "read_images"],
        "options": ["ReadOptions"],
        "read": ["read_labelled", "read_predictions", "read_truth"],
        "supervision": ["from_supervision", "is_supervision", "to_supervision"],
        "write": ["FORMATS", "output_format", "write_detections", "write_truth"],
    },
)
