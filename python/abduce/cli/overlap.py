"""`abduce overlap`: the errors that the thresholds and the picked conditions each flag."""

import argparse
import json
from pathlib import Path

from abduce.cli.shared import inputs, unused
from abduce.cli.shared.options import share


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="from `abduce fit --conditions`")
    add("predictions", nargs="+", metavar="PREDICTIONS", help="a folder, or a file for each model")
    add("--truth", metavar="PATH", help="add the F1 with each source of errors")
    add("--regions", type=Path, metavar="PATH", help="as for `abduce fuse`")
    add("--method", choices=("default", "paper"), default="default")
    add(
        "--epsilon",
        type=lambda text: [share(part) for part in text.split(",")],
        metavar="E,E",
        help="the rows of the table (default: the model's own ε and five from 0.01 to 0.5)",
    )
    add("--rules", type=Path, action="append", default=[], metavar="FILE.lp", help="further rules")
    add("--json", action="store_true", help="print the rows as JSON")
    inputs.configure(parser)


def run(args: argparse.Namespace) -> None:
    from abduce.evaluate.overlap import overlap
    from abduce.evaluate.records import as_text
    from abduce.formats import read_predictions, read_truth
    from abduce.fusion.fuser import Fuser
    from abduce.regions import read_regions

    fuser = Fuser.load(args.model)
    options = inputs.read_options(args, fuser.models)
    scene = fuser.align(
        read_predictions(args.predictions, options),
        truth=read_truth(args.truth, options) if args.truth else None,
        class_map=options.class_map,
        images=options.images,
        regions=read_regions(args.regions, options.image_size) if args.regions else None,
    )
    unused.by_rules(args, [fuser.rules(args.method, args.rules)])
    rows = list(overlap(fuser, scene, method=args.method, epsilons=args.epsilon, rules=args.rules))
    print(json.dumps(rows) if args.json else as_text({r.pop("epsilon"): r for r in rows}, "ε"))
