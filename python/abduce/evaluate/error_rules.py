"""The paper's error rules on their own: where their thresholds lie, and what they catch."""

from collections.abc import Iterator, Sequence

import numpy as np

from abduce.evaluate.records import Record
from abduce.fusion.model.learned import EPSILONS
from abduce.fusion.run import Run, Share
from abduce.program.language.terms import SCALE
from abduce.program.relations import match
from abduce.scene.matching import target_overlaps
from abduce.scene.parts import targets_of


def thresholds(run: Run) -> Iterator[Record]:
    """Each pair's limit at each ε, as the rule files state it now. With no rule it is 1."""
    table = run.deduce().table("error_score_limit", str, str, int, int)
    limits = {
        (model, label, int(at)): limit for model, label, at, limit in zip(*table, strict=True)
    }
    for model in run.scene.models:
        for label in run.scene.classes:
            for epsilon in EPSILONS:
                limit = int(limits.get((model, label, epsilon), SCALE)) / SCALE
                yield {
                    "model": model,
                    "class": label,
                    "epsilon": epsilon / SCALE,
                    "threshold": limit,
                }


def detector_quality(run: Run, epsilon: Share | Sequence[Share] | None) -> Iterator[Record]:
    """For each pair with both right and wrong predictions, how well the wrong ones are found.

    A prediction is wrong when no true object of its class overlaps it.
    """
    from sklearn.metrics import roc_auc_score

    scene, targets, rows = run.scene, targets_of(run.scene), run.predictions.reported
    row, target, _ = target_overlaps(scene.image, scene.box, targets)
    errors = np.isin(rows, row[scene.label[row] == targets.label[target]], invert=True)

    deduction, kinds = run.deduce(epsilon), (scene.models, scene.classes, int)
    keys = run.predictions.key[:, : len(rows)]
    flags = [deduction.table("error", *kinds), deduction.table("error_at", *kinds, int)[:3]]
    flagged = match(keys, np.hstack(flags))[0] >= 0
    *scored, chance = deduction.table("error_score", *kinds, int)
    chance = chance[match(keys, np.array(scored))[0]]

    for model, label in np.unique(keys[:2], axis=1).T:
        own = (keys[0] == model) & (keys[1] == label)
        wrong, raised = errors[own], flagged[own]
        if wrong.any() and not wrong.all():
            caught = int((wrong & raised).sum())
            yield {
                "model": scene.models[model],
                "class": scene.classes[label],
                "predictions": len(wrong),
                "errors": int(wrong.sum()),
                "precision": caught / max(int(raised.sum()), 1),
                "recall": caught / int(wrong.sum()),
                "f1": 2 * caught / int(wrong.sum() + raised.sum()),
                "auroc": float(roc_auc_score(wrong, chance[own])),
                "score_auroc": float(roc_auc_score(wrong, -scene.score[rows[own]])),
            }
