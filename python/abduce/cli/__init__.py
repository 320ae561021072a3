"""The `abduce` command.

Each command is a module here with `configure(parser)` and `run(args)`. Only the chosen one is
imported, so that `abduce --help` loads no numerical library.
"""

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence
from types import ModuleType

from abduce.cli.shared import inputs
from abduce.cli.shared.parsing import Parser, options_in, plan_files
from abduce.cli.shared.printing import printing
from abduce.support.errors import InputError

COMMANDS = {
    "demo": "train small detectors, fuse them with and without an attack, and compare with voting",
    "fit": "learn each model's rules, and what each reason is worth, from labelled detections",
    "fuse": "fuse several models' predictions",
    "answer": "turn stock clingo's answer on an export into fused detections",
    "evaluate": "score fusion, its variants and the baselines against the truth",
    "experiment": "run the attack, budget and run-time sweeps",
    "solve": "solve the abduction task on fact files",
    "check": "find mistakes in rule files",
    "test": "run rule tests: .lp files that hold their expected answers",
    "explain": "say why an object or detection got its label",
    "compare": "compare engines or rule sets side by side",
    "overlap": "count the errors that thresholds and domain-knowledge conditions each flag",
    "detect": "run a detector over images and save predictions with embeddings",
    "convert": "write predictions or truth in another file format",
    "audit": "check engineering records against physical constraints",
}


def start() -> int:
    """The entry of a process of its own."""
    if not sys.argv[1:2] or sys.argv[1] not in COMMANDS.keys() - {"detect"}:
        return main()
    from abduce.support.process import run_alone

    return run_alone(main)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(
        prog="abduce", description="Fuse detectors and audit records with rules and abduction."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"abduce.cli.{name}")
            module.configure(command)

    log = logging.getLogger("abduce")
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        args = parser.parse_args(words)
        args.given = options_in(words)
        return _run(module, args)
    except InputError as error:
        log.error("abduce: %s", error)
        return 2
    except OSError as error:
        log.error("abduce: %s", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 2
    except KeyboardInterrupt as interrupt:
        return getattr(interrupt, "status", 130)
    finally:
        log.removeHandler(handler)


def _run(module: ModuleType, args: argparse.Namespace) -> int:
    from abduce.support import outputs

    with outputs.command(args.command), printing():
        plan_files(args)
        status = module.run(args) or 0
        inputs.report_unused(args)
        return status
