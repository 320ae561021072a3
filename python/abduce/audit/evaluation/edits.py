"""Edited records that come with their answers."""

from pathlib import Path

import numpy as np

from abduce.audit.corruption import Corruptions
from abduce.audit.records import Records
from abduce.formats.tables import read_table
from abduce.support.errors import InputError

_COLUMNS = ("id", "kind", "field", "true_value")


def read_edits(edited: Records, answers: Path) -> Corruptions:
    """`answers` has a row for each edited cell, and one of kind `clean` for an untouched record."""
    table = read_table(answers, _COLUMNS)
    names = [table.find(name) or "" for name in _COLUMNS]
    if not all(names):
        raise InputError(f"{answers}: needs the columns {', '.join(_COLUMNS)}")
    rows = {name: row for row, name in enumerate(edited.ids)}
    kinds, truth = np.full(len(edited), "", object), edited.values.copy()
    altered = np.zeros(truth.shape, bool)
    cells = zip(*map(table.texts, names[:3]), table.numbers(names[3]), strict=True)
    for line, (name, kind, column, value) in enumerate(cells):
        if name not in rows or (column and not (column in edited.columns and value > 0)):
            raise InputError(f"{table.where(line)}: no such record or field, or no true value")
        kinds[rows[name]] = kind
        if column:
            cell = rows[name], edited.columns.index(column)
            truth[cell], altered[cell] = value * edited.factors[cell[1]], True
    if not kinds.all():
        raise InputError(f"{answers}: has no row for {edited.ids[(kinds == '').argmax()]}")
    return Corruptions(edited, np.arange(len(edited)), kinds.astype(str), truth, altered)
