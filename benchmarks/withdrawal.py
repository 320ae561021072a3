"""Withdrawing models by rule against leaving their files out, for every subset of the models.

usage: python benchmarks/withdrawal.py MODEL SCENE...
"""

import argparse
import logging
from itertools import combinations
from pathlib import Path

import numpy as np
from quality import scene_of, table

import abduce
from abduce.evaluate.metrics import Output, score
from abduce.program.language.source import Source
from abduce.scene.matching import match
from abduce.scene.parts import with_models

RULES = ('error("{0}", C, O) :- predicts("{0}", C, O).', 'never_accept("{0}", C) :- class(C).')


def measured(fuser, scene, rules=""):
    """F1, and the mean gap between score and precision in five bins of equal count."""
    found = fuser.prepare(scene, rules=[Source("withdrawal.lp", rules)]).fuse().decisions
    target, ignored = match(found.image, found.label, found.box, found.score, scene.targets)
    chance, right = found.score[~ignored], target[~ignored] >= 0
    bins = [rows for rows in np.array_split(chance.argsort(kind="stable"), 5) if len(rows)]
    gaps = [abs(chance[rows].mean() - right[rows].mean()) for rows in bins]
    return score(Output.of(found), scene.targets).f1, np.mean(gaps or [0])


def worst(fuser, scene):
    losses, gaps = [], []
    for size in range(1, len(scene.models)):
        for out in combinations(scene.models, size):
            left = measured(fuser, with_models(scene, [m for m in scene.models if m not in out]))
            ruled = [measured(fuser, scene, "\n".join(map(rule.format, out))) for rule in RULES]
            losses.append([left[0] - f1 for f1, _ in ruled])
            gaps.append([left[1], max(gap for _, gap in ruled)])
    return [*np.max(losses, axis=0), *np.max(gaps, axis=0)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("scenes", type=Path, nargs="+")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    fuser = abduce.Fuser.load(args.model)
    losses = ("F1 lost by `error`", "by `never_accept`")
    table(
        ("worst subset", *losses, "calibration gap, files left out", "withdrawn by rule"),
        ((path.name, worst(fuser, scene_of(fuser, path))) for path in args.scenes),
    )
