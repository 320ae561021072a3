"""Verdicts as JSON Lines, as a summary for the terminal, and as a repaired table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from abduce.audit.records import Records
from abduce.audit.verdicts import Suspect, Verdict
from abduce.formats.tables import write_table
from abduce.formats.tables.table import split_unit
from abduce.support.outputs import replacing_file

_LISTED = 20
CHANGES = "audit_changes"


def write_verdicts(path: Path, verdicts: Sequence[Verdict]) -> None:
    with replacing_file(path) as draft:
        draft.write_bytes(msgspec.json.Encoder().encode_lines(verdicts))


def number(value: float | str) -> str:
    return (
        repr(value) if isinstance(value, str) else f"{value:.6g}" if value < 1e5 else f"{value:.0f}"
    )


def describe_cause(suspect: Suspect) -> str:
    return ": ".join(filter(None, (suspect.cause.replace("_", " "), suspect.detail)))


def describe_range(suspect: Suspect) -> str:
    return " to ".join(map(number, suspect.range or ()))


def summary(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.verdict for verdict in verdicts)
    tally = ", ".join(f"{counts[word]} {word}" for word in ("coherent", "incoherent", "unchecked"))
    lines = [f"{len(verdicts)} records: {tally}"]
    worst = sorted((v for v in verdicts if v.verdict == "incoherent"), key=lambda v: -v.score)
    for verdict in worst[:_LISTED]:
        violated = ", ".join(verdict.violated[:3]) + (", ..." if verdict.violated[3:] else "")
        lines += ["", f"{verdict.id}  score {verdict.score:.1f}  {violated or 'alarm only'}"]
        lines += [
            f"  {s.field}: {number(s.declared)} -> {number(s.repair)}"
            f" ({describe_cause(s)}{'; range ' + describe_range(s) if s.range else ''}"
            f"{'' if s.reached else '; best effort'})"
            for s in verdict.suspects
            if s.rank == 1
        ]
        if others := [s.field for s in verdict.suspects if s.rank > 1]:
            lines.append(f"  less likely: {', '.join(others)}")
    if worst[_LISTED:]:
        lines += ["", f"... and {len(worst) - _LISTED} more incoherent records"]
    alerts = Counter(alert.field for verdict in verdicts for alert in verdict.alerts)
    remarks = [
        f"alert: critical field {field} is missing in {n} of them" for field, n in alerts.items()
    ]
    notes = Counter(note for verdict in verdicts for note in verdict.notes)
    remarks += [f"note: {note} ({n} of them)" for note, n in notes.most_common(5)]
    lines += ["", *remarks] if remarks else []
    # Users' text must not reach the terminal as control characters.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def write_repaired(path: Path, records: Records, verdicts: Sequence[Verdict], least: bool) -> None:
    """A copy of the table with each incoherent record's best explanation repaired.

    A last column says what was changed. A unit from a row under the header moves into the header.
    """
    table = records.table
    assert table is not None
    columns: dict[str, list] = {
        name: table.cells(name).copy() if table.typed else [*table.texts(name)]
        for name in table.names
    }
    for name in columns.keys() & set(records.columns):
        # As numbers, so that a column does not mix decimal commas and points.
        for row, value in enumerate(table.numbers(name).tolist()):
            if value == value:
                columns[name][row] = _plain(value)
    changes = []
    for row, verdict in enumerate(verdicts):
        made = []
        for suspect in verdict.suspects if verdict.verdict == "incoherent" else ():
            if suspect.rank == 1:
                value = (least and suspect.least_change) or suspect.repair
                columns[suspect.field][row] = _plain(value)
                effort = "" if suspect.reached else ", best effort"
                cause = describe_cause(suspect) + effort
                made.append(f"{suspect.field} was {number(suspect.declared)} ({cause})")
        changes.append(" | ".join(made))
    renamed = {}
    for name, cells in columns.items():
        unit = table.units.get(name, "") if name in records.columns else ""
        renamed[f"{name} [{unit}]" if unit and not split_unit(name)[1] else name] = cells
    label = CHANGES
    while label in renamed:
        label += "_again"
    write_table(path, renamed | {label: changes})


def _plain(value: float | str) -> float | int | str:
    return int(value) if isinstance(value, float) and value.is_integer() else value
