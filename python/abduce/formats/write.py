"""Write predictions and truth, in the format that a name's suffix or the caller asks for."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import sidecars
from abduce.formats.options import ReadOptions
from abduce.formats.tables import SUFFIXES, write_table
from abduce.scene.data import Array, Detections, Truth
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind, together
from abduce.support.outputs.kinds import Role

log = logging.getLogger(__name__)

FORMATS = ("coco", "csv", "tsv", "jsonl", "parquet", "xlsx", "yolo", "voc")


def output_format(path: str | Path, format: str | None = None) -> str:
    """The format to write. A name with no suffix, such as /dev/stdout, gets COCO."""
    suffix = Path(path).suffix.lower()
    chosen = format or {"": "coco", ".json": "coco", ".ndjson": "jsonl"}.get(suffix, suffix[1:])
    if format and format not in FORMATS:
        raise InputError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
    if chosen not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")
    return chosen


def _suffix(chosen: str) -> str:
    return ".json" if chosen == "coco" else f".{chosen}"


def kind_of(chosen: str, role: Role) -> OutputKind:
    """The kind of output that predictions, fused detections or truth are in a format."""
    what = "fused detections" if role == "fused" else role
    if chosen not in ("yolo", "voc"):
        return OutputKind(what, role)
    voc = "*.xml" if role == "truth" else "comp4_det_test_*.txt"
    return OutputKind(
        f"{what} as {chosen.upper()}", role, "classes.txt" if chosen == "yolo" else voc
    )


def _check_boxes(path: Path, chosen: str, content: Detections | Truth) -> None:
    if chosen in ("yolo", "voc") and content.box is None:
        raise InputError(f"{path}: {chosen.upper()} files hold boxes, and there are none")


def write_detections(
    path: str | Path,
    detections: Detections,
    format: str | None = None,
    options: ReadOptions | None = None,
    *,
    recognise: sidecars.Recognise = None,
) -> None:
    """Write one model's predictions, with any embeddings in NAME.npy beside them.

    `recognise` says whether an unmarked file in the way is an earlier output.
    """
    path, embedding, source = Path(path), detections.embedding, detections.source
    chosen = output_format(path, format)
    _check_boxes(path, chosen, detections)
    kind = kind_of(chosen, "fused" if "object" in detections.attributes else "predictions")
    with together(source):
        order = _write_rows(
            path, detections, chosen, options or ReadOptions(), replace(kind, recognise=recognise)
        )
        if embedding is None:
            sidecars.clear(path)
        else:
            in_order = isinstance(order, slice) or (np.diff(order) > 0).all()
            vectors = np.asarray(embedding)[order]
            sidecars.write(path, vectors, source if in_order else "", recognise)


def _write_rows(
    path: Path, found: Detections, chosen: str, options: ReadOptions, kind: OutputKind
) -> Array | slice:
    """Returns the order in which the rows will be read back."""
    if chosen in ("yolo", "voc"):
        from abduce.formats import voc, yolo

        scored = replace(found, score=np.ones(len(found))) if found.score is None else found
        if chosen == "voc":
            return voc.write_results(path, scored, options, kind)
        return yolo.write(path, scored, {}, options, kind)
    if chosen == "coco":
        columns = {"image_id": found.image, "category_id": found.label}
        columns |= {} if found.box is None else {"bbox": found.box}
    else:
        from abduce.formats.rows import to_columns

        columns = to_columns(found)
    columns |= {} if found.score is None else {"score": found.score}
    columns |= {name: own for name, own in found.attributes.items() if name not in columns}
    write_table(path, columns, _suffix(chosen), kind)
    return slice(None)


def write_truth(
    path: str | Path, truth: Truth, format: str | None = None, options: ReadOptions | None = None
) -> None:
    """Write true objects. YOLO text has no mark for crowds, so it leaves them out."""
    from abduce.formats import coco, rows, voc, yolo

    path, options = Path(path), options or ReadOptions()
    chosen = output_format(path, format)
    _check_boxes(path, chosen, truth)
    kind = kind_of(chosen, "truth")
    with together(truth.source):
        if chosen == "coco":
            coco.write_dataset(path, truth, kind)
        elif chosen == "voc":
            voc.write_annotations(path, truth, kind)
        elif chosen == "yolo":
            yolo.write(path, _without_crowds(path, truth), truth.images, options, kind)
        else:
            write_table(path, rows.truth_columns(truth), _suffix(chosen), kind)


def _without_crowds(path: Path, truth: Truth) -> Detections:
    assert truth.box is not None
    keep = np.ones(len(truth.image), bool) if truth.crowd is None else ~truth.crowd
    if not keep.all():
        log.warning("%s: left out %d crowd or difficult objects", path, (~keep).sum())
    return Detections(
        truth.image[keep], truth.label[keep], truth.box[keep], categories=truth.categories
    )
