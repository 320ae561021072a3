"""Three engines for one abduction task: clingo, an integer program and a greedy search."""

from abduce.engines.optima import Optima, optimal_hypotheses
from abduce.engines.problem import Answer, Problem
from abduce.engines.solving import solve

__all__ = ["Answer", "Optima", "Problem", "optimal_hypotheses", "solve"]
