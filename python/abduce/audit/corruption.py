"""The corruption generator: copies of records with the errors that people make."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from abduce.audit.axioms import Flags, Floats, Rows
from abduce.audit.knowledge import Knowledge
from abduce.audit.records import Records
from abduce.audit.units import slip_factors

KINDS = {
    "scale": 0.45,
    "two_fields": 0.2,
    "unit": 0.1,
    "digit": 0.1,
    "swapped_digits": 0.05,
    "swapped_fields": 0.05,
    "sibling": 0.05,
}
SCALES = (1.12, 2.5)
TOLERANCE = math.log(1.1)
"""A smaller change does not count as an error."""


@dataclass(frozen=True)
class Corruptions:
    records: Records
    source: Rows
    kinds: np.ndarray
    truth: Floats
    altered: Flags


def corrupt(
    knowledge: Knowledge,
    records: Records,
    count: int,
    seed: int = 0,
    kinds: Mapping[str, float] = KINDS,
) -> Corruptions:
    """Up to `count` corrupted records, spread evenly over the sources."""
    random = np.random.default_rng(seed)
    editor = _Editor(knowledge, records, random)
    shares = np.array(list(kinds.values())) / sum(kinds.values())
    usable = np.flatnonzero((~np.isnan(records.values)).sum(axis=1) > 1)
    sources = np.resize(random.permutation(usable), count if len(usable) else 0)
    kept, edited = [], []
    for row, kind in zip(sources, random.choice(list(kinds), len(sources), p=shares), strict=True):
        for _ in range(6):
            if (values := editor.edit(row, kind)) is not None:
                kept.append((row, kind))
                edited.append(values)
                break
    source = np.array([row for row, _ in kept], np.intp)
    truth = records.values[source]
    changed = np.array(edited).reshape(truth.shape)
    return Corruptions(
        records.take(source).with_values(changed),
        source,
        np.array([kind for _, kind in kept], str),
        truth,
        np.abs(changed - truth) > 0,
    )


class _Editor:
    def __init__(self, knowledge: Knowledge, records: Records, random: np.random.Generator) -> None:
        self.fields, self.records, self.random = knowledge.fields, records, random
        self.slips = slip_factors(knowledge)
        self.rates = np.array([field.error_rate for field in knowledge.fields])
        self.kin: dict[str, list[int]] = defaultdict(list)
        for row, family in enumerate(records.families):
            self.kin[family].append(row)

    def edit(self, row: int, kind: str) -> Floats | None:
        """One attempt at an error of this kind; None if it does not apply or changes too little."""
        true, random = self.records.values[row], self.random
        # The smallest exponential waits are a weighted draw without replacement.
        waits = random.exponential(size=len(true)) / self.rates
        field, second = np.argsort(np.where(np.isnan(true), np.inf, waits))[:2]
        unit, sign = self.fields[field].unit, random.choice((-1, 1))
        match kind:
            case "scale":
                changes = {field: true[field] * self._scale()}
            case "two_fields":
                changes = {place: true[place] * self._scale() for place in (field, second)}
            case "unit" if unit in self.slips:
                changes = {field: true[field] * random.choice([*self.slips[unit].values()]) ** sign}
            case "digit":
                changes = {field: true[field] * 10.0**sign}
            case "swapped_digits":
                text = f"{true[field]:.9e}"
                changes = {field: float(f"{text[2]}.{text[0]}{text[3:]}") * (text[2] != "0")}
            case "swapped_fields" if self.fields[second].unit == unit:
                changes = {field: true[second], second: true[field]}
            case "sibling":
                kin = self.kin[self.records.families[row]]
                changes = {field: self.records.values[kin[random.integers(len(kin))], field]}
            case _:
                return None
        values = true.copy()
        for place, value in changes.items():
            values[place] = np.round(value) if self.fields[place].whole else value
            if not values[place] > 0 or abs(math.log(values[place] / true[place])) < TOLERANCE:
                return None
        return values

    def _scale(self) -> float:
        size = math.exp(self.random.uniform(math.log(SCALES[0]), math.log(SCALES[1])))
        return size if self.random.random() < 0.5 else 1 / size
