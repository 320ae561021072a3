"""Fitting a model to a fleet. Everything that is tuned sees only families that were left out."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace as changed

from abduce.audit import heads
from abduce.audit.axioms import VIOLATED, Flags, Floats, Rows, degree, smooth_maximum, violating
from abduce.audit.causes import Causes
from abduce.audit.corruption import Corruptions, corrupt
from abduce.audit.estimation import SMALLEST_GROUP, Estimate, estimate, family_weights, screen
from abduce.audit.explanations import PRICE, SuspectSets, candidates
from abduce.audit.grading import Grader
from abduce.audit.knowledge import Knowledge
from abduce.audit.model import Band, Figures, Model
from abduce.audit.records import CLASS, Records
from abduce.audit.training import Examples, train
from abduce.support.errors import InputError, require
from abduce.support.progress import progress

log = logging.getLogger(__name__)

SMALLEST_FLEET = 10
FALSE_ALARMS = 0.07
FOLDS = 10
CORRUPTIONS = 5000
_PRICED = 1500
_NARROWEST = 2.0  # Spreads from the centre to an edge.


def fit(
    knowledge: Knowledge,
    fleet: Records,
    *,
    trained: bool = True,
    false_alarms: float = FALSE_ALARMS,
    keep_fleet: bool = True,
    source: str = "",
    seed: int = 0,
) -> Model:
    """With `trained` off, the bands stay at their initial values and torch is not needed."""
    if trained:
        require("torch", "torch")
    if not 0 < false_alarms < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarms}")
    dropped = screen(knowledge, fleet)
    if dropped.any():
        cells = [f"{fleet.columns[f]} of {fleet.ids[row]}" for row, f in np.argwhere(dropped)[:5]]
        log.info("left out %d values that look wrong, such as %s", dropped.sum(), ", ".join(cells))
    clean = fleet.with_values(np.where(dropped, np.nan, fleet.values))
    clean = clean.take(np.flatnonzero((~np.isnan(clean.values)).sum(axis=1) > 1))
    if len(clean) < SMALLEST_FLEET:
        raise InputError(
            f"the fleet has {len(clean)} records with two or more values; "
            f"fitting needs {SMALLEST_FLEET}"
        )
    first = estimate(knowledge, clean)
    bands = first.figures.groups[0].bands
    if unfitted := [a.name for a in knowledge.axioms if a.learned and a.name not in bands]:
        log.warning("too few values to fit, so always unchecked: %s", ", ".join(unfitted))
    figures = _trained(knowledge, clean, first, false_alarms, seed) if trained else first.figures
    return Model(knowledge, changed(figures, source=source), fleet if keep_fleet else None)


def _folds(names: list[str]) -> Rows:
    """A fold for each record. Records with one name share it, and the folds are of like size."""
    sizes, fold = np.zeros(FOLDS), {}
    for name, size in sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])):
        fold[name] = int(sizes.argmin())
        sizes[fold[name]] += size
    return np.array([fold[name] for name in names])


@dataclass(frozen=True)
class _Pool:
    """The fleet's records followed by their corruptions."""

    records: Records
    source: Rows
    altered: Flags
    broken: Flags
    """The generator's labels: the relations that an edit took outside their initial band."""
    weights: Floats

    @classmethod
    def of(cls, model: Model, fleet: Records, corruptions: Corruptions) -> "_Pool":
        knowledge = model.knowledge
        source = np.concatenate([np.arange(len(fleet)), corruptions.source])
        values = np.vstack([fleet.values, corruptions.records.values])
        records = fleet.take(source).with_values(values)
        altered = np.vstack([np.zeros(fleet.values.shape, bool), corruptions.altered])
        grader = Grader(model, records)
        touched = (altered @ knowledge.reads.T)[:, : len(knowledge.relations)]
        broken = touched & (grader.relation_degrees(grader.rows, values) > VIOLATED)
        weights = family_weights(fleet)[source]
        weights[len(fleet) :] *= len(fleet) / len(corruptions.source)
        return cls(records, source, altered, broken, weights)


def _left_out(
    knowledge: Knowledge, fleet: Records, folds: Rows, pool: _Pool
) -> Iterator[tuple[Rows, Grader, Estimate]]:
    """For each fold, its part of the pool under a model that was fitted without it."""
    for fold in progress(np.unique(folds), "folds"):
        others = np.flatnonzero(folds != fold)
        if len(others) >= SMALLEST_GROUP:
            rows = np.flatnonzero(folds[pool.source] == fold)
            fitted = estimate(knowledge, fleet.take(others))
            yield rows, Grader(Model(knowledge, fitted.figures), pool.records.take(rows)), fitted


def _trained(
    knowledge: Knowledge, fleet: Records, first: Estimate, false_alarms: float, seed: int
) -> Figures:
    figures = first.figures
    corruptions = corrupt(knowledge, fleet, min(CORRUPTIONS, 60 * len(fleet)), seed)
    pool = _Pool.of(Model(knowledge, figures), fleet, corruptions)
    families = _folds(fleet.families)
    if np.bincount(families).max() > len(fleet) - SMALLEST_GROUP:
        log.warning("the fleet is nearly all one family, so single records are left out instead")
        families = np.arange(len(fleet)) % FOLDS
    # Bands for a class that the fleet lacks are learned by leaving out whole classes.
    schemes = [families, _folds(fleet.labels(CLASS))]

    numbers = {(g.regime, g.system_class): n for n, g in enumerate(figures.groups)}
    learned = np.array([axiom.name in figures.groups[0].bands for axiom in knowledge.axioms])
    parts, priced = [], []
    for folds in schemes:
        for rows, grader, fitted in _left_out(knowledge, fleet, folds, pool):
            values, group = grader.records.values, grader.trends.group
            residuals = grader.residuals(grader.rows, values)
            scaled = (residuals - fitted.centre[group]) / fitted.spread[group]
            places = np.array([numbers[g.regime, g.system_class] for g in fitted.figures.groups])
            stated = grader.degrees(grader.rows, values)
            scaled[np.isnan(stated)] = np.nan
            parts.append(
                (rows, scaled, stated, places[group], np.full(len(rows), folds is families))
            )
            chosen = np.flatnonzero((rows >= len(fleet)) & (rows < len(fleet) + _PRICED))
            if folds is families and len(chosen):
                priced.append((rows[chosen], candidates(grader, chosen, Causes(), 2)))
    rows, scaled, degrees, group, by_family = map(np.concatenate, zip(*parts, strict=True))

    corrupted, altered = rows >= len(fleet), pool.altered[rows]
    touched = altered @ knowledge.reads.T
    labels = np.hstack([pool.broken[rows], altered]).astype(float)
    labels[corrupted[:, None] & ~touched] = np.nan
    examples = Examples(
        scaled[:, learned], group, corrupted, labels[:, learned], pool.weights[rows]
    )
    centre, spread = first.centre[:, learned], first.spread[:, learned]
    names = list(figures.groups[0].bands)
    start = np.array(
        [
            [(b.low, b.high, b.slope) for b in map(g.bands.__getitem__, names)]
            for g in figures.groups
        ]
    )
    start[..., :2] = (start[..., :2] - centre[..., None]) / spread[..., None]
    start[..., 2] *= spread
    pooled = np.array([not g.system_class for g in figures.groups])
    bands = train(examples, start, pooled)
    statistical = knowledge.of_kind("statistical")[learned]
    bands = _calibrated(bands, examples, pooled, statistical, false_alarms)

    degrees[:, learned] = degree(_margins(bands, examples))
    edges = (centre[..., None] + bands[..., :2] * spread[..., None]).round(5)
    if not pooled.all():
        # A new class may be unlike all the others of its regime: it gets the whole fleet's room.
        loose = np.ix_(pooled, ~statistical)
        for side, widest in enumerate((np.minimum, np.maximum)):
            edges[..., side][loose] = widest(edges[..., side], edges[0, :, side])[loose]
    learned_bands = np.dstack([edges, (bands[..., 2] / spread).round(4)])
    groups = [
        changed(
            g,
            bands={name: Band(*learned_bands[n, a].tolist()) for a, name in enumerate(names)},
        )
        for n, g in enumerate(figures.groups)
    ]
    prices, found = _prices(knowledge, pool, priced)
    inputs = heads.positions(examples.residuals, bands[group, :, 0], bands[group, :, 1])
    half = families[pool.source[rows]] % 2 == 0
    flagged = violating(degrees)
    return changed(
        figures,
        groups=groups,
        prices=prices,
        second_head=heads.fit_second_head(
            [axiom.name for axiom in knowledge.axioms],
            degrees[by_family],
            pool.broken[rows[by_family]],
        ),
        alarm=heads.fit_alarm(
            names, inputs[by_family], corrupted[by_family], half[by_family], false_alarms, seed
        ),
        validation={
            "families": len(set(fleet.families)),
            "false_alarms": round(float(flagged[by_family & ~corrupted].mean()), 3),
            "detected": round(float(flagged[by_family & corrupted].mean()), 3),
            "auroc": round(auroc(smooth_maximum(degrees[by_family]), corrupted[by_family]), 3),
            "field_found": round(found, 3),
        },
    )


def auroc(scores: Floats, positive: Flags) -> float:
    from sklearn.metrics import roc_auc_score

    if positive.all() or not positive.any():
        return float("nan")
    return float(roc_auc_score(positive, np.nan_to_num(scores, nan=VIOLATED)))


def _margins(bands: Floats, examples: Examples) -> Floats:
    low, high, slope = (bands[examples.group, :, part] for part in range(3))
    residuals = np.clip(examples.residuals, -1e3, 1e3)
    return slope * np.maximum(low - residuals, residuals - high)


def _calibrated(
    bands: Floats, examples: Examples, pooled: Flags, statistical: Flags, rate: float
) -> Floats:
    """Move the edges until at most `rate` of the clean records violate something.

    Relations and statistical axioms each move by one step in log-odds, and raise equally many
    false alarms: the steeper kind would otherwise raise them all.
    """
    margins, bands = _margins(bands, examples), bands.copy()
    kinds = (statistical, ~statistical)
    worst = np.array([np.fmax.reduce(margins[:, kind], axis=1, initial=-50) for kind in kinds])
    for groups in (pooled, ~pooled):
        clean = worst[:, groups[examples.group] & ~examples.corrupted]
        if not (count := clean.shape[1]):
            continue
        # As in conformal prediction, a new record counts as one more alarm.
        allowed = max(int(rate * (count + 1)) - 1, 0)
        limits = -np.sort(-clean, axis=1)[:, : allowed + 1].T + 1e-3
        steps = next(s for s in limits[::-1] if (s < clean.T).any(axis=1).sum() <= allowed)
        widening = np.where(statistical, *steps) / bands[groups, :, 2]
        bands[groups, :, 0] = np.minimum(bands[groups, :, 0] - widening, -_NARROWEST)
        bands[groups, :, 1] = np.maximum(bands[groups, :, 1] + widening, _NARROWEST)
    return bands


def _prices(
    knowledge: Knowledge, pool: _Pool, priced: list[tuple[Rows, SuspectSets]]
) -> tuple[dict[str, float], float]:
    """The prices that make the true sets likeliest, and how often the first suspect is right."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    truth = pool.altered[np.concatenate([rows for rows, _ in priced])]
    left = np.minimum(np.concatenate([found.left for _, found in priced]), 1e6)
    order = np.concatenate([found.order for _, found in priced])
    altered = (order > 0).astype(float)
    left -= altered @ np.log([field.error_rate for field in knowledge.fields])
    right = (altered == truth[:, None]).all(axis=2) & (left < 1e5)
    usable = right.any(axis=1)

    def loss(prices: Floats) -> tuple[float, Floats]:
        logs = log_softmax(-(left + altered @ prices), axis=1)
        slope = np.einsum("rk,rkf->f", (right - np.exp(logs)) * usable[:, None], altered)
        apart, drift = prices - prices.mean(), prices.mean() - PRICE
        penalty = 100 * apart @ apart + drift**2
        return penalty - logs[right].sum(), slope + 200 * apart + 2 * drift / len(prices)

    prices = minimize(loss, np.full(truth.shape[1], PRICE), jac=True, method="L-BFGS-B").x
    best = order[np.arange(len(left)), (left + altered @ prices).argmin(axis=1)]
    found = ((best == 1) & truth).any(axis=1).mean()
    return dict(zip(knowledge.names, prices.round(3).tolist(), strict=True)), float(found)
