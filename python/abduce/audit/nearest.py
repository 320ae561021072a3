"""The fleet record that is most like each audited one."""

import numpy as np

from abduce.audit.axioms import Floats, Rows

_CAP = 0.3
"""A field counts as at most this far off, in logarithms, so that one error hides no twin."""


def nearest(fleet: Floats, values: Floats) -> tuple[Rows, Floats]:
    """Its row, and the mean distance over the record's declared fields (NaN if it has none)."""
    known, logs = np.log(fleet).astype(np.float32), np.log(values).astype(np.float32)
    best, least = np.zeros(len(values), np.intp), np.zeros(len(values))
    step = max(1, 100_000 // len(fleet))
    for start in range(0, len(values), step):
        part = logs[start : start + step]
        total = np.zeros((len(part), len(fleet)), np.float32)
        for mine, theirs in zip(part.T, known.T, strict=True):
            total += np.fmin(np.abs(mine[:, None] - theirs), _CAP) * ~np.isnan(mine)[:, None]
        best[start : start + step], least[start : start + step] = total.argmin(1), total.min(1)
    count = (~np.isnan(values)).sum(axis=1)
    return best, least / np.where(count > 0, count, np.nan)
