"""`abduce answer`: stock clingo's answer on an export, as fused detections."""

import argparse
import logging
from pathlib import Path

from abduce.cli.shared import inputs
from abduce.cli.shared.fusing import configure_output

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("export", type=Path, metavar="DIR", help="from `abduce fuse --export`")
    add("answer", type=Path, metavar="ANSWER", help="what clingo printed; /dev/stdin for a pipe")
    configure_output(parser)
    inputs.configure(parser)


def run(args: argparse.Namespace) -> None:
    from abduce.formats import write_detections
    from abduce.fusion.export import read_answer
    from abduce.scene.naming import counted
    from abduce.support import limits
    from abduce.support.files import read_text

    limits.check_size(args.answer)
    found = read_answer(args.export, read_text(args.answer), str(args.answer))
    write_detections(args.output, found, args.format, inputs.read_options(args))
    log.info("wrote %s to %s", counted(len(found), "row"), args.output)
