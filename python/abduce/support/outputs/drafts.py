"""Outputs made in hidden folders beside their places, and moved there only when all are whole."""

import itertools
import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from abduce.support import interrupts
from abduce.support.outputs import marks, streams
from abduce.support.outputs.rule import Target, nearest_folder

log = logging.getLogger(__name__)

_scratch: set[Path] = set()
_moving = threading.Lock()


class Draft:
    def __init__(self, target: Target) -> None:
        self.target = target
        home = None if target.stream else nearest_folder(target.place)
        with naming(target), interrupts.kept(held=True):
            self._scratch = Path(tempfile.mkdtemp(dir=home, prefix=".abduce-"))
            _scratch.add(self._scratch)
            self.path = self._scratch / "new" / target.place.name
            (self.path if target.folder else self.path.parent).mkdir(parents=True)

    def finish(self) -> None:
        target = self.target
        if target.marked:
            self._mark = marks.of(self.path, target.kind, target.writer)
            if target.folder:
                marks.write(self.path, self._mark)
        if not target.stream and target.place.exists():
            for new in (*self.path.rglob("*"), self.path):
                _inherit(target.place / new.relative_to(self.path), new)

    def move_in(self) -> None:
        place = self.target.place
        place.parent.mkdir(parents=True, exist_ok=True)
        if not self.target.folder:
            self.path.replace(place)
            if self.target.marked:
                with suppress(OSError):  # With no mark it is only safer from later runs.
                    marks.write(place, self._mark)
        elif not place.exists():
            self.path.rename(place)
        else:
            edited = any(place.iterdir()) and not marks.unchanged(place)
            earlier = place.rename(_spare_name(place) if edited else self._scratch / "old")
            try:
                self.path.rename(place)
            except OSError:
                earlier.rename(place)
                raise

    def discard(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        _scratch.discard(self._scratch)


def is_draft(path: Path) -> bool:
    return not _scratch.isdisjoint(path.parents)


@contextmanager
def naming(target: Target) -> Iterator[None]:
    """Report a failure to write, such as a full disk, under the output's own name."""
    try:
        yield
    except OSError as error:
        if isinstance(error.filename, str) and ".abduce-" not in error.filename:
            raise
        cause = os.strerror(error.errno) if error.errno else f"is the disk full? ({error})"
        raise target.refusal(f"cannot be written: {cause}") from None


def deliver(drafts: Sequence[Draft], stale: Sequence[Path]) -> None:
    """Streams go first, since they can fail or wait for ever and renaming hardly can."""
    for draft in drafts:
        if draft.target.stream:
            with naming(draft.target):
                streams.send(draft.path, draft.target.path)
    with _moving, interrupts.kept(held=True):
        for draft in drafts:
            if not draft.target.stream:
                with naming(draft.target):
                    draft.move_in()
        for file in stale:
            marks.place(file).unlink(missing_ok=True)
            file.unlink(missing_ok=True)


def abandon() -> None:
    """Remove every draft and let no more be delivered, since the process is about to end."""
    _moving.acquire()
    for scratch in list(_scratch):
        shutil.rmtree(scratch, ignore_errors=True)


def _inherit(old: Path, new: Path) -> None:
    if old.exists() and old.is_dir() == new.is_dir():
        if os.name == "posix":
            before = old.stat()
            for owner in ((-1, before.st_gid), (before.st_uid, -1)):
                with suppress(OSError):  # Only some users may give a file away.
                    os.chown(new, *owner)
        shutil.copymode(old, new)


def _spare_name(folder: Path) -> Path:
    names = (f"{folder.name}.previous{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    spare = next(path for name in names if not os.path.lexists(path := folder.with_name(name)))
    log.warning("%s had been edited; the earlier folder is kept as %s", folder.name, spare)
    return spare
