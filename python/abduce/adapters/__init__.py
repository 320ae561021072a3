"""Real detectors behind one interface, run over images for `abduce detect`."""

from abduce.adapters.detector import Detector, Options
from abduce.adapters.loading import load_detector

__all__ = ["Detector", "Options", "load_detector"]
