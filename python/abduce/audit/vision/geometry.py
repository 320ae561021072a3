"""Length and span of something seen from above, from four key points or from its silhouette."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, optimize
from scipy.spatial import KDTree

POINTS = ("nose", "tail", "left", "right")
_FEWEST_PIXELS = 10
_MOST_ASYMMETRY = 0.012
"""Mean distance from the mirrored edge to the edge, as a share of the shape's size."""


class Unmeasurable(Exception):
    """The view does not show one whole object with a nose, a tail and two wings."""


@dataclass(frozen=True)
class Plan:
    points: np.ndarray
    """Nose, tail and wingtips, shaped (4, 2). From a silhouette, nose and tail may be swapped."""
    length: float
    span: float
    edge: np.ndarray
    """Points on the silhouette's edge, for drawing it."""


def from_points(points: np.ndarray) -> Plan:
    """Measure between key points, given in pixels."""
    if not np.isfinite(points).all():
        raise Unmeasurable("a key point is missing or is not a number")
    nose, tail, left, right = points
    length, span = float(np.linalg.norm(nose - tail)), float(np.linalg.norm(left - right))
    if min(length, span) < _FEWEST_PIXELS:
        raise Unmeasurable(f"its key points are under {_FEWEST_PIXELS} apart; give them in pixels")
    if abs((nose - tail) @ (left - right)) > 0.26 * length * span:
        raise Unmeasurable(
            "its wingtips are over 15° from square to its nose and tail; "
            "the view is oblique or points are swapped"
        )
    return Plan(points, length, span, np.empty((0, 2)))


def from_silhouette(ink: np.ndarray) -> Plan:
    """Measure a filled shape or a line drawing, along and across its mirror axis."""
    ink, filled, corner = _main_shape(ink)
    edge = np.argwhere(filled & ~ndimage.binary_erosion(filled))[:, ::-1] + corner
    centre = np.argwhere(filled).mean(0)[::-1] + corner
    along, across = _mirror_axis(edge - centre)
    stations, offsets = (edge - centre) @ along, (edge - centre) @ across
    ends = centre + np.outer([stations.max(), stations.min()], along)
    points = np.r_[ends, edge[[offsets.argmin(), offsets.argmax()]]]
    margin = 1.0  # Pixels have a width.
    if filled.sum() > 1.2 * ink.sum():  # A line drawing: measure to the middle of its stroke.
        perimeter = np.pi / 4 * sum(np.diff(ink, axis=axis).sum() for axis in (0, 1))
        margin -= 2 * ink.sum() / perimeter
    sample = edge[:: max(1, len(edge) // 2000)].astype(np.float32)
    return Plan(points, np.ptp(stations) + margin, np.ptp(offsets) + margin, sample)


def _main_shape(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The largest shape, cropped: its ink, its area with holes filled, and the crop's corner."""
    if not ink.any():
        raise Unmeasurable("it is blank")
    rows, columns = ndimage.find_objects(ink.view(np.uint8))[0]
    cropped = np.pad(ink[rows, columns], 1)
    spaces = ndimage.label(~cropped)[0]
    shapes = ndimage.label(spaces != spaces[0, 0], np.ones((3, 3)))[0]
    areas = np.bincount(shapes.ravel())[1:]
    if areas.max() < 0.9 * areas.sum():
        raise Unmeasurable("it holds several shapes")
    filled = shapes == areas.argmax() + 1
    corner = np.array([columns.start, rows.start]) - 1
    places = np.argwhere(filled) + corner[::-1]
    if np.ptp(places, axis=0).min() < _FEWEST_PIXELS:
        raise Unmeasurable(f"its shape is under {_FEWEST_PIXELS} pixels across")
    touches = np.r_[places.min(0) == 0, places.max(0) + 1 == ink.shape]
    if touches.any() and not touches.all():  # A shape that touches all four sides is a tight crop.
        raise Unmeasurable("its shape runs off the edge")
    return cropped & filled, filled, corner


def _mirror_axis(edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors along and across the one line through the origin that mirrors the edge."""
    tree, sample = KDTree(edge), edge[:: max(1, len(edge) // 150)]

    def asymmetry(angle: float) -> float:
        across = np.array([-np.sin(angle), np.cos(angle)])
        return tree.query(sample - 2 * np.outer(sample @ across, across))[0].mean()

    step = np.pi / 60
    angles = np.arange(60) * step
    coarse = np.array([asymmetry(angle) for angle in angles])
    rivals = np.abs(np.sin(angles - angles[coarse.argmin()])) > 0.5
    best, rival = (
        optimize.minimize_scalar(asymmetry, bounds=(start - step, start + step))
        for start in (angles[coarse.argmin()], angles[rivals][coarse[rivals].argmin()])
    )
    size = 2 * np.linalg.norm(edge, axis=1).max()
    if best.fun > _MOST_ASYMMETRY * size + 0.5:
        raise Unmeasurable("its shape has no mirror axis, as a top view has")
    if rival.fun < best.fun + 0.4 * _MOST_ASYMMETRY * size:
        raise Unmeasurable("its shape has several mirror axes, so its length is not defined")
    cosine, sine = np.cos(best.x), np.sin(best.x)
    return np.array([cosine, sine]), np.array([-sine, cosine])
