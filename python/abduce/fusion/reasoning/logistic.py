"""The logistic function and its inverse as tables of facts, since clingo has only integers."""

import numpy as np

from abduce.fusion.measure.numbers import logit, sigmoid, thousandths
from abduce.program.language.terms import SCALE
from abduce.program.relations import Columns, Facts

_REACH = 8 * SCALE


def _logistic() -> Columns:
    odds = np.arange(-_REACH, _REACH + 1, 10)
    return odds, thousandths(sigmoid(odds / SCALE))


def _log_odds() -> Columns:
    chance = np.arange(SCALE + 1)
    return chance, thousandths(logit(chance / SCALE, 0.5 / SCALE))


LOGISTIC: Facts = {"logistic/2": _logistic(), "log_odds/2": _log_odds()}
