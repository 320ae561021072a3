"""An experiment's records as tables and plots."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abduce.evaluate.experiments import Chart
from abduce.evaluate.records import Grid, Record, as_text, columns_of, grouped, heading, pivot
from abduce.support.errors import require
from abduce.support.outputs import OutputKind, is_marked, replacing_file

_AXES = {"epsilon": "ε", "delta": "δ", "rate": "flip rate"}
_MARKERS = "os^vDP<>X*"


def _is_table(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(20).startswith((b"scene,protocol,", b"scene,attack,", b"scene,model,"))


def _is_plot(file: Path) -> bool:
    """Drawn by matplotlib, beside a table that has no mark either."""
    table = file.with_suffix(".csv")
    with file.open("rb") as stream:
        drawn = b"Matplotlib" in stream.read(100)
    return drawn and table.is_file() and _is_table(table) and not is_marked(table)


TABLE = OutputKind("an experiment's table", named=False, recognise=_is_table)
PLOT = OutputKind("an experiment's plot", "other", named=False, recognise=_is_plot)


def _panels(view: Chart, records: Sequence[Record]) -> Iterator[tuple[str, Grid]]:
    keyed = [
        record
        | {
            "panel": ", ".join(
                f"{_AXES.get(key, key)}: {heading(record[key])}" for key in view.panels
            )
        }
        for record in records
    ]
    for panel, own in grouped(keyed, "panel").items():
        if view.kind == "log lines":
            own.sort(key=lambda record: record[view.columns])
        yield panel, pivot(own, view.rows, view.columns, view.value)


def describe(views: Sequence[Chart], records: Sequence[Record]) -> str:
    tables = []
    for view in views:
        rows, columns = (_AXES.get(key, key) for key in (view.rows, view.columns))
        for panel, grid in _panels(view, records):
            corner = f"{rows} \\ {columns}"
            if view.kind == "log lines":  # Each scene brings its own sizes: too many for columns.
                corner = f"{columns} \\ {rows}"
                grid = {
                    size: {name: cells[size] for name, cells in grid.items() if size in cells}
                    for size in columns_of(grid)
                }
            tables.append(f"{view.title}{panel and f' ({panel})'}\n{as_text(grid, corner)}")
    return "\n\n".join(tables)


def plot(views: Sequence[Chart], records: Sequence[Record], path: Path) -> None:
    """Every panel of every view, two abreast. The panels of one view share their scale."""
    style = {"text.parse_math": False, "axes.titlesize": 10, "font.size": 9}
    with require("matplotlib", "plots").rc_context(style):
        from matplotlib.figure import Figure

        panels = [(view, *panel) for view in views for panel in _panels(view, records)]
        across, down = min(len(panels), 2), (len(panels) + 1) // 2
        figure = Figure(figsize=(5 * across + 2, 3.6 * down), layout="constrained")
        first: dict[Chart, Any] = {}
        for number, (view, panel, grid) in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, number, sharey=first.get(view))
            first.setdefault(view, axes)
            if view.kind == "grid":
                grids = (other for owner, _, other in panels if owner == view)
                values = [v for other in grids for cells in other.values() for v in cells.values()]
                _grid(axes, grid, min(values), max(values))
            else:
                _lines(axes, grid, view.kind == "log lines")
            axes.set(
                title=f"{view.title}\n{panel}".strip(),
                xlabel=_AXES.get(view.columns, view.columns),
                ylabel=_AXES.get(view.rows, "") if view.kind == "grid" else view.value,
            )
        if axes.lines:
            figure.legend(axes.lines, list(grid), loc="outside right center")
        with replacing_file(path, PLOT) as draft:
            figure.savefig(draft, dpi=120)


def _lines(axes: Any, grid: Grid, logarithmic: bool) -> None:
    for number, (name, points) in enumerate(grid.items()):
        style = {"color": "black", "linewidth": 2.2} if name == "default" else {"linewidth": 1.1}
        axes.plot(
            list(points),
            list(points.values()),
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=4,
            fillstyle="none",
            linestyle="" if logarithmic else "--" if name.startswith(("vote", "WBF")) else "-",
            **style,
        )
    if logarithmic:
        from matplotlib.ticker import LogLocator

        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter("")
    axes.grid(alpha=0.3, which="both")


def _grid(axes: Any, grid: Grid, low: float, high: float) -> None:
    columns = columns_of(grid)
    values = np.array([[cells.get(key, np.nan) for key in columns] for cells in grid.values()])
    axes.imshow(values, cmap="Blues", vmin=low, vmax=high, aspect="auto")
    axes.set_xticks(range(len(columns)), map(heading, columns))
    axes.set_yticks(range(len(grid)), map(heading, grid))
    for (y, x), value in np.ndenumerate(values):
        colour = "white" if value > low + 0.6 * (high - low) else "black"
        axes.text(x, y, f"{value:.3f}", ha="center", va="center", color=colour, size=8)
