"""When two files mean the same image or the same class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from abduce.scene.data import Array, Id, ImageInfo

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_INTEGER = re.compile(r"-?[0-9]{1,40}")


def distinct(values: Array) -> tuple[list, Array]:
    """The different values, as Python objects, and each row's place among them."""
    if len(values) > 256 and values.dtype.kind in "iuf":
        unique, places = np.unique(values, return_inverse=True)
        return unique.tolist(), places
    items = values.tolist()
    number = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(number), np.fromiter(map(number.__getitem__, items), np.intp, len(items))


def id_array(ids: Sequence) -> Array:
    """Ids as 64-bit integers if they all are such, and otherwise as the objects themselves."""
    if set(map(type, ids)) <= {int}:
        try:
            return np.array(ids, dtype=np.int64)
        except OverflowError:
            pass
    return np.fromiter(ids, dtype=object, count=len(ids))


def as_id(value: object) -> Id | None:
    """An integer or some text; None for what cannot be an id."""
    if type(value) is int:
        return value
    if isinstance(value, np.generic):
        return as_id(value.item())
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str) and value.strip() else None


def as_number(value: Id) -> Id:
    """7 for "7" and "007"; anything else as it is."""
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value.strip()) else value


def id_order(value: Id) -> tuple[bool, Id]:
    return isinstance(value, str), value


def stem(name: str) -> str:
    """An image file's name without its folder or suffix. Other text stays as it is."""
    if not name.lower().endswith(IMAGE_SUFFIXES):
        return name
    return name.replace("\\", "/").rpartition("/")[2].rpartition(".")[0]


def _loose(value: Id) -> Id:
    return value if isinstance(value, int) else as_number(stem(value.strip()))


def _strict(value: Id) -> Id:
    number = as_number(value)
    return number if str(number) == value else value


def number_images(
    sources: Sequence[Sequence[Id]], known: Mapping[Id, ImageInfo]
) -> tuple[list[Id], list[list[int]]]:
    """The sorted images of all `sources`, and for each source the numbers of its ids.

    7, "7", "007" and "007.jpg" are one image, unless one source tells them apart. A known image
    also answers to its file name, and keeps the id by which it is known.
    """
    if all(type(value) is int for source in (*sources, known) for value in source):
        ids: list[Id] = sorted({value for source in sources for value in source})
        place = {value: number for number, value in enumerate(ids)}
        return ids, [[place[value] for value in source] for source in sources]

    files = {info.file_name: value for value, info in known.items() if info.file_name}
    stems = Counter(stem(name) for name in files)
    by_name = {stem(name): value for name, value in files.items() if stems[stem(name)] == 1}
    by_text = {str(value): value for value in known}

    def recognised(value: Id) -> Id:
        if isinstance(value, int):
            return value
        if value in by_text:
            return by_text[value]
        return files.get(value, by_name.get(stem(value), value))

    sources = [[recognised(value) for value in source] for source in sources]
    told_apart: set[Id] = set()
    for source in (*sources, known):
        spellings = Counter(map(_loose, set(map(_strict, source))))
        told_apart.update(key for key, count in spellings.items() if count > 1)
    keys = {
        value: _strict(value) if (key := _loose(value)) in told_apart else key
        for value in {value for source in (*sources, known) for value in source}
    }
    spelling = {keys[value]: value for value in sorted(keys, key=id_order, reverse=True)}
    spelling.update((keys[value], value) for value in known)
    order = sorted({keys[value] for source in sources for value in source}, key=id_order)
    place = {key: number for number, key in enumerate(order)}
    numbers = [[place[keys[value]] for value in source] for source in sources]
    return [spelling[key] for key in order], numbers


def look_up(ids: Sequence[Id], images: Mapping[Id, ImageInfo]) -> list[ImageInfo]:
    """What is known of each of these images, which `images` may spell differently."""
    _, (ours, theirs) = number_images([ids, list(images)], images)
    known = dict(zip(theirs, images.values(), strict=True))
    return [known.get(number, ImageInfo()) for number in ours]


def fold(name: str) -> str:
    """A name with its case and the separators between its words evened out."""
    plain = unicodedata.normalize("NFC", name).casefold()
    return "_".join(plain.replace("_", " ").replace("-", " ").split())


class Catalogue:
    """Classes sorted by name, to be found by name or by id."""

    def __init__(self, categories: Iterable[tuple[Id, str]]) -> None:
        pairs = [(key, str(name)) for key, name in categories]
        uses = Counter(name for _, name in pairs)
        named = sorted((name if uses[name] == 1 else f"{name} ({key})", key) for key, name in pairs)
        self.names = tuple(name for name, _ in named)
        self.ids = tuple(key for _, key in named)
        self._by_name = {name: place for place, name in enumerate(self.names)}
        self._by_id = {as_number(key): place for place, key in enumerate(self.ids)}
        folds = Counter(map(fold, self.names))
        self._by_fold = {
            fold(n): place for n, place in self._by_name.items() if folds[fold(n)] == 1
        }

    def find(self, label: Id, name: str | None = None) -> int | None:
        """The place of a class, given its id or name, and the model's own name for it if any."""
        if name is None:
            if isinstance(label, str) and (place := self._named(label)) is not None:
                return place
            return self._by_id.get(as_number(label))
        if (place := self._named(name)) is not None:
            return place
        # The id decides only where the names cannot contradict it.
        place = self._by_id.get(as_number(label))
        if place is not None and self.names[place] in (str(self.ids[place]), f"{name} ({label})"):
            return place
        return place if name == str(label) else None

    def _named(self, name: str) -> int | None:
        place = self._by_name.get(name)
        return self._by_fold.get(fold(name)) if place is None else place


@lru_cache(maxsize=16)
def catalogue(categories: tuple[tuple[Id, str], ...]) -> Catalogue:
    return Catalogue(categories)


def class_names(label: Array, categories: Mapping[Id, str] | None) -> Array:
    names = {as_number(key): name for key, name in (categories or {}).items()}
    found, places = distinct(label)
    return np.array([names.get(as_number(key), str(key)) for key in found], dtype=object)[places]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """Some names for a message."""
    items = [str(name) for name in names]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
