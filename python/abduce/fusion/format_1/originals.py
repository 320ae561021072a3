"""The shipped rules of format 1, and which of today's rules took the place of each."""

from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from abduce.fusion.format_1.files import methods_of
from abduce.program.language.passages import Passage, passages
from abduce.program.language.source import Source
from abduce.support.resources import LOGIC

VOTES = "default/weighted_votes.lp"
SUCCESSORS = {
    "helper.lp": ("helper.lp",),
    "predictions.lp": ("predictions.lp",),
    "decision.lp": ("decision.lp",),
    "default/correction.lp": ("default/correction.lp",),
    VOTES: ("default/attack.lp", "default/votes.lp"),
    "paper/highest_score.lp": ("paper/highest_score.lp",),
}
"""Each shipped file of format 1, and the files that have those of its rules that live on."""
_BRIDGED = ("ignored/2", "bar/2")


@dataclass(frozen=True, eq=False)
class Original:
    path: str
    passage: Passage
    number: int
    """Among the file's rules for its predicate."""

    @property
    def predicate(self) -> str:
        return min(self.passage.first.shape.derives, default="")

    @property
    def methods(self) -> tuple[str, ...]:
        return methods_of(self.path)

    @property
    def is_redesigned(self) -> bool:
        return (self.path, self.predicate) == (VOTES, "backs/4")

    def successor(self) -> tuple[str, Passage] | None:
        """Today's rules for a predicate come in the order that they had."""
        if self.predicate in _BRIDGED:
            return None
        predicate = {"label/2": "prevails/2"}.get(self.predicate, self.predicate)
        found = [
            (path, passage)
            for path in SUCCESSORS[self.path]
            for passage in passages(Source.read(LOGIC / "fusion" / path))
            if predicate in passage.first.shape.derives
        ]
        return found[self.number]


def original_text(path: str) -> Source:
    return Source.read(LOGIC / "format_1" / PurePosixPath(path).name)


@cache
def originals(path: str) -> list[Original]:
    found: list[Original] = []
    for passage in passages(original_text(path)):
        earlier = [o for o in found if o.passage.first.shape.derives == passage.first.shape.derives]
        found.append(Original(path, passage, len(earlier)))
    return found
