"""A fitted model: a knowledge base, the figures learned for it, and perhaps its fleet."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from abduce.audit.knowledge import Knowledge, load_knowledge
from abduce.audit.records import Records
from abduce.support.errors import InputError
from abduce.support.files import read_text
from abduce.support.outputs import Folder, replacing_folder
from abduce.support.resources import LOGIC

FORMAT = 1
_SHIPPED = ".figures.json"
FIGURES = "figures.json"
T = TypeVar("T")


class Band(msgspec.Struct, array_like=True):
    """Truth is 0.5 at `low` and `high`, where its log-odds change by `slope` for each unit."""

    low: float
    high: float
    slope: float


class Group(msgspec.Struct):
    """What was learned for one class within one regime. An empty name stands for all of them.

    An axiom for which the fleet had too few values has no band, and stays unchecked.
    """

    regime: str
    system_class: str
    records: int
    mean: list[float]
    covariance: list[list[float]]
    bands: dict[str, Band]


class Layer(msgspec.Struct):
    """An affine map from named inputs, so that it outlives the removal of an axiom."""

    weights: dict[str, list[float]]
    bias: list[float]


class Alarm(msgspec.Struct):
    hidden: Layer
    output: list[float]
    bias: float


class Figures(msgspec.Struct):
    """Means and covariances run over the logarithms of `fields`, then over `indicators`."""

    format: int
    source: str
    fields: dict[str, str]
    formulas: dict[str, str]
    indicators: list[tuple[str, str]]
    slips: dict[str, dict[str, float]]
    groups: list[Group]
    prices: dict[str, float] = {}
    second_head: dict[str, Layer] = {}
    alarm: Alarm | None = None
    validation: dict[str, float] = {}


class _Fleet(msgspec.Struct):
    ids: list[str]
    families: list[str]
    values: dict[str, list[float | None]]


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Model:
    knowledge: Knowledge
    figures: Figures
    fleet: Records | None = None

    @classmethod
    def load(cls, source: str | Path) -> "Model":
        """The model in a folder, or else the shipped one of that name."""
        folder, shipped = Path(source), LOGIC / "knowledge" / f"{Path(source).name}{_SHIPPED}"
        if (folder / FIGURES).exists():
            knowledge, path = load_knowledge(folder / "knowledge.toml"), folder / FIGURES
        elif str(source) == Path(source).name and shipped.exists():
            knowledge, path = load_knowledge(str(source)), shipped
        else:
            files = shipped.parent.glob(f"*{_SHIPPED}")
            names = ", ".join(sorted(file.name.removesuffix(_SHIPPED) for file in files))
            raise InputError(
                f"{source}: is neither a folder from `audit fit` nor a shipped model ({names})"
            )
        if (version := _decode(path, _Version).format) != FORMAT:
            raise InputError(f"{path}: has format {version}, not {FORMAT}; fit the model again")
        figures = _decode(path, Figures)
        _check(knowledge, figures, path)
        held = path.with_name("fleet.json")
        return cls(knowledge, figures, _read_fleet(held, knowledge) if held.exists() else None)

    def save(self, folder: Path) -> None:
        with replacing_folder(folder, Folder.AUDIT_MODEL) as draft:
            (draft / "knowledge.toml").write_text(self.knowledge.text, encoding="utf-8")
            (draft / FIGURES).write_bytes(msgspec.json.encode(self.figures) + b"\n")
            if self.fleet is not None:
                values = dict(zip(self.knowledge.names, self.fleet.values.T.tolist(), strict=True))
                fleet = _Fleet(self.fleet.ids, self.fleet.families, values)
                (draft / "fleet.json").write_bytes(msgspec.json.encode(fleet) + b"\n")


def _decode(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _read_fleet(path: Path, knowledge: Knowledge) -> Records:
    fleet = _decode(path, _Fleet)
    columns = [fleet.values.get(name, []) for name in knowledge.names]
    if not fleet.ids or {len(fleet.families), *map(len, columns)} != {len(fleet.ids)}:
        raise InputError(f"{path}: lacks a value for some record; fit the model again")
    return Records.of(knowledge, np.array(columns, float).T, fleet.ids, fleet.families)


def _check(knowledge: Knowledge, figures: Figures, path: Path) -> None:
    """A knowledge base may lose anything after fitting, and gain relations with a stated band."""
    stale = [f.name for f in knowledge.fields if figures.fields.get(f.name) != f.unit]
    stale += [
        relation.name
        for relation in knowledge.relations
        if relation.kind == "physical"
        and figures.formulas.get(relation.name) != relation.formula.text
    ]
    if stale:
        raise InputError(f"{path}: was not fitted for {stale[0]} as it now stands; fit it again")
    size = len(figures.fields) + len(figures.indicators)
    intact = any(not group.regime and not group.system_class for group in figures.groups) and all(
        {len(group.mean), len(group.covariance), *map(len, group.covariance)} == {size}
        and np.linalg.eigvalsh(np.array(group.covariance))[0] > 0
        for group in figures.groups
    )
    if not intact:
        raise InputError(f"{path}: is damaged; fit the model again")
