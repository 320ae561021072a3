"""What weather does to a stack of grey images. Strength 1 is what a specialist trains under."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from abduce.scene.data import Array
from abduce.support.errors import InputError

Mix = Mapping[str, float]
"""The strength of each kind of weather; empty for a clear day."""


def _noise(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    """Noise of unit variance that is smooth over `grain` pixels."""
    field = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), (0, grain, grain))
    return field / field.std()


def _rain(images: Array, strength: float, rng: Generator) -> Array:
    drops = (rng.random(images.shape) < 0.022 * strength).astype(np.float32)
    streaks = sum(np.roll(drops, (step, step // 3), axis=(1, 2)) for step in range(6))
    return images + 0.3 * streaks


def _snow(images: Array, strength: float, rng: Generator) -> Array:
    return np.where(rng.random(images.shape) < 0.06 * strength, np.float32(0.95), images)


def _fog(images: Array, strength: float, rng: Generator) -> Array:
    clarity = np.exp(-0.8 * strength * (1 + 0.25 * _noise(images.shape, 5, rng)))
    blurred = ndimage.gaussian_filter(images, (0, 0.5 * strength, 0.5 * strength))
    return clarity * blurred + (1 - clarity) * 0.7


def _leaves(images: Array, strength: float, rng: Generator) -> Array:
    field = _noise(images.shape, 1.1, rng)
    covered = field > np.quantile(field, max(0, 1 - 0.09 * strength))
    return np.where(covered, np.float32(0.6), images)


def _dust(images: Array, strength: float, rng: Generator) -> Array:
    return images * 0.75**strength + strength * (0.05 + 0.08 * _noise(images.shape, 0.5, rng))


def _infrared(images: Array, strength: float, rng: Generator) -> Array:
    """Another sensor, not a weather: warm things glow, and fine detail is lost."""
    glow = ndimage.gaussian_filter(images, (0, 0.8, 0.8)) ** 0.6
    return images + strength * (glow + 0.04 * _noise(images.shape, 0.3, rng) - images)


EFFECTS: dict[str, Callable[[Array, float, Generator], Array]] = {
    "leaves": _leaves,
    "rain": _rain,
    "snow": _snow,
    "dust": _dust,
    "fog": _fog,
    "infrared": _infrared,
}


def apply_weather(images: Array, mix: Mix, rng: Generator) -> Array:
    """The images (images × height × width, in [0, 1]) under a mix of weather."""
    for kind, strength in mix.items():
        if kind not in EFFECTS:
            raise InputError(f"no weather is called {kind!r}; choose from {', '.join(EFFECTS)}")
        if not strength >= 0:
            raise InputError(f"the strength of {kind} is {strength}; it must be 0 or more")
    for kind, effect in EFFECTS.items():
        if mix.get(kind):
            images = effect(images, mix[kind], rng).clip(0, 1)
    return images.astype(np.float32)
