"""Specialists trained under one weather each, and novel scenes for them to look at."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from abduce.demo.specialist import Specialist
from abduce.demo.street import Street, draw_street
from abduce.demo.weather import Mix
from abduce.scene.data import Labelled

SPECIALITIES: dict[str, Mix] = {
    "clear": {},
    "dust": {"dust": 1},
    "fog": {"fog": 1},
    "leaves": {"leaves": 1},
    "rain": {"rain": 1},
    "snow": {"snow": 1},
}
"""The weather under which each specialist is trained."""

MIXES: dict[str, Mix] = {
    "one": {"rain": 1.3},
    "storm": {"snow": 2.2},
    "two": {"leaves": 0.8, "fog": 0.8},
    "three": {"rain": 0.7, "snow": 0.7, "dust": 0.6},
    "all": {"leaves": 0.5, "rain": 0.5, "snow": 0.5, "dust": 0.4, "fog": 0.4},
}
"""Novel weather. In the storm some specialists flood the scene with ghosts."""


@dataclass(frozen=True)
class View:
    """A street, and what the specialists see there."""

    street: Street
    labelled: Labelled


@dataclass(frozen=True)
class World:
    specialists: Mapping[str, Specialist]
    labelled: Mapping[str, Labelled]
    """Each specialist's own labelled set: its detections on further images of its weather."""
    streets: Mapping[str, Street]
    """Those images."""
    seed: int

    def view(self, mix: Mix = MIXES["all"], images: int = 100, seed: int = 0) -> View:
        """Run every specialist on new images, in handwriting that none was trained on."""
        weather = zlib.crc32(repr(sorted((k, float(v)) for k, v in mix.items())).encode())
        rng = np.random.default_rng([self.seed, seed, weather])
        street = draw_street(images, mix, rng, novel=True)
        seen = {name: model.detect(street.images) for name, model in self.specialists.items()}
        return View(street, Labelled(street.truth, seen))


@threadpool_limits.wrap(limits=1)  # More threads only slow such small matrices.
def make_world(
    specialities: Mapping[str, Mix] = SPECIALITIES,
    *,
    training_images: int = 120,
    labelled_images: int = 100,
    epochs: int = 10,
    seed: int = 0,
) -> World:
    """Train one detector on clear images, then fine-tune a copy under each weather."""
    rng = np.random.default_rng(seed)
    start = Specialist.train(draw_street(training_images, {}, rng), rng, epochs)
    specialists, labelled, streets = {}, {}, {}
    for name, mix in specialities.items():
        model = Specialist.train(draw_street(training_images, mix, rng), rng, epochs, start)
        street = draw_street(labelled_images, mix, rng)
        specialists[name], streets[name] = model, street
        labelled[name] = Labelled(street.truth, {name: model.detect(street.images)})
    return World(specialists, labelled, streets, seed)


def small_world(seed: int = 0) -> World:
    """Three specialists, trained in a fraction of a second."""
    three = {name: SPECIALITIES[name] for name in ("fog", "rain", "snow")}
    return make_world(three, training_images=50, labelled_images=30, epochs=8, seed=seed)
