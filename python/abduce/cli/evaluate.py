"""`abduce evaluate`: fusion, its variants and the baselines against the truth."""

import argparse
import json

from abduce.cli.shared import judging
from abduce.cli.shared.parsing import OutputPath, idle
from abduce.evaluate import METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    judging.configure(parser, "all")
    add = parser.add_argument
    add("--attacked", type=judging.count, default=3, metavar="K", help="in K models (default: 3)")
    add("--seed", type=judging.seed, default=0, help="of the attack")
    add(
        "--show",
        type=judging.seed,
        default=5,
        metavar="N",
        help="objects to list of each kind (default: 5)",
    )
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("-o", "--output", action=OutputPath, metavar="FILE", help="write the JSON here as well")


def run(args: argparse.Namespace) -> None:
    from abduce.evaluate.comparison import compare, describe
    from abduce.scene.attack import flip_labels
    from abduce.support.errors import InputError
    from abduce.support.outputs import write_text

    if args.forge and not args.flip:
        raise InputError("--forge needs an attack: give --flip RATE too")
    if not args.flip:
        idle(args, "--attacked --seed", "without --flip")
    contest, scenes, protocols = judging.read(args, METHODS)
    attack = {"rate": args.flip, "models": args.attacked, "forge": args.forge, "seed": args.seed}
    scenes = {name: flip_labels(scene, **attack) for name, scene in scenes.items()}
    report = compare(contest, scenes, protocols) | {"attack": attack if args.flip else None}
    text = json.dumps(report, ensure_ascii=False)
    print(text if args.json else describe(report, args.show))
    if args.output:
        write_text(args.output, text + "\n")
