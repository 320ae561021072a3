"""Makes the fusion models and their results. Run it with the released code: see README.md."""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import abduce
from released.archives import pack, unpack
from released.edits import EDITS, IMAGES, METHODS
from released.generated import CASES, KINDS, hypothesis_of, rows_of, scene, training


def results(folder, labelled):
    fuser = abduce.Fuser.load(folder)
    runs = {method: fuser.fuse(labelled.predictions, method=method) for method in METHODS}
    rows = {method: rows_of(run.detections) for method, run in runs.items()}
    return rows | {f"{method} hypothesis": hypothesis_of(run) for method, run in runs.items()}


def make_models():
    for kind in KINDS:
        abduce.fit(training(kind), conditions=["size"] * (kind == "conditions")).save(kind)
        found = {case: results(kind, scene(kind, case)) for case in CASES}
        Path(f"{kind}.json").write_text(json.dumps(found))
        pack(kind, kind, f"{kind}.json")


def make_edits():
    scenes = {kind: scene(kind, "flipped", IMAGES) for kind in KINDS}
    found = {kind: results(unpack(kind, Path()) / kind, scenes[kind]) for kind in KINDS}
    for name, edit in EDITS.items():
        edit.apply(shutil.copytree(edit.fixture, Path(f"edited {name}")))
        found[name] = results(f"edited {name}", scenes[edit.fixture])
    Path("edits.json").write_text(json.dumps(found))
    pack("edits", "edits.json")


if __name__ == "__main__":
    for part in sys.argv[1:]:
        with TemporaryDirectory() as folder, chdir(folder):
            {"models": make_models, "edits": make_edits}[part]()
