"""Scoring fusion and its baselines against the truth, clean and under attack."""

METHODS = ("models", "best", "votes", "wbf", "ip", "hs", "asp", "default")
"""Each model; their average and the best; four votes; WBF; the paper's method by engine; ours."""

PROTOCOLS = {
    "deployment": "no truth is used before scoring, and every ghost counts",
    "truth-assisted": "the paper's; the truth groups the boxes and deletes the ghosts",
}
