"""Pipes, devices and open descriptors, which are written to and never replaced."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_MOST_LINKS = 40


def descriptor(path: Path) -> int | None:
    """The number of our own open file that a name such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    return descriptor(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def send(draft: Path, path: Path) -> None:
    """Add a finished draft to a stream. Its reader, such as `head`, may leave early."""
    sys.stdout.flush()
    number = descriptor(path)
    # Opening the name again would start at the top of a redirected file.
    opened = os.open(path, os.O_WRONLY) if number is None else os.dup(number)
    with suppress(BrokenPipeError), os.fdopen(opened, "wb") as stream, draft.open("rb") as source:
        shutil.copyfileobj(source, stream)
