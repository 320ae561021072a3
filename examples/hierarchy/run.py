"""A class hierarchy: a radar says "vehicle" where a camera says "truck".

Without hierarchy.lp the two labels conflict. With it they agree.

usage: python examples/hierarchy/run.py
"""

from pathlib import Path

import numpy as np

import abduce
from abduce.workbench.compare import compare
from abduce.workbench.explain import explain_object

BOXES = np.array([[10.0, 40, 80, 40], [120, 50, 40, 25], [200, 45, 45, 25]])


def detections(labels: list[str], scores: list[float]) -> abduce.Detections:
    count = len(labels)
    return abduce.Detections(np.ones(count, int), np.array(labels), BOXES[:count], np.array(scores))


def main() -> None:
    predictions = {
        "camera": detections(["truck", "car"], [0.7, 0.6]),
        "radar": detections(["vehicle", "vehicle", "vehicle"], [0.9, 0.9, 0.95]),
    }
    fuser = abduce.unfitted(predictions)
    flat = fuser.fuse(predictions)
    nested = fuser.fuse(predictions, rules=[Path(__file__).with_name("hierarchy.lp")])

    print(compare({"flat": flat, "hierarchy": nested}), end="\n\n")
    print(explain_object(nested, int(nested.decisions.object[0])))


if __name__ == "__main__":
    main()
