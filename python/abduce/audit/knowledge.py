"""Knowledge bases: TOML files of fields, units and named relations."""

import math
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np

from abduce.audit.axioms import Axiom, Flags, Floats
from abduce.audit.formula import Formula, parse
from abduce.support.errors import InputError
from abduce.support.files import read_text
from abduce.support.resources import LOGIC

MOST_FIELDS = 60
TREND = "expected_"
UNUSABLE = "usable_cells"
T = TypeVar("T")


class _Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Field(_Strict, frozen=True):
    """A positive quantity that a record may declare."""

    name: str
    unit: str = ""
    aliases: tuple[str, ...] = ()
    critical: bool = False
    whole: bool = False
    regime: str = ""
    several: Literal["", "smallest", "largest"] = ""
    error_rate: Annotated[float, msgspec.Meta(gt=0, le=100)] = 1.0


class Unit(_Strict, frozen=True):
    slips: tuple[str, ...] = ()
    spellings: dict[str, str] = {}


class _Relation(_Strict, frozen=True):
    formula: str
    about: str = ""
    tolerance: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None


class _File(_Strict, frozen=True):
    name: str
    fields: dict[str, dict[str, Any]]
    relations: dict[str, Any]
    id: tuple[str, ...] = ()
    family: tuple[str, ...] = ()
    attributes: dict[str, tuple[str, ...]] = {}
    regimes: dict[str, dict[str, tuple[str, ...]]] = {}
    units: dict[str, Any] = {}
    vision: dict[str, Any] = {}


@dataclass(frozen=True)
class Relation:
    """A physical relation has a learned band; a definitional or hard one, a stated tolerance."""

    name: str
    formula: Formula
    tolerance: float
    about: str

    @property
    def kind(self) -> str:
        return {"": "physical", "==": "definitional", "<=": "hard"}[self.formula.comparison]

    @property
    def limits(self) -> tuple[float, float]:
        """The band of a definitional or hard relation, in ln of the ratio of its sides."""
        high = math.log1p(self.tolerance)
        return (-high if self.kind == "definitional" else -math.inf), high


@dataclass(frozen=True)
class Knowledge:
    name: str
    text: str
    fields: tuple[Field, ...]
    relations: tuple[Relation, ...]
    id_aliases: tuple[str, ...]
    family_aliases: tuple[str, ...]
    attributes: dict[str, tuple[str, ...]]
    regimes: dict[str, dict[str, tuple[str, ...]]]
    units: dict[str, Unit]
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @cached_property
    def axioms(self) -> tuple[Axiom, ...]:
        """The relations, then one statistical axiom for each field."""
        about = "{} is what the record's other fields lead one to expect"
        return (
            *(
                Axiom(r.name, r.kind, tuple(self.names[f] for f in r.formula.reads), r.about)
                for r in self.relations
            ),
            *(Axiom(TREND + n, "statistical", (n,), about.format(n)) for n in self.names),
        )

    @cached_property
    def reads(self) -> Flags:
        """Whether each axiom is about each field."""
        return np.array([[name in axiom.fields for name in self.names] for axiom in self.axioms])

    def of_kind(self, *kinds: str) -> Flags:
        return np.array([axiom.kind in kinds for axiom in self.axioms])

    def logarithms(self, values: Floats) -> Floats:
        """ln of each relation's value, for each row of values."""
        columns = np.ascontiguousarray(values.T)
        found = [relation.formula.logarithm(columns) for relation in self.relations]
        return np.array(found).reshape(len(self.relations), len(values)).T


def shipped() -> list[str]:
    return sorted(path.stem for path in (LOGIC / "knowledge").glob("*.toml"))


def load_knowledge(source: str | Path) -> Knowledge:
    """A shipped knowledge base by name, or one in a file."""
    path = LOGIC / "knowledge" / f"{source}.toml" if source in shipped() else Path(source)
    if not path.exists():
        raise InputError(f"{source}: no such file; shipped knowledge: {', '.join(shipped())}")
    return parse_knowledge(read_text(path), str(path))


def parse_knowledge(text: str, where: str) -> Knowledge:
    def typed(value: object, kind: type[T], place: str) -> T:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise InputError(f"{where}: {place}{error}") from None

    try:
        file = typed(tomllib.loads(text), _File, "")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: {error}") from None
    except RecursionError:
        raise InputError(f"{where}: is nested too deeply") from None
    if not 2 <= len(file.fields) <= MOST_FIELDS:
        raise InputError(f"{where}: give 2 to {MOST_FIELDS} fields, not {len(file.fields)}")
    fields = [typed({**v, "name": k}, Field, f"field {k}: ") for k, v in file.fields.items()]
    for declared in fields:
        if declared.regime and declared.regime not in file.regimes:
            raise InputError(f"{where}: field {declared.name}: no regime {declared.regime!r}")
    for regime, conditions in file.regimes.items():
        for unknown in conditions.keys() - file.attributes.keys():
            raise InputError(f"{where}: regime {regime}: {unknown} is not under [attributes]")

    relations = []
    for name, entry in file.relations.items():
        relation = typed(entry, _Relation, f"relation {name}: ")
        try:
            formula = parse(relation.formula, list(file.fields))
            if name == UNUSABLE or name in {TREND + key for key in file.fields}:
                raise InputError("a built-in axiom has this name")
            if relation.tolerance and not formula.comparison:
                raise InputError("a tolerance needs ==, <= or >=; other bands are learned")
        except InputError as error:
            raise InputError(f"{where}: relation {name}: {error}") from None
        tolerance = relation.tolerance or (0.02 if formula.comparison == "==" else 0.001)
        relations.append(Relation(name, formula, tolerance, relation.about))
    units = {k: typed(v, Unit, f"unit {k}: ") for k, v in file.units.items()}
    return Knowledge(
        file.name,
        text,
        tuple(fields),
        tuple(relations),
        file.id,
        file.family,
        file.attributes,
        file.regimes,
        units,
        {"vision": file.vision},
    )
