"""What an audit says about one record. These are written as JSON Lines."""

from typing import Literal

import msgspec

Outcome = Literal["coherent", "incoherent", "unchecked"]


class Suspect(msgspec.Struct, gc=False):
    """A field that may be wrong, under the input's own column name and in its unit."""

    field: str
    repair: float | str
    """Text only for an attribute, which has no range."""
    declared: float | str
    range: tuple[float, float] | None
    cause: str
    detail: str
    exact: bool
    rank: int
    """1 for the fields of the best explanation; later explanations are alternatives to it."""
    together: dict[str, float]
    """The repairs of the other fields in the same explanation."""
    reached: bool
    least_change: float | None


class Violation(msgspec.Struct, gc=False):
    """`given` holds the fields that a statistical axiom's prediction leans on most."""

    name: str
    kind: str
    degree: float
    fields: list[str]
    given: list[str]


class Stratum(msgspec.Struct, gc=False):
    verdict: Outcome
    score: float
    violated: list[str]
    unchecked: list[str]


class Alert(msgspec.Struct, gc=False):
    """A critical field with no usable value, and the axioms that this leaves unchecked."""

    field: str
    unchecked: list[str]


class Neighbour(msgspec.Struct, gc=False):
    id: str
    distance: float


class Verdict(msgspec.Struct, gc=False):
    id: str
    verdict: Outcome
    score: float
    violated: list[str]
    unchecked: list[str]
    suspects: list[Suspect]
    diagnosis: dict[str, str]
    violations: list[Violation]
    truth: dict[str, float]
    alerts: list[Alert]
    nearest: Neighbour | None
    notes: list[str]
    strata: dict[str, Stratum]
