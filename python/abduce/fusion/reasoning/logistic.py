"""The logistic function and its inverse as tables of facts, since clingo has only integers."""

import numpy as np

from abduce.program.language.terms import SCALE
from abduce.program.relations import Columns, Facts

_REACH = 8 * SCALE


def _logistic() -> Columns:
    odds = np.arange(-_REACH, _REACH + 1, 10)
    return odds, np.rint(SCALE / (1 + np.exp(-odds / SCALE))).astype(np.int64)


def _log_odds() -> Columns:
    chance = np.arange(SCALE + 1)
    inner = chance.clip(0.5, SCALE - 0.5)
    return chance, np.rint(SCALE * np.log(inner / (SCALE - inner))).astype(np.int64)


LOGISTIC: Facts = {"logistic/2": _logistic(), "log_odds/2": _log_odds()}
