"""`abduce compare`: engines, rule sets or optimal hypotheses side by side."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.cli.shared import fusing
from abduce.cli.shared.examining import FORMS, Subject
from abduce.cli.shared.parsing import idle
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from abduce.fusion.fuser import Fuser
    from abduce.workbench.compare import Comparison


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
    add(
        "--truth", type=Path, metavar="PATH", help="adds each run's F1, and an account of each rule"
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
    subject = Subject(args, args.truth)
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
    report, sections = comparison.as_json(), [comparison.text(max(args.show, 0))]
    if args.truth:
        judged, more = _against_truth(subject, comparison, edited)
        report, sections = report | judged, sections + more
    print(json.dumps(report) if args.json else "\n\n".join(sections))


def _against_truth(
    subject: Subject, comparison: "Comparison", edited: "Fuser | None"
) -> tuple[dict[str, object], list[str]]:
    from abduce.evaluate.accounts import describe_accounts, rule_accounts
    from abduce.evaluate.judged import Judged

    args = subject.args
    f1 = {name: Judged(fused).f1 for name, fused in comparison.fused.items()}
    accounts = rule_accounts(
        edited or subject.fuser,
        {"": subject.scene},
        [*args.rules, *args.more],
        args.method,
        lambda run: fusing.solve(run, args),
        subject.fuser if edited else None,
    )
    lines = ["F1: " + ", ".join(f"{name} {value:.4f}" for name, value in f1.items())]
    lines += [describe_accounts(accounts, max(args.show, 0))] * bool(accounts)
    return {"f1": f1, "rules": accounts}, lines
