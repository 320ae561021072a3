"""A parser under which no option is guessed at, or dropped without a word."""

import argparse
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, _Once)


class _Once(argparse.Action):
    """Stores a value, and says if it takes the place of another."""

    def __call__(
        self, parser: Any, args: argparse.Namespace, value: Any, option: str | None = None
    ) -> None:
        seen = vars(args).setdefault("seen", set())
        if option and self.dest in seen and getattr(args, self.dest) != value:
            log.warning("warning: %s is given more than once, and only the last counts", option)
        seen.add(self.dest)
        setattr(args, self.dest, value)


class OutputPath(_Once):
    """The action of an option that names an output, which is then checked before any work.

    `plan` is the output's `OutputKind`, or a function of the path and the arguments that plans it.
    """

    def __init__(self, *, plan: Any = None, **settings: Any) -> None:
        super().__init__(type=Path, **settings)
        self.plan = plan

    def __call__(
        self, parser: Any, args: argparse.Namespace, value: Any, option: str | None = None
    ) -> None:
        super().__call__(parser, args, value, option)
        vars(args).setdefault("outputs", {})[self.dest] = self.plan


def plan_files(args: argparse.Namespace) -> None:
    """Protect every path that is not an output, and plan the outputs."""
    from abduce.support import outputs
    from abduce.support.files import note_read

    planned = getattr(args, "outputs", {})
    for path in _paths([value for name, value in vars(args).items() if name not in planned]):
        note_read(path)
    for name, how in planned.items():
        if callable(how):
            how(getattr(args, name), args)
        else:
            outputs.plan(getattr(args, name), how or outputs.FILE)


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list):
        yield from (path for part in value for path in _paths(part))


def options_in(words: Sequence[str]) -> set[str]:
    words = words[: words.index("--")] if "--" in words else words
    return {word.partition("=")[0] for word in words if word.startswith("--")}


def options_of(configure: Callable[[argparse.ArgumentParser], None]) -> set[str]:
    """The options that a shared `configure` adds."""
    configure(parser := Parser(add_help=False))
    return {option for action in parser._actions for option in action.option_strings}


def idle(args: argparse.Namespace, options: str | Collection[str], when: str) -> None:
    """Say that those of the `options` that the user gave do nothing in this run."""
    names = options.split() if isinstance(options, str) else sorted(options)
    if given := [option for option in names if option in args.given]:
        verb = "has" if len(given) == 1 else "have"
        log.warning("warning: %s %s no effect %s", ", ".join(given), verb, when)
        args.given -= set(given)
