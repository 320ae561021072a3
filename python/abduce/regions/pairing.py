"""Which mask or picture belongs to which image of a scene."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from abduce.formats.folders import entries
from abduce.scene.data import Id, Scene
from abduce.scene.naming import number_images, stem
from abduce.support.errors import InputError


def paired(scene: Scene, keys: Iterable[Id]) -> dict[int, Id]:
    """By image number, the key that is its file's name or else its id, however that is spelled."""
    keys = list(keys)

    def found(names: Mapping[int, Id]) -> dict[int, Id]:
        _, (ours, theirs) = number_images([list(names.values()), keys], {})
        known = dict(zip(theirs, keys, strict=True))
        return {n: known[place] for n, place in zip(names, ours, strict=True) if place in known}

    stems = {n: stem(info.file_name) for n, info in scene.image_info.items() if info.file_name}
    uses = Counter(stems.values())
    # One way for all images: where both are numbers, one image's id may be another's name.
    by_name = found({number: name for number, name in stems.items() if uses[name] == 1})
    return max(by_name, found(dict(enumerate(scene.image_ids.tolist()))), key=len)


def files_by_stem(folder: Path, *suffixes: str) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in entries(folder, *suffixes):
        if files.setdefault(file.stem, file) != file:
            raise InputError(f"{files[file.stem]} and {file} are both for the image {file.stem}")
    return files
