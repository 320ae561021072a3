"""`abduce test`: run rule tests, which are .lp files that hold their expected answers."""

import argparse
import logging
from pathlib import Path

from abduce.support.errors import InputError

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        'A test states facts and rules, and in comments such as `%! holds: label("car",1).` what '
        "must follow. The exit status is 1 if a test fails, and 2 if one cannot be run."
    )
    parser.add_argument(
        "places",
        nargs="+",
        type=Path,
        metavar="FILE_OR_FOLDER",
        help="folders are searched for .lp",
    )


def run(args: argparse.Namespace) -> int:
    from abduce.testing import failures, find_rule_tests

    counts = {"passed": 0, "failed": 0, "could not run": 0}
    for path in find_rule_tests(*args.places):
        try:
            found = failures(path)
        except InputError as error:
            log.error("abduce: %s", error if str(path) in str(error) else f"{path}: {error}")
            counts["could not run"] += 1
            continue
        counts["failed" if found else "passed"] += 1
        print("\n".join([f"{'FAILED' if found else 'ok'} {path}", *found]), flush=True)
    print(", ".join(f"{count} {word}" for word, count in counts.items() if count))
    return 2 if counts["could not run"] else int(counts["failed"] > 0)
