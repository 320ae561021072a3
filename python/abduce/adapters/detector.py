"""What an adapter provides, and the check of what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from abduce.scene.data import Array
from abduce.support.errors import InputError, require


@dataclass(frozen=True)
class Options:
    weights: Path | None = None
    size: int | None = None
    """The input size in pixels. None keeps the model's own."""
    min_score: float = 0.05
    device: str = "auto"

    def torch_device(self) -> Any:
        """The chosen device; `auto` is the first CUDA GPU, or else the CPU."""
        torch = require("torch", "torch")
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"cannot use the device {self.device}: {first_line(error)}") from None


@dataclass(frozen=True)
class Detector:
    predict: Callable[[list[Any]], Sequence[Mapping[str, Any]]]
    """From RGB Pillow images of one size to a mapping for each, of tensors or arrays: `boxes`
    (left, top, right, bottom, in that image's pixels), `scores`, `labels` (places in `classes`)
    and, if there are any, `embeddings`."""
    classes: Sequence[str] | int
    """The class names or, where the model has none, their number."""

    @property
    def class_count(self) -> int:
        return self.classes if isinstance(self.classes, int) else len(self.classes)


Found = dict[str, Array]
"""One image's checked `boxes`, `scores`, `labels` and `embeddings` (0 wide if none), best first."""


def checked(result: Mapping[str, Any], class_count: int, min_score: float, image: Path) -> Found:
    """One image's result as arrays, without the rows that score under `min_score`."""

    def fault(cause: str) -> InputError:
        return InputError(f"{image}: the detector returned {cause}")

    if not isinstance(result, Mapping) or not {"boxes", "scores", "labels"} <= result.keys():
        raise fault("no mapping with boxes, scores and labels")
    found = {name: _array(result[name]) for name in ("boxes", "scores", "labels")}
    rows = found["scores"].size
    found["embeddings"] = _array(result.get("embeddings", np.empty((rows, 0))))
    if rows == 0 and found["boxes"].size == 0:
        found["boxes"] = found["boxes"].reshape(0, 4)
        if found["embeddings"].ndim != 2:
            found["embeddings"] = np.empty((0, 0), np.float32)
    shapes = {
        "boxes": (rows, 4),
        "scores": (rows,),
        "labels": (rows,),
        "embeddings": (rows, *found["embeddings"].shape[-1:]),
    }
    for name, values in found.items():
        if values.shape != shapes[name]:
            raise fault(f"{name} of shape {values.shape} for {rows} scores")
        if not np.isfinite(values).all():
            raise fault(f"{name} that are not finite")
    if ((found["scores"] < 0) | (found["scores"] > 1)).any():
        raise fault("scores outside 0 to 1")
    if (unknown := np.setdiff1d(found["labels"], np.arange(class_count))).size:
        raise fault(f"the label {unknown[0]:g}, but its classes are 0 to {class_count - 1}")
    order = np.argsort(-found["scores"], kind="stable")
    kept = order[found["scores"][order] >= min_score]
    return {name: values[kept] for name, values in found.items()}


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _array(values: Any) -> Array:
    if hasattr(values, "detach"):
        values = values.detach().cpu().float().numpy()
    return np.asarray(values, np.float32)
