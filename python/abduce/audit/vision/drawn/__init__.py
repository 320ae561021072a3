"""Drawn aircraft with exact part masks, for examples, tests and benchmarks."""
