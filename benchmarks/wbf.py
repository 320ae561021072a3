"""The peer: a plain ensemble-boxes script, from a folder of COCO results to one such file.

usage: python benchmarks/wbf.py PREDICTIONS FUSED.json
"""

import json
import sys
import warnings
from collections import defaultdict
from pathlib import Path

from ensemble_boxes import weighted_boxes_fusion

# WBF wants coordinates in [0, 1], and IoU is the same under any shift and scale.
MARGIN, EXTENT = 1024, 4096


def by_image(folder):
    """For each image, every model's boxes, scores and labels."""
    files = sorted(Path(folder).glob("*.json"))
    images = defaultdict(lambda: [[[] for _ in files] for _ in range(3)])
    for model, file in enumerate(files):
        for row in json.loads(file.read_bytes()):
            x, y, width, height = row["bbox"]
            boxes, scores, labels = images[row["image_id"]]
            boxes[model].append([(n + MARGIN) / EXTENT for n in (x, y, x + width, y + height)])
            scores[model].append(row["score"])
            labels[model].append(row["category_id"])
    return images


def fused(image, frame):
    boxes, scores, labels = weighted_boxes_fusion(*frame, iou_thr=0.5)
    corners = (boxes * EXTENT - MARGIN).tolist()
    return [
        {"image_id": image, "category_id": int(label), "bbox": [x, y, r - x, b - y], "score": score}
        for (x, y, r, b), score, label in zip(corners, scores.tolist(), labels, strict=True)
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [row for image, frame in by_image(sys.argv[1]).items() for row in fused(image, frame)]
    Path(sys.argv[2]).write_text(json.dumps(rows))
