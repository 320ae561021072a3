"""`abduce audit`: fit a model to a fleet, check records with it, and evaluate it."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.cli import audit_images as images
from abduce.cli.shared.parsing import OutputPath, idle
from abduce.support.errors import InputError
from abduce.support.outputs import PAGE, Folder, is_stream, write_text

if TYPE_CHECKING:
    from abduce.audit.knowledge import Knowledge
    from abduce.audit.records import Records

log = logging.getLogger(__name__)

STUDIES = ("fields", "constraints", "hidden", "classes", "falsification")


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="ACTION")

    summary = "learn the bands of a knowledge base from a fleet of records"
    fit = commands.add_parser("fit", help=summary, description=summary)
    fit.set_defaults(action=_fit)
    _add_fleet(fit)
    add = fit.add_argument
    add(
        "-o",
        "--output",
        action=OutputPath,
        plan=Folder.AUDIT_MODEL,
        required=True,
        metavar="MODEL",
        help="a folder for the model",
    )
    add("--false-alarms", type=float, metavar="RATE", help="on new families (default 0.07)")
    add("--untrained", action="store_true", help="keep the initial bands; needs no torch")
    add("--no-fleet", action="store_true", help="store figures only, and none of the records")
    add("--source", default="", metavar="TEXT", help="a credit for the fleet, shown in reports")
    _add_reading(fit)

    summary = "give each record a verdict, suspects and repairs"
    check = commands.add_parser("check", help=summary, description=summary)
    check.set_defaults(action=_check)
    add = check.add_argument
    add("model", metavar="MODEL", help="a folder from `audit fit`, or `aircraft` for shipped bands")
    add("records", type=Path, metavar="RECORDS", help="a CSV, xlsx or Parquet table")
    add("-o", "--output", action=OutputPath, metavar="JSONL", help="one verdict a line")
    add(
        "--report",
        action=OutputPath,
        plan=PAGE,
        metavar="HTML",
        help="each value drawn against its band",
    )
    add(
        "--repaired",
        action=OutputPath,
        metavar="TABLE",
        help="a copy with the best explanations repaired",
    )
    add(
        "--least-change",
        action="store_true",
        help="in that copy, change values only until they pass",
    )
    add(
        "--export",
        action=OutputPath,
        plan=Folder.CLINGO,
        metavar="FOLDER",
        help="the abduction task, for stock clingo",
    )
    add(
        "--rules",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE.lp",
        help="side constraints",
    )
    add("--suspects", type=int, default=3, metavar="N", help="stop listing at N (%(default)s)")
    add(
        "--most-fields",
        type=int,
        default=3,
        metavar="N",
        help="separate errors in a record (%(default)s)",
    )
    add(
        "--alarm", action="store_true", help="a network raises the alarm, and the axioms explain it"
    )
    add(
        "--fail-on",
        nargs="+",
        choices=("incoherent", "unchecked", "alert"),
        default=[],
        help="exit with 1 if any record is, or has, one of these",
    )
    _add_reading(check)
    images.add_options(check)

    summary = "measure the auditor on corrupted records, beside simpler methods"
    evaluate = commands.add_parser("evaluate", help=summary, description=summary)
    evaluate.set_defaults(action=_evaluate)
    _add_fleet(evaluate)
    add = evaluate.add_argument
    add("records", type=Path, metavar="RECORDS", help="sound records of other families")
    add("--edits", type=Path, nargs=2, metavar=("EDITED", "ANSWERS"), help="edits of your own")
    add("--studies", nargs="+", choices=STUDIES, default=STUDIES, help="which to run (all)")
    add("--corruptions", type=int, default=2000, metavar="N", help="how many (%(default)s)")
    add("--impute", action="store_true", help="fill in hidden fields instead of masking them")
    add("-o", "--output", action=OutputPath, metavar="JSON", help="the same figures as JSON")
    _add_reading(evaluate)

    images.add_commands(commands)


def _add_fleet(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fleet", type=Path, metavar="FLEET", help="a table of real records; a few may be wrong")
    add("--knowledge", required=True, metavar="NAME|FILE", help="aircraft, wind_turbine or a file")
    add("--seed", type=int, default=0)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--columns", type=Path, metavar="TOML", help='a column map, with lines as mtow_kg = "MTOW"')
    add("--sheet", help="the sheet of a workbook")


def run(args: argparse.Namespace) -> int | None:
    if getattr(args, "seed", 0) < 0:
        raise InputError("--seed must not be negative")
    tables = [getattr(args, "fleet", None), getattr(args, "records", None)]
    tables += (getattr(args, "edits", None) or [])[:1]
    if not any(table.suffix.lower() in (".xlsx", ".xlsm") for table in tables if table):
        idle(args, "--sheet", "when no table is a workbook")
    return args.action(args)


def _read(path: Path, knowledge: "Knowledge", args: argparse.Namespace) -> "Records":
    from abduce.audit.reading import read_column_map, read_records

    return read_records(path, knowledge, args.columns and read_column_map(args.columns), args.sheet)


def _fit(args: argparse.Namespace) -> None:
    from abduce.audit.fit import FALSE_ALARMS, fit
    from abduce.audit.knowledge import load_knowledge

    if args.untrained:
        idle(args, "--false-alarms --seed", "with --untrained")
    knowledge = load_knowledge(args.knowledge)
    fleet = _read(args.fleet, knowledge, args)
    model = fit(
        knowledge,
        fleet,
        trained=not args.untrained,
        false_alarms=FALSE_ALARMS if args.false_alarms is None else args.false_alarms,
        keep_fleet=not args.no_fleet,
        source=args.source,
        seed=args.seed,
    )
    model.save(args.output)
    families = len(set(fleet.families))
    print(f"{len(fleet)} records of {families} families, {len(knowledge.axioms)} axioms")
    if found := model.figures.validation:
        print(
            f"With whole families left out: {found['false_alarms']:.0%} false alarms; "
            f"{found['detected']:.0%} of corruptions detected (AUROC {found['auroc']:.2f}); "
            f"the first suspect is right in {found['field_found']:.0%}"
        )


def _check(args: argparse.Namespace) -> int:
    from abduce.audit import outputs
    from abduce.audit.check import check
    from abduce.audit.model import Model
    from abduce.formats.tables import SUFFIXES
    from abduce.program.driver import Source

    if args.repaired and args.repaired.suffix.lower() not in SUFFIXES:
        raise InputError(f"{args.repaired}: the name must end in one of {', '.join(SUFFIXES)}")
    if args.least_change and not args.repaired:
        raise InputError("--least-change needs --repaired")
    model = Model.load(args.model)
    records = _read(args.records, model.knowledge, args)
    evidence = images.evidence(args, model.knowledge, records)
    verdicts = check(
        model,
        records,
        evidence=evidence,
        rules=[Source.read(path) for path in args.rules],
        suspects=args.suspects,
        most_fields=args.most_fields,
        alarm=args.alarm,
        export=args.export,
    )
    if args.output:
        outputs.write_verdicts(args.output, verdicts)
    if args.report:
        from abduce.audit.report import write_report

        write_report(args.report, model, records, verdicts, evidence)
    if args.repaired:
        outputs.write_repaired(args.repaired, records, verdicts, args.least_change)
    if any(is_stream(path) for path in (args.output, args.report, args.repaired) if path):
        log.info("%s", outputs.summary(verdicts))
    else:
        print(outputs.summary(verdicts))
    return (
        any(v.verdict in args.fail_on or (v.alerts and "alert" in args.fail_on) for v in verdicts)
        * 1
    )


def _evaluate(args: argparse.Namespace) -> None:
    import msgspec

    from abduce.audit.evaluation.edits import read_edits
    from abduce.audit.evaluation.studies import Evaluation, as_text
    from abduce.audit.knowledge import load_knowledge

    for option, study in (("--edits", "fields"), ("--impute", "hidden")):
        if study not in args.studies:
            idle(args, option, f"without the study {study}")
    knowledge = load_knowledge(args.knowledge)
    evaluation = Evaluation(
        knowledge,
        _read(args.fleet, knowledge, args),
        _read(args.records, knowledge, args),
        args.edits and read_edits(_read(args.edits[0], knowledge, args), args.edits[1]),
        args.corruptions,
        args.impute,
        args.seed,
    )
    tables = {}
    for study in args.studies:
        for title, table in getattr(evaluation, study)():
            tables[title] = table
            print(as_text(title, table), flush=True)
    if args.output:
        write_text(args.output, msgspec.json.format(msgspec.json.encode(tables)).decode() + "\n")
