"""Labels for corrupted records, and the scores of a method against them."""

import numpy as np

from abduce.audit.axioms import VIOLATED, Flags, Floats
from abduce.audit.corruption import Corruptions
from abduce.audit.evaluation.methods import Alarms, Method
from abduce.audit.fit import auroc
from abduce.audit.knowledge import Knowledge

Scores = dict[str, float]
CLEAN = "clean"


def share(flags: Flags | Floats) -> float:
    return float(np.mean(flags)) if len(flags) else float("nan")


def intervention_labels(knowledge: Knowledge, trial: Corruptions) -> Flags:
    """From the edit alone: the available relations that read an altered field."""
    available = ~np.isnan(knowledge.logarithms(trial.records.values))
    return available & (trial.altered @ knowledge.reads[: len(knowledge.relations)].T)


def detection(alarms: Alarms, trial: Corruptions) -> Scores:
    clean, scale = trial.kinds == CLEAN, trial.kinds == "scale"
    return {
        "false alarms": share(alarms.flagged[clean]),
        "detected": share(alarms.flagged[~clean]),
        "AUROC": auroc(alarms.score, ~clean),
        "AUROC scale": auroc(alarms.score[clean | scale], scale[clean | scale]),
    }


def localisation(method: Method, trial: Corruptions) -> Scores:
    """For each kind of edit, how often the altered fields lead the suspects."""
    blame = method.blame(trial.records)
    right = np.take_along_axis(trial.altered, blame.suspects, axis=1) & (blame.suspects >= 0)
    found = np.where(trial.altered.sum(axis=1) > 1, right.all(axis=1), right[:, 0])
    scores = {str(k): share(found[trial.kinds == k]) for k in np.unique(trial.kinds) if k != CLEAN}
    cells = trial.altered & (trial.kinds == "scale")[:, None]
    return scores | {"scale error": share(np.abs(np.log(blame.repaired / trial.truth))[cells])}


def diagnosis(degrees: Floats, labels: Flags, key: Floats | None = None) -> Scores:
    """`named`: the largest `key`, or else degree, is on a labelled relation.

    `and violated`: that relation's degree passes ln 2 too.
    """
    wrong, violated = np.flatnonzero(labels.any(axis=1)), degrees > VIOLATED
    ties = 1e-12 * np.random.default_rng(0).random(degrees.shape)
    first = (np.nan_to_num(degrees if key is None else key, nan=-1) + ties).argmax(axis=1)[wrong]
    sizes = violated.sum(axis=0) + labels.sum(axis=0)
    f1 = 2 * (violated & labels).sum(axis=0) / np.maximum(sizes, 1)
    return {
        "named": share(labels[wrong, first]),
        "and violated": share((labels & violated)[wrong, first]),
        "macro-F1": share(f1[labels.any(axis=0)]),
    }
