"""Classifier ensembles: a row for each item and a column of labels for each model."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from abduce.formats import rows
from abduce.formats.boxless import check_whole_labels
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, header_key
from abduce.scene.data import Array, Detections, Id, ImageInfo, Truth
from abduce.scene.naming import as_number, distinct, fold, id_array, id_order, listing
from abduce.support import limits
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

TRUTH = (
    "truth",
    "ground_truth",
    "gt",
    "true_label",
    "true_class",
    "true",
    "y_true",
    "gold",
    "actual",
    "target",
    "y",
)
NAMES = (*TRUTH, *rows.NAMES)
_ITEM = ("id", *rows.IMAGE, "index", "column 1", "Unnamed: 0", "__index_level_0__")
_ENOUGH_ITEMS = 200
"""With fewer, agreement cannot be told from chance."""


class Ensemble:
    """What each column of a table without boxes holds."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        options.used.update(("models", "truth_column"))
        named = [rows.column(table, (name,), f"model {name}") for name in options.models]
        self.item = next((n for a in _ITEM if (n := table.find(a)) and n not in named), None)
        reserved = [n for a in (*TRUTH, *rows.CLASS) if (n := table.find(a)) and n not in named]
        self.truth = reserved[0] if reserved else None
        if options.truth_column and not options.fitted:
            self.truth = rows.column(table, (options.truth_column,), "truth")
        elif options.truth_column:
            self.truth = table.find(options.truth_column) or self.truth
        if self.truth in named:
            raise InputError(f"{table.source}: column {self.truth} cannot be a model and the truth")
        self.scores = {
            name: score
            for name in table.names
            if (score := table.find(*(f"{name} {word}" for word in rows.SCORE)))
            and header_key(name)
        }
        taken = {self.item, self.truth, *reserved, *self.scores.values(), table.find(*rows.SCORE)}
        self.others = [name for name in table.names if name not in taken]
        self._cells: dict[str, tuple[list[Id | None], Array]] = {}
        fitted = {header_key(name): name for name in options.fitted}
        columns = named or [name for name in self.others if header_key(name) in fitted]
        columns = columns or self._label_columns()
        self.models = {fitted.get(header_key(name), name): name for name in columns}
        limits.check(len(self.models), limits.MODELS, "models", table.source)

    def _labels(self, name: str) -> tuple[list[Id | None], Array]:
        """A column's different labels, evened out for comparison, and each row's among them."""
        if name not in self._cells:
            found, places = distinct(np.array(self.table.texts(name), dtype=object))
            self._cells[name] = [fold(text) or None for text in found], places
        return self._cells[name]

    def _share(self, name: str, other: str) -> float:
        """The share of a column's filled cells whose label also occurs in `other`."""
        labels, places = self._labels(name)
        known = set(self._labels(other)[0]) - {None}
        counts = np.bincount(places, minlength=len(labels))
        filled = counts[[label is not None for label in labels]].sum()
        return float(counts[[label in known for label in labels]].sum() / max(filled, 1))

    def _related(self, name: str, other: str) -> bool:
        """Whether two columns agree more, or less, than chance would have them."""
        (ours, mine), (theirs, yours) = self._labels(name), self._labels(other)
        number: dict[Id | None, int] = {
            label: place for place, label in enumerate(theirs) if label is not None
        }
        mine = np.array([number.get(label, len(theirs)) for label in ours])[mine]
        count, size = len(mine), len(theirs) + 1
        chance = np.bincount(mine, minlength=size) @ np.bincount(yours, minlength=size) / count**2
        return bool(
            abs((mine == yours).mean() - chance) > 3 * np.sqrt(chance * (1 - chance) / count)
        )

    def _label_columns(self) -> list[str]:
        """The columns that draw on the same labels as the truth, or else as one another."""
        table, others = self.table, self.others
        limits.check(len(others), 2 * limits.MODELS, "columns that may be models", table.source)
        if not len(table):
            return others
        if self.truth and any(self._labels(self.truth)[0]):
            anchors = [self.truth]
        else:
            kin = {
                name: [n for n in others if min(self._share(n, name), self._share(name, n)) >= 0.5]
                for name in others
            }
            anchors = max(kin.values(), key=len, default=[])
            rivals = [
                n for n in others if len(kin[n]) == len(anchors) and not {*kin[n]} & {*anchors}
            ]
            if rivals and not self.truth:
                raise InputError(
                    f"{table.source}: either {listing(anchors)} or {listing(rivals)} could hold the"
                    " predictions; name the models' columns with --models"
                )
        renamed = self.options.class_map or {}
        found = [
            name
            for name in others
            if name in renamed or any(self._share(name, anchor) >= 0.5 for anchor in anchors)
        ]
        if len(table) < _ENOUGH_ITEMS:
            return found

        def doubtful(name: str) -> bool:
            """A fold number or a yes/no flag may share the labels by accident."""
            labels = list(filter(None, self._labels(name)[0]))
            plain = len(labels) == 2 or all(isinstance(as_number(text), int) for text in labels)
            peers = [other for other in {*anchors, *found} if other != name]
            return (
                plain
                and name not in renamed
                and bool(peers)
                and not any(self._related(name, p) for p in peers)
            )

        return [name for name in found if not doubtful(name)]

    def _items(self) -> Array:
        if self.item is None:
            return np.arange(len(self.table))
        items = self.table.ids(self.item, required=True)
        counts = Counter(items.tolist())
        if len(counts) < len(items):
            again = next(item for item, count in counts.items() if count > 1)
            raise InputError(
                f"{self.table.where(np.flatnonzero(items == again)[1], self.item)}: item {again!r}"
                " has a row already; a table without boxes needs one row for each item"
            )
        return items

    def _filled(self, name: str) -> tuple[Array, Array]:
        """The rows at which a column has a label, and those labels."""
        labels = self.table.ids(name)
        if labels.dtype.kind != "O":
            return np.arange(len(labels)), labels
        found, places = distinct(labels)
        gaps = {None, "NA", "N/A", "n/a", "#N/A", "NaN", "nan"}
        filled = np.flatnonzero(np.array([label not in gaps for label in found], bool)[places])
        return filled, id_array(labels[filled].tolist())

    def predictions(self) -> dict[str, Detections]:
        table, items = self.table, self._items()
        if not self.models:
            raise InputError(
                f"{table.source}: none of its columns ({listing(table.names, 20)}) holds a box or"
                " a model's labels; name the models' columns with --models"
            )
        labels = {name: self._labels(name)[0] for name in self.models.values()}
        check_whole_labels(table, labels, self.options)
        rest = [name for name in self.others if name not in self.models.values()]
        if rest and not self.options.models:
            log.warning(
                "%s: not read as models: %s (--models names the columns to use)",
                table.source,
                listing(rest),
            )
        where = replace(table, columns={}).where
        found = {}
        for model, name in self.models.items():
            filled, label = self._filled(name)
            found[model] = Detections(
                image=items[filled],
                label=label,
                score=table.numbers(self.scores[name])[filled] if name in self.scores else None,
                source=f"{table.source}, column {name}",
                place=lambda row, name=name, filled=filled: where(filled[row], name),  # type: ignore[misc]
            )
        return found

    def labels(self) -> Truth:
        name = self.truth or rows.column(self.table, ("label",), "truth (--truth-column names it)")
        filled, label = self._filled(name)
        items = self._items()[filled]
        return Truth(
            image=items,
            label=label,
            box=None,
            categories=self._categories(name, label),
            images=dict.fromkeys(items.tolist(), ImageInfo()),
            source=self.table.source,
        )

    def _categories(self, name: str, label: Array) -> Mapping[Id, str]:
        """The true labels, and any other that a model gives and no class map renames."""
        if self.options.categories:
            return self.options.categories
        if name == self.table.find("category_id") and (
            named := rows.read_truth(self.table, self.options)
        ):
            return named.categories
        columns = [] if self.options.class_map else self.models.values()
        known: dict[str, Id] = {}
        for values in (label, *(self._filled(column)[1] for column in columns)):
            for key in sorted(distinct(values)[0], key=id_order):
                known.setdefault(fold(str(as_number(key))), key)
        return {key: str(key) for key in known.values()}


def is_one_model(table: Table, options: ReadOptions) -> bool:
    """Whether a table without boxes has a row for each prediction, not a column for each model."""
    if options.models:
        return False
    if table.find(*rows.MODEL, *rows.PREDICTION):
        return True
    if not table.find(*rows.CLASS) or options.truth_column or table.find(*TRUTH):
        return False
    ensemble = Ensemble(table, options)
    return not (ensemble.models if table.find(*rows.SCORE) else ensemble.others)
