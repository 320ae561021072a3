"""Which paths are parts of a model folder or of a scene, whether or not a run reads them."""

import os
from pathlib import Path

from abduce.support.outputs.marks import IN_FOLDER

TRUTH = ("truth", "ground_truth", "annotations", "labels", "gt", "labeltxt", "label_2", "label_02")
"""The names of a scene's truth."""

_MODELS = (
    ("manifest.json", "rules", "arrays"),
    ("figures.json", "knowledge.toml", "fleet.json"),
    ("heads.json", "heads.safetensors"),
)
"""The parts of each kind of model. Any two of them make a folder one."""

_SCENE = ("images", "masks", "regions", "classes", "class_map")
_CLASS_LISTS = ("data.yaml", "dataset.yaml", "obj.names")


def spellings(path: Path) -> list[Path]:
    """A path as it is written, and with its links followed: either may lie in a scene."""
    plain = Path(os.path.abspath(path))  # noqa: PTH100
    return list(dict.fromkeys([path.resolve(), path.parent.resolve() / plain.name, plain]))


def model_of(path: Path) -> Path | None:
    """The model that has this path as one of its files, or inside one of its folders."""
    for part in (path, *path.parents):
        for names in _MODELS:
            present = (name for name in names if (part.parent / name).exists())
            if part.name in (*names, IN_FOLDER) and len(list(present)) > 1:
                return part.parent
    return None


def _word(path: Path) -> str:
    return path.name.partition(".")[0].casefold().replace("-", "_").replace(" ", "_")


def is_truth(path: Path) -> bool:
    return _word(path) in TRUTH


def is_scene(folder: Path) -> bool:
    return (folder / "predictions").is_dir()


def scene_of(path: Path) -> Path | None:
    """The scene that has this path among its predictions, truth, images, regions or class names."""
    for depth, part in enumerate((path, *path.parents[:3])):
        if part.name == "predictions":
            if depth < 2 or path.suffix.lower() in (".txt", ".xml", ".yaml", ".names"):
                return part.parent
        elif _in_scene(part) and is_scene(part.parent):
            return part.parent
    return None


def _in_scene(part: Path) -> bool:
    return _word(part) in (*TRUTH, *_SCENE) or part.name in _CLASS_LISTS
