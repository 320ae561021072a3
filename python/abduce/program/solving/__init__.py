"""clingo's solver, under limits: every search of fusion and of the auditor runs through here."""

from abduce.program.solving.limit import Limit
from abduce.program.solving.shots import core, first_model, shoot, true_in
from abduce.program.solving.solution import Solution, Status, best_of, optimise

__all__ = [
    "Limit",
    "Solution",
    "Status",
    "best_of",
    "core",
    "first_model",
    "optimise",
    "shoot",
    "true_in",
]
