"""The regions that boxes lie in."""

from collections.abc import Callable

import numpy as np

from abduce.fusion.measure.numbers import thousandths
from abduce.fusion.vocabulary.geometry import centre
from abduce.fusion.vocabulary.subjects import Boxed, Measure, Subjects, for_both
from abduce.program.relations import Columns, Names
from abduce.regions import MappedScene, Regions
from abduce.regions.maps import Layers, RegionMap
from abduce.scene.data import Array
from abduce.scene.matching import starts
from abduce.scene.naming import listing
from abduce.scene.parts import image_sizes
from abduce.support.errors import InputError
from abduce.support.progress import progress


def _atlas(subjects: Subjects, predicate: str) -> tuple[Regions, list[object], Array]:
    """The regions, the keys of their maps, and each image's place among those or -1."""
    scene = subjects.scene
    if not isinstance(scene, MappedScene):
        if not len(scene):
            return Regions({}), [], np.full(len(scene.image_ids), -1)
        raise subjects.refusal(predicate, "no regions were given: add --regions")
    keys, place = scene.regions.for_images(scene)
    bare = scene.image_ids[np.unique(scene.image[place[scene.image] < 0])].tolist()
    if bare:
        cause = f"{scene.regions.source} has nothing for image {listing(bare, 3)}"
        if place.max() < 0:
            raise subjects.refusal(predicate, f"{cause}: name each map as its image is named")
        subjects.warn(predicate, f"{cause}; mapped/1 tells which objects have regions")
    return scene.regions, keys, place


def _looked_up(
    subjects: Subjects, boxed: Boxed, predicate: str, read: Callable[[RegionMap, Array], Layers]
) -> tuple[Array, Names, Array]:
    """(Row, region, value) wherever `read` gives a box a value above 0. Each map is opened once."""
    regions, keys, place = _atlas(subjects, predicate)
    sizes = image_sizes(subjects.scene)
    if regions.image_size:
        sizes[np.isnan(sizes[:, 0])] = regions.image_size
    of_row = place[boxed.image]
    order = np.argsort(of_row, kind="stable")
    names: dict[str, int] = {}
    parts = [np.empty((3, 0), np.int64)]
    for rows in progress(np.split(order, starts(of_row[order]))[1:], "reading regions"):
        if of_row[rows[0]] < 0:
            continue
        opened = regions.open(keys[of_row[rows[0]]])
        try:
            box = opened.placed(boxed.box[rows], sizes[boxed.image[rows]], subjects.fractions)
        except InputError as error:
            image = subjects.scene.image_ids[boxed.image[rows[0]]]
            raise InputError(f"{regions.source}, image {image}: {error}") from None
        for name, values in read(opened, box):
            some = np.flatnonzero(values)
            region = np.full(len(some), names.setdefault(name, len(names)))
            parts.append(np.array([rows[some], region, values[some]]))
    named, _ = subjects.asked_for(predicate, -2 if "share" in predicate else -1)
    if (absent := sorted(named - {*names, *regions.names})) and len(order):
        there = listing(regions.names or sorted(names))
        subjects.warn(predicate, f"no region is called {listing(absent)} (there are {there})")
    row, region, value = np.hstack(parts)
    return row, Names(region, list(names)), value


def _under(name: str, point: Callable[[Array], Array]) -> dict[str, Measure]:
    def facts(subjects: Subjects, boxed: Boxed, predicate: str) -> Columns:
        row, region, _ = _looked_up(subjects, boxed, predicate, lambda m, box: m.at(point(box)))
        return *boxed.keys(row), region

    return for_both(name, 1, facts)


def _foot(box: Array) -> Array:
    """The middle of the bottom edge, from just inside the box."""
    return box[:, :2] + box[:, 2:] * (0.5, 0.999)


def _shares(subjects: Subjects, boxed: Boxed, predicate: str) -> Columns:
    def read(opened: RegionMap, box: Array) -> Layers:
        return ((name, thousandths(share)) for name, share in opened.shares(box))

    row, region, share = _looked_up(subjects, boxed, predicate, read)
    return *boxed.keys(row), region, share


def _mapped(subjects: Subjects, predicate: str) -> Columns:
    place = _atlas(subjects, predicate)[2]
    return (np.flatnonzero(place[subjects.object_image] >= 0),)


def _region_name(subjects: Subjects, predicate: str) -> Columns:
    regions, keys, _ = _atlas(subjects, predicate)
    names = regions.names or sorted({name for key in keys for name in regions.open(key).names})
    return (Names.each(names),)


FACTS: dict[str, Measure] = {
    **_under("region", centre),
    **_under("foot_region", _foot),
    **for_both("region_share", 2, _shares),
    "mapped/1": _mapped,
    "region_name/1": _region_name,
}
