"""Which rule files of a format 1 folder were run, and under which method."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from abduce.fusion.format_1.notices import warn
from abduce.fusion.model.rule_files import KNOWLEDGE, RuleFiles
from abduce.program.language.passages import Passage, passages
from abduce.program.language.source import STRING, Source, screen

METHODS = ("default", "paper")
_LIMIT = re.compile(rf"^(doubt|error_score)_limit\({STRING}, {STRING}, \d+, \d+\)\.", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class File:
    path: str
    """Under `rules/`, in the folder that gives it the methods that it had."""
    source: Source
    """Without its includes, each of which is a file of its own."""

    @property
    def methods(self) -> tuple[str, ...]:
        return methods_of(self.path)

    @cached_property
    def passages(self) -> list[Passage]:
        """Apart from the learned limits, which are many and have not changed."""
        text = _LIMIT.sub(lambda limit: " " * len(limit[0]), self.source.text)
        return passages(Source(self.source.name, text))


def methods_of(path: str) -> tuple[str, ...]:
    folder = path.partition("/")[0]
    return (folder,) if folder in METHODS else METHODS


def files_run(files: RuleFiles) -> list[File]:
    """Format 1 ran no subfolder of the user's, but any file could be included."""
    listed = {p: s for p, s in files.items() if p.rpartition("/")[0] in ("", KNOWLEDGE, *METHODS)}
    paths = {Path(source.name).resolve(): path for path, source in listed.items()}
    run: dict[Path, tuple[Source, list[str]]] = {}
    for method in METHODS:
        for source in screen(s for path, s in listed.items() if method in methods_of(path)):
            run.setdefault(Path(source.name).resolve(), (source, []))[1].append(method)
    for source in files.values():
        if Path(source.name).resolve() not in run:
            warn(source.name, "is left out, because format 1 did not run files in that folder")
    found, taken = [], set(listed)
    for place, (source, methods) in run.items():
        if (path := paths.get(place)) is None or methods_of(path) != tuple(methods):
            folder = f"{methods[0]}/" if len(methods) == 1 else ""
            taken.add(path := free_path(f"{folder}included/{place.stem}.lp", taken))
        found.append(File(path, source))
    return found


def free_path(path: str, taken: Collection[str]) -> str:
    while path in taken:
        path = str(PurePosixPath(path).with_name(f"own_{PurePosixPath(path).name}"))
    return path
