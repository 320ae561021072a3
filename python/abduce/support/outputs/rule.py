"""What an output may take the place of."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from abduce.support.errors import InputError
from abduce.support.files import Stamp, stamp
from abduce.support.outputs import marks, places, streams
from abduce.support.outputs.kinds import OutputKind


@dataclass(frozen=True)
class Target:
    path: Path
    """As the user gave it."""
    kind: OutputKind
    writer: str
    """The command, or "Python"."""

    @cached_property
    def place(self) -> Path:
        return self.path.resolve()

    @cached_property
    def stream(self) -> bool:
        return streams.is_stream(self.path)

    @property
    def folder(self) -> bool:
        return self.kind.sign is not None

    @cached_property
    def scene(self) -> Path | None:
        return next(filter(None, map(places.scene_of, places.spellings(self.path))), None)

    @property
    def marked(self) -> bool:
        """Whether a later run will have to know that this is an output."""
        return not self.stream and (self.folder or not self.kind.named or bool(self.scene))

    def replaced(self) -> list[Stamp]:
        """Everything that writing it changes."""
        if self.stream and not self.path.is_file():
            return []
        # A folder with no mark is refused in any case, and may be huge.
        inside = self.path.rglob("*") if self.folder and marks.read(self.path) else ()
        return [found for path in (self.path, *inside) if (found := stamp(path))]

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")


def check_place(target: Target) -> None:
    """Refuse what is wrong whatever the run reads."""
    path = target.path
    if Path(os.path.realpath(path)).is_symlink():
        raise target.refusal("is a link that leads back to itself")
    if target.folder and path.exists() and not path.is_dir():
        raise target.refusal("is a file; give the name of a folder")
    if not target.folder and path.is_dir():
        raise target.refusal("is a folder; give the name of a file")
    if target.stream:
        if not path.exists():
            raise target.refusal("is not open")
        return
    home = nearest_folder(target.place)
    if not home.is_dir():
        raise target.refusal(f"{home} is a file, not a folder")
    if not os.access(home, os.W_OK | os.X_OK):
        raise target.refusal(f"you cannot write in {home}")
    for spelling in places.spellings(path):
        if model := places.model_of(spelling):
            raise target.refusal(f"is part of the model {model}; give the output another name")
    if target.folder:
        _check_folder(target)
    _check_owner(target)


def nearest_folder(place: Path) -> Path:
    return next(parent for parent in (*place.parents, place) if parent.exists())


def _is_empty(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def _check_folder(target: Target) -> None:
    if _is_empty(target.place):
        return
    if (mark := marks.read(target.place)) is None:
        raise target.refusal("holds other files, which abduce did not write; give a new folder")
    if (found := marks.folder_kind(target.place, mark, target.kind)) != target.kind.name:
        raise target.refusal(f"holds {found}, not {target.kind.name}; give a new folder")
    if Path.cwd().is_relative_to(target.place):
        raise target.refusal("would be replaced while you are in it; run from outside it")


def _takes_truths_name(path: Path, kind: OutputKind) -> bool:
    """`labels.csv` does not count, being a natural name for a classifier's fused labels."""
    return kind.role != "truth" and places.is_truth(path) and path.stem != "labels"


def _check_owner(target: Target) -> None:
    place, kind = target.place, target.kind
    if _is_empty(place):
        home = nearest_folder(place)
        if target.scene == home and _takes_truths_name(home / place.parts[len(home.parts)], kind):
            raise target.refusal(f"would be read as the truth of {home}; give another name")
        return
    as_truth = not target.folder and _takes_truths_name(place, kind)
    if not (target.scene or as_truth or not kind.named):
        return
    mark = marks.read(place)
    if mark is None and kind.recognise and kind.recognise(place):
        return
    if target.folder and mark and not mark.writer and marks.unchanged(place):
        return
    if mark and marks.is_own(place, kind) and (mark.writer == target.writer or not target.scene):
        return
    if target.scene or as_truth:
        cause = f"is part of the scene {target.scene or place.parent}"
    else:
        cause = f"is in the way of {kind.name}, and is not an earlier output as abduce wrote it"
    raise target.refusal(f"{cause}; give the output another name, or move this away first")


def check_apart(target: Target, others: Iterable[Target]) -> None:
    """Two outputs cannot be one file, or lie one inside the other. They may share a stream."""
    for other in others:
        if target.stream and other.stream:
            continue
        if target.place == other.place or (stamp(target.path) or 0) == stamp(other.path):
            also = "" if target.path == other.path else f" (the other is {other.path})"
            raise target.refusal(f"two outputs cannot be one file{also}; give each its own name")
        for inner, outer in ((target, other), (other, target)):
            if inner.place.is_relative_to(outer.place):
                raise inner.refusal(f"lies inside another output, {outer.path}; keep them apart")
