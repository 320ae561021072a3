"""The run that `explain` and `compare` examine: a fused scene, or a task in .lp files."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.cli.shared import fusing, unused
from abduce.cli.shared.parsing import idle, options_of
from abduce.support.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from abduce.fusion.fuser import Fuser
    from abduce.workbench.outcome import Outcome

FORMS = "Give MODEL PREDICTIONS as for `fuse`, or FACTS.lp... --delta D as for `solve`."


class Subject:
    """The input, read once, to be run under any rules."""

    def __init__(self, args: argparse.Namespace, truth: Path | None = None) -> None:
        self.args = args
        paths = [Path(path) for path in (args.model, *args.predictions) if path is not None]
        self.files = paths if all(path.suffix == ".lp" for path in paths) else []
        if not self.files:
            self.fuser, self.scene, _ = fusing.read_scene(args, truth)
        elif truth:
            raise InputError(".lp files have no boxes or images to compare with --truth")
        elif args.delta is None:
            raise InputError("give --delta with .lp files")
        else:
            used = {"--solver", "--delta", "--rules", "--time-limit"}
            idle(args, options_of(fusing.configure) - used, "on .lp files")

    def tell_unused(self, more: "Sequence[Path]" = (), edited: "Fuser | None" = None) -> None:
        if not self.files:
            method, rules = self.args.method, self.args.rules
            runs = ((self.fuser, rules), (edited or self.fuser, [*rules, *more]))
            unused.by_rules(self.args, (fuser.rules(method, own) for fuser, own in runs))

    def solve(self, more: "Sequence[Path]" = (), fuser: "Fuser | None" = None) -> "Outcome":
        args = self.args
        rules = [*self.files, *args.rules, *more]
        if not self.files:
            run = (fuser or self.fuser).prepare(
                self.scene, method=args.method, rules=rules, solver=args.solver
            )
            return fusing.solve(run, args)
        from abduce.fusion.reasoning.files import deduce_files
        from abduce.program.language.source import Source

        deduction = deduce_files(map(Source.read, rules), args.time_limit)
        return deduction.abduce(args.delta, args.solver)

    def with_rules_of(self, folder: Path) -> "Fuser":
        """The same learned arrays under that folder's rule files."""
        from abduce.fusion.fuser import Fuser

        if self.files:
            raise InputError(
                "--against takes the place of a MODEL's rules; with .lp files use --with"
            )
        fuser = Fuser(self.fuser.learned, Fuser.load(folder).files)
        return fuser.using(self.args.errors) if self.args.errors else fuser
