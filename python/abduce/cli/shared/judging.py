"""The arguments of the commands that compare methods on labelled scenes."""

import argparse
import importlib.util
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.cli.shared import inputs, unused
from abduce.cli.shared.options import seconds, share
from abduce.cli.shared.parsing import idle
from abduce.evaluate import METHODS, PROTOCOLS
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.evaluate.methods import Contest
    from abduce.fusion.fuser import Fuser
    from abduce.fusion.measure.evidence import Method
    from abduce.scene.data import Scene

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser, methods: str) -> None:
    add = parser.add_argument
    add(
        "model", nargs="?", metavar="MODEL", help="from `abduce fit`; with none, nothing is learned"
    )
    add("scenes", nargs="+", metavar="LABELLED", help="a folder with truth.json and predictions/")
    add("--truth", metavar="PATH", help="the truth, if LABELLED is one scene's predictions alone")
    add(
        "--methods",
        type=_methods,
        metavar="A,B",
        help=f"any of {','.join(METHODS)} (default: {methods})",
    )
    add("--protocol", choices=PROTOCOLS, help="default: both")
    add("--epsilon", type=share, metavar="E", help="as for `abduce fuse`")
    add("--delta", type=share, metavar="D", help="as for `abduce fuse`")
    add("--rules", type=Path, action="append", default=[], metavar="FILE.lp", help="further rules")
    add("--errors", choices=("lvp", "dk", "union", "intersection"), help="as for `abduce fuse`")
    add("--regions", type=Path, metavar="PATH", help="default: each scene's masks/ or regions.json")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each search")
    add("--flip", type=rate, default=0, metavar="RATE", help="attack this share of the objects")
    add("--forge", action="store_true", help="the attacker also forges the embeddings")
    inputs.configure(parser)


def _methods(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in METHODS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(METHODS)}")
    return names


def count(text: str, least: int = 1) -> int:
    if not text.strip().isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
    return int(text)


def seed(text: str) -> int:
    return count(text, 0)


def rate(text: str) -> float:
    if (value := share(text)) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1, such as 0.9")
    return float(value)


def read(
    args: argparse.Namespace, usual: Sequence[str]
) -> tuple["Contest", dict[str, "Scene"], list[str]]:
    """The methods, the scenes by name, and the protocols. `usual` stands for no --methods."""
    from abduce.evaluate.methods import SOLVERS, Contest
    from abduce.fusion.fuser import Fuser
    from abduce.fusion.model.store import is_model
    from abduce.fusion.unlabelled import from_scene

    paths = [path for path in (args.model, *args.scenes) if path is not None]
    fuser = Fuser.load(paths.pop(0)) if is_model(Path(paths[0])) else None
    if not paths:
        raise InputError(f"{args.scenes[0]}: is a model; give a labelled scene after it")
    scenes = _scenes(args, paths, fuser)
    first = next(iter(scenes.values()))
    if fuser is None:
        if any((s.models, s.classes) != (first.models, first.classes) for s in scenes.values()):
            raise InputError("with no MODEL, the scenes must have the same models and classes")
        if {*SOLVERS} & {*(args.methods or ())}:
            raise InputError("ip, hs and asp run the paper's method, which needs a fitted MODEL")
        fuser, usual = from_scene(first), [name for name in usual if name not in SOLVERS]

    methods, boxes = args.methods or usual, first.box is not None
    if "wbf" in methods and not args.methods and not importlib.util.find_spec("ensemble_boxes"):
        methods = [name for name in methods if name != "wbf"]
        if boxes:
            log.info('WBF is left out; to add it, run pip install ".[wbf]" in the abduce checkout')
    fuser = fuser.using(args.errors) if args.errors else fuser
    _tell_unused(args, fuser, methods)
    contest = Contest(fuser, methods, args.rules, args.epsilon, args.delta, args.time_limit)
    # A classifier has no boxes to group and no ghosts, so the protocols are the same.
    protocols = [args.protocol] if args.protocol else list(PROTOCOLS)[: 1 + boxes]
    return contest, scenes, protocols


def _tell_unused(args: argparse.Namespace, fuser: "Fuser", methods: Sequence[str]) -> None:
    from abduce.evaluate.methods import SOLVERS

    fusing: list[Method] = ["default"] if "default" in methods else []
    if {*SOLVERS} & {*methods}:
        fusing.append("paper")
    if not fusing:
        options = "--epsilon --delta --rules --errors --regions --time-limit"
        idle(args, options, "on the baselines, and no method that fuses is chosen")
    unused.by_rules(args, (fuser.rules(method, args.rules) for method in fusing))


def _scenes(
    args: argparse.Namespace, paths: Sequence[str], fuser: "Fuser | None"
) -> dict[str, "Scene"]:
    from abduce.formats import read_labelled, read_predictions, read_truth
    from abduce.regions import read_regions, regions_in, with_regions
    from abduce.scene.align import align
    from abduce.scene.classes import report_sections
    from abduce.scene.data import Labelled

    options = inputs.read_options(args, fuser.models if fuser else ())
    if args.truth:
        sets = [Labelled(read_truth(args.truth, options), read_predictions(paths, options))]
    else:
        sets = [read_labelled(path, options) for path in paths]
        models = {*options.fitted, *(name for own in sets for name in own.predictions)}
        report_sections(options.class_map, sorted(models))
    names = [Path(path).resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else list(paths)
    aligned, scenes = fuser.align if fuser else align, {}
    for name, path, own in zip(names, paths, sets, strict=False):
        scene = aligned(
            own.predictions, truth=own.truth, class_map=options.class_map, images=options.images
        )
        find = read_regions if args.regions else regions_in
        scenes[name] = with_regions(scene, find(args.regions or Path(path), options.image_size))
    return scenes
