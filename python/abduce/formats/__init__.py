"""Readers and writers for the files that people have."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.data import Detections, Labelled, Truth
from abduce.formats import coco
from abduce.formats.options import ReadOptions

__all__ = ["ReadOptions", "read_labelled", "read_predictions", "read_truth", "write_detections"]


def read_predictions(
    paths: str | Path | Sequence[str | Path], options: ReadOptions | None = None
) -> dict[str, Detections]:
    found = {}
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        path = path / "predictions" if (path / "predictions").is_dir() else path
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            rows = coco.read_results(file)
            if file.with_suffix(".npy").exists():
                rows = replace(rows, embedding=np.load(file.with_suffix(".npy")))
            found[file.stem] = rows
    return found


def read_truth(path: str | Path, options: ReadOptions | None = None) -> Truth:
    return coco.read_dataset(Path(path) / "truth.json" if Path(path).is_dir() else Path(path))


def read_labelled(path: str | Path, options: ReadOptions | None = None) -> Labelled:
    return Labelled(read_truth(path, options), read_predictions(path, options))


def write_detections(path: str | Path, detections: Detections) -> None:
    coco.write_results(Path(path), detections)
