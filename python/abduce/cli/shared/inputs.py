"""The options of every command that reads predictions."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abduce.formats import ReadOptions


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
    add(
        "--oriented",
        action="store_true",
        help="read oriented boxes and polygons as their enclosing rectangles",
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


def read_options(args: argparse.Namespace, fitted: Iterable[str] = ()) -> "ReadOptions":
    """The options as the readers take them. `fitted` names the models that have been fitted."""
    from abduce import formats

    images, classes = args.images or args.dataset, args.classes or args.dataset
    return formats.ReadOptions(
        images=formats.read_images(images) if images else {},
        image_size=args.image_size,
        categories=formats.read_categories(classes) or None if classes else None,
        class_map=formats.read_class_map(args.class_map) if args.class_map else None,
        oriented=args.oriented,
        radians=args.radians,
        models=args.model_columns,
        fitted=tuple(fitted),
        truth_column=args.truth_column,
    )


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d{0,8}) ?[x×,] ?([1-9]\d{0,8})", text.strip().lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and height such as 640x512")
    return int(found[1]), int(found[2])


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())
