"""From a folder's samples to trained heads. Each image passes through the backbone once."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import torch
from PIL import Image

from abduce.audit.vision.backbone import Backbone
from abduce.audit.vision.declarations import Predicate
from abduce.audit.vision.folder import Sample, known_values
from abduce.audit.vision.learning import ImageExamples, Settings, calibrate, learn
from abduce.audit.vision.model import FORMAT, Basis, Description, Head, Memory, VisionModel, gist
from abduce.audit.vision.pictures import BadImage, fitted, open_image, read_mask
from abduce.support.errors import InputError
from abduce.support.progress import progress

log = logging.getLogger(__name__)

_CHANNELS = 192
_BASIS_IMAGES = 96
_MOST_GISTS = 2000
_NEIGHBOURS = 25
_LENIENCE = 2.0


@dataclass(frozen=True)
class Prepared:
    """A training set after the backbone, and a description that lacks only calibration."""

    examples: ImageExamples
    description: Description
    backbone: Backbone
    basis: Basis
    memory: Memory


def prepare(
    samples: list[Sample],
    predicates: Mapping[str, Predicate],
    backbone: Backbone,
    size: tuple[int, int],
) -> Prepared:
    """Read the images and masks. An image that cannot be read is left out, with a warning."""
    parts = sorted({predicate.part for predicate in predicates.values()})
    known = known_values(samples, predicates)
    shuffled = [samples[n] for n in np.random.default_rng(0).permutation(len(samples))]
    stream = _features(shuffled, parts, backbone, size)
    first = list(islice(stream, _BASIS_IMAGES))
    if not first:
        raise InputError("none of the images can be read")
    basis = _basis(np.stack([features for _, features, _ in first]))
    # Filled in place: small tensors kept between large passing ones would fragment the heap.
    rows, columns, channels = first[0][1].shape
    reduced = torch.empty(len(samples), rows, columns, basis.directions.shape[1], dtype=torch.half)
    gists = torch.empty(len(samples), channels)
    masks = torch.empty(len(samples), len(parts), rows * columns)
    kept = []
    for row, (sample, features, cells) in enumerate(chain(first, stream)):
        reduced[row], gists[row], masks[row] = basis.reduce(features), gist(features), cells
        kept.append(sample)
    reduced, gists, masks = (part[: len(kept)] for part in (reduced, gists, masks))
    families = np.array([sample.family for sample in kept])
    if len(set(families)) < 2:
        raise InputError("the images must show at least two families, so that one can be held out")
    if len(kept) < len(samples):
        known = known_values(kept, predicates)
    numbers = {name: {v: n for n, v in enumerate(values)} for name, values in known.items()}
    visible = [
        [_visible(sample, part, mask, predicates) for part, mask in zip(parts, cells, strict=True)]
        for sample, cells in zip(kept, masks, strict=True)
    ]
    examples = ImageExamples(
        reduced,
        torch.tensor([[numbers[n].get(s.labels[n], -1) for n in known] for s in kept]),
        masks,
        torch.tensor(visible),
        families,
        [len(values) for values in known.values()],
        [parts.index(predicates[name].part) for name in known],
    )
    heads = {name: Head(predicates[name], values) for name, values in known.items()}
    stored = gists[:_MOST_GISTS].clone()
    memory = Memory(stored, _radii(stored, families[:_MOST_GISTS]))
    description = Description(FORMAT, backbone.name, backbone.fingerprint, size, heads, parts)
    return Prepared(examples, description, backbone, basis, memory)


def train(prepared: Prepared, settings: Settings) -> VisionModel:
    """Calibrate on held-out families, then fit the heads to every image."""
    examples, description = prepared.examples, prepared.description
    calibrated = zip(description.heads.items(), calibrate(examples, settings), strict=True)
    heads = {name: Head(head.predicate, head.values, *found) for (name, head), found in calibrated}
    network = learn(examples, torch.arange(len(examples.labels)), settings)
    return VisionModel(
        replace(description, heads=heads),
        prepared.backbone,
        prepared.basis,
        network,
        prepared.memory,
    )


def _features(
    samples: list[Sample], parts: list[str], backbone: Backbone, size: tuple[int, int]
) -> Iterator[tuple[Sample, np.ndarray, torch.Tensor]]:
    for sample in progress(samples, "reading images"):
        try:
            image = open_image(sample.image, size)
        except BadImage as error:
            log.warning("%s; the image is left out", error)
            continue
        features = backbone.features(fitted(image, size))
        rows, columns = features.shape[:2]
        masks = np.zeros((len(parts), rows * columns), np.float32)
        for part, path in sample.masks.items():
            cells = read_mask(path, image.size, size).resize((columns, rows), Image.Resampling.BOX)
            masks[parts.index(part)] = np.asarray(cells).ravel() / 255
        yield sample, features, torch.from_numpy(masks)


def _visible(
    sample: Sample, part: str, mask: torch.Tensor, predicates: Mapping[str, Predicate]
) -> float:
    """As the table says; else as the mask says; else a part that has a label is visible."""
    if not math.isnan(sample.visible[part]):
        return sample.visible[part]
    if part in sample.masks:
        return float(mask.any())
    labelled = any(value and predicates[n].part == part for n, value in sample.labels.items())
    return 1.0 if labelled else math.nan


def _basis(features: np.ndarray) -> Basis:
    """Principal directions, half whitened: small parts show in the weaker ones."""
    cells = torch.from_numpy(features).flatten(0, 2).float()
    variances, directions = (part[..., -_CHANNELS:] for part in torch.linalg.eigh(cells.T.cov()))
    spreads = variances.clamp(min=1e-6).sqrt()
    return Basis(cells.mean(0), directions / (spreads * spreads.mean()).sqrt())


def _radii(gists: torch.Tensor, families: np.ndarray) -> torch.Tensor:
    """How far each training image vouches, from the gaps between families in its neighbourhood."""
    distances = 1 - gists @ gists.T
    gaps = distances.masked_fill(torch.from_numpy(families[:, None] == families), 1).amin(1)
    neighbours = distances.topk(min(_NEIGHBOURS, len(gists)), largest=False).indices
    return _LENIENCE * gaps[neighbours].median(1).values
