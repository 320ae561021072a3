"""The class numbers of Ultralytics' `val` JSON.

They are places in the model's list, counted from 1, except on COCO, where they are COCO's ids.
"""

from collections.abc import Collection, Mapping

from abduce.scene.data import Id
from abduce.scene.naming import as_number, fold
from abduce.support.errors import InputError

_COCO_IDS = [n for n in range(1, 91) if n not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def own_names(
    labels: Collection[Id],
    categories: Mapping[Id, str],
    source: str,
    occupied: Collection[Id] | None = None,
) -> dict[Id, str] | None:
    """The name of each such number among `categories`, or None if no reading has them all.

    `occupied` holds the classes that have true objects, if `categories` are a dataset's. A dataset
    may keep id 0 for a group of classes, which is then not in the model's list.
    """
    names = {n: name for key, name in categories.items() if isinstance(n := as_number(key), int)}
    ids = sorted(names)
    ordered = [names[key] for key in ids]
    readings = {"places counted from 1": dict(enumerate(ordered, 1))}
    if ids != list(range(len(ids))) or not (occupied is None or 0 in map(as_number, occupied)):
        readings["the dataset's ids"] = names
    elif len(ids) == len(_COCO_IDS) and fold(ordered[0] + " " + ordered[-1]) == "person_toothbrush":
        readings["COCO's ids"] = dict(zip(_COCO_IDS, ordered, strict=True))
    numbers = [as_number(label) for label in labels]
    fitting = {way: own for way, own in readings.items() if all(n in own for n in numbers)}
    if not fitting:
        return None
    (way, first), *rest = fitting.items()
    for other, second in rest:
        if differ := [n for n in numbers if isinstance(n, int) and first[n] != second[n]]:
            listed = "" if ids[0] == 0 else " and give the model's own list with --classes"
            coco = " and give COCO's dataset file with --classes" if other == "COCO's ids" else ""
            raise InputError(
                f"{source}: its classes may be {way}, so that {differ[0]} is {first[differ[0]]},"
                f" or {other}, so that it is {second[differ[0]]}. For the first, add"
                f" --class-offset -1{listed}; for the second, add --class-offset 0{coco}"
            )
    return dict(first.items())
