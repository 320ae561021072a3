"""Time abduce's metrics against pycocotools on one labelled folder, and check that they agree.

usage: python benchmarks/scoring.py LABELLED
"""

import contextlib
import io
import json
import sys
import time
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from abduce.evaluate.metrics import Output, score
from abduce.formats import read_predictions, read_truth
from abduce.scene.align import align


def with_abduce(truth: Path, results: Path) -> float:
    scene = align(read_predictions(results), truth=read_truth(truth))
    assert scene.targets is not None
    return score(Output.of(scene, np.arange(len(scene))), scene.targets).ap50


def with_pycocotools(truth: Path, results: Path) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        labelled = COCO(truth)
        labelled.dataset.setdefault("info", {})
        run = COCOeval(labelled, labelled.loadRes(json.loads(results.read_bytes())), "bbox")
        run.params.iouThrs, run.params.maxDets = np.array([0.5]), [1000]
        run.params.areaRng, run.params.areaRngLbl = [[0, 1e12]], ["all"]
        run.evaluate()
        run.accumulate()
    precision = run.eval["precision"]
    return float(precision[precision > -1].mean())


def main(folder: Path) -> None:
    print("CPU seconds from the files to the figures, and AP50")
    print(f"{'model':20}{'abduce':>18}{'pycocotools':>18}{'ratio':>8}")
    for results in sorted((folder / "predictions").glob("*.json")):
        cells, seconds = "", []
        for scorer in (with_abduce, with_pycocotools):
            start = time.process_time()
            figure = scorer(folder / "truth.json", results)
            seconds.append(time.process_time() - start)
            cells += f"{seconds[-1]:10.3f}{figure:8.4f}"
        print(f"{results.stem:20}{cells}{seconds[1] / seconds[0]:7.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
