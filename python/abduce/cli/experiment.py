"""`abduce experiment`: the paper's sweeps, as tables and plots."""

import argparse
import logging
from pathlib import Path

from abduce.cli.shared import judging, workers
from abduce.cli.shared.parsing import OutputPath, idle
from abduce.support.errors import InputError, require
from abduce.support.outputs import plan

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

_IDLE = {
    "budget": "--rates --seeds",
    "thresholds": "--rates --seeds --attacked --protocol --methods --epsilon --delta --time-limit",
    "detectors": "--rates --seeds --methods --delta --time-limit",
    "runtime": "--rates --seeds",
    "ablation": "--rates --protocol --methods",
}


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
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=_plan,
        metavar="DIR",
        help="write NAME.csv and NAME.png here",
    )
    workers.configure(parser)


def _plan(folder: Path, args: argparse.Namespace) -> None:
    from abduce.evaluate import figures

    plan(folder / f"{args.name}.csv", figures.TABLE)
    plan(folder / f"{args.name}.png", figures.PLOT)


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
    _tell_idle(args)
    if args.name in ("thresholds", "detectors", "ablation"):
        args.methods = None
    contest, scenes, protocols = judging.read(args, _EXPERIMENTS[args.name])
    scenes = {
        name: flip_labels(scene, args.flip, models=args.attacked[0], forge=args.forge)
        for name, scene in scenes.items()
    }
    if not contest.methods:
        raise InputError(f"the experiment {args.name} needs a fitted MODEL")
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
        columns = {key: [record[key] for record in records] for key in records[0]}
        write_table(table, columns, kind=figures.TABLE)
        log.info("wrote %s", table)
        try:
            require("matplotlib", "plots")
        except InputError as error:
            log.warning("no plot: %s", error)
            return
        figures.plot(views, records, table.with_suffix(".png"))
        log.info("wrote %s", table.with_suffix(".png"))


def _tell_idle(args: argparse.Namespace) -> None:
    idle(args, _IDLE.get(args.name, ""), f"in the experiment {args.name}")
    if args.name in ("budget", "runtime") and not args.flip:
        idle(args, "--attacked", "without --flip")
    if args.name != "attack" and len(args.attacked) > 1:
        idle(args, "--attacked", "after its first number, except in the experiment attack")
    if args.name in ("budget", "runtime") and {"models", "best", "votes", "wbf"} & {
        *(args.methods or ())
    }:
        idle(args, "--methods", f"for the baselines, which the experiment {args.name} does not run")
    if args.name == "attack" and not any(args.rates):
        idle(args, "--attacked --seeds --forge", "when no rate is above 0")
