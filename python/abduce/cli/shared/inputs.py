"""The options of every command that reads predictions."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from abduce.cli.shared.parsing import idle
from abduce.formats.options import TASKS, ReadOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input files").add_argument
    add(
        "--dataset",
        type=Path,
        metavar="FILE",
        help="a COCO dataset file, for --images and --classes at once",
    )
    add(
        "--images",
        type=Path,
        metavar="PATH",
        help="the images' sizes and attributes: a folder of images, a table or a dataset file",
    )
    add("--image-size", type=_size, metavar="WxH", help="the size of every image, for YOLO text")
    add(
        "--classes",
        type=Path,
        metavar="FILE",
        help="names for numbered classes: classes.txt, data.yaml, JSON or a table",
    )
    add(
        "--class-map",
        type=Path,
        metavar="FILE",
        help='rename or leave out classes: {"model": {"auto": "car", "sky": null}}',
    )
    add("--class-name", metavar="NAME", help="the class of boxes that have none")
    add(
        "--columns",
        type=_names,
        default=(),
        metavar="A,B",
        help="the columns of rows with no header, such as image,x,y,width,height,score",
    )
    add("--task", choices=TASKS, help="what wrote the files, where their rows could be several")
    add(
        "--image-offset",
        type=int,
        default=0,
        metavar="N",
        help="add N to the predictions' image numbers: -1 if they count from 1, the truth from 0",
    )
    add("--class-offset", type=int, metavar="N", help="add N to the predictions' class numbers")
    add(
        "--ignore-folders",
        action="store_true",
        help="know the predictions' images by their files' names alone",
    )
    add(
        "--oriented",
        action="store_true",
        help="read oriented boxes as their enclosing rectangles",
    )
    add("--radians", action="store_true", help="their angles are radians, not degrees")
    add(
        "--models",
        dest="model_columns",
        type=_names,
        default=(),
        metavar="A,B",
        help="the columns of a classifier table that hold the models' labels",
    )
    add(
        "--truth-column", metavar="NAME", help="its column of true labels (default: label or truth)"
    )


def read_options(args: argparse.Namespace, fitted: Iterable[str] = ()) -> ReadOptions:
    """The options as the readers take them. `fitted` names the models that have been fitted."""
    from abduce import formats

    if args.dataset and args.images and args.classes:
        idle(args, "--dataset", "beside --images and --classes")
    images, classes = args.images or args.dataset, args.classes or args.dataset
    args.read_options = ReadOptions(
        images=formats.read_images(images) if images else {},
        image_size=args.image_size,
        categories=formats.read_categories(classes) or None if classes else None,
        class_map=formats.read_class_map(args.class_map) if args.class_map else None,
        oriented=args.oriented,
        radians=args.radians,
        models=args.model_columns,
        fitted=tuple(fitted),
        truth_column=args.truth_column,
        dataset=None if args.classes else args.dataset,
        task=args.task,
        columns=args.columns,
        class_name=args.class_name,
        image_offset=args.image_offset,
        class_offset=args.class_offset,
        ignore_folders=args.ignore_folders,
    )
    read = args.read_options
    contents = {
        "--images": read.images,
        "--classes": read.categories,
        "--class-map": read.class_map,
    }
    empty = [option for option, content in contents.items() if not content]
    idle(args, " ".join(empty), "with a file that lists nothing")
    return read


def report_unused(args: argparse.Namespace) -> None:
    """After a run, name the options that none of its files had a use for."""
    unused = args.read_options.unused() if "read_options" in args else []
    if any(map(vars(args).get, ("regions", "conditions", "scenes"))):  # Masks may need the size.
        unused = [name for name in unused if name != "image_size"]
    if unused:
        idle(args, " ".join(f"--{name.replace('_', '-')}" for name in unused), "on these files")


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d{0,8}) ?[x×,] ?([1-9]\d{0,8})", text.strip().lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and height such as 640x512")
    return int(found[1]), int(found[2])


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())
