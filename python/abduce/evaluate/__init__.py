"""Scoring fusion and its baselines against the truth, clean and under attack."""
