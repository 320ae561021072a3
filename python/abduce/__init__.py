"""Fuse imperfect detectors and audit engineering records with rules and abduction."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from abduce.data import Detections, ImageInfo, Labelled, Truth
    from abduce.errors import InputError
    from abduce.formats import read_labelled, read_predictions, read_truth, write_detections
    from abduce.fusion.fused import Fused
    from abduce.fusion.fuser import Fuser
    from abduce.fusion.learn.fit import fit
    from abduce.fusion.unlabelled import unfitted
    from abduce.regions import Regions, read_regions
    from abduce.workbench.report import write_report

__all__ = [
    "Detections",
    "Fused",
    "Fuser",
    "ImageInfo",
    "InputError",
    "Labelled",
    "Regions",
    "Truth",
    "fit",
    "read_labelled",
    "read_predictions",
    "read_regions",
    "read_truth",
    "unfitted",
    "write_detections",
    "write_report",
]

_HOMES = (
    "errors",
    "data",
    "formats",
    "regions",
    "fusion.fused",
    "fusion.fuser",
    "fusion.unlabelled",
    "workbench.report",
    "fusion.learn.fit",
)


def __getattr__(name: str) -> Any:
    """Import on first use, lightest module first, so that the command starts quickly."""
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
