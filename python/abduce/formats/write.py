"""Write predictions and truth, in the format that a name's suffix or the caller asks for."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.data import Detections, Truth
from abduce.errors import InputError
from abduce.files import replacing_file
from abduce.formats import coco, rows, yolo
from abduce.formats.options import ReadOptions
from abduce.formats.read import sidecar
from abduce.tables import SUFFIXES, write_table

log = logging.getLogger(__name__)

FORMATS = ("coco", "csv", "tsv", "jsonl", "parquet", "xlsx", "yolo", "voc")


def output_format(path: str | Path, format: str | None = None) -> str:
    """The format to write. A name with no suffix, such as /dev/stdout, gets COCO."""
    suffix = Path(path).suffix.lower()
    chosen = format or {"": "coco", ".json": "coco", ".ndjson": "jsonl"}.get(suffix, suffix[1:])
    if chosen not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")
    return chosen


def _suffix(chosen: str) -> str:
    return ".json" if chosen == "coco" else f".{chosen}"


def _check_boxes(path: Path, chosen: str, content: Detections | Truth) -> None:
    if chosen in ("yolo", "voc") and content.box is None:
        raise InputError(f"{path}: {chosen.upper()} files hold boxes, and there are none")


def write_detections(
    path: str | Path,
    detections: Detections,
    format: str | None = None,
    options: ReadOptions | None = None,
) -> None:
    """Write one model's predictions, with any embeddings in NAME.npy beside them."""
    path, found, options = Path(path), detections, options or ReadOptions()
    chosen = output_format(path, format)
    _check_boxes(path, chosen, found)
    vectors = sidecar(path)
    # Embeddings that belonged to the file being replaced would pass for those of the new rows.
    stale = path.exists() and vectors.is_file() and not _shared(path)
    with ExitStack() as stack:
        if found.embedding is not None:
            draft = stack.enter_context(replacing_file(vectors))
        if chosen in ("yolo", "voc"):
            from abduce.formats import voc

            found = replace(
                found, score=np.ones(len(found)) if found.score is None else found.score
            )
            order = (
                yolo.write(path, found, {}, options)
                if chosen == "yolo"
                else voc.write_results(path, found, options)
            )
            if found.embedding is not None:
                _save(draft, found.embedding[order])
        else:
            columns = coco.result_columns(found) if chosen == "coco" else rows.to_columns(found)
            if found.score is not None:
                columns["score"] = found.score
            columns |= {name: own for name, own in found.attributes.items() if name not in columns}
            if found.embedding is not None:
                _save(draft, found.embedding)
            write_table(path, columns, _suffix(chosen))
    if stale and found.embedding is None:
        vectors.unlink()


def _shared(path: Path) -> bool:
    others = (sidecar(path).with_suffix(suffix) for suffix in ("", *SUFFIXES))
    return any(other.exists() and not other.samefile(path) for other in others)


def _save(path: Path, vectors: np.ndarray) -> None:
    with path.open("wb") as stream:
        np.save(stream, vectors, allow_pickle=False)


def write_truth(
    path: str | Path, truth: Truth, format: str | None = None, options: ReadOptions | None = None
) -> None:
    """Write true objects. YOLO text has no mark for crowds, so it leaves them out."""
    path, options = Path(path), options or ReadOptions()
    chosen = output_format(path, format)
    _check_boxes(path, chosen, truth)
    if chosen == "coco":
        coco.write_dataset(path, truth)
    elif chosen == "voc":
        from abduce.formats import voc

        voc.write_annotations(path, truth)
    elif chosen == "yolo":
        assert truth.box is not None
        keep = np.ones(len(truth.image), bool) if truth.crowd is None else ~truth.crowd
        if not keep.all():
            log.warning("%s: left out %d crowd or difficult objects", path, (~keep).sum())
        found = Detections(
            truth.image[keep], truth.label[keep], truth.box[keep], categories=truth.categories
        )
        yolo.write(path, found, truth.images, options)
    else:
        write_table(path, rows.truth_columns(truth), _suffix(chosen))
