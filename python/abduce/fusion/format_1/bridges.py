"""Rules that give the user's rules the predicates of format 1, as `former_NAME`."""

from abduce.fusion.format_1.edits import Edits
from abduce.fusion.format_1.files import METHODS
from abduce.fusion.model.rule_files import FORMER
from abduce.program.language.source import Source
from abduce.support.resources import LOGIC

_BOTH_WAYS = {
    "nothing/1": "former_nothing",
    "bar/2": "former_bar",
    "ignored/2": "former_ignored",
    "reliability/4": "former_reliability",
}
IN_HEADS = _BOTH_WAYS | {"label/2": "former_label"}
IN_BODIES = _BOTH_WAYS | {"backs/4": "former_backs", "evidence/4": "former_backs"}


def bridges_for(edits: Edits) -> dict[str, Source]:
    """Only those that the edits need."""
    shapes = [passage.first.shape for own in edits.kept.values() for passage in own]
    derived = {p for shape in shapes for p in shape.derives}
    used = derived.union(*(shape.reads for shape in shapes))
    removed = {rule.predicate for rule in edits.removed}
    bar = bool(used & {"nothing/1", "bar/2"}) or "bar/2" in removed
    assign = bool((derived | removed) & {"assign/2", "trusted/3"})
    shares = bool(used & {"backs/4", "evidence/4", "reliability/4"})
    needed = {
        f"{FORMER}/bar.lp": bar,
        f"{FORMER}/usual_bar.lp": bar and "bar/2" not in removed,
        f"{FORMER}/ignored.lp": "ignored/2" in used - removed,
        f"{FORMER}/label.lp": "label/2" in derived,
        f"{FORMER}/assign.lp": assign,
        f"paper/{FORMER}/assign_paper.lp": assign,
        **{f"{method}/{FORMER}/shares_{method}.lp": shares for method in METHODS},
    }
    folder = LOGIC / "format_1" / "bridges"
    return {p: Source.read(folder / p.rpartition("/")[2]) for p, need in needed.items() if need}
