"""`abduce check`: mistakes in rule files, and what each rule does on a scene."""

import argparse
from pathlib import Path

from abduce.cli.shared import fusing, unused
from abduce.cli.shared.parsing import idle, options_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [MODEL [PREDICTIONS]] [FILE.lp ...] [options]"
    parser.epilog = (
        "Rule files are checked among MODEL's rules, or else the shipped ones. With PREDICTIONS "
        "they are also run, to count what each rule derives."
    )
    parser.add_argument("--strict", action="store_true", help="exit with 2 on a warning too")
    fusing.configure(parser)


def run(args: argparse.Namespace) -> int:
    from abduce.fusion.fuser import Fuser
    from abduce.program.language.source import Source
    from abduce.scene.naming import counted
    from abduce.workbench.check import check, effects

    paths = [path for path in (args.model, *args.predictions) if path is not None]
    sources = [
        Source.read(Path(p))
        for p in (*paths, *args.rules)
        if Path(p).suffix == ".lp" or p in args.rules
    ]
    args.model, *args.predictions = [path for path in paths if Path(path).suffix != ".lp"] or [None]
    if args.predictions:
        fuser, scene, _ = fusing.read_scene(args)
        findings = check(sources, fuser, args.method)
        prepared = fuser.prepare(scene, method=args.method, rules=sources, solver=args.solver)
        unused.by_rules(args, [prepared.rules])
        more = effects(fusing.solve(prepared, args).reasoning, sources)
        findings.warnings += more.warnings
        findings.notes += more.notes
    else:
        idle(args, options_of(fusing.configure) - {"--method", "--rules"}, "without PREDICTIONS")
        findings = check(sources, Fuser.load(args.model) if args.model else None, args.method)
    count = len(findings.warnings)
    warnings = counted(count, "warning") if count else "no warnings"
    lines = [*(f"warning: {warning}" for warning in findings.warnings), *findings.notes]
    print("\n".join([*lines, f"no errors, {warnings}"]))
    return 2 if count and args.strict else 0
