"""Families of imaginary aircraft, as meshes of four-sided faces.

The axes are x forward, y to the left and z up, and a fuselage is about 1 long.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

LAYOUTS = (
    (2, "wing", "turbofan"),
    (4, "wing", "turbofan"),
    (2, "wing", "turboprop"),
    (2, "rear", "turbofan"),
    (1, "nose", "piston"),
    (3, "rear", "turbofan"),
    (4, "wing", "turboprop"),
    (3, "wing", "turbofan"),
)
"""Engine count, position and type. Families take these in turn, with a low and then a high wing."""


class Piece(NamedTuple):
    faces: np.ndarray
    """Corners, shaped (faces, 4, 3)."""
    paint: str
    part: str
    """What the mask calls it. The engines of one mirrored pair share a name: `engines 0`."""


@dataclass(frozen=True)
class Family:
    """A layout and proportions. Its members differ in stretch, paint and view."""

    name: str
    engines: int
    engine_position: str
    engine_type: str
    wing_position: str
    radius: float
    half_span: float
    chord: float
    taper: float
    sweep: float
    wing_station: float
    nacelle: float
    fin: float
    tee_tail: bool

    @classmethod
    def numbered(cls, number: int) -> "Family":
        uniform = np.random.default_rng([0, number]).uniform
        engines, position, kind = LAYOUTS[number % len(LAYOUTS)]
        high = number // len(LAYOUTS) % 2 == 1
        return cls(
            name=f"family{number:03}",
            engines=engines,
            engine_position=position,
            engine_type=kind,
            wing_position="high" if high else "low",
            radius=uniform(0.06, 0.08) if engines == 1 else uniform(0.044, 0.064),
            half_span=uniform(0.44, 0.56),
            chord=uniform(0.14, 0.2),
            taper=uniform(0.25, 0.55),
            sweep=uniform(0.25, 0.65) if kind == "turbofan" else uniform(0, 0.25),
            wing_station=uniform(0.08, 0.17) + (0.1 if engines == 1 else 0),
            nacelle=uniform(0.027, 0.036),
            fin=uniform(0.13, 0.19),
            tee_tail=position == "rear" or uniform() < 0.3,
        )

    def attributes(self) -> dict[str, str]:
        fields = ("engines", "engine_position", "engine_type", "wing_position")
        return {field: str(getattr(self, field)) for field in fields}


def build(family: Family, stretch: float, gear: bool) -> list[Piece]:
    radius, nose, tail = family.radius, 0.5 * stretch, -0.5 * stretch
    stations = np.r_[nose - np.array([0, 0.012, 0.04, 0.08]), np.linspace(nose - 0.13, tail, 18)]
    cone = np.clip((tail + 0.28 - stations) / 0.28, 0, 1)
    radii = radius * np.r_[0.05, 0.38, 0.68, 0.9, np.ones(18)] * (1 - 0.82 * cone**1.5)
    body = _tube(stations, radii, 0, 0.6 * (radius - radii) * np.where(cone > 0, 1, -0.5))
    fin_top = np.array([tail + 0.05, 0, radius + family.fin])
    pieces = [
        Piece(body[:, 7:11].reshape(-1, 4, 3), "belly", "fuselage"),
        Piece(np.delete(body, np.s_[7:11], 1).reshape(-1, 4, 3), "body", "fuselage"),
        Piece(_surface((tail + 0.21, 0, 0.8 * radius), fin_top, 0.17, 0.07), "trim", "tail"),
    ]
    root = fin_top if family.tee_tail else np.array([tail + 0.11, 0.3 * radius, 0.5 * radius])
    half = [
        Piece(_surface(root, root + np.array([-0.07, 0.16, 0.01]), 0.085, 0.04), "wing", "tail"),
        *_wing_and_engines(family, tail),
    ]
    for x in np.arange(tail + 0.28, nose - 0.12, 0.026):
        window = _surface((x, radius * 1.04, 0.008), (x, radius, 0.02), 0.011, 0.011, strips=1)
        half.append(Piece(window, "dark", "fuselage"))
    screen = (nose - 0.04, 0.68 * radius, 0.1 * radius), (nose - 0.055, 0.5 * radius, 0.6 * radius)
    half.append(Piece(_surface(*screen, 0.035, 0.025, strips=1), "dark", "fuselage"))
    for x, y in ((nose - 0.12, 0.006), (-0.04, radius)) if gear else ():
        leg = _surface((x, y, -0.8 * radius), (x, y, -radius - 0.04), 0.007, 0.007, strips=1)
        wheel = _tube([x + 0.012, x, x - 0.018], [0.004, 0.013, 0.004], y, -radius - 0.045)
        half.append(Piece(np.r_[leg, wheel.reshape(-1, 4, 3)], "dark", "gear"))
    if family.engines == 3:
        pieces += _jet(tail + 0.25, 0, radius + family.nacelle, family.nacelle, 0.2, "engines 2")
    if family.engines == 1:
        pieces += _propeller(nose + 0.01, 0, -0.2 * radius, 0.7 * radius, "engines 0")
    return pieces + half + [piece._replace(faces=piece.faces * [1, -1, 1]) for piece in half]


def _wing_and_engines(family: Family, tail: float) -> list[Piece]:
    radius, size, high = family.radius, family.nacelle, family.wing_position == "high"
    root = np.array([family.wing_station, 0.7 * radius, -0.65 * radius])
    if high:
        root[1:] = 0, 1.08 * radius
    reach = family.half_span * np.array([-family.sweep, 1, 0 if high else 0.09])
    wing = _surface(root, root + reach, family.chord, family.chord * family.taper, strips=9)
    pieces = [Piece(wing, "wing", "wing")]
    if family.engine_position == "rear":
        pieces += _jet(tail + 0.33, radius + 0.9 * size, 0.45 * radius, size, 0.13, "engines 0")
    if family.engine_position == "wing":
        for pair, share in enumerate((0.28, 0.6) if family.engines == 4 else (0.33,)):
            x, y, z = root + share * reach
            if family.engine_type == "turbofan":
                pieces += _jet(x + 0.085, y, z - size, size, 0.115, f"engines {pair}")
            else:
                pieces += _propeller(x + 0.1, y, z - 0.006, 0.75 * size, f"engines {pair}")
    return pieces


def _jet(x: float, y: float, z: float, size: float, length: float, part: str) -> list[Piece]:
    cowl = _tube(x - length * np.array([0, 0.15, 0.5, 0.8]), size * np.r_[0.88, 1, 1, 0.8], y, z)
    intake = _tube([x, x - 0.004], [0.88 * size, 0], y, z)
    nozzle = _tube(x - length * np.array([0.8, 1, 1.1]), size * np.r_[0.6, 0.45, 0], y, z)
    return [
        Piece(cowl.reshape(-1, 4, 3), "engine", part),
        Piece(np.r_[intake, nozzle].reshape(-1, 4, 3), "dark", part),
    ]


def _propeller(x: float, y: float, z: float, size: float, part: str) -> list[Piece]:
    stations = x - np.array([-0.02, 0, 0.03, 0.09, 0.16])
    cowl = _tube(stations, size * np.r_[0, 0.5, 1, 1, 0.4], y, z)
    pieces = [Piece(cowl.reshape(-1, 4, 3), "engine", part)]
    for angle in np.arange(4) * np.pi / 2 + 40 * x:
        tip = (x + 0.006, y + (0.045 + size) * np.cos(angle), z + (0.045 + size) * np.sin(angle))
        pieces.append(Piece(_surface((x + 0.008, y, z), tip, 0.016, 0.011, 2), "dark", part))
    return pieces


def _quads(grid: np.ndarray) -> np.ndarray:
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)


def _tube(stations: ArrayLike, radii: ArrayLike, y: float, z: ArrayLike) -> np.ndarray:
    """A body of revolution along x, as faces shaped (rings, 12, 4, 3)."""
    angles = np.linspace(0, 2 * np.pi, 13)
    x, radius, height = (np.reshape(value, (-1, 1)) for value in (stations, radii, z))
    coordinates = x, y + radius * np.cos(angles), height + radius * np.sin(angles)
    return _quads(np.stack(np.broadcast_arrays(*coordinates), axis=-1))


def _surface(
    root: ArrayLike, tip: ArrayLike, root_chord: float, tip_chord: float, strips: int = 4
) -> np.ndarray:
    """A flat surface behind the leading edge from `root` to `tip`."""
    leading = np.linspace(np.asarray(root), np.asarray(tip), strips + 1)
    chords = np.linspace(root_chord, tip_chord, strips + 1)
    behind = np.outer(chords, np.linspace(0, 1, min(strips, 3) + 1))
    return _quads(leading[:, None] - behind[..., None] * [1, 0, 0]).reshape(-1, 4, 3)
