"""The changes to image and class ids that the user asks for."""

from dataclasses import replace

from abduce.formats.options import ReadOptions
from abduce.scene.data import Array, Detections, Id
from abduce.scene.naming import as_number, distinct, id_array, stem
from abduce.support.errors import InputError


def renumbered(found: Detections, options: ReadOptions) -> Detections:
    if options.ignore_folders:
        found = _without_folders(found, options)
    if options.image_offset:
        ids, places = distinct(found.image)
        numbers = [as_number(stem(key)) if isinstance(key, str) else key for key in ids]
        if odd := [key for key in numbers if isinstance(key, str)]:
            raise InputError(f"{found.source}: --image-offset needs numbers, not image {odd[0]!r}")
        found = replace(found, image=_added(numbers, options.image_offset)[places], file_names={})
    labels, places = (
        distinct(found.label) if options.class_offset is not None else ([], found.label)
    )
    numbers = list(map(as_number, labels))
    # A file that names its classes is matched by those names.
    if numbers and all(isinstance(n, int) for n in numbers) and not found.categories:
        options.used.add("class_offset")
        if not found.settled:
            found = replace(found, label=_added(numbers, options.class_offset or 0)[places])
        found = replace(found, settled=True)
    return found


def _added(numbers: list[Id], offset: int) -> Array:
    return id_array([int(number) + offset for number in numbers])


def _without_folders(found: Detections, options: ReadOptions) -> Detections:
    def short(key: Id) -> Id:
        return key if isinstance(key, int) else key.replace("\\", "/").rpartition("/")[2]

    ids, places = distinct(found.image)
    names = list(map(short, ids))
    if len(set(names)) < len(names):
        twice = dict(zip(names, ids, strict=True))
        one = next(key for key in ids if twice[short(key)] != key)
        raise InputError(
            f"{found.source}: has both {one} and {twice[short(one)]}, which --ignore-folders would"
            " make one image"
        )
    files = {short(key): str(short(name)) for key, name in found.file_names.items()}
    if names != ids or files != found.file_names:
        options.used.add("ignore_folders")
    return replace(found, image=id_array(names)[places], file_names=files)
