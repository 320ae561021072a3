"""Writing NAME.npy, the embeddings that are read with any predictions called NAME."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from abduce.formats.layout import pieces_in, sidecar
from abduce.formats.options import ReadOptions
from abduce.formats.tables import SUFFIXES
from abduce.scene.data import Array
from abduce.support import outputs
from abduce.support.errors import InputError
from abduce.support.files import stamp

log = logging.getLogger(__name__)

Recognise = Callable[[Path], bool] | None


def plan(path: Path, recognise: Recognise = None) -> None:
    _check_unshared(path, "")
    outputs.plan(sidecar(path), _kind(path, recognise))


def write(path: Path, embedding: Array, source: str = "", recognise: Recognise = None) -> None:
    """The embeddings of the rows at `path`. `source` is a file with the same rows, in order."""
    if outputs.is_stream(path):
        log.warning("%s: a stream has no place for the embeddings; give a file to keep them", path)
        return
    vectors = sidecar(path)
    if not _holds(vectors, embedding):
        _check_unshared(path, "" if vectors.exists() else source)
        with outputs.replacing_file(vectors, _kind(path, recognise)) as draft:
            with draft.open("wb") as stream:
                np.save(stream, embedding, allow_pickle=False)
            if not _holds(draft, embedding):  # numpy does not notice a failure of its last write.
                raise OSError("the array was cut short")


def clear(path: Path) -> None:
    """For rows with no embeddings: any that are there already would pass for theirs."""
    if outputs.is_stream(path) or not (vectors := sidecar(path)).is_file():
        return
    if outputs.is_own(vectors, _kind(path)) and not _sharers(path):
        outputs.remove(vectors)
    else:
        log.warning(
            "%s is kept. If %s is read as predictions, that file will be taken for its embeddings",
            vectors,
            path,
        )


def _kind(path: Path, recognise: Recognise = None) -> outputs.OutputKind:
    return outputs.OutputKind(
        f"the embeddings of {path.name}", "other", named=False, recognise=recognise
    )


def stored(vectors: Path) -> Array | None:
    try:
        return np.lib.format.open_memmap(vectors, mode="r") if vectors.is_file() else None
    except Exception:  # numpy passes on whatever parsing the header raises.
        return None


def _holds(vectors: Path, embedding: Array) -> bool:
    there = stored(vectors)
    return there is not None and np.array_equal(there, embedding)


def _sharers(path: Path) -> list[Path]:
    """The other files and folders that are read with the same embeddings."""
    bare = sidecar(path).with_suffix("")
    ends = [end + packed for end in (*SUFFIXES, ".txt") for packed in ("", ".gz")]
    found = [other for end in ends if (other := bare.with_name(bare.name + end)).is_file()]
    found += [bare] if bare.is_dir() and pieces_in(bare, ReadOptions()) else []
    return [other for other in found if stamp(other) != stamp(path)]


def _check_unshared(path: Path, source: str) -> None:
    for other in _sharers(path):
        if stamp(other) != stamp(source):
            raise InputError(
                f"{path}: its embeddings would go to {sidecar(path)}, which is read with the rows "
                f"of {other}; give the output another name or folder"
            )
