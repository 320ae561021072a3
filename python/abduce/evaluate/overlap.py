"""How far the learned thresholds (LVP) and the picked conditions (DK) flag the same predictions."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from abduce.evaluate.metrics import Output, score
from abduce.evaluate.records import Record
from abduce.fusion.fuser import Fuser, RuleFile
from abduce.fusion.measure.evidence import Method
from abduce.fusion.model.rule_files import Errors
from abduce.fusion.run import Share
from abduce.program.language.terms import SCALE
from abduce.program.relations import match
from abduce.scene.data import Scene
from abduce.support.progress import progress

_EPSILONS = (0.01, 0.05, 0.1, 0.2, 0.5)


def overlap(
    fuser: Fuser,
    scene: Scene,
    *,
    method: Method = "default",
    epsilons: Sequence[Share] | None = None,
    rules: Sequence[RuleFile] = (),
) -> Iterator[Record]:
    """For each ε, the predictions that one side flags or both do.

    With the truth in the scene, also the F1 that fusion reaches with each source of errors.
    """
    choices = ("union",) if scene.targets is None else get_args(Errors)
    runs = {c: fuser.using(c).prepare(scene, method=method, rules=rules) for c in choices}
    run = runs["union"]
    levels = run.epsilons(epsilons or (*_EPSILONS, run.epsilons()[0] / SCALE))
    for epsilon in progress([level / SCALE for level in levels], "trying each ε"):
        deduction = run.deduce(epsilon)
        lvp, dk = deduction["lvp_error/4"][:3], deduction["dk_error/4"][:3]
        lvp, dk = (own[:, match(own, deduction["predicts/3"])[0] >= 0] for own in (lvp, dk))
        both = int(np.count_nonzero(match(lvp, dk)[0] >= 0))
        record: Record = {
            "epsilon": epsilon,
            "lvp only": lvp.shape[1] - both,
            "dk only": dk.shape[1] - both,
            "both": both,
            "overlap": both / max(lvp.shape[1] + dk.shape[1] - both, 1),
        }
        if scene.targets is not None:
            for choice, own in runs.items():
                decisions = own.fuse(epsilon=epsilon).decisions
                record[f"F1 {choice}"] = score(Output.of(decisions), scene.targets).f1
        yield record
