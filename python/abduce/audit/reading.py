"""Reading records from a table: which column is which field, and in what unit."""

import logging
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.audit.axioms import Flags, Floats
from abduce.audit.knowledge import Field, Knowledge
from abduce.audit.records import Records
from abduce.audit.units import declared_factor, key
from abduce.formats.tables import Table, header_key, read_table
from abduce.formats.tables.numbers import is_missing
from abduce.support.errors import InputError
from abduce.support.files import read_text

log = logging.getLogger(__name__)

ID, FAMILY = "id", "family"
_SMALLEST, _LARGEST = 1e-30, 1e30
_LONGEST_CELL = 200
_WITH_UNIT = re.compile(r"([\d.,'\s]+)([^\W\d].*)")
_LIST = re.compile(r";|/(?=\s*\d)|,\s|(?<=\d) ?[-–]")
_NO_UNIT = {"", "int", "integer", "float", "number", "count", "none", "na", "nd", "1"}


def read_column_map(path: Path) -> dict[str, str]:
    """A TOML file of lines such as `mtow_kg = "Max weight"`."""
    try:
        entries = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f'{path}: {error}; write lines such as mtow_kg = "MTOW"') from None
    for name, column in entries.items():
        if not isinstance(column, str):
            raise InputError(f"{path}: {name}: give the column's name in quotes")
    return entries


def read_records(
    path: str | Path,
    knowledge: Knowledge,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> Records:
    """`columns` maps fields, attributes, `id` and `family` to the table's own column names."""
    names = _names(knowledge)
    for unknown in (columns or {}).keys() - names.keys():
        raise InputError(f"the column map names {unknown!r}, which is none of {', '.join(names)}")
    wanted = {
        header_key(n) for aliases in (*names.values(), (columns or {}).values()) for n in aliases
    }
    table = read_table(
        path, lambda name: any(header_key(s) in wanted for s, _ in _splits(name)), sheet=sheet
    )
    found, suffixes = _match(table, knowledge, names, columns or {})
    if not any(field.name in found for field in knowledge.fields):
        raise InputError(
            f"{path}: no column is a field of {knowledge.name} ({', '.join(knowledge.names)}); "
            "rename the columns or give a column map"
        )

    values = np.full((len(table), len(knowledge.fields)), np.nan)
    factors, spoilt = np.ones(len(knowledge.fields)), np.zeros(values.shape, bool)
    for place, field in enumerate(knowledge.fields):
        if column := found.get(field.name):
            factor = _factor(table, knowledge, field, column, suffixes.get(field.name, ""))
            factors[place] = factor
            values[:, place], spoilt[:, place] = _values(table, knowledge, field, column, factor)
    texts = {name: table.texts(found[name]) for name in found if name not in knowledge.names}
    ids = [
        name or f"{table.counted_in} {line}"
        for name, line in zip(texts.get(ID) or [""] * len(table), table.rows, strict=True)
    ]
    attributes = {name: texts[name] for name in knowledge.attributes if name in texts}
    records = Records.of(knowledge, values, ids, texts.get(FAMILY), attributes)

    unusable: dict[int, dict[int, str]] = {}
    for place, rows in enumerate((spoilt & records.applies).T):
        cells = table.texts(found[knowledge.names[place]]) if rows.any() else []
        for row in np.flatnonzero(rows).tolist():
            unusable.setdefault(row, {})[place] = cells[row][:80]
    needed = [knowledge.names[place] for place in np.flatnonzero(records.applies.any(axis=0))]
    if absent := [name for name in needed if name not in found]:
        log.warning("%s has no column for %s", path, ", ".join(absent))
    own = [found.get(name, name) for name in knowledge.names]
    records = replace(records, attribute_columns={name: found[name] for name in attributes})
    return replace(records, columns=own, factors=factors, unusable=unusable, table=table)


def _names(knowledge: Knowledge) -> dict[str, list[str]]:
    """What each column may be called. A field named `span_m` answers to `span` too."""
    names = {}
    for field in knowledge.fields:
        stems = [stem for stem, end in _splits(field.name) if end and key(end) == key(field.unit)]
        names[field.name] = [field.name, *stems, *field.aliases]
    names |= {name: [name, *aliases] for name, aliases in knowledge.attributes.items()}
    return names | {ID: [*knowledge.id_aliases, ID], FAMILY: [*knowledge.family_aliases, FAMILY]}


def _splits(header: str) -> Iterable[tuple[str, str]]:
    """The ways to read a header as a name and then a unit, the longest name first."""
    yield header, ""
    for gap in reversed(list(re.finditer(r"(?: in |[\s_,/-])+", header[:200]))):
        yield header[: gap.start()], header[gap.end() :]


def _match(
    table: Table, knowledge: Knowledge, names: dict[str, list[str]], given: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The column for each name, and the unit that ends a field's header, as in `mtow_lb`."""
    found, suffixes = {}, {}
    for name, header in given.items():
        if (column := header if header in table.columns else table.find(header)) is None:
            raise InputError(
                f"{table.source}: has no column {header!r}, which the map gives for {name}"
            )
        found[name] = column
    taken = set(found.values())
    for field in knowledge.fields:
        keys = {header_key(alias) for alias in names[field.name]}
        mapped, matches = field.name in found, {}
        for column in [found[field.name]] if mapped else [c for c in table.names if c not in taken]:
            for stem, end in _splits(re.sub(r" \(copy \d+\)$", "", column)):
                known = header_key(stem) in keys or (mapped and len(end) > 0)
                if known and (not end or declared_factor(knowledge, field, end)):
                    matches[column] = end
        if len(matches) > 1:
            raise InputError(
                f"{table.source}: columns {' and '.join(map(repr, matches))} could each be "
                f"{field.name}; remove one, or choose in a column map"
            )
        for column, end in matches.items():
            found[field.name], suffixes[field.name] = column, end
    for name in [name for name in names if name not in found and name not in knowledge.names]:
        if column := table.find(*names[name]):
            found[name] = column
    return found, suffixes


def _factor(table: Table, knowledge: Knowledge, field: Field, column: str, suffix: str) -> float:
    declared = table.units.get(column, "")
    unit = suffix if key(declared) in _NO_UNIT or not field.unit else declared
    factor = declared_factor(knowledge, field, unit) if unit else 1.0
    if factor is None:
        raise InputError(
            f"{table.source}: column {column!r} is in {unit!r}, "
            f"which does not convert to {field.unit or 'a plain number'}"
        )
    if factor != 1:
        log.info("%s: converted from %s to %s (× %.6g)", column, unit, field.unit, factor)
    return factor


def _values(
    table: Table, knowledge: Knowledge, field: Field, column: str, factor: float
) -> tuple[Floats, Flags]:
    """A column in its field's unit, and the cells that are filled but unusable."""

    def quantity(text: str) -> float:
        """A number in the column's unit, or in one written after it."""
        written = _WITH_UNIT.fullmatch(text.strip())
        if written and (size := declared_factor(knowledge, field, written[2])):
            return table.number(written[1].strip()) * size
        return table.number(text.strip()) * factor

    values, cells = table.numbers(column) * factor, table.cells(column)
    filled = np.ones(len(values), bool)
    pick = np.fmax if field.several == "largest" else np.fmin
    for row in np.flatnonzero(np.isnan(values)).tolist():
        filled[row] = not is_missing(cells[row])
        if filled[row]:
            text = str(cells[row])[:_LONGEST_CELL]
            values[row] = pick.reduce(
                list(map(quantity, _LIST.split(text) if field.several else [text]))
            )
    usable = (values > _SMALLEST) & (values < _LARGEST)
    return np.where(usable, values, np.nan), filled & ~usable
