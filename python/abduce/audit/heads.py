"""Two learned read-outs of the axioms: the second diagnosis key, and the optional alarm."""

import warnings
from collections.abc import Sequence

import numpy as np

from abduce.audit.axioms import Flags, Floats
from abduce.audit.model import Alarm, Layer
from abduce.support import interrupts


def _apply(layer: Layer, names: Sequence[str], inputs: Floats) -> Floats:
    total = np.tile(layer.bias, (len(inputs), 1))
    for name, column in zip(names, np.nan_to_num(inputs).T, strict=True):
        if name in layer.weights:
            total += column[:, None] * np.array(layer.weights[name])
    return total


def _layer(names: Sequence[str], weights: Floats, bias: Floats) -> Layer:
    return Layer(dict(zip(names, weights.round(4).tolist(), strict=True)), bias.round(4).tolist())


def rank_constraints(head: dict[str, Layer], names: Sequence[str], degrees: Floats) -> Floats:
    """The log-odds that each axiom is really broken; −∞ if it is masked or has no head."""
    odds, inputs = np.full(degrees.shape, -np.inf), np.log1p(degrees)
    for place, name in enumerate(names):
        if name in head:
            odds[:, place] = _apply(head[name], names, inputs)[:, 0]
    return np.where(np.isnan(degrees), -np.inf, odds)


def fit_second_head(names: Sequence[str], degrees: Floats, broken: Flags) -> dict[str, Layer]:
    """A logistic regression on all the degrees, for each column of `broken`."""
    from sklearn.linear_model import LogisticRegression

    head, inputs = {}, np.nan_to_num(np.log1p(degrees))
    for place, labels in enumerate(broken.T):
        rows = ~np.isnan(degrees[:, place])
        if 0 < labels[rows].sum() < rows.sum():
            fitted = LogisticRegression(max_iter=300).fit(inputs[rows], labels[rows])
            head[names[place]] = _layer(names, fitted.coef_.T, fitted.intercept_)
    return head


def positions(residuals: Floats, low: Floats, high: Floats) -> Floats:
    """Where each residual lies against its band, compressed; NaN for a band with one edge."""
    with np.errstate(invalid="ignore"):
        return np.arcsinh(np.clip(2 * (2 * residuals - low - high) / (high - low), -50, 50))


def alarm_odds(alarm: Alarm, names: Sequence[str], inputs: Floats) -> Floats:
    """Above zero, the alarm is raised."""
    return (np.maximum(_apply(alarm.hidden, names, inputs), 0) * alarm.output).sum(1) + alarm.bias


def fit_alarm(
    names: Sequence[str], inputs: Floats, corrupted: Flags, half: Flags, rate: float, seed: int
) -> Alarm:
    """An MLP on the residuals. Its threshold is set on each half of the families in turn."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    random = np.random.default_rng(seed)

    def fitted(rows: Flags) -> Alarm:
        wrong = inputs[rows & corrupted]
        clean = inputs[random.choice(np.flatnonzero(rows & ~corrupted), len(wrong))]
        table = np.nan_to_num(
            np.vstack([clean, wrong]) + random.normal(0, 0.2, (2 * len(wrong), len(names)))
        )
        network = MLPClassifier(
            (32,), alpha=0.3, learning_rate_init=0.01, max_iter=15, random_state=seed
        )
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            interrupts.kept(),
        ):
            network.fit(table, np.repeat([0, 1], len(wrong)))
        hidden = _layer(names, network.coefs_[0], network.intercepts_[0])
        return Alarm(
            hidden, network.coefs_[1][:, 0].round(4).tolist(), network.intercepts_[1].item()
        )

    held_out = [
        alarm_odds(fitted(~part), names, inputs[part & ~corrupted]) for part in (half, ~half)
    ]
    alarm = fitted(np.ones_like(half))
    alarm.bias -= float(np.quantile(np.concatenate(held_out), 1 - rate))
    return alarm
