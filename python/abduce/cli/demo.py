"""`abduce demo`: the whole job on a generated world, offline."""

import argparse
from pathlib import Path

from abduce.cli.shared import judging
from abduce.cli.shared.parsing import OutputPath
from abduce.support.outputs import Folder, plan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        action=OutputPath,
        plan=Folder.DEMO,
        metavar="DIR",
        help="where to leave the model, rules and scenes (default: abduce-demo)",
    )
    parser.add_argument("--seed", type=judging.seed, default=0, help="for another world")


def run(args: argparse.Namespace) -> None:
    from abduce.demo.tour import tour

    if args.output is None:
        plan(folder := Path("abduce-demo"), Folder.DEMO)
    print(tour(args.output or folder, args.seed), end="")
