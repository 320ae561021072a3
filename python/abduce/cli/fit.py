"""`abduce fit`: from labelled detections to a model folder."""

import argparse
import logging
from pathlib import Path

from abduce.cli.shared import inputs
from abduce.cli.shared.parsing import OutputPath
from abduce.support.errors import InputError
from abduce.support.outputs import Folder

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "labelled",
        nargs="+",
        type=Path,
        metavar="LABELLED",
        help="a folder with truth.json and predictions/, or a classifier table with its truth",
    )
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=Folder.MODEL,
        required=True,
        metavar="MODEL",
        help="the folder to write",
    )
    add(
        "--rules",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.lp",
        help="rules for the model to keep; their reasons get learned weights; may be repeated",
    )
    add(
        "--conditions",
        action="append",
        default=[],
        metavar="FILE.lp",
        help="candidates for error rules, or the shipped ones: size, regions; may be repeated",
    )
    add(
        "--regions",
        type=Path,
        action="append",
        metavar="PATH",
        help="masks or polygons, once or for each LABELLED; default: its masks/ or regions.json",
    )
    inputs.configure(parser)


def run(args: argparse.Namespace) -> None:
    from abduce.formats import read_labelled

    has_rules = args.rules or args.conditions
    if args.regions and not has_rules:
        raise InputError(
            "only rules read --regions: add --conditions regions, or --rules of your own"
        )
    options = inputs.read_options(args)
    folders = {path.resolve(): path for path in args.labelled}.values()
    labelled = [read_labelled(path, options) for path in folders]

    from abduce.fusion.learn.fit import fit
    from abduce.regions import read_regions, regions_in

    find, places = (read_regions, args.regions) if args.regions else (regions_in, folders)
    regions = [find(path, options.image_size) for path in places] if has_rules else None

    fuser = fit(
        labelled,
        class_map=options.class_map,
        images=options.images,
        conditions=args.conditions,
        rules=args.rules,
        regions=regions,
    )
    fuser.save(args.output)
    log.info(
        "fitted %d models and %d classes; the rules to read and edit are in %s",
        len(fuser.models),
        len(fuser.learned.classes),
        args.output / "rules",
    )
