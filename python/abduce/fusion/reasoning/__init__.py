"""Running fusion's rule files: deduction, then abduction, then the decision.

The meaning is always that of the one whole program, which `Reasoning.sources` gives.
"""

from abduce.fusion.reasoning.rules import Rules
from abduce.fusion.reasoning.shipped import stock_domain
from abduce.fusion.reasoning.steps import Clash, Deduction, Reasoning, deduce

__all__ = ["Clash", "Deduction", "Reasoning", "Rules", "deduce", "stock_domain"]
