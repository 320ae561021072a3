"""F1 and AP50 of default fusion beside its peers, clean and under attack.

usage: python benchmarks/quality.py DATA [--models FOLDER]

DATA holds weather/, voc/ and classifiers/. Fitted models are kept in FOLDER, and reused from it.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np

import abduce
from abduce.evaluate.baselines import votes, weighted_boxes_fusion
from abduce.evaluate.metrics import Output, score
from abduce.evaluate.protocol import Trial
from abduce.fusion.unlabelled import from_scene
from abduce.scene.attack import flip_labels

SCENES = ("um", "hum", "bm", "mm", "am")
ATTACKS = {
    "flipped 0.3": {"rate": 0.3},
    "flipped 0.6": {"rate": 0.6},
    "flipped 0.9": {"rate": 0.9},
    "flipped 0.9, forged": {"rate": 0.9, "forge": True},
}


def fitted(folder, *labelled):
    if not folder.exists():
        abduce.fit([abduce.read_labelled(path) for path in labelled]).save(folder)
    return abduce.Fuser.load(folder)


def scene_of(fuser, path):
    labelled = abduce.read_labelled(path)
    return fuser.align(labelled.predictions, truth=labelled.truth)


def ours(fuser, scene, method="default"):
    """F1 as written, and AP50 with the rejected candidates."""
    fused = fuser.prepare(scene, method=method).fuse()
    written, ranked = (
        score(Output(part.image, part.label, part.box, part.score), scene.targets)
        for part in (fused.decisions, fused.ranked())
    )
    return written.f1, ranked.ap50


def at_best(output, scene):
    """F1 at the best threshold, which is chosen with the truth, and AP50."""
    scores = score(output, scene.targets)
    return scores.best_f1, scores.ap50


def best_model(scene):
    outputs = (Output.of(scene, scene.model == model) for model in range(len(scene.models)))
    return max(at_best(output, scene) for output in outputs)


PEERS = {
    "best single model*": best_model,
    "plurality vote*": lambda scene: at_best(votes(Trial(scene))["vote: plurality"], scene),
    "WBF*": lambda scene: at_best(weighted_boxes_fusion(scene), scene),
}
NO_FIT = {"default, with no `fit`": lambda scene: ours(from_scene(scene), scene)}


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    for name, figures in rows:
        cells = ("" if figure is None else f"{figure:.3f}" for figure in figures)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def methods(fuser):
    return PEERS | {
        "`--method paper`": lambda scene: ours(fuser, scene, "paper"),
        "default": lambda scene: ours(fuser, scene),
    }


def weather(data, models):
    fuser = fitted(models / "weather", *sorted((data / "weather/fit").iterdir()))
    scenes = [scene_of(fuser, data / "weather/test" / name) for name in SCENES]
    runs = methods(fuser) | NO_FIT
    clean = {name: [run(scene)[0] for scene in scenes] for name, run in runs.items()}
    table(("weather F1", *SCENES, "mean"), ((n, [*f1, np.mean(f1)]) for n, f1 in clean.items()))
    attacked = [[flip_labels(scene, **how) for scene in scenes] for how in ATTACKS.values()]
    table(
        ("weather, mean F1", *ATTACKS),
        (
            (name, [np.mean([run(scene)[0] for scene in each]) for each in attacked])
            for name, run in methods(fuser).items()
        ),
    )


def voc(data, models):
    fuser = fitted(models / "voc", data / "voc/fit")
    clean = scene_of(fuser, data / "voc/test")
    attacked, runs = flip_labels(clean, 0.9), methods(fuser) | NO_FIT
    table(
        ("voc", "F1", "AP50", "F1, flipped 0.9"),
        ((name, [*run(clean), run(attacked)[0]]) for name, run in runs.items()),
    )


def classifiers(data, models):
    fuser = fitted(models / "classifiers", data / "classifiers/fit.parquet")
    scene = scene_of(fuser, data / "classifiers/test.parquet")
    # With one label for every item, F1 is the share of right labels.
    rows = {
        "best single model": best_model(scene)[0],
        "plurality vote": score(votes(Trial(scene))["vote: plurality"], scene.targets).f1,
        "default": ours(fuser, scene)[0],
        **{name: run(scene)[0] for name, run in NO_FIT.items()},
    }
    table(("classifiers", "accuracy"), ((name, [figure]) for name, figure in rows.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for part in (weather, voc, classifiers):
            part(args.data, args.models or Path(scratch))
