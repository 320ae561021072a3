"""A small sliding-window detector: one hidden layer, which is also its embedding."""

import copy
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import ndimage, special
from sklearn.neural_network import MLPClassifier

from abduce.demo.street import CATEGORIES, Street
from abduce.scene.data import Array, Detections

WINDOW, STRIDE = 12, 2
EMBEDDING = 48
LOWEST_SCORE = 0.3
_CENTRE = WINDOW // 2
_EMPTY_PRIOR = 2.5
"""Log odds added for "nothing here": empty windows are far commoner in images than in training."""
_BATCH = 32
"""Images whose windows are held in memory together."""


def _windows(images: Array) -> Array:
    """A view in which [image, y, x] is the window centred on that pixel."""
    padded = np.pad(images, [(0, 0), (_CENTRE, _CENTRE), (_CENTRE, _CENTRE)], mode="edge")
    return sliding_window_view(padded, (WINDOW, WINDOW), axis=(1, 2))[:, :-1, :-1]


def _features(windows: Array) -> Array:
    pixels = windows.reshape(-1, WINDOW * WINDOW)
    return 3 * (pixels - pixels.mean(axis=1, keepdims=True))


def _examples(street: Street, rng: Generator) -> tuple[Array, Array, Array]:
    """Windows on and off the objects: features, category (0 for none), and the objects' boxes.

    The windows on objects come first, and their boxes are measured from the window's centre.
    """
    truth = street.truth
    assert truth.box is not None
    middle = truth.box[:, :2] + truth.box[:, 2:] / 2
    on = np.tile(np.arange(len(middle)), 2)
    centre = np.rint(middle[on] + rng.uniform(-1.2, 1.2, (len(on), 2))).astype(int)

    occupied = np.zeros(street.images.shape, bool)
    occupied[truth.image, middle[:, 1].astype(int), middle[:, 0].astype(int)] = True
    free = np.flatnonzero(~ndimage.maximum_filter(occupied, (1, 5, 5)))
    off = np.unravel_index(rng.choice(free, 2 * len(on)), occupied.shape)

    windows = _windows(street.images)
    chosen = np.concatenate([windows[truth.image[on], centre[:, 1], centre[:, 0]], windows[off]])
    category = np.concatenate([truth.label[on], np.zeros(2 * len(on), int)])
    return _features(chosen), category, truth.box[on] - np.pad(centre, [(0, 0), (0, 2)])


def _hidden(network: MLPClassifier, features: Array) -> Array:
    return np.maximum(features @ network.coefs_[0] + network.intercepts_[0], 0)


def _with_bias(embedding: Array) -> Array:
    return np.pad(embedding, [(0, 0), (0, 1)], constant_values=1)


@dataclass(frozen=True)
class Specialist:
    network: MLPClassifier
    box_weights: Array
    """A linear map from the embedding to the box."""

    @classmethod
    def train(
        cls, street: Street, rng: Generator, epochs: int, start: "Specialist | None" = None
    ) -> "Specialist":
        """Train on a street's images, from scratch or by fine-tuning a copy of `start`."""
        features, category, box = _examples(street, rng)
        if start:
            network = copy.deepcopy(start.network)
        else:
            network = MLPClassifier(
                EMBEDDING, alpha=0.02, learning_rate_init=0.01, random_state=rng.integers(2**31)
            )
        for _ in range(epochs):
            network.partial_fit(features, category, classes=[0, *CATEGORIES])
        inputs = _with_bias(_hidden(network, features[: len(box)]))
        ridge = inputs.T @ inputs + np.diag([10.0] * EMBEDDING + [0])
        return cls(network, np.linalg.solve(ridge, inputs.T @ box))

    def detect(self, images: Array) -> Detections:
        """One detection at each window that looks more like an object than those around it."""
        batches = [self._peaks(images, first) for first in range(0, len(images), _BATCH)]
        image, centre, embedding, belief = map(np.concatenate, zip(*batches, strict=True))
        box = _with_bias(embedding) @ self.box_weights + np.pad(centre, [(0, 0), (0, 2)])
        return Detections(
            image=image,
            label=belief.argmax(axis=1) + 1,
            box=box.round(1),
            score=belief.max(axis=1).astype(float).round(3),
            embedding=embedding,
            categories=CATEGORIES,
        )

    def _peaks(self, images: Array, first: int) -> tuple[Array, Array, Array, Array]:
        windows = _windows(images[first : first + _BATCH])[:, ::STRIDE, ::STRIDE]
        embedding = _hidden(self.network, _features(windows))
        logits = embedding @ self.network.coefs_[1] + self.network.intercepts_[1]
        by_class = np.ascontiguousarray(logits.T)
        by_class[0] += _EMPTY_PRIOR
        belief = special.softmax(by_class, axis=0)[1:]
        margin = (by_class[1:].max(axis=0) - by_class[0]).reshape(windows.shape[:3])
        peak = margin == ndimage.maximum_filter(margin, (1, 5, 5))
        kept = np.flatnonzero(peak.ravel() & (belief.max(axis=0) >= LOWEST_SCORE))
        image, y, x = np.unravel_index(kept, margin.shape)
        return first + image, STRIDE * np.column_stack([x, y]), embedding[kept], belief.T[kept]
