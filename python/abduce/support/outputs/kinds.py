"""The kinds of output. An earlier output gives way only to one of its own kind."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Role = Literal["predictions", "truth", "fused", "table", "other"]


@dataclass(frozen=True)
class OutputKind:
    name: str = "a file"
    """As messages say it. It is stored with an output, so it must not be reworded."""
    role: Role = "table"
    """What a scene would take it for. A "table" would pass for a model; "other" is never read."""
    sign: str | None = None
    """For a folder, a pattern that one of its files matches."""
    named: bool = True
    """Whether the user gives the file's name, and so agrees to lose what has that name."""
    recognise: Callable[[Path], bool] | None = None
    """Knows an earlier output by its content, since 0.1.0 marked no single files."""


FILE = OutputKind()
PAGE = OutputKind("a report", "other")


class Folder:
    """The folders that are not detections."""

    DEMO = OutputKind("the demo", "other", "NEXT_STEPS.txt")
    MODEL = OutputKind("a fusion model", "other", "manifest.json")
    AUDIT_MODEL = OutputKind("an audit model", "other", "figures.json")
    HEADS = OutputKind("image heads", "other", "heads.json")
    DRAWINGS = OutputKind("drawn images", "other", "labels.csv")
    CLINGO = OutputKind("an export for clingo", "other", "README.txt")
    PYREASON = OutputKind("an export for PyReason", "other", "names.json")


FOLDERS = [kind for kind in vars(Folder).values() if isinstance(kind, OutputKind)]
