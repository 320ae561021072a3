"""Fitting the heads to cached features, and calibrating them on families that are held out."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy import optimize
from torch import Tensor
from torch.nn import functional

from abduce.audit.vision.defaults import EPOCHS, GROUNDING
from abduce.audit.vision.network import HeadOutput, Heads, grounding_truth
from abduce.audit.vision.readings import VISIBLE
from abduce.support.progress import progress

_BATCH = 16
_SMALL_SET = 1500
"""A set with fewer images gets more epochs, by the square root of the shortfall."""
_FOLDS = 4
_ENOUGH_HELD_OUT = 120


@dataclass(frozen=True)
class ImageExamples:
    features: Tensor
    """Shaped (images, rows, columns, channels)."""
    labels: Tensor
    """Shaped (images, predicates): the number of a value, or −1."""
    masks: Tensor
    """Shaped (images, parts, cells): the share of a cell that the part covers; 0 with no mask."""
    visible: Tensor
    """Shaped (images, parts), or NaN if unknown."""
    families: np.ndarray
    values: list[int]
    """How many values each predicate has."""
    parts: list[int]
    """Which part each predicate looks at."""


@dataclass(frozen=True)
class Settings:
    epochs: int = EPOCHS
    grounding: float = GROUNDING
    seed: int = 0


def learn(examples: ImageExamples, rows: Tensor, settings: Settings) -> Heads:
    """Fit heads to these rows: to their labels, to visibility and to the grounding axiom."""
    weights = []  # Values count equally, so that a posterior speaks of the image and not the fleet.
    for labels, count in zip(examples.labels[rows].T, examples.values, strict=True):
        seen = torch.bincount(labels[labels >= 0], minlength=count)
        weights.append(len(rows) / (count * seen.clamp(min=1)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = Heads(examples.features.shape[3], examples.values, examples.masks.shape[1])
        epochs = math.ceil(settings.epochs * math.sqrt(max(1, _SMALL_SET / len(rows))))
        orders = [rows[torch.randperm(len(rows))] for _ in range(epochs)]
        batches = [batch for order in orders for batch in order.split(_BATCH)]
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, max(len(batches), 20))
        for batch in progress(batches, "training heads"):
            optimiser.zero_grad()
            output = network(examples.features[batch].float())
            _loss(output, examples, batch, weights, settings.grounding).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            schedule.step()
    return network.eval()


def _loss(
    output: HeadOutput,
    examples: ImageExamples,
    batch: Tensor,
    weights: list[Tensor],
    grounding: float,
) -> Tensor:
    visible = examples.visible[batch]
    known, visible = ~visible.isnan(), visible.nan_to_num()
    loss = 3 * functional.binary_cross_entropy_with_logits(
        output.visibility, visible, known.float(), reduction="sum"
    )
    for head, (logits, part) in enumerate(zip(output.logits, examples.parts, strict=True)):
        labels = examples.labels[batch, head]
        loss += functional.cross_entropy(
            logits, labels, weights[head], ignore_index=-1, reduction="sum"
        )
        truths = logits.softmax(1)
        labelled = truths.gather(1, labels.clamp(min=0)[:, None])[:, 0]
        asserted = torch.where(labels >= 0, labelled, truths.amax(1))
        masks = examples.masks[batch, part].square()  # Favours cells that the part fills.
        truth = grounding_truth(output.maps[:, head], masks, asserted, visible[:, part])
        loss -= grounding * truth.clamp(min=1e-6).log().sum()
    return loss / len(batch)


def calibrate(examples: ImageExamples, settings: Settings) -> list[tuple[float, float | None]]:
    """Each head's temperature and its mean recall, from visible parts of held-out families."""
    families = np.unique(examples.families, return_inverse=True)[1]
    order = np.random.default_rng(settings.seed).permutation(families.max() + 1)
    folds = torch.from_numpy(order[families] % _FOLDS)
    held, outputs = [], []
    for fold in folds.unique():
        network = learn(examples, torch.where(folds != fold)[0], settings)
        for batch in torch.where(folds == fold)[0].split(_BATCH):
            with torch.no_grad():
                outputs.append(network(examples.features[batch].float()).logits)
            held.append(batch)
        if sum(map(len, held)) >= _ENOUGH_HELD_OUT:
            break
    rows, found = torch.cat(held), []
    for head, part in enumerate(examples.parts):
        labels = examples.labels[rows, head]
        usable = (labels >= 0) & (examples.visible[rows, part] >= VISIBLE)
        logits = torch.cat([output[head] for output in outputs])
        found.append(_temperature(logits[usable], labels[usable]))
    return found


def _temperature(logits: Tensor, labels: Tensor) -> tuple[float, float | None]:
    hottest = 100.0  # A head that shows no skill gives even odds, and so accuses no record.
    if len(labels.unique()) < 2:
        return hottest, None
    weights = 1 / torch.bincount(labels, minlength=logits.shape[1]).clamp(min=1)

    def loss(logarithm: float) -> float:
        return float(functional.cross_entropy(logits / np.exp(logarithm), labels, weights))

    best = optimize.minimize_scalar(loss, bounds=(0, np.log(hottest)))
    recall = (weights[labels] * (logits.argmax(1) == labels)).sum() / len(labels.unique())
    return float(np.exp(best.x)), round(float(recall), 3)
