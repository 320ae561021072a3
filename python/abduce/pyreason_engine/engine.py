"""Writing a translated program as PyReason's files, and running it in a child process."""

import csv
import importlib.util
import json
import logging
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language.render import render
from abduce.pyreason_engine import run
from abduce.pyreason_engine.patterns import refusal
from abduce.pyreason_engine.translation import analyse, rules_behind, translate
from abduce.support import children
from abduce.support.errors import InputError, require
from abduce.support.outputs import Folder, replacing_folder

ERRORS = ("predicts/3", "error/3", "error_at/4")
"""What Π_i derives before any pair is accepted."""
ALL = (*ERRORS, "assign/2", "conflict/4")
_NAMES = "names.json"

D = TypeVar("D", bound=Database)

log = logging.getLogger(__name__)


def deduce(deduction: D) -> D:
    """A deduction whose predictions and errors are PyReason's, for any solver to go on from."""
    analyse(deduction, ALL)  # Refuse a rule of Π_helper or Π_dom before the wait, too.
    program = deduction.program
    for rule in program.rules:
        if rule.shape.derives.intersection(ERRORS) and rule.shape.reads & program.guessed:
            raise refusal(rule, "It needs the hypothesis, which is chosen after deduction")
    (derived,) = derive([deduction], ERRORS)
    return deduction.knowing(derived)


def derive(
    programs: Sequence[Database], targets: Collection[str] = ALL
) -> list[dict[str, relations.Table]]:
    """PyReason's atoms for each program, from one child process.

    `assign` and `conflict` need a hypothesis, as `Reasoning.atoms` has.
    """
    if importlib.util.find_spec("pyreason") is None:  # Importing it here would take seconds.
        require("pyreason", "pyreason")
    with tempfile.TemporaryDirectory(prefix="abduce-") as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(programs))]
        for atoms, folder in zip(programs, folders, strict=True):
            folder.mkdir()
            _write(atoms, targets, folder)
        _run(folders)
        return [_derived(folder, targets) for folder in folders]


def export(atoms: Database, folder: Path) -> None:
    """Write Π_i, Π_helper, Π_dom and the facts under one hypothesis, with a script to run them."""
    with replacing_folder(folder, Folder.PYREASON) as draft:
        _write(atoms, ALL, draft)


def confirm(atoms: Database) -> None:
    """Run the whole program under the hypothesis, and make sure that PyReason's atoms are these."""
    (derived,) = derive([atoms])
    for predicate, own in derived.items():
        sides = {"PyReason": own, "clingo": atoms[predicate]}
        for (engine, table), other in zip(sides.items(), reversed(sides.values()), strict=True):
            if (alone := table[:, relations.match(table, other)[0] < 0]).size:
                raise RuntimeError(
                    f"only {engine} derives {relations.write(predicate, alone[:, :1])}"
                )


def _derived(folder: Path, targets: Collection[str]) -> dict[str, relations.Table]:
    found = relations.read((folder / "derived.lp").read_bytes().decode().replace("\n", " "))
    return {predicate: found.get(predicate, relations.empty(predicate)) for predicate in targets}


def _write(atoms: Database, targets: Collection[str], folder: Path) -> None:
    translation = translate(atoms, targets)
    remaining = dict(translation.rules)
    (folder / "rules").mkdir()
    for name, derived in (("errors", ERRORS), ("helper", ["assign/2"]), ("domain", ALL)):
        own = [rule for rule in rules_behind(atoms.program, derived) if rule in remaining]
        sections = [(_comment(str(rule)), remaining.pop(rule)) for rule in own]
        text = render(f"pyreason/{name}.txt.j2", sections=sections)
        (folder / "rules" / f"{name}.txt").write_text(text, encoding="utf-8")
    text = render("pyreason/steps.txt.j2", steps=translation.steps)
    (folder / "rules" / "steps.txt").write_text(text, encoding="utf-8")

    facts = [f"is-object({node})" for node in translation.objects] if translation.steps else []
    for first, second in translation.edges:
        facts += [f"comes-before({first},{second})", f"comes-after({second},{first})"]
    with (folder / "facts.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([fact] for fact in (*facts, *translation.facts))
    names = {"format": run.FORMAT, "labels": translation.shown, "nodes": translation.objects}
    (folder / _NAMES).write_text(json.dumps(names, indent=0), encoding="utf-8")
    shutil.copyfile(run.__file__, folder / "run.py")


def _comment(text: str) -> str:
    """On one line and in ASCII, since PyReason reads rule files in the system's encoding."""
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in text)


def _run(folders: Sequence[Path]) -> None:
    log.info("running PyReason (once after installing, it compiles for over ten minutes)")
    command = children.python(run.__file__, "--no-trace", *map(str, folders))
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(f"PyReason stopped: {cause}")
