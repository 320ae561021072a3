"""Time and peak memory of `abduce fuse` as a scene grows.

    python benchmarks/scaling.py MODEL SCENE [--sizes 500000,5000000] [FUSE OPTIONS]

SCENE's images are repeated under new ids until there are at least as many detections as asked for.
Each size is fused by a process of its own, from files to file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import read_predictions, write_detections
from abduce.scene.align import align


def write_repeated(source: Path, folder: Path, size: int) -> int:
    predictions = read_predictions(source)
    scene = align(predictions)
    copies = -(-size // len(scene))
    for number, name in enumerate(scene.models):
        found, own = predictions[name], scene.model == number
        rows = np.tile(scene.row[own], copies)
        image = scene.image[own] + len(scene.image_ids) * np.arange(copies)[:, None]
        columns = {key: getattr(found, key) for key in ("label", "box", "score", "embedding")}
        repeated = {key: values[rows] for key, values in columns.items() if values is not None}
        found = replace(found, image=image.ravel(), attributes={}, **repeated)
        write_detections(folder / f"{name}.json", found)
    return copies * len(scene)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("scene", type=Path)
    parser.add_argument("--sizes", default="500000,5000000")
    args, options = parser.parse_known_args()
    print("| detections | wall s | CPU s | peak MB |\n| --- | --- | --- | --- |")
    for size in map(int, args.sizes.split(",")):
        with tempfile.TemporaryDirectory() as scratch:
            folder, output = Path(scratch, "predictions"), Path(scratch, "fused.json")
            with ProcessPoolExecutor(1) as pool:  # A child inherits its parent's peak memory.
                count = pool.submit(write_repeated, args.scene, folder, size).result()
            command = [sys.executable, "-m", "abduce", "fuse", args.model, folder, "-o", output]
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen([*command, *options]).pid, 0)
            wall = time.perf_counter() - start
        if status:
            sys.exit("abduce fuse failed")
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        print(f"| {count:,} | {wall:.1f} | {cpu:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
