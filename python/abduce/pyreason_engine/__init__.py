"""PyReason as a second deduction engine, on rules translated from the program that clingo runs."""

from abduce.pyreason_engine.engine import ALL, confirm, deduce, derive, export

__all__ = ["ALL", "confirm", "deduce", "derive", "export"]
