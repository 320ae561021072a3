"""Reading text, and writing output so that a failed run leaves the earlier output intact."""

import hashlib
import itertools
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_CHECKSUM = ".checksum"


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".abduce-") as scratch:
        yield Path(scratch)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` when the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if path.exists() and not path.is_file():  # A pipe or device, such as /dev/stdout.
        yield path
        return
    target = path.resolve()
    with _beside(target) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


def write_text(path: Path, text: str) -> None:
    with replacing_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def check_replaceable(path: Path, marker: str) -> None:
    """Refuse a folder with content unless we wrote it, and it holds `marker`."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file; give the name of a folder")
    if path.is_dir() and any(path.iterdir()):
        for name in (marker, _CHECKSUM):
            if not (path / name).exists():
                raise InputError(f"{path}: holds other files (it has no {name}); give a new folder")
        if Path.cwd().is_relative_to(path.resolve()):
            raise InputError(f"{path}: would be replaced while you are in it; run from outside it")


def check_not_input(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuse to write over a file or folder that the same command reads."""
    read = {Path(path).resolve() for path in inputs if path}
    for path in outputs:
        if path and path.resolve() in read:
            raise InputError(f"{path}: is also an input, which would be lost; give another name")


@contextmanager
def replacing_folder(path: Path, marker: str) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of `path` when the block succeeds.

    The earlier folder may hold hand edits, so if it differs from what we last wrote there it is
    kept beside the new one as NAME.previous (or NAME.previous-2, and so on).
    """
    check_replaceable(path, marker)
    target = path.resolve()
    with _beside(target) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        (draft / _CHECKSUM).write_text(_checksum(draft))
        if target.exists():
            shutil.move(target, _spare_name(target) if _edited(target) else scratch / "old")
        draft.rename(target)


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != folder / _CHECKSUM:
            digest.update(file.relative_to(folder).as_posix().encode())
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def _edited(folder: Path) -> bool:
    return any(folder.iterdir()) and (folder / _CHECKSUM).read_text() != _checksum(folder)


def _spare_name(folder: Path) -> Path:
    names = (f"{folder.name}.previous{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    spare = next(path for name in names if not (path := folder.with_name(name)).exists())
    log.warning("%s had been edited; the earlier folder is kept as %s", folder.name, spare)
    return spare
