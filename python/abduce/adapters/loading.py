"""Choosing the adapter for a model by the form of its name."""

import re
import runpy
import sys
from pathlib import Path

from abduce.adapters.detector import Detector, Options
from abduce.support.errors import InputError


def load_detector(model: str, options: Options) -> Detector:
    """Load FILE.py:FUNCTION, a detectron2 config file, or a Hugging Face name or folder."""
    if plug_in := _plug_in(model):
        return _load_plug_in(*plug_in, options)
    if Path(model).suffix.lower() in {".yaml", ".yml", ".py"}:
        from abduce.adapters import rcnn

        return rcnn.load(_existing(Path(model)), options)
    if Path(model).is_file():
        raise InputError(f"{model}: give the model's folder, or its config file and --weights")
    if not Path(model).is_dir() and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", model):
        raise InputError(f"{model}: no such folder")
    from abduce.adapters import detr

    return detr.load(model, options)


def model_files(model: str, options: Options) -> list[Path]:
    """The local files that the user named for this model."""
    plug_in = _plug_in(model)
    named = plug_in[0] if plug_in else Path(model)
    files = sorted(named.iterdir()) if named.is_dir() else [named]
    return [file for file in [*files, options.weights] if file and file.is_file()]


def _plug_in(model: str) -> tuple[Path, str] | None:
    file, _, function = model.rpartition(":")
    return (Path(file), function) if file.endswith(".py") else None


def _load_plug_in(file: Path, function: str, options: Options) -> Detector:
    sys.path.insert(0, str(_existing(file).resolve().parent))  # As `python FILE` does.
    load = runpy.run_path(str(file)).get(function)
    if not callable(load):
        raise InputError(f"{file}: has no function named {function}")
    detector = load(options)
    if not isinstance(detector, Detector):
        raise InputError(f"{file}: {function} must return an abduce.adapters.Detector")
    return detector


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    return file
