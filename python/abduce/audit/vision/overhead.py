"""The overhead axioms: a record's length, span and their ratio agree with its top view."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from abduce.audit.axioms import Axiom, Figure, Floats, Rows, degree
from abduce.audit.knowledge import Knowledge
from abduce.audit.records import Records
from abduce.audit.vision.declarations import declarations
from abduce.audit.vision.figures import plan_figure
from abduce.audit.vision.geometry import Plan, Unmeasurable, from_points, from_silhouette
from abduce.audit.vision.outlines import read_outline
from abduce.audit.vision.pictures import BadImage
from abduce.audit.vision.views import TopView
from abduce.support.errors import InputError
from abduce.support.progress import progress

_SLOPE = 5.0
"""The log-odds that an axiom holds when record and view agree exactly."""


class OverheadEvidence:
    """Without a scale only the ratio is checked. A view that cannot be measured abstains."""

    name = "overhead"

    def __init__(
        self, knowledge: Knowledge, records: Records, views: Mapping[int, TopView]
    ) -> None:
        geometry = declarations(knowledge).geometry
        if geometry is None:
            raise InputError(f"knowledge base {knowledge.name}: has no [vision.geometry] table")
        self._fields = geometry.length, geometry.span
        self.axioms = [
            Axiom(
                "overhead_length", "overhead", self._fields[:1], "The length is as seen from above"
            ),
            Axiom("overhead_span", "overhead", self._fields[1:], "The span is as seen from above"),
            Axiom(
                "overhead_ratio", "overhead", self._fields, "Length to span is as seen from above"
            ),
        ]
        self._columns = [knowledge.names.index(name) for name in self._fields]
        self._unit = knowledge.fields[self._columns[0]].unit
        self._declared = records.values[:, self._columns]
        self.measured = np.full((len(records), 3), np.nan)
        """Length, span and their ratio for each record."""
        self._tolerance = np.full((len(records), 3), np.log1p(geometry.tolerance))
        self._overhang = np.zeros((len(records), 3))
        self._plans: dict[int, Plan] = {}
        self._notes: dict[int, list[str]] = {}
        outline = cache(_measured)
        for row, view in progress(views.items(), "measuring top views"):
            try:
                if isinstance(view.source, Path):
                    plan, unit = outline(view.source)
                else:
                    plan, unit = from_points(view.source), 1.0
                    self._overhang[row, [0, 2]] = np.log1p(geometry.overhang)
            except Unmeasurable as cause:
                where = view.source if isinstance(view.source, Path) else "the top view"
                self._notes[row] = [f"{where}: {cause}; the overhead axioms abstain"]
            except BadImage as error:
                self._notes[row] = [f"{error}; the overhead axioms abstain"]
            else:
                sides = np.array([plan.length, plan.span])
                self._plans[row] = plan
                self.measured[row] = *(sides * unit * view.scale), plan.length / plan.span
                # Each measure may be a pixel off, which matters in a small view.
                self._tolerance[row] += *(1 / sides), np.hypot(*(1 / sides))

    def degrees(self, rows: Rows, values: Floats) -> Floats:
        length, span = values[:, self._columns].T
        excess = np.log(np.column_stack([length, span, length / span]) / self.measured[rows])
        gaps = np.abs(excess - np.clip(excess, 0, self._overhang[rows]))
        return degree(_SLOPE * (gaps / self._tolerance[rows] - 1))

    costs = degrees

    def proposals(self) -> dict[str, Floats]:
        """The measures; with no scale, what the ratio makes of the other declared field."""
        (length, span), ratio = self._declared.T, self.measured[:, 2]
        implied = np.column_stack([span * ratio, length / ratio])
        found = np.where(np.isnan(self.measured[:, :2]), implied, self.measured[:, :2])
        return dict(zip(self._fields, found.T, strict=True))

    def shown(self, row: int, axiom: Axiom) -> str:
        return f"{self.measured[row, self.axioms.index(axiom)]:.4g}"

    def notes(self, row: int) -> list[str]:
        return self._notes.get(row, [])

    def figures(self, row: int) -> list[Figure]:
        if row not in self._plans:
            return []
        (length, span, ratio), declared = self.measured[row], self._declared[row]
        caption = f"From above, length / span is {ratio:.3f}"
        if not np.isnan(declared).any():
            caption += f" (declared {declared[0] / declared[1]:.3f})"
        if not np.isnan(length):
            caption += f", length {length:.4g} {self._unit} and span {span:.4g} {self._unit}"
        return [Figure(caption, plan_figure(self._plans[row]))]


def _measured(path: Path) -> tuple[Plan, float]:
    ink, unit = read_outline(path)
    return from_silhouette(ink), unit
