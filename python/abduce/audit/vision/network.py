"""The heads, one for each visual predicate and each part, and the axioms that train them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

WIDTH = 64


class HeadOutput(NamedTuple):
    logits: list[Tensor]
    """For each predicate, shaped (images, its values)."""
    maps: Tensor
    """Shaped (images, predicates, cells). Each sums to 1: it is the weight that a cell gets."""
    visibility: Tensor
    """Logits, shaped (images, parts)."""


class Heads(nn.Module):
    """A head reads the feature grid only through its activation map, so the map is its evidence."""

    def __init__(self, channels: int, values: Sequence[int], parts: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(nn.Dropout(0.1), nn.Linear(channels, WIDTH))
        self.context = nn.ModuleList(
            nn.Sequential(nn.GELU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=reach, dilation=reach))
            for reach in (1, 2)
        )
        self.attention = nn.Linear(WIDTH, len(values) + parts)
        self.readers = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH + 1, WIDTH), nn.GELU(), nn.Linear(WIDTH, count))
            for count in [*values, *[1] * parts]
        )
        self.predicates = len(values)

    def forward(self, features: Tensor) -> HeadOutput:
        grid = self.entry(features).permute(0, 3, 1, 2)
        for layer in self.context:
            grid = grid + layer(grid)
        cells = nn.functional.gelu(grid).flatten(2).mT
        activation = nn.functional.logsigmoid(self.attention(cells).mT - 3)
        maps = activation.softmax(2)
        # The activated area goes along with the mean, which alone could not count.
        pooled = torch.cat([maps @ cells, activation.logsumexp(2, keepdim=True)], 2)
        logits = [reader(pooled[:, head]) for head, reader in enumerate(self.readers)]
        count = self.predicates
        return HeadOutput(logits[:count], maps[:, :count], torch.cat(logits[count:], 1))


def grounding_truth(maps: Tensor, masks: Tensor, asserted: Tensor, visible: Tensor) -> Tensor:
    """The truth of `asserted ∧ visible → the map lies on the mask`, for each image.

    The consequent is the squared Bhattacharyya overlap, which is 1 when the map is spread as the
    mask is. The gate passes no gradient, or a head could satisfy the axiom by asserting nothing.
    """
    target = masks / masks.sum(-1, keepdim=True).clamp(min=1e-9)
    overlap = ((maps + 1e-12).sqrt() * target.sqrt()).sum(-1).square()
    gate = (asserted * visible).detach() * (masks.sum(-1) > 0)
    return 1 - gate + gate * overlap
