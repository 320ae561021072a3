"""Time and peak memory of every command and API entry, small and large, beside its peer.

usage: python benchmarks/speed.py DATA [--models FOLDER] [--only PART...] [--all]

Commands are whole processes, from files to files; each figure is the median of alternating runs.
`--all` goes on to the benchmarks of the engines, of scale, of scoring and of the auditor.
"""

import argparse
import compileall
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
PYTHON = sys.executable
ABDUCE = (PYTHON, "-m", "abduce")


def process(command):
    """Seconds and peak megabytes."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def row(name, ours, peer="", theirs=None):
    def cells(figures):
        if figures is None:
            return " | "
        seconds, peak = figures
        shown = f"{seconds * 1000:.1f} ms" if seconds < 0.02 else f"{seconds:.2f} s"
        return f"{shown} | {f'{peak:.0f}' if peak else ''}"

    ratio = f"{theirs[0] / ours[0]:.1f}x" if theirs else ""
    print(f"| {name} | {cells(ours)} | {peer} | {cells(theirs)} | {ratio} |", flush=True)


def medians(runs):
    return [
        tuple(map(statistics.median, zip(*side, strict=True))) for side in zip(*runs, strict=True)
    ]


def command(name, words, peer="", theirs=None, repeats=5):
    sides = [(*ABDUCE, *words), *([theirs] if theirs else [])]
    ours, *other = medians([[process(side) for side in sides] for _ in range(repeats)])
    row(name, ours, peer, *other)


def fitting(data, models, out):
    for name, labelled in {
        "weather": sorted((data / "weather/fit").iterdir()),
        "voc": [data / "voc/fit"],
        "classifiers": [data / "classifiers/fit.parquet"],
    }.items():
        command(f"`fit`, {name}", ("fit", *labelled, "-o", models / name), repeats=1)


def fusing(data, models, out):
    for model, scene in (
        ("weather", "weather/test/hum"),
        ("weather", "weather/test/am"),
        ("voc", "voc/test"),
    ):
        files = (data / scene / "predictions", "-o", out / "fused.json")
        wbf = (PYTHON, HERE / "wbf.py", files[0], out / "wbf.json")
        command(f"`fuse`, {scene}", ("fuse", models / model, *files), "WBF", wbf)
    command("`fuse` with no model, voc/test", ("fuse", *files), "WBF", wbf)


def commands(data, models, out):
    storm = (models / "weather", data / "weather/test/hum/predictions")
    voc, fused = data / "voc/test", ("-o", out / "fused.json")
    table = (models / "classifiers", data / "classifiers/test.parquet", "-o", out / "labels.csv")
    command("`--help`", ("--help",))
    for name, words in {
        "`fuse --method paper`, hum": ("fuse", *storm, *fused, "--method", "paper"),
        "`fuse --report`, hum": ("fuse", *storm, *fused, "--report", out / "report.html"),
        "`fuse`, classifiers": ("fuse", *table),
        "`explain`, hum": ("explain", *storm, "--object", "100"),
        "`compare`, hum": ("compare", *storm, "--delta", "0.01"),
        "`check`": ("check", models / "weather"),
        "`solve`, weather.lp": ("solve", data / "instances/weather.lp", "--delta", "0.005"),
        "`convert`, one voc model": (
            "convert",
            voc / "predictions/yolov3.json",
            "-o",
            out / "a.csv",
        ),
        "`evaluate`, voc/test": (
            "evaluate",
            models / "voc",
            voc,
            "--methods",
            "models,votes,default",
        ),
    }.items():
        command(name, words, repeats=3)
    command("`demo`", ("demo", "-o", out / "demo"), repeats=1)


def api(data, models, out):
    """Last, because what it imports would count in the peak memory of later processes."""
    import warnings

    import numpy as np
    import wbf

    import abduce

    def timed(job, *arguments):
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start, 0

    def frame_of(predictions, image):
        return {
            name: abduce.Detections(
                *(
                    None if c is None else c[rows]
                    for c in (d.image, d.label, d.box, d.score, d.embedding)
                )
            )
            for name, d in predictions.items()
            for rows in [np.flatnonzero(d.image == image)]
        }

    warnings.simplefilter("ignore")
    for model, scene in (("weather", "weather/test/mm"), ("voc", "voc/test")):
        fuser, folder = abduce.Fuser.load(models / model), data / scene / "predictions"
        predictions, images = abduce.read_predictions(folder), wbf.by_image(folder)
        # Every frame is new to the fuser, as in live use.
        chosen = [key for key, frame in images.items() if 80 <= sum(map(len, frame[1])) <= 120]
        runs = [
            [
                timed(fuser.fuse_frame, frame_of(predictions, key)),
                timed(wbf.fused, key, images[key]),
            ]
            for key in chosen
        ]
        ours, theirs = medians(runs)
        row(f"`fuse_frame`, about 100 detections of {scene}", ours, "WBF", theirs)
        ours = timed(lambda f=fuser, p=predictions: f.fuse(p).detections)
        theirs = timed(lambda all=images: [wbf.fused(*image) for image in all.items()])
        row(f"`Fuser.fuse`, {scene}", ours, "WBF", theirs)


PARTS = {"fit": fitting, "fuse": fusing, "commands": commands, "api": api}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, help="where `fit` writes and the rest reads")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--all", action="store_true")
    args = parser.parse_args()
    # As pip does on installing, and has done for the peers.
    compileall.compile_dir(Path(importlib.util.find_spec("abduce").origin).parent, quiet=1)
    print(
        "| job | time | peak MB | peer | its time | its peak MB | speed-up |\n" + "| --- " * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        models = args.models or Path(scratch)
        for name, part in PARTS.items():
            if name in args.only:
                part(args.data, models, Path(scratch))
        for script, *words in [
            ("engines.py", args.data),
            ("scaling.py", models / "weather", args.data / "weather/test/hum"),
            ("scoring.py", args.data / "voc/test"),
            ("audit.py", args.data),
        ] * args.all:
            print(flush=True)
            subprocess.run([PYTHON, HERE / script, *words], check=True)
