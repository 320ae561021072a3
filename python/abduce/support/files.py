"""Reading text, and the record of what a run has read, which no output may replace."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from abduce.support.errors import InputError

Stamp = tuple[int, int, int, int]
"""A file or folder in its present state, by whatever name or link it is reached: its device,
its number there, its size and its time of change."""


@dataclass
class Reads:
    """What a command has read or, outside any command, this process."""

    files: dict[Stamp, Path] = field(default_factory=dict)
    model_folders: set[Path] = field(default_factory=set)
    """Folders in which every file is taken for a model's predictions."""
    doomed: dict[Stamp, Path] = field(default_factory=dict)
    """What the planned outputs will replace, each with its output."""
    joined: dict[Path, Path] = field(default_factory=dict)
    """The folders that the planned outputs will be put in, each with its output."""


records = [Reads()]
"""The last one is in use."""


def stamp(path: Path | str) -> Stamp | None:
    try:
        found = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns


def note_read(path: Path) -> None:
    """Protect an input. `read_text` and `limits.check_size` call this for their callers."""
    if found := stamp(path):
        records[-1].files[found] = path
        if output := records[-1].doomed.get(found):
            raise would_lose(output, path)


def note_model_folder(folder: Path) -> None:
    """Keep outputs out of a folder that is searched for models."""
    note_read(folder)
    records[-1].model_folders.add(place := folder.resolve())
    if output := records[-1].joined.get(place):
        raise would_join(output, folder)


def would_lose(output: Path, read: Path) -> InputError:
    if stamp(output) == stamp(read):
        cause = f"is also an input, and writing it would replace {read}"
    else:
        cause = f"writing it would replace the input {read}"
    return InputError(f"{output}: {cause}; give the output another name")


def would_join(output: Path, folder: Path) -> InputError:
    cause = "is also an input, as one of" if output.exists() else "would be read as one of"
    return InputError(f"{output}: {cause} the models in {folder}; write it outside that folder")


def read_text(path: Path, keep_returns: bool = False) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    note_read(path)
    try:
        with path.open(encoding="utf-8-sig", newline="" if keep_returns else None) as stream:
            return stream.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
