"""Grounding with clingo, with its messages placed at the user's file and line."""

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import clingo

from abduce.program.language.source import Source, screen
from abduce.support import children
from abduce.support.errors import InputError
from abduce.support.outputs import Folder, replacing_folder

__all__ = ["Source", "check", "derive", "export", "ground", "ground_own", "placed", "try_grounding"]

GROUNDING_LIMIT = 30.0
"""Seconds for a rule that may ground for ever, when the user gives no time limit."""


def ground(
    sources: Sequence[Source], options: Sequence[str] = (), observer: clingo.Observer | None = None
) -> clingo.Control:
    """Ground the sources together. A mistake in one raises an InputError at its file and line.

    An `observer` gets the ground rules, in place of the solver.
    """
    return _load(screen(sources), options, [("base", [])], observer)


def ground_own(text: str, options: Sequence[str] = ()) -> clingo.Control:
    """Ground text that needs no screening: our own, or made of rules that were screened."""
    return _load([Source("rules", text)], options, [("base", [])])


def check(sources: Sequence[Source]) -> None:
    """Raise clingo's complaints, such as unsafe variables, without grounding anything."""
    _load(sources, (), [])


def _load(
    sources: Sequence[Source],
    options: Sequence[str],
    parts: list[tuple[str, list]],
    observer: clingo.Observer | None = None,
) -> clingo.Control:
    messages: list[str] = []
    control = clingo.Control(
        ["--warn=none", *options], logger=lambda _code, message: messages.append(message)
    )
    if observer:
        control.register_observer(observer, replace=True)
    try:
        control.add("\n".join(source.text for source in sources))
        control.ground(parts)
    except RuntimeError as error:
        raise InputError(placed("".join(messages) or str(error), sources)) from None
    return control


def placed(message: str, sources: Sequence[Source]) -> str:
    """clingo's message about the joined sources, with each line number in its own file."""

    def place(match: re.Match[str]) -> str:
        line = int(match[1])
        for source in sources:
            length = source.text.count("\n") + 1
            if line <= length:
                return f"{source.name}:{line}"
            line -= length
        return f"{sources[-1].name}: at the end"

    return re.sub(r"<(?:block|string)>:(\d+)", place, message).strip()


def derive(text: str, time_limit: float | None = None) -> str:
    """The shown atoms of a checked program with one answer set, between commas or spaces.

    If it derives both `p` and `-p`, it has none. All its atoms come back then, so that the
    constraint against that can name them.

    clingo cannot be interrupted while it grounds, so with a limit it runs in a child process, and
    a TimeoutError is raised at the limit.
    """
    if time_limit is not None:
        answer = _in_child(text, time_limit, "--verbose=0").split("\n")[0]
        if answer != "UNSATISFIABLE":
            return answer
    control = ground_own(text)
    with control.solve(yield_=True) as models:
        model = models.model()
        atoms = model.symbols(shown=True) if model else [a.symbol for a in control.symbolic_atoms]
        # One call into clingo prints them all, in half the time of a call for each.
        return str(clingo.Function("f", atoms))[2:-1]


def try_grounding(text: str, time_limit: float) -> None:
    """Raise TimeoutError unless the program grounds within the limit."""
    _in_child(text, time_limit, "--mode=gringo", subprocess.DEVNULL)


def _in_child(text: str, time_limit: float, option: str, output: int = subprocess.PIPE) -> str:
    command = children.python("-m", "clingo", "--warn=none", option)
    try:
        done = subprocess.run(
            command, input=text.encode(), stdout=output, stderr=subprocess.PIPE, timeout=time_limit
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if b"INTERRUPTED" in done.stderr:  # clingo catches Ctrl-C, and prints what it has so far.
        raise KeyboardInterrupt
    if done.returncode < 0 or b"ERROR" in done.stderr:
        raise InputError(
            f"clingo stopped: {done.stderr.decode(errors='replace') or 'out of memory'}"
        )
    return (done.stdout or b"").decode().replace("\r\n", "\n")


def export(
    sources: Iterable[Source],
    folder: Path,
    options: Sequence[str] = (),
    notes: str = "",
    beside: Mapping[str, str] | None = None,
) -> None:
    """Write the sources so that `python -m clingo FOLDER/*.lp` runs them.

    `notes` go in its README, and `beside` holds further files by name.
    """
    command = " ".join(["python -m clingo", *options, "*.lp"])
    texts = {"README.txt": f"Run with: {command}\n{notes}", **(beside or {})}
    texts |= files(sources)
    with replacing_folder(folder, Folder.CLINGO) as draft:
        for name, text in texts.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(text.encode())


def files(sources: Iterable[Source]) -> dict[str, str]:
    """The text of each source, under a file name that keeps them in order."""
    numbered = enumerate(screen(sources))
    return {f"{number:02}_{Path(source.name).stem}.lp": source.text for number, source in numbered}
