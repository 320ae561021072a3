"""The rule files of a format 1 folder, as today's. The folder is not changed."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abduce.fusion.model.rule_files import (
    WEIGHTS,
    file_stems,
    is_users,
    method_rules,
    shipped,
    written,
)
from abduce.fusion.reasoning.definitions import RETIRED
from abduce.program.language.passages import Passage, passages, without
from abduce.program.language.source import Source
from abduce.program.language.syntax import Statement
from abduce.program.language.terms import SCALE
from abduce.support.resources import LOGIC

log = logging.getLogger(__name__)

_FIGURES = ("usual_dispute", "usual_f1", "coverage")
_REPLACED = {
    "helper.lp": "helper.lp",
    "predictions.lp": "predictions.lp",
    "decision.lp": "decision.lp",
    "default/correction.lp": "default/correction.lp",
    "default/weighted_votes.lp": "default/attack.lp",
    "paper/highest_score.lp": "paper/highest_score.lp",
}
"""Each shipped file of format 1, and the file that has those of its rules that live on."""
_REWORDED = ("corrected/4", "never_accept/2")
"""Their rules now read a limit from policy.lp, and are otherwise the same."""


def rules_of(folder: Path, manifest: dict[str, Any], files: dict[str, Source]) -> dict[str, Source]:
    """Hand edits are carried over, and any that cannot be is named in a warning."""
    log.info(
        "%s is in format 1: it keeps its networks, and needs `abduce fit` again to have "
        "named reasons with learned weights",
        folder,
    )
    figures = {name: manifest[name] for name in _FIGURES if name in manifest}
    lines = [f"learned({name}, {round(SCALE * float(value))})." for name, value in figures.items()]
    lines += ["has_joint_network."] * bool(manifest.get("joint"))
    rules = shipped("helper") | method_rules(bool(manifest.get("boxes")))
    rules["default/networks.lp"] = Source.read(LOGIC / "format_1" / "networks.lp")
    rules |= written(
        {WEIGHTS: "\n".join(["% What `fit` learned besides the networks.", *lines, ""])}
    )

    stems = file_stems([member["name"] for member in manifest["members"]])
    errors = (f"{method}/errors_{stem}.lp" for method in ("default", "paper") for stem in stems)
    for path in sorted({*errors, *_REPLACED} - files.keys()):
        log.warning("%s is missing, so its rules count as removed", folder / "rules" / path)
    for path, successor in _REPLACED.items():
        original = Source.read(LOGIC / "format_1" / Path(path).name)
        own = files.get(path, Source(str(folder / "rules" / path), ""))
        if own.text != original.text:
            rules[successor], added = _carried(own, original, rules[successor])
            rules[path.replace(".lp", "_edits.lp")] = added
    for path, source in files.items():
        if path not in _REPLACED:
            taken = path in rules  # By a file that format 1 did not have.
            kept = _runnable(source) if taken or is_users(path) or path == "domain.lp" else source
            rules[path.replace(".lp", "_own.lp") if taken else path] = kept
    return rules


def _carried(own: Source, original: Source, successor: Source) -> tuple[Source, Source]:
    """The successor less what the user removed, and what the user added."""
    before, now = passages(original), passages(own)
    meanings = [{passage.meaning for passage in side} for side in (before, now)]
    added = [passage for passage in now if passage.meaning not in meanings[0]]
    removed, lost = [], set[str]()
    for passage in (p for p in before if p.meaning not in meanings[1] and p.first.shape.derives):
        if found := list(_counterparts(passage.first, successor)):
            removed += found
            continue
        lost |= (derived := passage.first.shape.derives)
        place = next((p.first.place for p in added if p.first.shape.derives & derived), own.name)
        _left_out(
            place, f"the change to the rule for {min(derived)}", "that rule has been redesigned"
        )
    left = [p for p in now if p not in added or p.first.shape.derives & lost]
    return without(successor, removed), _runnable(without(own, left))


def _counterparts(rule: Statement, successor: Source) -> Iterator[Passage]:
    for passage in passages(successor):
        shape = passage.first.shape
        reworded = shape.derives == rule.shape.derives and shape.reads >= rule.shape.reads
        if passage.meaning == rule.meaning or (reworded and min(shape.derives) in _REWORDED):
            yield passage


def _runnable(source: Source) -> Source:
    """Without the rules that use a predicate which is gone."""
    if not any(predicate.partition("/")[0] in source.text for predicate in RETIRED):
        return source
    found, gone = passages(source), []
    own = {p for passage in found for p in passage.first.shape.derives} - {"evidence/4"}
    for passage in found:
        shape = passage.first.shape
        if used := sorted((shape.reads | shape.derives) & RETIRED.keys() - own):
            _left_out(passage.first.place, "this rule", f"{used[0]} is gone; {RETIRED[used[0]]}")
            gone.append(passage)
    return without(source, gone)


def _left_out(place: str, what: str, cause: str) -> None:
    log.warning("warning: %s: %s cannot be carried over from format 1: %s", place, what, cause)
