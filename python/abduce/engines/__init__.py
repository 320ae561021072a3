"""Three engines for one abduction task: clingo, an integer program and a greedy search."""

from abduce.engines.problem import Answer, Optima, Problem
from abduce.engines.solving import optimal_hypotheses, solve

__all__ = ["Answer", "Optima", "Problem", "optimal_hypotheses", "solve"]
