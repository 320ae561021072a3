"""Whether two paths to files of one name lead to the same image."""

from functools import lru_cache

Folders = tuple[str, ...]
"""The folders of a path, outermost first. An absolute path starts with "/"."""


def folders(path: str) -> Folders:
    *parts, _ = path.strip().replace("\\", "/").split("/")
    absolute = bool(parts) and (not parts[0] or parts[0].endswith(":"))
    return ("/",) * absolute + tuple(p for p in parts[absolute:] if p not in ("", ".", ".."))


def agree(first: Folders, second: Folders) -> bool:
    """One path only adds folders to the other, or they are one folder on two machines."""
    short, long = sorted((first, second), key=len)
    rest = iter(long)
    if all(part in rest for part in short):
        return True
    return short[0] == long[0] == "/" and short[1] != long[1] and short[-1] == long[-1]


@lru_cache(maxsize=256)
def same_images(spellings: tuple[tuple[Folders, int], ...]) -> tuple[int, ...]:
    """For each spelling of one name, the place of the first that means the same image.

    A spelling is its folders, and a bit for each source that uses it; the longest come first.
    """
    groups: list[list[int]] = []
    firsts = []
    for place, (own, users) in enumerate(spellings):
        fitting = [g for g in groups if all(agree(own, spellings[n][0]) for n in g)]
        if any(users & spellings[n][1] for group in fitting for n in group):
            return tuple(range(len(spellings)))
        if len(fitting) == 1:
            fitting[0].append(place)
        else:
            groups.append([place])
        firsts.append(fitting[0][0] if len(fitting) == 1 else place)
    return tuple(firsts)
