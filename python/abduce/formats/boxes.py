"""The ways in which tables write a box, all read as (x, y, width, height)."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.formats.tables.table import shown
from abduce.scene.data import Array
from abduce.scene.naming import listing
from abduce.support.errors import InputError

_LEFT = ("xmin", "x1", "left", "bbox_x", "bbox_left", "bb_left", "box_x", "xtl", "x")
_TOP = ("ymin", "y1", "top", "bbox_y", "bbox_top", "bb_top", "box_y", "ytl", "y")
_RIGHT = ("xmax", "x2", "right", "bbox_right", "bb_right", "xbr")
_BOTTOM = ("ymax", "y2", "bottom", "bbox_bottom", "bb_bottom", "ybr")
_WIDTH = ("bbox_w", "bbox_width", "bb_width", "box_w", "box_width", "w", "width")
_HEIGHT = ("bbox_h", "bbox_height", "bb_height", "box_h", "box_height", "h", "height")
_CENTRE_X = ("cx", "xc", "x_center", "x_centre", "center_x", "centre_x")
_CENTRE_Y = ("cy", "yc", "y_center", "y_centre", "center_y", "centre_y")
_ANGLE = ("angle", "theta")
_BY_CORNERS = ("xyxy", "boxes", "bboxes", "pred_boxes")
PACKED = ("bbox", "box", *_BY_CORNERS)
_Z = ("z", "cz", "zc", "z_center", "z_centre", "center_z", "centre_z", "translation")
_THIRD_SIDE = ("length", "l", "depth", "d", "dz", "size_z", "size")
_Z_RANGES = (("zmin", "zmax"), ("z1", "z2"))
_KEY_AND_VALUE = re.compile(r"""['"](\w+)['"] *: *([^,}]*)""")
POLYGON = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SIDES = (_LEFT, _TOP, _RIGHT, _BOTTOM, _WIDTH, _HEIGHT, _CENTRE_X, _CENTRE_Y)
NAMES = (*PACKED, *_ANGLE, *(name for side in _SIDES for name in side))

NOT_ASKED = "add --oriented to use its enclosing rectangle"


def tidy(values: Array) -> Array:
    """Without the last digits that arithmetic adds, so that every format gives the same box."""
    with np.errstate(over="ignore"):
        return values.round(9)


def from_corners(corners: Array) -> Array:
    return tidy(np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]))


def to_corners(box: Array) -> Array:
    return tidy(np.hstack([box[:, :2], box[:, :2] + box[:, 2:]]))


def from_centres(box: Array, radians: Array | None = None) -> Array:
    """The rectangles around boxes given by centre and size, and turned about their centres."""
    size = box[:, 2:]
    if radians is not None:
        turned = (
            np.abs(np.cos(radians))[:, None] * size
            + np.abs(np.sin(radians))[:, None] * size[:, ::-1]
        )
        size = np.where(size > 0, turned, size)
    return tidy(np.hstack([box[:, :2] - size / 2, size]))


def from_polygons(points: Array) -> Array:
    pairs = points.reshape(len(points), points.shape[1] // 2, 2)
    return from_corners(np.hstack([pairs.min(axis=1), pairs.max(axis=1)]))


def stacked(table: Table, names: list[str] | tuple[str, ...]) -> Array:
    return np.column_stack([table.numbers(name, required=True) for name in names])


def has_boxes(table: Table) -> bool:
    """Whether a table has a box or most of one. Width, height and a truth called y are none."""
    found = {name for side in _SIDES if (name := table.find(*side))}
    sizes = {table.find(name) for name in ("width", "height", "y")}
    return bool(table.find(*PACKED)) or (len(found) > 2 and not found <= sizes)


def in_space(table: Table) -> bool:
    """Whether a table places its objects in three dimensions, and gives them three sides."""
    return bool(
        table.find(*_Z) and table.find(*_THIRD_SIDE) and table.find("x", "cx", "size")
    ) or any(all(map(table.find, pair)) for pair in _Z_RANGES)


def check_flat(table: Table) -> None:
    """Refuse 3D boxes, unless the table has each one's box in the image too."""
    if not in_space(table) or table.find(*PACKED):
        return
    if any(all(map(table.find, pair)) for pair in _Z_RANGES):
        in_image = table.find(*_LEFT[2:-1])
    else:
        in_image = table.find(*_LEFT[:-1])
    if not in_image:
        raise InputError(
            f"{table.source}: holds 3D boxes ({listing(table.names, 20)}), and only 2D boxes can be"
            " fused; add each one's box in the image as left, top, right, bottom"
        )


def read_boxes(table: Table, options: ReadOptions) -> tuple[Array | None, list[str]]:
    """A table's boxes, if it has any, and the columns that they came from."""
    if packed := table.find(*PACKED):
        if not _keyed(table, packed):
            return _read_packed(table, packed, options)
        cells = list(map(_pairs, table.cells(packed)))
        columns = {key: [cell.get(key) for cell in cells] for key in cells[0]}
        check_flat(inner := replace(table, columns=columns))
        box, _ = read_boxes(inner, options)
        if box is None:
            raise InputError(f"{table.where(0, packed)}: {shown(cells[0])} is not a box")
        return box, [packed]

    if any(all(map(table.find, pair)) for pair in _Z_RANGES):
        in_world = set(map(table.find, (*CORNERS, *POLYGON)))
        table = replace(
            table, columns={n: c for n, c in table.columns.items() if n not in in_world}
        )
    left, top, right, bottom, width, height, x, y = (table.find(*side) for side in _SIDES)
    polygon = [name for alias in POLYGON if (name := table.find(alias))]
    if len(polygon) == len(POLYGON):
        return enclosing(table, stacked(table, polygon), options), polygon
    if table.find("z") and x and y and left == table.find("x"):  # x, y and z are in the world.
        left = top = None
    if left and top and right and bottom:
        used = [left, top, right, bottom]
        box = from_corners(stacked(table, used))
    elif left and top and width and height:
        used = [left, top, width, height]
        box = stacked(table, used)
    elif x and y and width and height:
        used = [x, y, width, height]
        box = from_centres(stacked(table, used))
    else:
        found = list(filter(None, (left, top, right, bottom, width, height, x, y)))
        if has_boxes(table):
            raise InputError(
                f"{table.source}: columns {listing(found)} are only part of a box, which needs"
                " x, y, width, height or xmin, ymin, xmax, ymax or cx, cy, width, height"
            )
        return None, []
    if (angle := table.find(*_ANGLE)) and oriented_allowed(options) and used[0] == table.find("x"):
        raise InputError(
            f"{table.source}: beside an angle, x and y may be the centre or a corner; name them"
            " cx, cy or left, top"
        )
    return _turned(table, box, used, options) if angle else (box, used)


def _keyed(table: Table, name: str) -> bool:
    column = table.columns[name]
    first = column[:200] if isinstance(column, str) else column[0] if len(column) else None
    return isinstance(first, dict) or (
        isinstance(first, str) and bool(_KEY_AND_VALUE.search(first))
    )


def _pairs(cell: object) -> dict:
    """A JSON object, or the text that Python prints for one."""
    if isinstance(cell, str):
        return dict(_KEY_AND_VALUE.findall(cell))
    return cell if isinstance(cell, dict) else {}


def oriented_allowed(options: ReadOptions) -> bool:
    options.used.add("oriented")
    if options.task == "obb":
        options.used.add("task")
    return options.oriented or options.task == "obb"


def check_asked(table: Table, turned: Array, options: ReadOptions) -> None:
    """Refuse the first turned box, unless the user has accepted rectangles for such."""
    if not oriented_allowed(options) and turned.any():
        raise InputError(f"{table.where(int(turned.argmax()))}: the box is oriented; {NOT_ASKED}")


def is_turned(corners: Array) -> Array:
    """For rows of four corners, whether a side is neither level nor upright."""
    points = corners.reshape(len(corners), 4, 2)
    return (points != np.roll(points, 1, axis=1)).all(axis=2).any(axis=1)


def enclosing(table: Table, corners: Array, options: ReadOptions) -> Array:
    check_asked(table, is_turned(corners), options)
    return from_polygons(corners)


def _radians(angles: Array, options: ReadOptions, source: str, unit: str = "") -> Array:
    options.used.add("radians")
    if unit.lower().startswith("rad") or (options.radians and not unit):
        return angles
    if not unit and len(set(angles.tolist())) > 10 and np.abs(angles).max() <= 2 * np.pi:
        raise InputError(
            f"{source}: every angle is below 2π, so they look like radians; add --radians, or name"
            " the column angle (degrees)"
        )
    return np.radians(angles)


def _turned(
    table: Table, box: Array, used: list[str], options: ReadOptions
) -> tuple[Array, list[str]]:
    name = table.find(*_ANGLE)
    if name is None:
        return box, used
    angles = table.numbers(name, required=True)
    check_asked(table, angles != 0, options)
    if angles.any():
        centred = np.hstack([box[:, :2] + box[:, 2:] / 2, box[:, 2:]])
        radians = _radians(angles, options, table.source, table.units.get(name, ""))
        box = from_centres(centred, radians)
    return box, [*used, name]


def vectors(table: Table, name: str) -> Array | list[Array]:
    """A column whose cells are lists of numbers: a matrix if they are equally long."""
    column = table.columns[name]
    cells = column if isinstance(column, np.ndarray) and column.ndim == 2 else table.cells(name)
    with suppress(ValueError, TypeError, OverflowError):
        matrix = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=np.float64)
        if matrix.ndim == 2 and matrix.dtype.kind in "iuf" and np.isfinite(matrix).all():
            return matrix
    rows = []
    for row, cell in enumerate(table.cells(name)):
        try:
            items = cell.strip("[]() ").replace(",", " ").split() if isinstance(cell, str) else cell
            rows.append(np.array(items, dtype=np.float64))
            sound = rows[-1].ndim == 1 and np.isfinite(rows[-1]).all()
        except (ValueError, TypeError, OverflowError):
            sound = False
        if not sound:
            found = "nothing" if cell is None else shown(cell)
            raise InputError(f"{table.where(row, name)}: expected a list of numbers, found {found}")
    return np.array(rows) if len(set(map(len, rows))) == 1 else rows


def _read_packed(table: Table, name: str, options: ReadOptions) -> tuple[Array, list[str]]:
    if not len(table):
        return np.empty((0, 4)), [name]
    rows = vectors(table, name)
    sizes = (
        np.array([len(row) for row in rows])
        if isinstance(rows, list)
        else np.full(len(rows), rows.shape[1])
    )
    box = np.empty((len(table), 4))
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        if size != 4 and not (size in (5, 8) and oriented_allowed(options)):
            hint = f"; if it is oriented, {NOT_ASKED}" if size in (5, 8) else ""
            hint = "; 3D boxes cannot be fused" if size in (6, 7, 9) else hint
            raise InputError(
                f"{table.where(chosen[0], name)}: the box has {size} numbers, not 4"
                f" (x, y, width, height){hint}"
            )
        part = np.array([rows[n] for n in chosen] if isinstance(rows, list) else rows, np.float64)
        if size == 5:
            part = from_centres(part[:, :4], _radians(part[:, 4], options, table.source))
        elif size == 8:
            part = from_polygons(part)
        elif name == table.find(*_BY_CORNERS):
            part = from_corners(part)
        box[chosen] = part
    return _turned(table, box, [name], options) if (sizes == 4).all() else (box, [name])
