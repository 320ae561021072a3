"""A model or a truth that has a file for each image, class or video."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.formats import dota, headerless, kitti, rows, single, voc, yolo
from abduce.formats.folders import label_files
from abduce.formats.kinds import Kind, kind_of_all
from abduce.formats.lines import Lines
from abduce.formats.opening import base_name, is_blank, read_text
from abduce.formats.options import ReadOptions
from abduce.formats.tables import Table
from abduce.formats.tables.stack import stacked
from abduce.formats.videos import frame_name, video_name
from abduce.scene.data import Detections, Id, ImageInfo, Truth
from abduce.scene.naming import as_files, distinct, id_array, known_ids
from abduce.support.errors import InputError
from abduce.support.progress import progress


def read_predictions(files: Sequence[Path], options: ReadOptions) -> Detections:
    kind = kind_of_all(label_files(files), options)
    if kind == Kind.VOC:
        found = voc.read_predictions(files, options)
    elif kind == Kind.VOC_RESULTS:
        found = voc.read_results(files, options)
    elif kind in (Kind.YOLO, Kind.EMPTY, Kind.OTHER):
        found = yolo.read_predictions(files, options)
    else:
        table, _ = _table(kind, label_files(files), options, scored=True)
        found, *others = rows.read_detections(table, "", options).values()
        if others:
            raise InputError(f"{table.source}: its files name several models; give them one by one")
        if "image" not in table.columns:
            return found
    return replace(found, file_names=as_files(distinct(found.image)[0]))


def read_truth(files: Sequence[Path], options: ReadOptions) -> Truth:
    kind = kind_of_all(label_files(files), options)
    if kind == Kind.VOC:
        truth = voc.read_truth(files, options)
    elif kind == Kind.VOC_RESULTS:
        raise InputError(f"{files[0]}: holds a model's results, not the truth")
    elif kind in (Kind.YOLO, Kind.EMPTY, Kind.OTHER):
        truth = _under_known_ids(yolo.read_truth(files, options), options)
        return replace(truth, images={**options.images, **truth.images})
    elif kind == Kind.TABLE and len(files) == 1:
        return single.read_truth(files[0], options)
    else:
        table, images = _table(kind, label_files(files), options, scored=False)
        truth = rows.read_truth(kitti.with_regions(table), options)
        truth = replace(truth, images={**truth.images, **images})
    return _under_known_ids(truth, options)


def _under_known_ids(truth: Truth, options: ReadOptions) -> Truth:
    """Images named after their files, under the ids that the user's list of images has."""
    if not options.images:
        return truth
    found = zip(
        truth.images,
        known_ids(list(truth.images), options.images, as_files(truth.images)),
        strict=True,
    )
    ids = {own: own if key is None else key for own, key in found}
    if len(set(ids.values())) < len(ids):
        return truth
    images = {
        ids[own]: info.completed(options.images.get(ids[own], info))
        for own, info in truth.images.items()
    }
    return replace(truth, image=id_array([ids[own] for own in truth.image.tolist()]), images=images)


def _table(
    kind: Kind, files: Sequence[Path], options: ReadOptions, *, scored: bool
) -> tuple[Table, dict[Id, ImageInfo]]:
    """The rows of all the files, and the images that they cover."""
    if kind == Kind.TABLE:
        return _stacked(files, options, scored)
    if kind == Kind.KITTI:
        table = kitti.read_table(files, scored=scored)
    elif kind == Kind.DOTA:
        table = dota.read_table(files, options)
    elif kind == Kind.YOLO_CLASSES:
        table = _top_classes(files, options)
    else:
        lines = Lines(files)
        lengths = lines.by_length
        forms = [headerless.given_names(options, length, scored=False) for length in lengths]
        table = lines.joined([*filter(None, forms)] or [options.columns], "--columns")
        columns = {name: cells for name, cells in table.columns.items() if name[0] != "-"}
        table = replace(table, columns={**columns, "image": lines.images()})
    return table, dict.fromkeys(map(base_name, files), ImageInfo())


def _top_classes(files: Sequence[Path], options: ReadOptions) -> Table:
    """Ultralytics' classifiers write their best classes, `score name`, the best first."""
    options.used.add("task")
    firsts = {file: read_text(file).strip().partition("\n")[0].partition(" ") for file in files}
    filled = [file for file, (score, _, _) in firsts.items() if score]
    columns = {
        "image": [base_name(file) for file in filled],
        "label": [firsts[file][2] for file in filled],
        "score": [firsts[file][0] for file in filled],
    }
    return Table(str(files[0].parent), columns, range(len(filled)), place=lambda n: str(filled[n]))


def _stacked(
    files: Sequence[Path], options: ReadOptions, scored: bool
) -> tuple[Table, dict[Id, ImageInfo]]:
    """Tables that each hold one image, or the frames of one video."""
    tables = []
    images: dict[Id, ImageInfo] = {}
    for file in progress(files, "reading"):
        if is_blank(file):
            continue
        table = single.table_of(file, options, scored=scored)
        key = table.find(*rows.IMAGE[:-1])
        if key is None:
            table = replace(
                table, columns={**table.columns, "image": [base_name(file)] * len(table)}
            )
            images[base_name(file)] = ImageInfo()
        elif (frame := table.ids(key, required=True)).dtype.kind == "i":
            video = video_name(file)
            if len(files) > 1 or base_name(file) not in ("det", "gt"):
                numbers, places = distinct(frame)
                names = id_array([frame_name(video, number) for number in numbers])[places]
                more = {"image_id": names, "video_id": np.full(len(table), video, object)}
                table = replace(table, columns={**table.columns, **more})
                if not scored:
                    every = single.frames(file, table, frame)
                    images |= {frame_name(video, n): info for n, info in every.items()}
        tables.append(table)
    return stacked(tables, str(files[0].parent)), images
