"""A folder of a user's own files, none of them written by abduce, and commands run in it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import abduce
from abduce.cli import main
from audit_cases import EXAMPLE, PUMPS, write_pumps
from knowledge_cases import street

PLUG_IN = """
import numpy as np
from abduce.adapters import Detector

def load(options):
    found = {"boxes": [[1, 2, 8, 9]], "scores": [0.9], "labels": [0]}
    found["embeddings"] = np.ones((1, options.size or 2))
    return Detector(lambda images: [found] * len(images), ["car"])
"""


def run(command):
    return main(command.split())


def shell(command, **options):
    """Run a line in bash, where `abduce` is this interpreter's."""
    line = f'abduce() {{ "{sys.executable}" -m abduce "$@"; }}; {command}'
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, **options)


def rows(shift=0):
    """Images in falling order, so that a folder of files by image reorders them."""
    box = [10 + shift, 10, 20, 20]
    return [{"image_id": n, "category_id": 1, "bbox": box, "score": 0.9} for n in (3, 2, 1)]


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


@cache
def _fuser():
    return abduce.fit(street(0, ["a", "b"]))


@cache
def _placing():
    with tempfile.TemporaryDirectory() as folder:
        _fuser().fuse(street(0, images=1).predictions).export(folder)
        return Path(folder, "detections.json").read_text()


def furnish():
    for shift, name in enumerate("ab"):
        for folder in ("scene/predictions", "loose"):
            save(f"{folder}/{name}.json", rows(shift))
            np.save(f"{folder}/{name}.npy", np.arange(6.0).reshape(3, 2) + shift)
        save(f"yolo/{name}/1.txt", "0 0.2 0.2 0.2 0.2 0.9\n")
    save("yolo/classes.txt", "car\n")
    truth = {
        "images": [
            {"id": n, "file_name": f"{n}.png", "width": 100, "height": 100} for n in (1, 2, 3)
        ],
        "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "tree"}],
        "annotations": [{k: v for k, v in row.items() if k != "score"} for row in rows()],
    }
    save("scene/truth.json", truth)
    Path("scene/images").mkdir()
    for number in (1, 2, 3):
        Image.new("RGB", (100, 100)).save(f"scene/images/{number}.png")
    _fuser().save("model")
    save("exported/detections.json", _placing())
    save("answer.txt", 'Answer: 1\nlabel_score("car",0,900)\nOPTIMUM FOUND\n')
    save("mine.lp", 'never_accept("a", "tree").\n')
    save("facts.lp", 'predicts("a", "car", 1).\n')
    save("map.json", {"a": {"tree": None}})
    save("mine.py", PLUG_IN)
    save("pumps.toml", PUMPS)
    write_pumps(Path())
    shutil.copy(EXAMPLE / "records.csv", "records.csv")
    save("notes/todo.txt", "mine")
    save("notes/thresholds.csv", "my,own\n1,2\n")
    np.save("res.npy", np.zeros((3, 2)))


def contents(folder="."):
    """Every file's bytes, and where every link leads."""
    return {
        str(path): os.readlink(path) if path.is_symlink() else path.read_bytes()  # noqa: PTH115
        for path in Path(folder).rglob("*")
        if path.is_symlink() or path.is_file()
    }
