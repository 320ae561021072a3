"""Options whose effect depends on the rules or the data: say when a run has no use for them."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from abduce.cli.shared.parsing import idle

if TYPE_CHECKING:
    from abduce.fusion.reasoning import Rules

_REGIONS = ("region", "foot_region/", "mapped/")
_PASSING_ON = {"survives/4", "relies_on/3"}


def by_rules(args: argparse.Namespace, programs: Iterable["Rules"]) -> None:
    """`programs` are all that the run solves. They are not parsed unless an option needs it."""
    if not args.given & {"--regions", "--epsilon"}:
        return
    regions = epsilon = False
    for program in programs:
        regions |= any(name.startswith(_REGIONS) for name in program.read)
        epsilon |= "error_at/4" in {*program.facts, *program.deriving} or any(
            "epsilon/1" in rule.shape.reads and not rule.shape.derives & _PASSING_ON
            for rule in program.rules
            if rule not in program.searching
        )
    if not regions:
        idle(args, "--regions", "when no rule reads a region")
    if not epsilon:
        idle(args, "--epsilon", "with no error rules, which `abduce fit` learns")
