"""`abduce demo`: the whole job on a generated world, offline."""

import argparse
from pathlib import Path

from abduce.cli.shared import judging


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("abduce-demo"),
        metavar="DIR",
        help="where to leave the model, rules and scenes (default: abduce-demo)",
    )
    parser.add_argument("--seed", type=judging.seed, default=0, help="for another world")


def run(args: argparse.Namespace) -> None:
    from abduce.demo.tour import tour

    print(tour(args.output, args.seed), end="")
