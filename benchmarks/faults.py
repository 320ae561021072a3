"""What the diagnosis saves for each fault, what it reports on sound scenes, and what it costs.

usage: python benchmarks/faults.py DATA [--models FOLDER] [--only PART...]

DATA holds weather/, voc/, kitti/ and mot17/. Fitted models are kept in FOLDER, and reused from it.
"""

import argparse
import logging
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from quality import SCENES, fitted, scene_of, table

import abduce
from abduce.evaluate.metrics import Output, score
from abduce.fusion.diagnosing import diagnosed
from abduce.fusion.unlabelled import from_scene
from abduce.scene.attack import flip_labels
from abduce.scene.breaking import FAULTS, break_models
from abduce.scene.parts import joined, on_images

BROKEN = {
    "voc": ("voc/test", ("unnamed", "yolov3"), "tiny_yolo"),
    "weather": ("weather/test/mm", ("fog", "rain"), "normal"),
}
"""By model folder: the scene, the two models to break, and the one to copy."""
SOUND = {
    "weather": [f"weather/test/{name}" for name in SCENES],
    **{name: [f"{name}/test"] for name in ("voc", "kitti", "mot17")},
}


def fuser_of(data, models, name):
    labelled = data / name / "fit"
    return fitted(models / name, *(sorted(labelled.iterdir()) if name == "weather" else [labelled]))


def without_and_with(fuser, scene):
    runs = (fuser.prepare(scene, without=steps).fuse() for steps in ({"diagnosis"}, ()))
    return [score(Output.of(fused.decisions), scene.targets).f1 for fused in runs]


def with_copies(path, name):
    labelled, rng = abduce.read_labelled(path), np.random.default_rng(0)
    own = labelled.predictions[name]
    copies = {
        f"{name}_{n}": replace(own, box=own.box * rng.normal(1, 0.005, own.box.shape))
        for n in range(3)
    }
    predictions = {**labelled.predictions, **copies}
    fuser = abduce.unfitted(predictions, categories=labelled.truth.categories)
    return fuser, fuser.align(predictions, truth=labelled.truth)


def savings(data, models):
    for name, (path, victims, copied) in BROKEN.items():
        fuser = fuser_of(data, models, name)
        sound = scene_of(fuser, data / path)
        scenes = {"none": sound} | {fault: break_models(sound, fault, victims) for fault in FAULTS}
        rows = {
            fault: [*without_and_with(fuser, scene), *without_and_with(from_scene(scene), scene)]
            for fault, scene in scenes.items()
        }
        rows["copied"] = [None, None, *without_and_with(*with_copies(data / path, copied))]
        table((path, "fitted, left out", "fitted", "no fit, left out", "no fit"), rows.items())


def reports(data, models):
    """Every kind of fault that is reported where none was put in."""
    print("\n| scene | whole | 200 subsets | flipped |\n" + "| --- " * 4 + "|")
    for name, paths in SOUND.items():
        fuser, rng = fuser_of(data, models, name), np.random.default_rng(0)
        for path in paths:
            scene = scene_of(fuser, data / path)
            images = len(scene.image_ids)
            parts = (
                on_images(scene, rng.permutation(images) < n) for n in rng.integers(1, 101, 200)
            )
            flipped = (flip_labels(scene, rate) for rate in (0.3, 0.6, 0.9) if name != "mot17")
            cells = (kinds_found(fuser, scenes) for scenes in ([scene], parts, flipped))
            print(f"| {path} | {' | '.join(cells)} |", flush=True)


def kinds_found(fuser, scenes):
    runs = (own.prepare(scene) for scene in scenes for own in (fuser, from_scene(scene)))
    found = Counter(kind for run in runs for fault in run.diagnosis.faults for kind in fault.kinds)
    return ", ".join(f"{kind} {count}" for kind, count in sorted(found.items())) or "none"


def seconds(job, *arguments, repeats=7):
    def once():
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def many_classes(classes=80, models=8, images=1500):
    """Generated detectors, of which the first has its classes in a random order."""
    rng = np.random.default_rng(0)
    image = np.arange(images).repeat(4)
    label, box = rng.integers(classes, size=len(image)), rng.uniform(30, 400, (len(image), 4))
    predictions = {}
    for model in range(models):
        seen = np.flatnonzero(rng.random(len(image)) < 0.9)
        order = np.arange(classes) if model else rng.permutation(classes)
        boxes, scores = box[seen] + rng.normal(0, 2, (len(seen), 4)), rng.uniform(0.5, 1, len(seen))
        predictions[f"m{model}"] = abduce.Detections(image[seen], order[label[seen]], boxes, scores)
    return predictions


def cost(data, models):
    rows = {}
    for name, (path, *_) in BROKEN.items():
        fuser = fuser_of(data, models, name)
        scene, recipe = scene_of(fuser, data / path), fuser.recipe()
        rows[path] = [seconds(diagnosed, recipe, own) for own in (scene, joined([scene] * 10))]
    table(("seconds to diagnose", "the scene", "ten times the scene"), rows.items())
    predictions = many_classes()
    fuser = abduce.unfitted(predictions)
    (fault,) = fuser.diagnose(predictions).faults
    taken = seconds(fuser.fuse, predictions, repeats=3)
    print(f"\n80 classes, 8 models: {fault.model} has {len(fault.terms)} moved; {taken:.2f} s")


PARTS = {"savings": savings, "reports": reports, "cost": cost}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.only:
            PARTS[part](args.data, args.models or Path(scratch))
