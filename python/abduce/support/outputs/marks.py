"""Hidden files that say what abduce wrote, so that its outputs can be told from a user's files.

A mark has three lines: a checksum, the kind, and the command. Those of 0.1.0 have the first only.
"""

import hashlib
from dataclasses import astuple, dataclass
from pathlib import Path

from abduce.support.outputs.kinds import FOLDERS, OutputKind

IN_FOLDER = ".checksum"
_BESIDE = ".abduce"


@dataclass(frozen=True)
class Mark:
    checksum: str
    kind: str = ""
    writer: str = ""


def place(output: Path) -> Path:
    if output.is_dir():
        return output / IN_FOLDER
    if output.parent.name == "predictions":  # Scripts take all that is in there for models.
        return output.parent.with_name(_BESIDE) / "predictions" / output.name
    return output.parent / _BESIDE / output.name


def read(output: Path) -> Mark | None:
    if not place(output).is_file():
        return None
    return Mark(*place(output).read_text("utf-8", "replace").split("\n")[:3])


def is_marked(output: Path) -> bool:
    return read(output.resolve()) is not None


def of(content: Path, kind: OutputKind, writer: str) -> Mark:
    return Mark(_checksum(content), kind.name, writer)


def write(output: Path, mark: Mark) -> None:
    place(output).parent.mkdir(parents=True, exist_ok=True)
    place(output).unlink(missing_ok=True)
    place(output).write_text("\n".join(astuple(mark)) + "\n", "utf-8", "replace")


def unchanged(output: Path) -> bool:
    """Whether it is marked, and holds just what it held then."""
    if (mark := read(output)) is None:
        return False
    linked = output.is_dir() and any(path.is_symlink() for path in output.rglob("*"))
    return not linked and mark.checksum == _checksum(output)


def is_own(file: Path, kind: OutputKind) -> bool:
    """Whether a file is an earlier output of this kind, as it was written."""
    file = file.resolve()
    return (mark := read(file)) is not None and mark.kind == kind.name and unchanged(file)


def folder_kind(folder: Path, mark: Mark, expected: OutputKind) -> str:
    """The kind that a folder's mark states or, if it states none, that its files show."""
    shown = (kind.name for kind in (*FOLDERS, expected) if any(folder.glob(kind.sign or "")))
    return mark.kind or next(shown, "another kind of output")


def _checksum(output: Path) -> str:
    if not output.is_dir():
        return _digest(output).hex()
    digest = hashlib.sha256()
    for file in sorted(output.rglob("*")):
        if file.is_file() and file != output / IN_FOLDER:
            digest.update(file.relative_to(output).as_posix().encode(errors="surrogateescape"))
            digest.update(_digest(file))
    return digest.hexdigest()


def _digest(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
