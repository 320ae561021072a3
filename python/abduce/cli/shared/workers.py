"""The options of every command that can hand its work to Dask."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import Any

_MOST_WORKERS = 256


def configure(parser: argparse.ArgumentParser) -> None:
    add = (
        parser.add_argument_group("large jobs, on Dask").add_mutually_exclusive_group().add_argument
    )
    add("--workers", type=_count, metavar="N", help="start N worker processes on this machine")
    add("--scheduler", metavar="ADDRESS", help="use the workers of a running `dask scheduler`")


def client(args: argparse.Namespace) -> AbstractContextManager[Any]:
    """The Dask client that the options ask for, or None."""
    if args.workers is None and args.scheduler is None:
        return nullcontext()
    from abduce.support.cluster import connect

    return connect(args.workers, args.scheduler)


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_WORKERS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {_MOST_WORKERS}")
    return int(text)
