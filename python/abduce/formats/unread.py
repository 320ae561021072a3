"""Name the files that lie among the predictions or the truth, and that are not read."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from abduce.formats.folders import CLASS_LISTS
from abduce.formats.opening import suffix
from abduce.scene.naming import IMAGE_SUFFIXES, listing
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_COMPANIONS = (*CLASS_LISTS, "args.yaml", "seqinfo.ini")
_PICKLES = (".pkl", ".pickle")
_OTHER_DATA = (*_PICKLES, ".npz", ".mat", ".h5", ".feather", ".xls", ".ods", ".gz", ".xz")


def report(seen: Iterable[Path], read: Collection[Path], what: str) -> None:
    """Warn of what was seen and not read, except pictures and lists of classes."""
    homes = {file.parent for file in read}
    used = {*read, *homes, *(parent for home in homes for parent in home.parents)}
    others = [path for path in dict.fromkeys(seen) if path not in used]
    if left := [
        p for p in others if p.name.lower() not in _COMPANIONS and suffix(p) not in IMAGE_SUFFIXES
    ]:
        log.warning("not read as %s: %s", what, listing(left))


def refuse_other_data(paths: Iterable[Path], models: Collection[str] = ()) -> None:
    """Refuse a file of data in a format that is not read, unless it is a copy of a model's."""
    names = {model.partition(".")[0] for model in models}
    for path in paths:
        if suffix(path) in _OTHER_DATA and path.name.partition(".")[0] not in names:
            why = ", since loading a pickle can run code" if suffix(path) in _PICKLES else ""
            raise InputError(
                f"{path}: is not read{why}; save it as JSON or CSV, or keep it apart from the"
                " predictions"
            )
