"""A training folder: `labels.csv`, the images that it names, and masks for any of them."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from abduce.audit.knowledge import Knowledge
from abduce.audit.vision.declarations import Predicate, declarations
from abduce.audit.vision.views import cell_path
from abduce.formats.tables import Table, read_table
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

FEWEST_IMAGES = 3
"""A head does not know a value that it has seen less often."""


@dataclass(frozen=True)
class Sample:
    image: Path
    family: str
    labels: dict[str, str]
    """By predicate; empty where there is no label."""
    masks: dict[str, Path]
    visible: dict[str, float]
    """By part; NaN where the table does not say."""


def read_folder(folder: Path, knowledge: Knowledge) -> list[Sample]:
    predicates = declarations(knowledge).predicates
    if not predicates:
        raise InputError(f"knowledge base {knowledge.name}: has no [vision.predicates] table")
    aliases = knowledge.attributes | {field.name: field.aliases for field in knowledge.fields}
    fields = [predicate.field for predicate in predicates.values()]
    table = read_table(folder / "labels.csv", ["image", "family", *fields])
    columns = {name: table.find(p.field, *aliases[p.field]) for name, p in predicates.items()}
    if (image := table.find("image")) is None or not any(columns.values()):
        raise InputError(f"{table.source}: needs a column image, and any of {', '.join(fields)}")
    labels = {
        name: _labels(table, column, predicates[name], predicates[name].field in knowledge.names)
        for name, column in columns.items()
        if column
    }
    visible = {p.part: _shares(table, f"{p.part}_visible") for p in predicates.values()}
    family = table.find("family", *knowledge.family_aliases)
    if family is None:
        log.warning("%s: has no column family, so validation may flatter the heads", table.source)
    samples = []
    for row, (text, kin) in enumerate(
        zip(table.texts(image), table.texts(family or image), strict=True)
    ):
        if not (path := cell_path(folder, text)).is_file():
            raise InputError(f"{table.where(row, image)}: there is no file {path}")
        base = next((b for b in (folder / "images", folder) if path.is_relative_to(b)), path.parent)
        mask = path.relative_to(base).with_suffix(".png")
        samples.append(
            Sample(
                path,
                kin or text,
                {name: column[row] for name, column in labels.items()},
                {part: f for part in visible if (f := folder / "masks" / part / mask).exists()},
                {part: float(shares[row]) for part, shares in visible.items()},
            )
        )
    for part in visible:
        if (folder / "masks").is_dir() and not any(part in sample.masks for sample in samples):
            log.warning("%s: no mask is named after an image", folder / "masks" / part)
    return samples


def known_values(
    samples: list[Sample], predicates: Mapping[str, Predicate]
) -> dict[str, list[str]]:
    """The values that can be learned, for each predicate that has two or more of them."""
    known = {}
    for name in predicates:
        counts = Counter(value for sample in samples if (value := sample.labels.get(name)))
        values = sorted(value for value, count in counts.items() if count >= FEWEST_IMAGES)
        if rare := sorted(counts.keys() - values):
            log.warning(
                "%s: under %d images show %s, left out", name, FEWEST_IMAGES, ", ".join(rare)
            )
        if len(values) > 1:
            known[name] = values
        else:
            log.warning("%s: gets no head, as the labels do not give it two values", name)
    if not known:
        raise InputError(f"no visual predicate has two values with {FEWEST_IMAGES} images each")
    return known


def _labels(table: Table, column: str, predicate: Predicate, numeric: bool) -> list[str]:
    missing = table.missing(column)
    if not numeric:
        texts = zip(table.texts(column), missing, strict=True)
        return ["" if absent else predicate.value(text) for text, absent in texts]
    counts = table.numbers(column)
    for row in np.flatnonzero(~missing & ~((counts > 0) & (counts % 1 == 0)))[:1].tolist():
        raise InputError(f"{table.where(row, column)}: give a positive whole number, or nothing")
    return list(map(predicate.value, counts.tolist()))


def _shares(table: Table, name: str) -> np.ndarray:
    if (column := table.find(name)) is None:
        return np.full(len(table), np.nan)
    shares = table.numbers(column)
    for row in np.flatnonzero(~table.missing(column) & ~((shares >= 0) & (shares <= 1)))[
        :1
    ].tolist():
        raise InputError(f"{table.where(row, column)}: give a share from 0 to 1, or nothing")
    return shares
