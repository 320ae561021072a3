"""Names for the columns of a table that has none: a benchmark's, or those that the user gives."""

from dataclasses import replace

from abduce.formats import kitti, mot, rows, shapes
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table, header_key
from abduce.formats.tables.table import split_unit, unique_names
from abduce.support.errors import InputError

_EXAMPLES = {
    5: "image,x,y,width,height",
    6: "image,x,y,width,height,score",
    7: "image,label,x,y,width,height,score",
}


def given_names(options: ReadOptions, count: int, *, scored: bool) -> list[str] | None:
    """The user's names, if they are as many as the columns. A truth may lack the score."""
    scores = set(map(header_key, rows.SCORE))
    unscored = [name for name in options.columns if header_key(name) not in scores]
    for names in (options.columns, *([] if scored else [unscored])):
        if len(names) == count:
            options.used.add("columns")
            return unique_names(names)
    return None


def _renamed(table: Table, names: list[str]) -> Table:
    pairs = zip(names, table.columns.values(), strict=True)
    columns = {name: cells for name, cells in pairs if header_key(name.partition(" (copy")[0])}
    units = {name: unit for name in columns if (unit := split_unit(name)[1])}
    return replace(table, columns=columns, units=units, named=True)


def with_names(table: Table, options: ReadOptions, *, scored: bool) -> Table:
    """`--columns` names a table with no header, and renames one whose header shows no box."""
    if table.named and (not options.columns or not table.names or shapes.has_boxes(table)):
        return table
    count = len(table.names)
    if names := given_names(options, count, scored=scored):
        return _renamed(table, names)
    if table.named:
        return table
    if kitti.is_tracking(table):
        return kitti.from_tracking(table, scored=scored)
    if mot.fits(table):
        return mot.as_predictions(table) if scored else mot.as_truth(table)
    if options.columns:
        error = rows.NoScores if given_names(options, count, scored=False) else InputError
        raise error(
            f"{table.where(0)}: has {count} values, but --columns names {len(options.columns)}"
        )
    example = _EXAMPLES.get(count, _EXAMPLES[7] + ",-" * (count - 7))
    raise InputError(
        f"{table.source}: has no header, so nothing says what its {count} columns are. Name them in"
        f" order, such as --columns {example} (xmin,ymin,xmax,ymax for corners; - skips a column)"
    )
