"""Records as arrays, in the units of a knowledge base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from abduce.audit.axioms import Flags, Floats, Rows
from abduce.audit.knowledge import Knowledge
from abduce.scene.naming import fold

if TYPE_CHECKING:
    from abduce.formats.tables import Table

CLASS = "class"
REGIME = "[regime]"


@dataclass(frozen=True)
class Records:
    ids: list[str]
    families: list[str]
    values: Floats
    """A row for each record and a column for each field; NaN where there is no usable value."""
    attributes: dict[str, list[str]]
    applies: Flags
    """False where a field belongs to another regime, as thrust does for a propeller aircraft."""
    columns: list[str]
    """The input's own name for each field."""
    factors: Floats
    """What one of each column's unit is in the field's unit."""
    unusable: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and field, the cells that hold something other than a positive number."""
    table: "Table | None" = None
    attribute_columns: dict[str, str] = field(default_factory=dict)
    """The input's own name for each attribute."""

    @classmethod
    def of(
        cls,
        knowledge: Knowledge,
        values: Floats,
        ids: Sequence[str] | None = None,
        families: Sequence[str] | None = None,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> "Records":
        """Records from values. One with no family is a family of its own."""
        names = list(ids or map(str, range(1, len(values) + 1)))
        kin = [f or name for f, name in zip(families or names, names, strict=True)]
        folded = cache(fold)
        labels = {key: list(map(folded, column)) for key, column in (attributes or {}).items()}
        regimes = _regimes(knowledge, values, labels)
        owners = np.array([field.regime for field in knowledge.fields])
        applies = (owners == "") | (regimes[:, None] == "") | (regimes[:, None] == owners)
        usable = applies & (values > 0) & np.isfinite(values)
        return cls(
            names,
            kin,
            np.where(usable, values, np.nan),
            labels | {REGIME: regimes.tolist()},
            applies,
            knowledge.names,
            np.ones(len(knowledge.fields)),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def labels(self, attribute: str) -> list[str]:
        return self.attributes.get(attribute) or [""] * len(self)

    def take(self, rows: Rows) -> "Records":
        picked = rows.tolist()
        return replace(
            self,
            ids=[self.ids[row] for row in picked],
            families=[self.families[row] for row in picked],
            values=self.values[rows],
            attributes={k: [v[row] for row in picked] for k, v in self.attributes.items()},
            applies=self.applies[rows],
            unusable={n: self.unusable[r] for n, r in enumerate(picked) if r in self.unusable},
            table=None,
        )

    def followed_by(self, other: "Records") -> "Records":
        names = self.attributes | other.attributes
        return replace(
            self,
            ids=self.ids + other.ids,
            families=self.families + other.families,
            values=np.vstack([self.values, other.values]),
            attributes={name: self.labels(name) + other.labels(name) for name in names},
            applies=np.vstack([self.applies, other.applies]),
            table=None,
        )

    def with_values(self, values: Floats) -> "Records":
        return replace(self, values=values, unusable={})


def _regimes(knowledge: Knowledge, values: Floats, labels: dict[str, list[str]]) -> np.ndarray:
    """Each record's regime: by its attributes, or else the only one whose fields it declares."""
    names = np.array(["", *knowledge.regimes])
    declares = np.zeros((len(values), len(names)), bool)
    for column, declared in enumerate(knowledge.fields):
        if declared.regime:
            declares[:, names == declared.regime] |= values[:, column, None] > 0
    chosen = declares.argmax(axis=1) * (declares.sum(axis=1) == 1)
    for number, conditions in enumerate(knowledge.regimes.values(), 1):
        if conditions and conditions.keys() <= labels.keys():
            meets = [np.isin(labels[k], list(map(fold, v))) for k, v in conditions.items()]
            chosen[np.all(meets, axis=0)] = number
    return names[chosen]
