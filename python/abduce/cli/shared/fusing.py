"""The arguments of every command that fuses a scene, and the run that they describe."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.cli.shared import inputs
from abduce.cli.shared.options import seconds, share
from abduce.cli.shared.parsing import OutputPath
from abduce.support.errors import InputError
from abduce.support.outputs import plan

if TYPE_CHECKING:
    from abduce.formats import ReadOptions
    from abduce.fusion.fused import Fused
    from abduce.fusion.fuser import Fuser
    from abduce.fusion.run import Run
    from abduce.scene.data import Scene


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", metavar="MODEL", help="from `abduce fit`; with none, see --no-fit")
    add("predictions", nargs="+", metavar="PREDICTIONS", help="a folder, or a file for each model")
    add(
        "--no-fit",
        action="store_true",
        help="no MODEL: judge the models by their agreement (implied by files, or one folder)",
    )
    add("--method", choices=("default", "paper"), default="default")
    add("--solver", choices=("asp", "ip", "hs"), default="asp", help="default: asp")
    add(
        "--epsilon",
        type=lambda text: [share(part) for part in text.split(",")],
        metavar="E",
        help="the recall that error rules may cost; with a list (0.05,0.2) each pair gets one",
    )
    add("--delta", type=share, metavar="D", help="conflicts allowed for each assignment")
    add("--no-tie-break", action="store_true", help="let an object keep conflicting labels")
    add(
        "--rules",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.lp",
        help="further rules; may be repeated",
    )
    add(
        "--errors",
        choices=("lvp", "dk", "union", "intersection"),
        help="after `fit --conditions`: errors by the thresholds, the conditions, either or both",
    )
    add("--regions", type=Path, metavar="PATH", help="masks or polygons for rules to read")
    add("--time-limit", type=seconds, metavar="SECONDS", help="then take the best answer so far")
    inputs.configure(parser)


def configure_output(parser: "argparse._ActionsContainer") -> None:
    """Where the fused detections go."""
    add = parser.add_argument
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=_plan_output,
        required=True,
        metavar="FILE",
        help="COCO results or a table",
    )
    add("--format", help="for example yolo or voc; by default the suffix of FILE says")


def _plan_output(path: Path, args: argparse.Namespace) -> None:
    from abduce.formats.write import kind_of, output_format

    plan(path, kind_of(output_format(path, args.format), "fused"))


def read_scene(
    args: argparse.Namespace, truth: Path | None = None
) -> tuple["Fuser", "Scene", "ReadOptions"]:
    fuser, scene, options = _read_scene(args, truth)
    if args.regions:
        from abduce.regions import read_regions, with_regions

        scene = with_regions(scene, read_regions(args.regions, options.image_size))
    return fuser.using(args.errors) if args.errors else fuser, scene, options


def _read_scene(
    args: argparse.Namespace, truth: Path | None
) -> tuple["Fuser", "Scene", "ReadOptions"]:
    from abduce.formats import read_predictions, read_truth
    from abduce.formats.layout import is_predictions
    from abduce.fusion.fuser import Fuser

    if args.no_fit or args.model is None or is_predictions(args.model):
        from abduce.fusion.model.store import is_model
        from abduce.fusion.unlabelled import from_scene
        from abduce.scene.align import align

        paths = [path for path in (args.model, *args.predictions) if path is not None]
        if is_model(Path(paths[0])):
            raise InputError(f"{paths[0]}: is a model; give PREDICTIONS after it, and no --no-fit")
        options = inputs.read_options(args)
        scene = align(
            read_predictions(paths, options),
            categories=options.categories,
            truth=read_truth(truth, options) if truth else None,
            class_map=options.class_map,
            images=options.images,
        )
        return from_scene(scene), scene, options
    fuser = Fuser.load(args.model)
    options = inputs.read_options(args, fuser.models)
    predictions = read_predictions(args.predictions, options)
    scene = fuser.align(
        predictions,
        truth=read_truth(truth, options) if truth else None,
        class_map=options.class_map,
        images=options.images,
    )
    return fuser, scene, options


def solve(run: "Run", args: argparse.Namespace) -> "Fused":
    return run.fuse(
        solver=args.solver,
        epsilon=args.epsilon,
        delta=args.delta,
        tie_break=not args.no_tie_break,
        time_limit=args.time_limit,
    )
