"""The image options of `abduce audit check`, and the commands that draw images and train heads."""

import argparse
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.audit import vision
from abduce.cli.shared.parsing import OutputPath
from abduce.support.errors import InputError, require
from abduce.support.outputs import Folder

if TYPE_CHECKING:
    from abduce.audit.axioms import Evidence
    from abduce.audit.knowledge import Knowledge
    from abduce.audit.records import Records

log = logging.getLogger(__name__)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("images").add_argument
    add(
        "--images", type=Path, metavar="TABLE|FOLDER", help="photographs and top views by record id"
    )
    add("--heads", type=Path, metavar="FOLDER", help="from `audit fit-images`, for photographs")
    add("--backbone", metavar="NAME|FOLDER", help="where the heads' backbone is, if it has moved")
    add("--scale", type=float, help="of top views: the length of one pixel or SVG unit")


def evidence(
    args: argparse.Namespace, knowledge: "Knowledge", records: "Records"
) -> list["Evidence"]:
    if args.images is None:
        if args.heads or args.backbone or args.scale is not None:
            raise InputError("--heads, --backbone and --scale need --images")
        return []

    return vision.load_evidence(
        args.images, knowledge, records, args.heads, args.scale, args.backbone
    )


def add_commands(commands: Any) -> None:
    summary = "train the heads of the visual predicates on labelled images"
    fit = commands.add_parser("fit-images", help=summary, description=summary)
    fit.set_defaults(action=_fit)
    add = fit.add_argument
    add("folder", type=Path, help="holds labels.csv, its images and any masks/PART/")
    add("--knowledge", required=True, metavar="NAME|FILE", help="declares the visual predicates")
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=Folder.HEADS,
        required=True,
        metavar="HEADS",
        help="a folder for the heads",
    )
    add("--backbone", default=vision.BACKBONE, metavar="NAME|FOLDER", help="(%(default)s)")
    add(
        "--size",
        type=_size,
        default="{}x{}".format(*vision.SIZE),
        help="images are fitted to this (%(default)s)",
    )
    add(
        "--epochs",
        type=int,
        default=vision.EPOCHS,
        help="passes over the images; small sets get more (%(default)s)",
    )
    add(
        "--grounding",
        type=float,
        default=vision.GROUNDING,
        help="the grounding axiom's weight (%(default)s)",
    )
    add("--seed", type=int, default=0)

    summary = "draw imaginary aircraft with part masks, as a folder for fit-images"
    draw = commands.add_parser("draw", help=summary, description=summary)
    draw.set_defaults(action=_draw)
    draw.add_argument(
        "-o", "--output", action=OutputPath, plan=Folder.DRAWINGS, required=True, metavar="FOLDER"
    )
    draw.add_argument("--families", type=int, default=128, help="how many (%(default)s)")
    draw.add_argument("--first", type=int, default=0, help="the first family's number (0)")
    draw.add_argument("--each", type=int, default=16, help="images of each family (%(default)s)")


def _size(text: str) -> tuple[int, int]:
    sides = [int(side) for side in re.split("[xX×]", text) if side.isdecimal()]
    if len(sides) != 2 or not all(32 <= side <= 1024 for side in sides):
        raise argparse.ArgumentTypeError("give WIDTHxHEIGHT, each from 32 to 1024")
    return sides[0], sides[1]


def _fit(args: argparse.Namespace) -> None:
    from abduce.audit.knowledge import load_knowledge

    knowledge = load_knowledge(args.knowledge)
    options = {
        name: getattr(args, name) for name in ("backbone", "size", "epochs", "grounding", "seed")
    }
    model = vision.fit_heads(args.folder, knowledge, **options)
    model.save(args.output)
    for name, head in model.description.heads.items():
        recall = "unknown" if head.accuracy is None else f"{head.accuracy:.2f}"
        print(f"{name}: {', '.join(head.values)}; mean recall on held-out families {recall}")


def _draw(args: argparse.Namespace) -> None:
    if min(args.families, args.each) < 1 or args.first < 0:
        raise InputError("--families and --each must be at least 1, and --first at least 0")
    require("PIL", "images")
    from abduce.audit.vision.drawn.scenes import write_folder

    write_folder(args.output, range(args.first, args.first + args.families), args.each)
    log.info("%d images are in %s", args.families * args.each, args.output)
