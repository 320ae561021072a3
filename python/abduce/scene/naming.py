"""When two files mean the same image or the same class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import zip_longest
from operator import and_

import numpy as np

from abduce.scene import paths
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


def _folders(value: Id) -> paths.Folders:
    return paths.folders(value) if isinstance(value, str) and stem(value) != value else ()


def number_images(
    sources: Sequence[Sequence[Id]],
    known: Mapping[Id, ImageInfo],
    file_names: Sequence[Mapping[Id, str]] = (),
) -> tuple[list[Id], list[list[int]]]:
    """The sorted images of all `sources`, and for each source the numbers of its ids.

    7, "7", "007" and "007.jpg" are one image, unless one source or their folders tell them apart.
    A known image also answers to its file name, and keeps the id by which it is known.
    `file_names` gives those of the first sources, where they have them.
    """
    if not (known and any(file_names)) and all(
        type(value) is int for source in (*sources, known) for value in source
    ):
        ids: list[Id] = sorted({value for source in sources for value in source})
        place = {value: number for number, value in enumerate(ids)}
        return ids, [[place[value] for value in source] for source in sources]

    files = _Files(known)
    sources = [
        files.recognised(ids, names or {}) for ids, names in zip_longest(sources, file_names)
    ]
    keys = _keys([*([v for v in own if v not in files.strangers] for own in sources), list(known)])
    apart = _keys([[value for value in own if value in files.strangers] for own in sources])
    keys.update((value, f"file {key}") for value, key in apart.items())
    spelling = {keys[value]: value for value in sorted(keys, key=id_order, reverse=True)}
    spelling.update((keys[value], value) for value in known)
    order = sorted({keys[value] for source in sources for value in source}, key=id_order)
    place = {key: number for number, key in enumerate(order)}
    numbers = [[place[keys[value]] for value in source] for source in sources]
    return [spelling[key] for key in order], numbers


class _Files:
    """The known images, to be found by the names of their files."""

    def __init__(self, known: Mapping[Id, ImageInfo]) -> None:
        self.by_text = {str(value): value for value in known}
        self.by_stem: dict[str, list[tuple[str, Id]]] = defaultdict(list)
        for value, info in known.items():
            if info.file_name:
                self.by_stem[stem(info.file_name)].append((info.file_name, value))
        self.by_name = {name: key for own in self.by_stem.values() for name, key in own}
        self.uses = Counter(info.file_name for info in known.values())
        self.named = {_loose(value) for value, info in known.items() if info.file_name}
        self.strangers: set[Id] = set()
        """Names of unknown files, which must not be taken for the ids of known ones."""

    def find(self, name: str) -> Id | None:
        if self.uses[name] == 1:
            return self.by_name[name]
        own, namesakes = _folders(name), self.by_stem.get(stem(name), ())
        found = [key for other, key in namesakes if paths.agree(own, _folders(other))]
        return found[0] if len(found) == 1 else None

    def recognised(self, source: Sequence[Id], file_names: Mapping[Id, str]) -> list[Id]:
        """The ids of one source, with each known image under the id by which it is known."""
        names: dict[Id, str] = {
            v: v for v in source if isinstance(v, str) and v not in self.by_text
        }
        names |= {value: file_names[value] for value in source if value in file_names}
        found = {v: key for v, name in names.items() if (key := self.find(name)) is not None}
        by_name, first = bool(found), {key: _folders(names[v]) for v, key in found.items()}
        shared = {
            key for v, key in found.items() if not paths.agree(_folders(names[v]), first[key])
        }
        found = {value: key for value, key in found.items() if key not in shared}

        def spelt(value: Id) -> Id:
            if value in found:
                return found[value]
            name = names.get(value, "")
            if value in file_names:
                strange = by_name and stem(name) not in self.by_stem
            else:
                strange = stem(name) != name and (by_name or stem(name) in self.by_stem)
            if strange and _loose(value) in self.named:
                name = f"{name} (file)" if self.by_text.get(name) == name else name
                self.strangers.add(name)
                return name
            return self.by_text.get(value, value) if isinstance(value, str) else value

        return [spelt(value) for value in source]


def _keys(sources: Sequence[Sequence[Id]]) -> dict[Id, Id]:
    """For each spelling, a value that only the spellings of its image share."""
    users: dict[Id, dict[Id, int]] = defaultdict(lambda: defaultdict(int))
    parts: dict[Id, tuple[Id, Id]] = {}
    for number, source in enumerate(sources):
        for value in source:
            if value not in parts:
                parts[value] = _loose(value), _strict(value)
            loose, strict = parts[value]
            users[loose][strict] |= 1 << number
    keys: dict[Id, Id] = {}
    for loose, own in users.items():
        if len(own) == 1:
            keys[next(iter(own))] = loose
        elif reduce(and_, own.values()):
            keys.update(zip(own, own, strict=True))
        else:
            ranked = sorted(own, key=lambda value: (-len(_folders(value)), id_order(value)))
            firsts = paths.same_images(tuple((_folders(value), own[value]) for value in ranked))
            for value, first in zip(ranked, firsts, strict=True):
                keys[value] = ranked[first] if any(firsts) else loose
    return {value: keys[strict] for value, (_, strict) in parts.items()}


def known_ids(
    ids: Sequence[Id], images: Mapping[Id, ImageInfo], file_names: Mapping[Id, str] | None = None
) -> list[Id | None]:
    """The ids under which `images` lists these images, whose files' names may be known."""
    _, (ours, theirs) = number_images([ids, list(images)], images, [file_names or {}])
    known = dict(zip(theirs, images, strict=True))
    return [known.get(number) for number in ours]


def look_up(
    ids: Sequence[Id], images: Mapping[Id, ImageInfo], file_names: Mapping[Id, str] | None = None
) -> list[ImageInfo]:
    """What is known of each of these images, which `images` may spell differently."""
    found = known_ids(ids, images, file_names)
    return [ImageInfo() if key is None else images[key] for key in found]


def as_files(ids: Iterable[Id]) -> dict[Id, str]:
    """The file names of images whose ids are their files' stems."""
    return {key: str(key) for key in ids}


def fold(name: str) -> str:
    """A name with its case and the separators between its words evened out."""
    plain = unicodedata.normalize("NFKC", name).casefold()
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
