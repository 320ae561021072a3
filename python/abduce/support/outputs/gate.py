"""The outputs of one run: checked when planned, checked again when written, delivered together."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from abduce.support import interrupts
from abduce.support.files import Reads, Stamp, records, stamp, would_join, would_lose
from abduce.support.outputs import drafts, marks, rule
from abduce.support.outputs.kinds import FILE, OutputKind

_PYTHON = "Python"


@dataclass
class _Run:
    writer: str
    planned: list[rule.Target] = field(default_factory=list)
    written: list[drafts.Draft] = field(default_factory=list)
    stale: list[Path] = field(default_factory=list)
    sources: dict[Stamp | None, Path] = field(default_factory=dict)


_current: ContextVar[_Run | None] = ContextVar("run", default=None)
_delivered: set[Stamp | None] = set()
"""A Python program may read back what it has written, and then write it again."""


@contextmanager
def command(name: str) -> Iterator[None]:
    """Run a command. Its outputs appear when it ends, and not if it fails or is interrupted."""
    records.append(Reads())
    try:
        with interrupts.ending(drafts.abandon), _running(name), interrupts.kept():
            yield
    finally:
        records.pop()


@contextmanager
def together(source: str = "") -> Iterator[None]:
    """The outputs of the block appear together or not at all, and none replaces `source`."""
    with _running(_PYTHON) as run:
        if source:
            run.sources[stamp(source)] = Path(source)
        yield


@contextmanager
def _running(writer: str) -> Iterator[_Run]:
    if run := _current.get():
        yield run
        return
    token = _current.set(run := _Run(writer))
    try:
        yield run
        drafts.deliver(run.written, run.stale)
        _delivered.update(stamp(draft.target.place) for draft in run.written)
    finally:
        _current.reset(token)
        for draft in run.written:
            draft.discard()


def plan(path: Path, kind: OutputKind = FILE) -> None:
    """Refuse now what writing would refuse, and from now on refuse to read what it will replace."""
    with _running(_PYTHON) as run:
        target = rule.Target(path, kind, run.writer)
        _check(run, target, run.planned)
        run.planned.append(target)


def _check(run: _Run, target: rule.Target, others: Iterable[rule.Target]) -> None:
    reads, in_command = records[-1], run.writer != _PYTHON
    replaced = target.replaced()
    for found in replaced:
        read = reads.files.get(found)
        if not in_command and (target.folder or found in _delivered):
            read = None
        if read := read or run.sources.get(found):
            raise would_lose(target.path, read)
    rule.check_place(target)
    rule.check_apart(target, others)
    if in_command:
        reads.doomed.update(dict.fromkeys(replaced, target.path))
    roles = ("predictions", "fused", "table") if in_command else ("fused",)
    if target.kind.role in roles and not target.stream:
        for home in (target.path.parent.resolve(), target.place.parent):
            if home in reads.model_folders or _among_models(target, home, reads):
                raise would_join(target.path, home)
            if in_command:
                reads.joined[home] = target.path


def _among_models(target: rule.Target, home: Path, reads: Reads) -> bool:
    """Whether a result would go to a scene's predictions, which were given file by file."""
    if target.kind.role == "predictions" or home.name != "predictions":
        return False
    others = (path for path in home.glob("*") if path.name != target.place.name)
    return any(stamp(path) in reads.files for path in others)


@contextmanager
def replacing_file(path: Path, kind: OutputKind = FILE) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` when the run succeeds."""
    with _running(_PYTHON) as run:
        if drafts.is_draft(path):  # A part of a folder that has passed the gate.
            (path if kind.sign else path.parent).mkdir(parents=True, exist_ok=True)
            yield path
            if kind.sign:
                marks.write(path, marks.of(path, kind, run.writer))
            return
        target = rule.Target(path, kind, run.writer)
        others = [other for other in run.planned if other.path != path]
        _check(run, target, [*others, *(draft.target for draft in run.written)])
        draft = drafts.Draft(target)
        try:
            with drafts.naming(target):
                yield draft.path
                draft.finish()
            run.written.append(draft)
        except BaseException:
            draft.discard()
            raise


def replacing_folder(path: Path, kind: OutputKind) -> AbstractContextManager[Path]:
    """Yield a scratch folder that takes the place of `path` when the run succeeds.

    An earlier folder that has been edited is kept as NAME.previous (or NAME.previous-2, and so on).
    """
    assert kind.sign is not None
    return replacing_file(path, kind)


def write_text(path: Path, text: str, kind: OutputKind = FILE) -> None:
    with replacing_file(path, kind) as draft:
        draft.write_text(text, encoding="utf-8")


def remove(file: Path) -> None:
    """Delete a file of abduce's own when the run succeeds."""
    with _running(_PYTHON) as run:
        if run.writer != _PYTHON and (read := records[-1].files.get(stamp(file) or (0, 0, 0, 0))):
            raise would_lose(file, read)
        run.stale.append(file)
