"""The residual and the degree of each axiom, for declared or repaired values."""

import numpy as np

from abduce.audit.axioms import Floats, Rows, degree
from abduce.audit.knowledge import Relation
from abduce.audit.model import Group, Model
from abduce.audit.records import Records
from abduce.audit.trends import Trends

ALLOWANCE = 0.03
"""A field may be this far from its prediction, in logarithms, at no cost: sources differ so."""


def stated_band(relation: Relation) -> tuple[float, float, float]:
    """A relation that holds exactly is then true to within 0.0001."""
    low, high = relation.limits
    return low, high, 10 / high


def band_degree(
    residual: Floats, low: Floats | float, high: Floats | float, slope: Floats | float
) -> Floats:
    bounded = np.clip(residual, -1e3, 1e3)
    return degree(slope * np.maximum(low - bounded, bounded - high))


class Grader:
    """A model applied to some records. `rows` picks records, and `values` says what they declare.

    A relation's residual is ln of its value. A statistical axiom's is the number of spreads by
    which its field exceeds what the other declared fields predict, past the allowance.
    NaN marks a masked axiom.
    """

    def __init__(self, model: Model, records: Records) -> None:
        self.model, self.records, self.knowledge = model, records, model.knowledge
        self.trends = Trends(model, records)
        self.rows = np.arange(len(records))
        self._bands = np.array([self._table(group) for group in model.figures.groups])

    def _table(self, group: Group) -> Floats:
        stated = {r.name: stated_band(r) for r in self.knowledge.relations if r.formula.comparison}
        learned = {name: (band.low, band.high, band.slope) for name, band in group.bands.items()}
        bands = learned | stated
        return np.array([bands.get(axiom.name, [np.nan] * 3) for axiom in self.knowledge.axioms]).T

    def bands(self, rows: Rows) -> tuple[Floats, Floats, Floats]:
        """The low edge, high edge and slope of each axiom's band."""
        low, high, slope = (self._bands[:, part][self.trends.group[rows]] for part in range(3))
        return low, high, slope

    def residuals(self, rows: Rows, values: Floats) -> Floats:
        excess, spread = self.trends.at(rows, values).given_the_rest()
        beyond = excess - np.clip(excess, -ALLOWANCE, ALLOWANCE)
        return np.hstack([self.knowledge.logarithms(values), beyond / spread])

    def degrees(self, rows: Rows, values: Floats) -> Floats:
        return band_degree(self.residuals(rows, values), *self.bands(rows))

    def relation_degrees(self, rows: Rows, values: Floats) -> Floats:
        relations = len(self.knowledge.relations)
        bands = self._bands[:, :, :relations][self.trends.group[rows]]
        return band_degree(self.knowledge.logarithms(values), *bands.transpose(1, 0, 2))
