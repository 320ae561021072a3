"""`abduce fuse`: from several models' predictions to one set of detections."""

import argparse
import logging
from pathlib import Path

from abduce.cli.shared import fusing, unused, workers
from abduce.cli.shared.options import share
from abduce.cli.shared.parsing import OutputPath, idle
from abduce.support.outputs import PAGE, Folder, plan

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    fusing.configure_output(output)
    add = output.add_argument
    add(
        "--min-score",
        type=share,
        metavar="S",
        help="write all candidates from this score up; 0 adds the rejected ones, for ranking",
    )
    add(
        "--export",
        action=OutputPath,
        plan=Folder.CLINGO,
        metavar="DIR",
        help="write the run for `python -m clingo DIR/*.lp`",
    )
    add(
        "--export-pyreason",
        action=OutputPath,
        plan=Folder.PYREASON,
        metavar="DIR",
        help="write it for `python DIR/run.py`",
    )
    add(
        "--trace",
        action=OutputPath,
        plan=_plan_trace,
        metavar="FILE",
        help="a table of what became of each detection",
    )
    add(
        "--report",
        action=OutputPath,
        plan=PAGE,
        metavar="FILE.html",
        help="a page about the run and its disputes",
    )
    add("--pictures", type=Path, metavar="DIR", help="the images to show in it (default: --images)")
    fusing.configure(parser)
    parser.add_argument(
        "--deduction", choices=("clingo", "pyreason"), default="clingo", help="default: clingo"
    )
    workers.configure(parser)


def _plan_trace(path: Path, _args: argparse.Namespace) -> None:
    from abduce.formats.tables.write import table_suffix

    table_suffix(path)
    plan(path)


def run(args: argparse.Namespace) -> None:
    from abduce.formats import write_detections
    from abduce.fusion.summary import summary
    from abduce.scene.naming import counted

    if not args.report:
        idle(args, "--pictures", "without --report")
    fuser, scene, options = fusing.read_scene(args)
    with workers.client(args) as client:
        run = fuser.prepare(
            scene,
            method=args.method,
            rules=args.rules,
            client=client,
            deduction=args.deduction,
            solver=args.solver,
        )
        unused.by_rules(args, [run.rules])
        fused, lowest = fusing.solve(run, args), args.min_score
        found = fused.detections if lowest is None else fused.candidates(float(lowest))
    lines = summary(fused)
    if args.export_pyreason:
        from abduce import pyreason_engine

        pyreason_engine.export(fused.reasoning.atoms, args.export_pyreason)
    if args.report:
        from abduce.workbench.report import write_report

        folder = args.images if args.images and args.images.is_dir() else None
        write_report(fused, args.report, args.pictures or folder)
    if args.export:
        fused.export(args.export)
    if args.trace:
        from abduce.formats.tables import write_table
        from abduce.fusion.trace import trace

        write_table(args.trace, trace(fused))
    write_detections(args.output, found, args.format, options)
    log.info("%s", "\n".join([*lines, f"wrote {counted(len(found), 'row')} to {args.output}"]))
