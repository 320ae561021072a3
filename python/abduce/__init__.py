"""Fuse imperfect detectors and audit engineering records with rules and abduction."""

from typing import TYPE_CHECKING

from abduce.support.lazy import exports

if TYPE_CHECKING:
    from abduce.diagnosis.faults import Fault
    from abduce.formats import read_labelled, read_predictions, read_truth, write_detections
    from abduce.fusion.fused import Fused
    from abduce.fusion.fuser import Fuser
    from abduce.fusion.learn.fit import fit
    from abduce.fusion.unlabelled import unfitted
    from abduce.regions import Regions, read_regions
    from abduce.scene.data import Detections, ImageInfo, Labelled, Truth
    from abduce.support.errors import InputError
    from abduce.workbench.report import write_report

__all__ = [
    "Detections",
    "Fault",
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

_HOMES = {
    "scene.data": ("Detections", "ImageInfo", "Labelled", "Truth"),
    "support.errors": ("InputError",),
    "formats": ("read_labelled", "read_predictions", "read_truth", "write_detections"),
    "diagnosis.faults": ("Fault",),
    "fusion.fused": ("Fused",),
    "fusion.fuser": ("Fuser",),
    "fusion.learn.fit": ("fit",),
    "fusion.unlabelled": ("unfitted",),
    "regions": ("Regions", "read_regions"),
    "workbench.report": ("write_report",),
}
__getattr__ = exports(__name__, _HOMES)
