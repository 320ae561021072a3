"""One self-contained HTML page about a run."""

from pathlib import Path

from abduce.fusion.fused import Fused
from abduce.fusion.summary import signs_of_attack
from abduce.report import write_page
from abduce.workbench.report import tallies
from abduce.workbench.report.disputes import describe, disputed
from abduce.workbench.report.pictures import Album

SHOWN = 24


def write_report(
    fused: Fused, path: Path | str, pictures: Path | str | None = None, shown: int = SHOWN
) -> None:
    """Write the page, with the `shown` most disputed objects drawn and explained.

    `pictures` is the folder of the images, each under its file name or its id.
    """
    album = Album(fused.run.scene, None if pictures is None else Path(pictures))
    objects = disputed(fused)
    write_page(
        Path(path),
        "run.html.j2",
        overview=tallies.overview(fused),
        faults=fused.faults,
        signs=signs_of_attack(fused),
        models=tallies.models(fused),
        classes=tallies.classes(fused),
        disputed=len(objects),
        disputes=list(describe(fused, objects[:shown].tolist(), album)),
    )
    album.tell_missing()
