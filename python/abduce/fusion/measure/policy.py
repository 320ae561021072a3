"""The settings of `policy.lp` that measuring needs, read from the rules of the run."""

from dataclasses import dataclass, fields
from functools import cache

from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.lint import last_mention
from abduce.program.language.source import Source
from abduce.program.language.terms import SCALE
from abduce.support.errors import InputError
from abduce.support.resources import LOGIC


@dataclass(frozen=True)
class Policy:
    """Each as a share, from 0 to 1."""

    same_label_iou: float
    joining_iou: float
    seen_apart: float
    same_object_iou: float
    rival_iou: float
    paper_iou: float
    witness_iou: float
    notable_vote: float
    neighbour_vote: float

    @classmethod
    def of(cls, atoms: Database) -> "Policy":
        settings = dict(zip(*atoms.table("setting", str, int), strict=True))
        for name in (field.name for field in fields(cls)):
            if not 0 <= settings.get(name, -1) <= SCALE:
                place = last_mention(atoms.program, name)
                raise InputError(f"{place}: the setting {name} needs a value from 0 to {SCALE}")
        return cls(*(int(settings[field.name]) / SCALE for field in fields(cls)))


def settings_for(method: str, boxes: bool) -> list[str]:
    """The names of those that a method measures with."""
    names = [field.name for field in fields(Policy) if boxes]
    return [name for name in names if (name == "paper_iou") == (method == "paper")]


@cache
def shipped_policy() -> Policy:
    return Policy.of(Database(Program([Source.read(LOGIC / "fusion" / "policy.lp")]), {}))
