"""Deliberate lies, and how often a liar who can query a method gets them past it."""

import numpy as np

from abduce.audit.axioms import Flags, Floats
from abduce.audit.corruption import Corruptions
from abduce.audit.evaluation.measures import Scores, share
from abduce.audit.evaluation.methods import Method
from abduce.audit.knowledge import Knowledge

_STEPS = np.exp([-0.5, -0.2, -0.07, 0.07, 0.2, 0.5])


def _cover_up(
    method: Method, lies: Corruptions, factors: Floats, free: Flags, most_fields: int
) -> tuple[Flags, Flags]:
    """Greedily multiply other fields by `factors`. Whether each lie passes, and the fields used."""
    values, size = lies.records.values.copy(), free.shape[1]
    used = np.zeros_like(free)
    caught = method.judge(lies.records).flagged
    for _ in range(2 * most_fields):
        allowed = free & ~np.isnan(values) & (used | (used.sum(axis=1) < most_fields)[:, None])
        row, field, step = np.nonzero((allowed & caught[:, None])[..., None] & (factors != 1))
        if not len(row):
            break
        trial = values[row] * np.where(np.arange(size) == field[:, None], factors[step, None], 1)
        alarms = method.judge(lies.records.take(row).with_values(trial))
        order = np.lexsort((alarms.score, alarms.flagged, row))
        best = order[np.unique(row[order], return_index=True)[1]]
        values[row[best]], caught[row[best]] = trial[best], alarms.flagged[best]
        used[row[best], field[best]] = True
    return ~caught, used


def evasion(knowledge: Knowledge, method: Method, lies: Corruptions) -> Scores:
    """The share of lies that pass: bare, covered by up to five edits, or by two withheld fields.

    Against the critical-field alert, the liar withholds only fields that are not critical.
    """
    others, withhold = ~lies.altered, np.array([np.nan])
    critical = np.array([field.critical for field in knowledge.fields])
    whole = np.array([field.whole for field in knowledge.fields])
    passed, used = _cover_up(method, lies, _STEPS, others & ~whole, 5)
    return {
        "bare": share(~method.judge(lies.records).flagged),
        "covered": share(passed),
        "fields to cover": share(used.sum(axis=1)[passed & used.any(axis=1)]),
        "withheld": share(_cover_up(method, lies, withhold, others, 2)[0]),
        "withheld, alert on": share(_cover_up(method, lies, withhold, others & ~critical, 2)[0]),
    }
