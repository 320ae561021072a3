"""Bands and slopes trained as a Logic Tensor Network.

The theory, over records of families that the trend was not fitted on:

    ∀ clean record x, ∀ axiom a:             holds(a, x)
    ∀ corrupted x, ∀ a with a label for x:   holds(a, x) ↔ ¬broken(a, x)
    ∀ clean x:                               coherent(x)
    ∀ corrupted x:                           ¬coherent(x)

∀ is the weighted geometric mean of truths, guarded by the mask. Each truth is lifted a little off
zero first, which bounds what an error in the fleet, or a corruption that cannot be seen, can cost.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.audit.axioms import Flags, Floats, Rows
from abduce.support.errors import require

STEPS = 100
DOUBT = 0.002
SHRINKAGE = 1.0
"""How strongly each class's band is drawn to the shared one, and that to where it started.

With much less, the bands wrap the fleet's own families and new ones raise false alarms.
"""


@dataclass(frozen=True)
class Examples:
    """Residuals in spreads from their centre, NaN where masked, and what should be said of them."""

    residuals: Floats
    group: Rows
    corrupted: Flags
    broken: Floats
    """1 for an axiom that should be violated, 0 for one that should hold, NaN for no label."""
    weights: Floats


def train(examples: Examples, start: Floats, pooled: Flags) -> Floats:
    """The low edge, high edge and slope for each group and axiom, from the same in `start`."""
    torch = require("torch", "torch")

    def tensor(array: np.ndarray) -> Any:
        return torch.as_tensor(np.nan_to_num(array), dtype=torch.float32)

    available = ~np.isnan(examples.residuals)
    residuals, masked = tensor(np.clip(examples.residuals, -50, 50)), torch.as_tensor(~available)
    membership = tensor(np.eye(len(pooled))[examples.group])
    labelled = available & ~np.isnan(examples.broken)
    weights = examples.weights / examples.weights[~examples.corrupted].sum()
    axiom_weights, record_weights = tensor(labelled * weights[:, None]), tensor(weights)
    axiom_sign, record_sign = tensor(2 * examples.broken - 1), tensor(2.0 * examples.corrupted - 1)

    initial = np.stack([-start[..., 0], start[..., 1], start[..., 2]], axis=-1)
    initial = np.log(np.clip(initial, 1.5, 8))
    level = torch.as_tensor(pooled.astype(np.int64))
    shared = tensor(np.stack([initial.mean(axis=0)] * 2)).requires_grad_()
    own = torch.zeros(initial.shape, requires_grad=True)
    origin = shared.detach().clone()

    def dissatisfaction(log_odds: Any, weights: Any) -> Any:
        return -(weights * torch.log(DOUBT + (1 - DOUBT) * torch.sigmoid(log_odds))).sum()

    optimiser = torch.optim.Adam([shared, own], lr=0.04)
    for _ in range(STEPS):
        optimiser.zero_grad()
        bands = (shared[level] + own).exp()
        below, above, slope = (membership @ bands[..., part] for part in range(3))
        margin = slope * torch.maximum(-below - residuals, residuals - above)
        margin = margin.clamp(-30, 30).masked_fill(masked, -30)
        loss = dissatisfaction(axiom_sign * margin, axiom_weights)
        loss += dissatisfaction(record_sign * (margin.logsumexp(dim=1) + 1), record_weights)
        loss += SHRINKAGE * own.square().sum() + SHRINKAGE / 2 * (shared - origin).square().sum()
        loss.backward()
        optimiser.step()
    return (shared[level] + own).exp().detach().double().numpy() * [-1, 1, 1]
