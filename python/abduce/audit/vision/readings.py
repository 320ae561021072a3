"""What heads make of a photograph. Judging a record by this needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from abduce.audit.vision.declarations import Predicate

VISIBLE = 0.5
"""A part counts as visible from this score on."""


@dataclass(frozen=True)
class Reading:
    posteriors: dict[str, dict[str, float]]
    """By predicate and value."""
    maps: dict[str, np.ndarray]
    """By predicate, the weight of each cell of the picture."""
    visibility: dict[str, float]
    """By part."""
    familiar: bool
    """Whether the picture is like those that the heads were trained on."""


class Reader(Protocol):
    @property
    def predicates(self) -> dict[str, Predicate]: ...

    def picture(self, path: Path) -> Image.Image:
        """The image in a file, as the heads see it."""

    def read(self, picture: Image.Image) -> Reading: ...
