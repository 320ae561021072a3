"""`abduce compare`: engines, rule sets or optimal hypotheses side by side."""

import argparse
import json
from pathlib import Path

from abduce.cli.shared import fusing
from abduce.cli.shared.examining import FORMS, Subject
from abduce.cli.shared.parsing import idle
from abduce.support.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = FORMS
    add = parser.add_argument_group("what to compare (by default, the three engines)").add_argument
    add(
        "--with",
        dest="more",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.lp",
        help="the run without and with these rules; may be repeated",
    )
    add("--against", type=Path, metavar="MODEL", help="the run under an edited copy's rule files")
    add(
        "--optima", type=int, choices=range(1, 1001), metavar="N", help="up to N optimal hypotheses"
    )
    add = parser.add_argument_group("output").add_argument
    add("--show", type=int, default=20, metavar="N", help="differing objects to list (default: 20)")
    add("--json", action="store_true", help="print everything as one JSON object")
    fusing.configure(parser)


def run(args: argparse.Namespace) -> None:
    from abduce.workbench.compare import compare, compare_engines, compare_optima

    if args.optima and (args.more or args.against):
        raise InputError(
            "--optima compares hypotheses under one set of rules; add rules with --rules"
        )
    subject = Subject(args)
    edited = subject.with_rules_of(args.against) if args.against else None
    subject.tell_unused(args.more, edited)
    if args.json:
        idle(args, "--show", "with --json, which lists every object")
    if not (args.more or args.against):
        idle(args, "--solver", "without --with or --against")
    if args.more or args.against:
        comparison = compare({"before": subject.solve(), "after": subject.solve(args.more, edited)})
    elif args.optima:
        comparison = compare_optima(subject.solve(), args.optima)
    else:
        comparison = compare_engines(subject.solve())
    print(json.dumps(comparison.as_json()) if args.json else comparison.text(max(args.show, 0)))
