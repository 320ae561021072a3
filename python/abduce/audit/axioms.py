"""Graded axioms: truths, degrees and their masked aggregation, and further sources of evidence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

VIOLATED = math.log(2)
"""A degree is −ln truth, so an axiom is violated, its truth below 0.5, past this degree."""


@dataclass(frozen=True)
class Axiom:
    name: str
    kind: str
    fields: tuple[str, ...]
    about: str = ""

    @property
    def learned(self) -> bool:
        """Whether its band comes from the fleet, and not from the knowledge base."""
        return self.kind in ("physical", "statistical")


def degree(margin: Floats) -> Floats:
    """−ln truth, from the slope times the distance outside the band (negative inside).

    Truth is logistic near the band. Far outside it falls as a power, so that one absurd value
    does not drown everything else.
    """
    odds = np.where(margin > 0, 5 * np.log1p(np.clip(margin, 0, 1e4) / 5), margin)
    return np.log1p(np.exp(np.maximum(odds, -50)))


def violating(degrees: Floats) -> Flags:
    """Whether each row of degrees holds a violation."""
    return np.asarray((degrees > VIOLATED).any(axis=1))


def smooth_maximum(degrees: Floats) -> Floats:
    """The score of each row of degrees. NaN marks a masked axiom, and a row with nothing else.

    The odds against the axioms are added up, so the score is never below the largest degree and
    an axiom that holds adds almost nothing. The sum runs column by column and a masked column adds
    exactly zero: the score equals, bit for bit, that of the other columns alone.
    """
    largest = np.fmax.reduce(degrees, axis=1, initial=0.0)
    total = floor = np.exp(-largest)
    for column in degrees.T:
        total = total + np.where(np.isnan(column), 0.0, np.exp(column - largest) - floor)
    return np.where(np.isnan(degrees).all(axis=1), np.nan, largest + np.log(total))


@dataclass(frozen=True)
class Figure:
    """A picture for one record's card in the report."""

    caption: str
    png: bytes


class Evidence(Protocol):
    """A further stratum of axioms about the same records, with a verdict of its own.

    Abduction charges each explanation the costs that its repair leaves here.
    """

    @property
    def name(self) -> str:
        """The stratum's name in verdicts, such as "image"."""

    @property
    def axioms(self) -> Sequence[Axiom]: ...

    def degrees(self, rows: Rows, values: Floats) -> Floats:
        """The degree of each axiom, or NaN to abstain, had record `rows[i]` declared `values[i]`.

        `values` has a column for each field of the knowledge base, in its unit, NaN if missing.
        """

    def costs(self, rows: Rows, values: Floats) -> Floats:
        """As `degrees`, but −ln of the likelihood, with no benefit of the doubt."""

    def proposals(self) -> Mapping[str, Floats]:
        """For some fields, the value that this evidence points to in each record, or NaN."""

    def shown(self, row: int, axiom: Axiom) -> str:
        """The value that this evidence points to, for an axiom that the record violates."""

    def notes(self, row: int) -> Sequence[str]:
        """Messages about one record, such as why the axioms abstain."""

    def figures(self, row: int) -> Sequence[Figure]: ...
