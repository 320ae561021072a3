"""What the user added to a format 1 folder and removed from it, and how much can be kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from abduce.fusion.format_1.files import File
from abduce.fusion.format_1.names import KNOWN, LATE
from abduce.fusion.format_1.notices import left_out, warn
from abduce.fusion.format_1.originals import SUCCESSORS, Original, original_text, originals
from abduce.program.language.passages import Passage

_TO_SCORE = "To move a score, define reason/3"
_NO_SAY = "the model now has no say there, where format 1 counted it as silent"
_LIMITS = {"corrected/4": "correction_limit", "never_accept/2": "outvoted_limit"}
_DEFINED = {
    "error/3": f"{_NO_SAY}. Define error_at/4 for that",
    "never_accept/2": _NO_SAY,
    "backs/4": f"backs/4 now adds to the vote, and not to the score. {_TO_SCORE}",
    "corrected/4": "the prediction now joins the vote for its new class, and brings no score along",
    "doubt/4": "doubt/4 now also moves the vote",
}
"""What has changed, under the default method, for a rule that defines each."""


@dataclass(frozen=True)
class Edits:
    kept: dict[File, list[Passage]]
    """Every statement that goes on running, apart from the shipped ones."""
    removed: list[Original]
    settings: dict[Passage, str]
    """The shipped rules in which only a limit was changed, each with the fact that now sets it."""


def edits_of(folder: Path, files: Sequence[File]) -> Edits:
    """Warns of each that is left out, and of each whose meaning has changed."""
    same = {f.path for f in files if f.path in SUCCESSORS and _is_original(f)}
    missing = [rule for path in SUCCESSORS if path not in same for rule in originals(path)]
    shipped = {(rule.methods, rule.passage.meaning) for rule in missing}
    present = {(f.methods, p.meaning) for f in files if f.path not in same for p in f.passages}
    added = {
        file: [p for p in file.passages if (file.methods, p.meaning) not in shipped]
        for file in files
        if file.path not in same
    }
    removed = [r for r in missing if r.predicate and (r.methods, r.passage.meaning) not in present]

    for rule in (rule for rule in removed if rule.predicate == "corrected/4"):
        changed = (
            p for own in added.values() for p in own if "corrected/4" in p.first.shape.derives
        )
        place = next((p.first.place for p in changed), str(folder / rule.path))
        warn(place, "a label that is not corrected is now scored as reported, unlike in format 1")
    settings = {}
    for rule in (r for r in list(removed) if r.predicate in _LIMITS and r.passage.first.constants):
        own = (p for file in added if file.methods == rule.methods for p in added[file])
        if (
            len(alike := [p for p in own if p.first.shape.text == rule.passage.first.shape.text])
            == 1
        ):
            settings[alike[0]] = f"set({_LIMITS[rule.predicate]}, {alike[0].first.constants[0]})."
            removed.remove(rule)

    refused = list(_impossible(added))
    for file, passage, cause in refused:
        left_out(passage.first.place, "this rule", cause)
        added[file].remove(passage)
    # Where a changed rule is left out, the shipped one stays.
    restored = {(f.methods, x) for f, passage, _ in refused for x in passage.first.shape.derives}
    removed = [rule for rule in removed if (rule.methods, rule.predicate) not in restored]
    for rule in (rule for rule in removed if rule.is_redesigned):
        what = f"the removal of the rule for backs/4 from line {rule.passage.first.line}"
        left_out(str(folder / rule.path), what, f"the vote has been redesigned. {_TO_SCORE}")
    edits = Edits(added, [rule for rule in removed if not rule.is_redesigned], settings)
    for passage, change in _changed(edits):
        warn(passage.first.place, f"this rule has changed its meaning since format 1: {change}")
    return edits


def _is_original(file: File) -> bool:
    return file.source.text == original_text(file.path).text


def _impossible(added: dict[File, list[Passage]]) -> Iterator[tuple[File, Passage, str]]:
    """The rules that would feed the vote from what now follows it.

    The user's own steps in between stay, so that no rule finds one of them false in silence.
    """
    late = {"default": _late(added, "default", LATE)}
    late["paper"] = _late(added, "paper", LATE - {"nothing/1", "bar/2"})
    for file, passages in added.items():
        for passage in passages:
            shape, causes = passage.first.shape, late[file.methods[0]]
            early = shape.derives & (KNOWN - LATE - {"ignored/2"} | {"backs/4"})
            if "evidence/4" in shape.derives:
                yield file, passage, f"evidence/4 is gone. {_TO_SCORE}"
            elif early and (read := shape.reads & causes.keys()):
                cause = f"{min(early)} is now settled before {causes[min(read)]} is known"
                yield file, passage, f"{cause}. {_TO_SCORE}; to rule out a label, dropped/2"


def _late(added: dict[File, list[Passage]], method: str, roots: frozenset[str]) -> dict[str, str]:
    """The roots and the user's predicates that follow from them, each with such a root."""
    shapes = [p.first.shape for file, own in added.items() if method in file.methods for p in own]
    late = {root: root for root in roots}
    while more := {
        predicate: late[min(shape.reads & late.keys())]
        for shape in shapes
        if shape.reads & late.keys()
        for predicate in shape.derives - KNOWN - late.keys()
    }:
        late |= more
    return late


def _changed(edits: Edits) -> Iterator[tuple[Passage, str]]:
    own_bar = any(rule.predicate == "bar/2" for rule in edits.removed)
    for file, passages in edits.kept.items():
        late = _late(edits.kept, file.methods[0], LATE) if passages else {}
        for passage in passages:
            shape, default = passage.first.shape, "default" in file.methods
            if default and passage not in edits.settings:
                yield from ((passage, _DEFINED[p]) for p in sorted(shape.derives & _DEFINED.keys()))
            if shape.kind in ("constraint", "objective") and shape.reads & late.keys():
                yield passage, "it now gives up labels, not models. Constrain accept/2 for that"
            if "evidence/4" in shape.reads:
                yield passage, "evidence/4 is a model's part of the score only where it is trusted"
            if default and "bar/2" in shape.derives and _counts_ignored(passage):
                yield passage, "scores now allow for ignored models, so the bar need not drop"
            if "nothing/1" in shape.derives or ("bar/2" in shape.derives and not own_bar):
                warn(
                    passage.first.place,
                    "as in format 1, this can only lower a bar. To raise one, give it in --rules",
                )


def _counts_ignored(passage: Passage) -> bool:
    """Whether the number of ignored models reaches the rule's head, or may."""
    shape = passage.first.shape
    counting = [x for x in shape.body if any(y.atom and y.atom.name == "ignored" for y in x.walk())]
    for literal in counting:
        others = {name for term in shape.terms_without(literal) for name in term.variables}
        if not literal.equated or not others.isdisjoint(literal.equated):
            return True
    return False
