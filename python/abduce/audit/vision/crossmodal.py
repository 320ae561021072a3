"""The cross-modal axioms: what a record declares is what its photographs show."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from abduce.audit.axioms import VIOLATED, Axiom, Figure, Floats, Rows, degree
from abduce.audit.knowledge import Knowledge
from abduce.audit.records import Records
from abduce.audit.vision.declarations import Predicate, declarations
from abduce.audit.vision.figures import map_figure, png
from abduce.audit.vision.pictures import BadImage
from abduce.audit.vision.readings import VISIBLE, Reader, Reading
from abduce.support.errors import InputError
from abduce.support.progress import progress

DOUBT = 0.05
"""An axiom is violated when the image gives the declared value less than this."""

_LEAST = 1e-4  # No head is trusted further than this in abduction.


def posterior_degree(posterior: Floats) -> Floats:
    posterior = np.clip(posterior, 1e-12, 1 - 1e-12)
    return degree(np.log((1 - posterior) / posterior * DOUBT / (1 - DOUBT)))


def judges(reading: Reading, predicate: Predicate) -> bool:
    return reading.familiar and reading.visibility[predicate.part] >= VISIBLE


class ImageEvidence:
    """One axiom for each visual predicate that the knowledge base declares and the heads know."""

    name = "image"

    def __init__(
        self,
        knowledge: Knowledge,
        records: Records,
        photographs: Mapping[int, Sequence[Path]],
        reader: Reader,
    ) -> None:
        declared = declarations(knowledge).predicates
        self._predicates = {n: p for n, p in declared.items() if n in reader.predicates}
        if not self._predicates:
            raise InputError(
                f"the heads know no visual predicate of knowledge base {knowledge.name}"
            )
        for name, predicate in self._predicates.items():
            if predicate != reader.predicates[name]:
                raise InputError(f"visual predicate {name} has changed; train the heads again")
        self.axioms = [
            Axiom(
                name, "image", (p.field,), f"The image of the {p.part} shows the declared {p.field}"
            )
            for name, p in self._predicates.items()
        ]
        self._records, self._reader = records, reader
        self._columns = {name: column for column, name in enumerate(knowledge.names)}
        self._attributes = {p.field: records.labels(p.field) for p in self._predicates.values()}
        self._seen: dict[int, list[tuple[Path, Reading]]] = {row: [] for row in photographs}
        self._faults: dict[int, list[str]] = {row: [] for row in photographs}
        read = cache(lambda path: reader.read(reader.picture(path)))
        for row, paths in progress(photographs.items(), "reading images"):
            for path in paths:
                try:
                    self._seen[row].append((path, read(path)))
                except BadImage as error:
                    self._faults[row].append(f"{error}; the image is left out")
        self._posteriors = {name: self._pooled(name) for name in self._predicates}

    def _pooled(self, name: str) -> tuple[list[str], Floats]:
        """A predicate's values, and their posteriors for each record: NaN where no image shows it.

        Several images are averaged. They are of one object, so they do not count as independent.
        """
        values = next(
            (list(r.posteriors[name]) for seen in self._seen.values() for _, r in seen), []
        )
        pooled = np.full((len(self._records), max(len(values), 1)), np.nan)
        for row, seen in self._seen.items():
            usable = [r.posteriors[name] for _, r in seen if judges(r, self._predicates[name])]
            if usable:
                pooled[row] = np.mean([list(posterior.values()) for posterior in usable], axis=0)
        return values, pooled

    def _stated(self, name: str, rows: Rows, values: Floats) -> np.ndarray:
        field = self._predicates[name].field
        if field in self._columns:
            return values[:, self._columns[field]]
        return np.array([self._attributes[field][row] for row in rows.tolist()], str)

    def _posterior(self, name: str, rows: Rows, values: Floats) -> Floats:
        known, pooled = self._posteriors[name]
        distinct, places = np.unique(self._stated(name, rows, values), return_inverse=True)
        spelt = map(self._predicates[name].value, distinct.tolist())
        numbers = np.array([known.index(v) if v in known else -1 for v in spelt], np.intp)[places]
        return np.where(numbers >= 0, pooled[rows, numbers], np.nan)

    def degrees(self, rows: Rows, values: Floats) -> Floats:
        return posterior_degree(self._support(rows, values))

    def costs(self, rows: Rows, values: Floats) -> Floats:
        return -np.log(np.maximum(self._support(rows, values), _LEAST))

    def _support(self, rows: Rows, values: Floats) -> Floats:
        found = np.empty((len(rows), len(self._predicates)))
        for column, name in enumerate(self._predicates):
            posterior = self._posterior(name, rows, values)
            # A repair must not escape an axiom by moving to a value that the head does not know.
            judged = ~np.isnan(self._posterior(name, rows, self._records.values[rows]))
            least = self._posteriors[name][1][rows].min(axis=1)
            found[:, column] = np.where(np.isnan(posterior) & judged, least, posterior)
        return found

    def proposals(self) -> dict[str, Floats]:
        found = {}
        for name, predicate in self._predicates.items():
            known, pooled = self._posteriors[name]
            if predicate.field in self._columns and known:
                counts = np.array(
                    [float(value) if value.isdecimal() else np.nan for value in known]
                )
                sure = pooled.max(axis=1) > 0.75
                found[predicate.field] = np.where(sure, counts[pooled.argmax(axis=1)], np.nan)
        return found

    def shown(self, row: int, axiom: Axiom) -> str:
        known, pooled = self._posteriors[axiom.name]
        return known[pooled[row].argmax()]

    def notes(self, row: int) -> list[str]:
        seen, rows = self._seen.get(row, []), np.array([row])
        notes = self._faults.get(row, []) + [
            f"{path}: is unlike the images that the heads were trained on; the image is left out"
            for path, reading in seen
            if not reading.familiar
        ]
        if not any(reading.familiar for _, reading in seen):
            return notes
        values = self._records.values[rows]
        degrees = self.degrees(rows, values)[0]
        for (name, predicate), size in zip(self._predicates.items(), degrees, strict=True):
            known, pooled = self._posteriors[name]
            stated = predicate.value(self._stated(name, rows, values)[0])
            if np.isnan(pooled[row, 0]):
                notes.append(f"{name} abstains: no image shows enough of the {predicate.part}")
            elif stated and stated not in known:
                notes.append(
                    f"{name} abstains: its head knows {', '.join(known)}, but not {stated}"
                )
            elif size > VIOLATED:
                shown = f"{known[pooled[row].argmax()]} ({pooled[row].max():.0%})"
                notes.append(
                    f"{predicate.field} is declared as {stated}, but the image shows {shown}"
                )
        return notes

    def figures(self, row: int) -> list[Figure]:
        figures = []
        for path, reading in self._seen.get(row, ()):
            picture = self._reader.picture(path)
            if not reading.familiar:
                figures.append(Figure(f"{path.name}: left out", png(picture)))
                continue
            for name, predicate in self._predicates.items():
                value, share = max(reading.posteriors[name].items(), key=lambda pair: pair[1])
                found = f"{value} ({share:.0%})" if judges(reading, predicate) else "abstains"
                visibility = f"{predicate.part} {reading.visibility[predicate.part]:.0%} visible"
                caption = f"{name}: {found}; {visibility} in {path.name}"
                figures.append(Figure(caption, map_figure(picture, reading.maps[name])))
        return figures
