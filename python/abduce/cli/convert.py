"""`abduce convert`: write predictions or truth in another format."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce import formats
from abduce.cli.shared import inputs
from abduce.cli.shared.parsing import OutputPath
from abduce.formats import rows
from abduce.formats.folders import file_names
from abduce.scene.align import align
from abduce.scene.data import Detections, Scene, Truth
from abduce.scene.naming import class_names, id_array, look_up
from abduce.support.errors import InputError
from abduce.support.outputs import OutputKind, replacing_folder

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="INPUT", help="prediction files or folders, or the truth"
    )
    parser.add_argument(
        "-o",
        "--output",
        action=OutputPath,
        plan=lambda path, args: None,  # What it is depends on the input, which is the only work.
        required=True,
        help="a file, whose suffix gives the format, or a folder for several models, YOLO or VOC",
    )
    parser.add_argument(
        "--to", choices=formats.FORMATS, help="the format (default: by suffix, else coco)"
    )
    parser.add_argument(
        "--truth",
        action="store_true",
        help="read the truth of a labelled folder or table; boxes with no scores are truth anyway",
    )
    inputs.configure(parser)


def run(args: argparse.Namespace) -> None:
    options = inputs.read_options(args)
    chosen = formats.output_format(args.output, args.to)
    if not args.truth:
        try:
            predictions = formats.read_predictions(args.paths, options)
        except rows.NoScores:
            if len(args.paths) > 1:
                raise
        else:
            _write_models(predictions, args.output, chosen, options, named=bool(args.output.suffix))
            return
    if len(args.paths) > 1:
        raise InputError("give the truth as one file or folder")
    truth = _aligned_truth(formats.read_truth(args.paths[0], options), options)
    formats.write_truth(args.output, truth, chosen, options)
    log.info(
        "wrote %d true objects on %d images to %s", len(truth.image), len(truth.images), args.output
    )


def _write_models(
    predictions: dict[str, Detections],
    output: Path,
    chosen: str,
    options: formats.ReadOptions,
    named: bool,
) -> None:
    models = {name: _aligned(name, found, chosen, options) for name, found in predictions.items()}
    folders = chosen in ("yolo", "voc")
    if len(models) == 1 and (named or folders or (output.exists() and not output.is_dir())):
        formats.write_detections(output, next(iter(models.values())), chosen, options)
    elif named and not folders:
        raise InputError(
            f"{output}: there are {len(models)} models, and each gets a file; give a folder and"
            f" --to {chosen}"
        )
    else:
        suffix = "" if folders else ".json" if chosen == "coco" else f".{chosen}"
        names = file_names(models, f"{{}}{suffix}", output)
        kind = OutputKind(f"a folder of models as {chosen}", "other", f"*{suffix or '/*.txt'}")
        with replacing_folder(output, kind) as draft:
            for name, found in zip(names, models.values(), strict=True):
                formats.write_detections(draft / name, found, chosen, options)
    for name, found in models.items():
        log.info("wrote %d predictions of %s to %s", len(found), name, output)


def _scene(name: str, found: Detections, options: formats.ReadOptions) -> Scene:
    categories = options.categories or (None if options.class_map else found.categories)
    return align(
        {name: found}, categories=categories, class_map=options.class_map, images=options.images
    )


def _aligned(name: str, found: Detections, chosen: str, options: formats.ReadOptions) -> Detections:
    """A model's checked rows in their own order, under the ids that the options give."""
    scene = _scene(name, found, options)
    order = scene.row.argsort()
    kept, label = scene.row[order], id_array(scene.category_ids)[scene.label[order]]
    categories = dict(zip(scene.category_ids, scene.classes, strict=True))
    attributes = {key: values[kept] for key, values in found.attributes.items()}
    if (
        chosen == "coco"
        and not options.categories
        and any(str(k) != n for k, n in categories.items())
    ):
        attributes["category_name"] = class_names(label, categories)
    return Detections(
        image=scene.image_ids[scene.image[order]],
        label=label,
        box=None if scene.box is None else scene.box[order],
        score=None if found.score is None else scene.score[order],
        embedding=None if found.embedding is None else found.embedding[kept],
        categories=categories,
        attributes=attributes,
        source=found.source if len(kept) == len(found) else "",
    )


def _aligned_truth(truth: Truth, options: formats.ReadOptions) -> Truth:
    crowd = np.zeros(len(truth.image), bool) if truth.crowd is None else truth.crowd
    difficult = np.zeros_like(crowd) if truth.difficult is None else truth.difficult
    if truth.complete is not None:
        log.warning("%s: its lists of absent and partly labelled classes are lost", truth.source)
    as_rows = Detections(
        truth.image,
        truth.label,
        truth.box,
        categories=truth.categories,
        attributes={"crowd": crowd, "difficult": difficult},
        source=truth.source,
    )
    found = _aligned("truth", as_rows, "", replace(options, images=truth.images))
    infos = look_up(list(truth.images), options.images)
    images = {
        key: own.completed(more)
        for (key, own), more in zip(truth.images.items(), infos, strict=True)
    }
    return Truth(
        found.image,
        found.label,
        found.box,
        found.categories or {},
        images,
        found.attributes["crowd"],
        difficult=found.attributes["difficult"],
    )
