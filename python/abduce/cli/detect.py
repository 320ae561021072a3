"""`abduce detect`: images in, predictions with embeddings out."""

import argparse
import logging
import re
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from abduce import formats
from abduce.adapters import images, running
from abduce.adapters.detector import Options
from abduce.adapters.journal import Journal, stamp
from abduce.adapters.labels import choose_labels
from abduce.adapters.loading import load_detector, model_files
from abduce.cli.shared.parsing import OutputPath
from abduce.formats import sidecars
from abduce.formats.layout import sidecar
from abduce.formats.write import kind_of
from abduce.scene.naming import id_order
from abduce.support import outputs
from abduce.support.errors import InputError, require
from abduce.support.files import note_read
from abduce.support.progress import progress

log = logging.getLogger(__name__)

_ROWS = re.compile(
    rb'\[(?:{"image_id":[^,]+,"category_id":[^,]+,"bbox":\[[^ \]]+\],"score":[^,}]+},?)*+\]\n'
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a Hugging Face name or folder; a detectron2 config (.yaml, or a lazy .py, which is"
        " Python and will be run); or FILE.py:FUNCTION, which loads your own detector",
    )
    add("images", metavar="IMAGES", type=Path, help="a folder of images, or one image")
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=_plan,
        required=True,
        metavar="NAME.json",
        help="the predictions; embeddings go to NAME.npy",
    )
    add(
        "--dataset",
        type=Path,
        metavar="FILE",
        help="a COCO dataset file: run on its images only, and write its image and category ids",
    )
    add("--weights", type=Path, metavar="FILE", help="detectron2's .pth, .pkl or .safetensors")
    add(
        "--classes",
        type=Path,
        metavar="FILE",
        help="the model's class names: classes.txt, JSON, ...",
    )
    add("--size", type=int, metavar="PIXELS", help="the input size (default: the model's own)")
    add(
        "--min-score",
        type=float,
        default=Options.min_score,
        metavar="S",
        help="the lowest score to keep (default: %(default)s)",
    )
    add("--device", default=Options.device, help="cpu, cuda, cuda:1, mps (default: CUDA if any)")
    add("--batch-size", type=int, default=4, metavar="N", help="images at a time (default: 4)")
    add("--skip-bad-images", action="store_true", help="name them and go on, instead of stopping")


def run(args: argparse.Namespace) -> None:
    _check(args)
    require("PIL", "vision")
    dataset = formats.read_truth(args.dataset) if args.dataset else None
    names = _class_names(args.classes) if args.classes else None
    skipped = []

    def refuse(error: InputError) -> None:
        if not args.skip_bad_images:
            raise InputError(f"{error}. Put it right and run again, or add --skip-bad-images")
        log.warning("skipped %s", error)
        skipped.append(error)

    pictures = []
    paths = images.find_images(args.images, dataset)
    for id, path in progress(paths.items(), "image headers"):
        try:
            pictures.append(images.measure(id, path, dataset.images[id] if dataset else None))
        except InputError as error:
            refuse(error)
    if not pictures:
        raise InputError(f"{args.images}: there is no image to run on")

    options = Options(args.weights, args.size, args.min_score, args.device)
    for file in model_files(args.model, options):
        note_read(file)
    detector = load_detector(args.model, options)
    if names is not None and len(names) != detector.class_count:
        raise InputError(
            f"{args.classes}: has {len(names)} names for {detector.class_count} classes"
        )
    labels = choose_labels(names or detector.classes, dataset)

    args.output.parent.mkdir(parents=True, exist_ok=True)
    unfinished = args.output.with_name(f".{args.output.name}.progress")
    settings = (
        f"{args.model} {args.size} {args.min_score} {stamp(model_files(args.model, options))}"
    )
    with closing(Journal(unfinished, settings)) as journal:
        found = running.detect(
            detector,
            pictures,
            journal,
            refuse,
            min_score=args.min_score,
            batch_size=args.batch_size,
        )
    found = labels.apply(found)
    width = 0 if found.embedding is None else found.embedding.shape[1]
    formats.write_detections(args.output, found, recognise=partial(_is_earlier, args.output, width))
    outputs.remove(unfinished)
    log.info(
        "%s: %d detections in %d images%s",
        args.output,
        len(found),
        len(paths) - len(skipped),
        f"; {len(skipped)} more could not be read" if skipped else "",
    )


def _check(args: argparse.Namespace) -> None:
    if not 0 <= args.min_score <= 1:
        raise InputError(f"--min-score {args.min_score}: give a score from 0 to 1")
    if args.batch_size < 1:
        raise InputError(f"--batch-size {args.batch_size}: give 1 or more")
    if args.size is not None and not 32 <= args.size <= 8192:
        raise InputError(f"--size {args.size}: give 32 to 8192 pixels")


def _plan(path: Path, _args: argparse.Namespace) -> None:
    if path.suffix != ".json" or path.is_dir():
        raise InputError(f"{path}: give a .json file; `abduce convert` writes other formats")
    recognise = partial(_is_earlier, path, None)
    outputs.plan(path, replace(kind_of("coco", "predictions"), recognise=recognise))
    sidecars.plan(path, recognise)


def _is_earlier(output: Path, width: int | None, _file: Path) -> bool:
    """Whether an unmarked output has just the form that this command gives it, and this width."""
    if not output.is_file() or outputs.is_marked(output):
        return False
    text = output.read_bytes()
    if not _ROWS.fullmatch(text):
        return False
    if (vectors := sidecars.stored(sidecar(output))) is None:
        return not width and not sidecar(output).exists()
    rows = text.count(b'{"image_id":')
    return vectors.ndim == 2 and vectors.shape == (
        rows,
        vectors.shape[1] if width is None else width,
    )


def _class_names(path: Path) -> list[str]:
    names = formats.read_categories(path)
    return [names[id] for id in sorted(names, key=id_order)]
