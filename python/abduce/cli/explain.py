"""`abduce explain`: why an object or detection got its label, or why rules cannot hold."""

import argparse

from abduce.cli.shared import fusing
from abduce.cli.shared.examining import FORMS, Subject
from abduce.cli.shared.parsing import idle
from abduce.support.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = FORMS
    group = parser.add_argument_group("what to explain")
    add = group.add_mutually_exclusive_group().add_argument
    add("--object", type=int, metavar="N", help='the "object" of a fused detection')
    add("--detection", type=_detection, metavar="MODEL:ROW", help="rows count from 1")
    add("--atom", help="""any atom, such as 'error("fog",_,12)'""")
    add("--in-image", metavar="ID", help="list an image's objects with their numbers")
    add("--faults", action="store_true", help="what is wrong with each model, and how to mend it")
    add = group.add_argument
    add("--why-not", action="append", default=[], metavar="CLASS", help="also for this class")
    add(
        "--depth",
        type=int,
        choices=range(1, 51),
        default=2,
        metavar="N",
        help="rules to follow (default: 2)",
    )
    fusing.configure(parser)


def _detection(text: str) -> tuple[str, int]:
    model, _, row = text.rpartition(":")
    if not (model and row.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a model and a row, such as fog:12")
    return model, int(row)


def run(args: argparse.Namespace) -> None:
    from abduce.fusion.fused import Fused
    from abduce.fusion.reasoning import Clash
    from abduce.workbench import explain
    from abduce.workbench.outcome import reasoning_of

    if args.object is None and args.detection is None:
        idle(args, "--why-not", "without --object or --detection")
    if args.in_image is not None:
        idle(args, "--depth", "with --in-image")
    if args.faults:
        idle(args, "--depth", "with --faults")
        if args.method == "paper":
            raise InputError("the method paper makes no diagnosis: leave out --faults or --method")
    try:
        subject = Subject(args)
        subject.tell_unused()
        outcome = subject.solve()
        reasoning_of(outcome).require_answer()
    except Clash as clash:
        print(clash)
        return
    if args.atom is not None:
        print(explain.explain_atom(outcome, args.atom, args.depth))
    elif args.object is not None:
        print(explain.explain_object(outcome, args.object, args.why_not, args.depth))
    elif args.detection is None and args.in_image is None and not args.faults:
        if not (isinstance(outcome, Fused) and outcome.faults):
            raise InputError(
                "the rules hold together; give --object, --detection, --atom, --in-image "
                "or --faults"
            )
        print(explain.explain_faults(outcome))
    elif not isinstance(outcome, Fused):
        raise InputError(".lp files have no detections or images; give --object or --atom")
    elif args.faults:
        print(explain.explain_faults(outcome))
    elif args.detection:
        model, row = args.detection
        print(explain.explain_detection(outcome, model, row, args.why_not, args.depth))
    else:
        print(explain.list_objects(outcome, args.in_image))
