"""The rule files of a format 1 folder, as today's. The folder is not changed."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abduce.fusion.format_1.bridges import IN_BODIES, IN_HEADS, bridges_for
from abduce.fusion.format_1.edits import Edits, edits_of
from abduce.fusion.format_1.files import METHODS, File, files_run, free_path
from abduce.fusion.format_1.names import FIXED, taken_constants, taken_predicates
from abduce.fusion.format_1.notices import warn
from abduce.fusion.format_1.originals import SUCCESSORS
from abduce.fusion.format_1.renaming import renamed
from abduce.fusion.model.rule_files import (
    FORMER,
    KNOWLEDGE,
    WEIGHTS,
    file_stems,
    is_context,
    is_users,
    method_rules,
    shipped,
    written,
)
from abduce.program.language.passages import without
from abduce.program.language.source import Source, code_of
from abduce.program.language.terms import SCALE
from abduce.support.errors import InputError
from abduce.support.resources import LOGIC

log = logging.getLogger(__name__)

_FIGURES = ("usual_dispute", "usual_f1", "coverage")


def rules_of(folder: Path, manifest: dict[str, Any], files: dict[str, Source]) -> dict[str, Source]:
    """Hand edits are carried over, and any that cannot be is named in a warning."""
    if not files:
        raise InputError(f"{folder / 'rules'}: has no rule files; fit the model again")
    log.info(
        "%s is in format 1: it keeps its networks, and needs `abduce fit` again to have "
        "named reasons with learned weights",
        folder,
    )
    stems = file_stems([member["name"] for member in manifest["members"]])
    fitted = {"domain.lp", *(f"{method}/errors_{stem}.lp" for method in METHODS for stem in stems)}
    for path in sorted({*fitted, *SUCCESSORS} - files.keys()):
        warn(
            str(folder / "rules" / path), "is missing: its rules run only if another file has them"
        )

    edits = edits_of(folder / "rules", files_run(files))
    rules = _todays_rules(manifest) | bridges_for(edits)
    gone = [found for rule in edits.removed if (found := rule.successor())]
    for path in {path for path, _ in gone}:
        rules[path] = without(rules[path], [passage for own, passage in gone if own == path])
    for file, source in _reworded(edits):
        if file.path in fitted or file.path.startswith(f"{KNOWLEDGE}/"):
            rules[file.path] = source
        elif code_of(source.text).strip():
            rules[free_path(_path_of(file, edits), rules)] = source
    return rules


def _todays_rules(manifest: dict[str, Any]) -> dict[str, Source]:
    figures = {name: manifest[name] for name in _FIGURES if name in manifest}
    lines = [f"learned({name}, {round(SCALE * float(value))})." for name, value in figures.items()]
    lines += ["has_joint_network."] * bool(manifest.get("joint"))
    rules = shipped("helper") | method_rules(bool(manifest.get("boxes")))
    rules["default/networks.lp"] = Source.read(LOGIC / "format_1" / "networks.lp")
    return rules | written(
        {WEIGHTS: "\n".join(["% What `fit` learned besides the networks.", *lines, ""])}
    )


def _reworded(edits: Edits) -> Iterator[tuple[File, Source]]:
    """Each file with only the statements that are kept, on their lines and in today's words."""
    statements = [s for own in edits.kept.values() for passage in own for s in passage.statements]
    taken, constants = taken_predicates(statements), taken_constants(statements)
    for file, kept in edits.kept.items():
        text = file.source.text
        for passage in reversed(file.passages):
            shape, own = passage.first.shape, text[passage.start : passage.end]
            heads, reads = IN_HEADS | taken, IN_BODIES | taken
            if "trusted/3" in shape.derives:  # An export's decision cannot read the open choice.
                reads["accept_at/3"] = "relies_on"
            if passage not in kept or passage in edits.settings:
                own = edits.settings.get(passage, "") + "\n" * own.count("\n")
            elif constants or {*shape.derives, *shape.reads, shape.name} & {*heads, *reads}:
                # The passage of a #minimize or #maximize is one of its elements.
                bare = shape.kind == "objective" and not own.startswith(":~")
                before, after = ("#minimize { ", " }.") if bare else ("", "")
                own = renamed(before + own + after, heads, reads, constants)
                own = own.removeprefix(before).removesuffix(after)
            text = text[: passage.start] + own + text[passage.end :]
        yield file, Source(file.source.name, text)


def _path_of(file: File, edits: Edits) -> str:
    """One that marks it as the user's, unless it defines what such a file no longer may."""
    folder = f"{file.methods[0]}/" if len(file.methods) == 1 else ""
    name = file.path.rpartition("/")[2]
    fixed = FIXED | {"nothing/1", "bar/2", "ignored/2", "reliability/4"}  # Bridges define these.
    if any(passage.first.shape.derives & fixed for passage in edits.kept[file]):
        return f"{folder}{FORMER}/{name}"
    if file.path in SUCCESSORS:
        return file.path.removesuffix(".lp") + "_edits.lp"
    return file.path if is_users(file.path) and not is_context(file.path) else f"{folder}own_{name}"
