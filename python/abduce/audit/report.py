"""The HTML verification report: each record's values drawn against their bands."""

import base64
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from abduce.audit.axioms import VIOLATED, Evidence
from abduce.audit.grading import ALLOWANCE, Grader
from abduce.audit.model import Model
from abduce.audit.outputs import describe_cause, describe_range, number
from abduce.audit.records import Records
from abduce.audit.verdicts import Verdict
from abduce.report import write_page

CARDS = 200
"""How many records are shown in full, the least coherent first."""


@dataclass(frozen=True)
class Gauge:
    """A value against its band on a logarithmic scale, on which the band spans the middle 40%."""

    name: str
    about: str
    value: str
    band: str
    truth: float
    violated: bool
    start: float
    place: float


def _gauge(name: str, about: str, value: float, low: float, high: float, degree: float) -> Gauge:
    """The value and the edges are logarithms. A hard relation has no low edge."""
    left = low if math.isfinite(low) else high - 0.5
    place = min(max(30 + 40 * (value - left) / (high - left), 1), 99)
    shown = [number(float(f"{math.exp(min(x, 700)):.4g}")) for x in (value, low, high)]
    return Gauge(
        name,
        about,
        shown[0] if math.isfinite(value) else "undefined",
        f"{shown[1]} to {shown[2]}" if math.isfinite(low) else f"at most {shown[2]}",
        math.exp(-degree),
        degree > VIOLATED,
        30 if math.isfinite(low) else 0,
        round(place, 1),
    )


def _gauges(grader: Grader, row: int) -> tuple[list[Gauge], list[Gauge]]:
    """Those of the fields, in their columns' units, and those of the relations."""
    records, knowledge, rows = grader.records, grader.knowledge, np.array([row])
    values, split = records.values[rows], len(knowledge.relations)
    residual, degree = grader.residuals(rows, values)[0], grader.degrees(rows, values)[0]
    low, high, _ = (part[0] for part in grader.bands(rows))
    excess, spread = (part[0] for part in grader.trends.at(rows, values).given_the_rest())
    residual[split:] = np.log(values[0] / records.factors)
    for edge, side in ((low, -1), (high, 1)):
        edge[split:] = residual[split:] - excess + edge[split:] * spread + side * ALLOWANCE
    labels = [(r.name, f"{r.about}: {r.formula.text}".lstrip(": ")) for r in knowledge.relations]
    labels += [(column, "") for column in records.columns]
    gauges = {
        n: _gauge(*labels[n], residual[n], low[n], high[n], degree[n])
        for n in np.flatnonzero(~np.isnan(degree))
    }
    return [g for n, g in gauges.items() if n >= split], [g for n, g in gauges.items() if n < split]


def write_report(
    path: Path,
    model: Model,
    records: Records,
    verdicts: Sequence[Verdict],
    evidence: Sequence[Evidence] = (),
) -> None:
    grader = Grader(model, records)
    order = sorted(
        range(len(verdicts)),
        key=lambda n: (
            verdicts[n].verdict != "incoherent",
            not verdicts[n].alerts,
            -verdicts[n].score,
        ),
    )
    cards = {
        row: {
            "verdict": verdicts[row],
            "gauges": _gauges(grader, row),
            "further": [axiom for source in evidence for axiom in source.axioms],
            "figures": [
                (figure.caption, base64.b64encode(figure.png).decode())
                for source in evidence
                for figure in source.figures(row)
            ],
        }
        for row in order[:CARDS]
    }
    write_page(
        path,
        "audit.html.j2",
        source=Path(records.table.source).name if records.table else "records",
        model=model,
        counts=Counter(verdict.verdict for verdict in verdicts),
        rows=[(row, verdicts[row]) for row in order],
        cards=cards,
        number=number,
        cause=describe_cause,
        extent=describe_range,
    )
