"""`abduce experiment`: the paper's sweeps, as tables and plots."""

import argparse
import logging
from pathlib import Path

from abduce.cli.shared import judging, workers
from abduce.support.errors import InputError, require

log = logging.getLogger(__name__)

_EXPERIMENTS = {
    "attack": ("best", "votes", "hs", "asp", "default"),
    "budget": ("asp", "default"),
    "thresholds": ("asp",),
    "detectors": ("asp",),
    "runtime": ("ip", "hs", "asp", "default"),
    "ablation": ("default",),
}
"""Each with the methods that it runs unless told otherwise."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", choices=_EXPERIMENTS, help="the experiment")
    judging.configure(parser, "those that suit the experiment")
    add(
        "--rates",
        type=lambda text: sorted({judging.rate(part) for part in text.split(",")}),
        default=[n / 10 for n in range(10)],
        metavar="P,Q",
        help="flip rates (default: 0 to 0.9 in steps of 0.1)",
    )
    add(
        "--attacked",
        type=lambda text: [judging.count(part) for part in text.split(",")],
        default=[3],
        metavar="K,L",
        help="numbers of attacked models (default: 3)",
    )
    add("--seeds", type=judging.count, default=3, metavar="N", help="of the attack (default: 3)")
    add("-o", "--output", type=Path, metavar="DIR", help="write NAME.csv and NAME.png here")
    workers.configure(parser)


def run(args: argparse.Namespace) -> None:
    from abduce.evaluate import experiments, figures
    from abduce.formats.tables import write_table
    from abduce.scene.attack import flip_labels
    from abduce.support.cluster import pool_of

    if args.flip and args.name not in ("budget", "runtime"):
        raise InputError("--flip is for budget and runtime; the others choose their own attacks")
    if args.forge and not args.flip and args.name != "attack":
        raise InputError("--forge is for the experiment attack, or goes with --flip RATE")
    if args.name == "budget" and (args.epsilon, args.delta) != (None, None):
        raise InputError("the experiment budget sweeps ε and δ: leave out --epsilon and --delta")
    contest, scenes, protocols = judging.read(args, _EXPERIMENTS[args.name])
    scenes = {
        name: flip_labels(scene, args.flip, models=args.attacked[0], forge=args.forge)
        for name, scene in scenes.items()
    }
    if not contest.methods:
        raise InputError(f"the experiment {args.name} needs a fitted MODEL")
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
    study = experiments.Study(contest, protocols, args.rates, args.attacked, args.seeds, args.forge)
    with workers.client(args) as client:
        mapper = map if client is None else pool_of(client).map
        records = experiments.run(args.name, study, scenes, mapper)
    if not records:
        raise InputError("there is nothing to measure: no model has right and wrong predictions")
    views = experiments.EXPERIMENTS[args.name].views
    print(figures.describe(views, records))
    if args.output:
        table = args.output / f"{args.name}.csv"
        write_table(table, {key: [record[key] for record in records] for key in records[0]})
        log.info("wrote %s", table)
        try:
            require("matplotlib", "plots")
        except InputError as error:
            log.warning("no plot: %s", error)
            return
        figures.plot(views, records, table.with_suffix(".png"))
        log.info("wrote %s", table.with_suffix(".png"))
