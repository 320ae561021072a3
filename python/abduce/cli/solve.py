"""`abduce solve`: the abduction task on files of facts and rules."""

import argparse
import json
import logging
from pathlib import Path

from abduce.cli.shared.options import seconds, share
from abduce.cli.shared.parsing import OutputPath
from abduce.support.outputs import Folder

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FACTS.lp",
        help='facts predicts("model","class",Object). and any further rules',
    )
    add("--delta", type=share, required=True, help="conflicts allowed for each assignment")
    add("--solver", choices=("asp", "ip", "hs"), default="asp", help="default: asp")
    add("--time-limit", type=seconds, metavar="SECONDS", help="then give the best answer so far")
    add("--own-domain", action="store_true", help="the files bring their own Π_helper and Π_dom")
    add(
        "--export",
        action=OutputPath,
        plan=Folder.CLINGO,
        metavar="DIR",
        help="write the problem for stock clingo",
    )


def run(args: argparse.Namespace) -> None:
    from abduce.fusion.reasoning.files import deduce_files
    from abduce.program.driver import Source, export

    deduction = deduce_files(map(Source.read, args.files), args.time_limit, args.own_domain)
    reasoning = deduction.abduce(args.delta, args.solver)
    answer = reasoning.answer
    if answer.status == "infeasible":
        log.warning("%s", reasoning.clash())
    elif not answer.pred and "predicts/3" not in {
        *deduction.program.facts,
        *deduction.program.deriving,
    }:
        log.warning('warning: the files hold no facts predicts("model","class",Object).')
    if args.export:
        export(reasoning.sources(), args.export)
    print(json.dumps(reasoning.summary()))
