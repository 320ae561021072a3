"""The joint trend behind the statistical axioms: a Student t over the logarithms of the fields.

Missing fields and attributes are integrated out. Sums run field by field, where a missing field
adds exactly zero, so a record's numbers depend neither on those fields nor on the other records.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abduce.audit.axioms import Flags, Floats, Rows
from abduce.audit.knowledge import TREND
from abduce.audit.model import Model
from abduce.audit.records import CLASS, REGIME, Records

TAIL = 15.0
"""Degrees of freedom."""


@dataclass(frozen=True)
class Trend:
    """Records against their trend. `precision` is zero wherever a missing field is read."""

    offset: Floats
    precision: Floats
    declared: Flags

    def take(self, rows: Rows) -> "Trend":
        return Trend(self.offset[rows], self.precision[rows], self.declared[rows])

    @cached_property
    def pull(self) -> Floats:
        """The precision times the offset: half the gradient of the misfit."""
        total = np.zeros_like(self.offset)
        for field in range(self.offset.shape[1]):
            total += self.precision[:, field] * self.offset[:, field, None]
        return total

    @cached_property
    def misfit(self) -> Floats:
        """The squared Mahalanobis distance."""
        return np.cumsum(self.pull * self.offset, axis=1)[:, -1]

    @cached_property
    def count(self) -> Rows:
        return self.declared.sum(axis=1)

    def given_the_rest(self) -> tuple[Floats, Floats]:
        """By how much each field exceeds what the others predict, and that prediction's spread."""
        usable = self.declared & (self.count > 1)[:, None]
        own = np.where(usable, np.diagonal(self.precision, axis1=1, axis2=2), np.nan)
        rest = np.maximum(self.misfit[:, None] - self.pull**2 / own, 0)
        return self.pull / own, np.sqrt((TAIL + rest) / (TAIL + self.count[:, None] - 1) / own)


class Trends:
    """The group, mean and covariance that apply to each of some records."""

    def __init__(self, model: Model, records: Records) -> None:
        figures = model.figures
        self._fields = [list(figures.fields).index(name) for name in model.knowledge.names]
        self._groups = {(g.regime, g.system_class): n for n, g in enumerate(figures.groups)}
        self._figures = figures
        bands = figures.groups[0].bands
        self._fitted = np.array([TREND + name in bands for name in model.knowledge.names])
        attributes = sorted({REGIME, CLASS, *(name for name, _ in figures.indicators)})
        contexts: dict[tuple[str, ...], int] = {}
        labels = zip(*map(records.labels, attributes), strict=True)
        self._context = np.array([contexts.setdefault(k, len(contexts)) for k in labels], np.intp)
        known = [self._given(dict(zip(attributes, key, strict=True))) for key in contexts]
        size = len(self._fields)
        self.group = np.array([group for group, _, _ in known], np.intp)[self._context]
        self._mean = np.array([mean for _, mean, _ in known]).reshape(-1, size)
        self._covariance = np.array([spread for _, _, spread in known]).reshape(-1, size, size)
        self._precisions: dict[bytes, Floats] = {}

    def _given(self, labels: dict[str, str]) -> tuple[int, Floats, Floats]:
        """The group for these attributes, and its trend given those that the fleet knows."""
        choices = ((labels[REGIME], labels[CLASS]), (labels[REGIME], ""), ("", ""))
        number = next(self._groups[key] for key in choices if key in self._groups)
        group, indicators = self._figures.groups[number], self._figures.indicators
        mean, covariance = np.array(group.mean), np.array(group.covariance)
        known = {name for name, value in indicators if labels[name] == value}
        given = [n for n, (name, _) in enumerate(indicators) if name in known]
        state = np.array([labels[indicators[n][0]] == indicators[n][1] for n in given], float)
        places = np.array(given, np.intp) + len(self._figures.fields)
        fields = slice(len(self._figures.fields))
        across = covariance[places, fields]
        slopes = np.linalg.solve(covariance[np.ix_(places, places)], across)
        left = covariance[fields, fields] - across.T @ slopes
        centre = mean[fields] + (state - mean[places]) @ slopes
        return number, centre[self._fields], left[np.ix_(self._fields, self._fields)]

    def at(self, rows: Rows, values: Floats) -> Trend:
        declared = ~np.isnan(values) & self._fitted
        context = self._context[rows]
        pattern = declared @ (1 << np.arange(declared.shape[1], dtype=np.int64))
        case = np.unique(pattern, return_inverse=True)[1] * len(self._mean) + context
        _, firsts, inverse = np.unique(case, return_index=True, return_inverse=True)
        precisions = np.array([self._precision(context[row], declared[row]) for row in firsts])
        size = len(self._fields)
        offset = np.where(declared, np.log(values) - self._mean[context], 0.0)
        return Trend(offset, precisions.reshape(-1, size, size)[inverse], declared)

    def _precision(self, context: np.intp, declared: Flags) -> Floats:
        key = context.tobytes() + declared.tobytes()
        if key not in self._precisions:
            precision = np.zeros_like(self._covariance[context])
            block = np.ix_(declared, declared)
            precision[block] = np.linalg.inv(self._covariance[context][block])
            self._precisions[key] = precision
        return self._precisions[key]

    def predict(self, rows: Rows, values: Floats) -> tuple[Floats, Floats]:
        """The likeliest value of each missing field, and the spread of its logarithm."""
        trend, context = self.at(rows, values), self._context[rows]
        covariance = self._covariance[context]
        likely = np.where(self._fitted, 1, np.nan) * np.exp(
            self._mean[context] + (covariance * trend.pull[:, None]).sum(axis=2)
        )
        left = np.diagonal(covariance - covariance @ trend.precision @ covariance, 0, 1, 2)
        widening = (TAIL + trend.misfit) / (TAIL + trend.count)
        return likely, np.sqrt(np.maximum(left, 0) * widening[:, None])
