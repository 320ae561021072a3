"""The rule files of a model folder: which there are, and their first text."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from abduce.fusion.model.learned import Learned
from abduce.program.language.source import Source
from abduce.support.resources import LOGIC

if TYPE_CHECKING:
    from abduce.fusion.learn.edr import PairRules

RuleFiles = Mapping[str, Source]
"""By path under `rules/`. Those in `default/` and `paper/` serve that method alone."""

Errors = Literal["lvp", "dk", "union", "intersection"]
"""Whose errors count: the learned thresholds', the picked conditions', either's or both's."""

KNOWLEDGE = "dk"
"""The folder of the candidate conditions and of what was picked from them."""
CHOICE = f"{KNOWLEDGE}/errors_from.lp"

_AS_SHIPPED = (
    "predictions.lp",
    "decision.lp",
    "default/correction.lp",
    "default/weighted_votes.lp",
    "paper/highest_score.lp",
)


def shipped_rules(paths: Sequence[str] = _AS_SHIPPED) -> dict[str, Source]:
    return {path: Source.read(LOGIC / "fusion" / path.rpartition("/")[2]) for path in paths}


def unlearned_rules() -> RuleFiles:
    """The same rules without any Π_i, for fusing with no labelled data."""
    return shipped_rules(("helper.lp", "domain.lp", *_AS_SHIPPED))


def render_rules(
    learned: Learned, rules: Sequence[Mapping[str, Sequence["PairRules"]]], combined: bool = False
) -> RuleFiles:
    """`rules` holds each member's thresholds, by the measure that they test.

    When they are to be `combined` with conditions, they define lvp_error/4 and not error_at/4.
    """
    from abduce.program.language.render import render

    texts = {
        "helper.lp": render("asp/helper.lp.j2"),
        "domain.lp": render("asp/domain.lp.j2", classes=learned.classes),
    }
    stems = file_stems([member.name for member in learned.members])
    for member, stem, own in zip(learned.members, stems, rules, strict=True):
        for method, measure, epsilon in (
            ("default", "doubt", learned.epsilon),
            ("paper", "error_score", learned.paper_epsilon),
        ):
            texts[f"{method}/errors_{stem}.lp"] = render(
                "asp/errors.lp.j2",
                model=member.name,
                head="lvp_error" if combined else "error_at",
                measure=measure,
                pairs=own[measure],
                epsilon=epsilon,
            )
    texts |= {path: source.text for path, source in shipped_rules().items()}
    return {path: Source(f"rules/{path}", text) for path, text in texts.items()}


def errors_from(choice: Errors) -> RuleFiles:
    comment = "% One of lvp, dk, union and intersection. `fuse --errors` overrides it."
    return {CHOICE: Source(f"rules/{CHOICE}", f"{comment}\nerrors_from({choice}).\n")}


def file_stems(names: Sequence[str]) -> list[str]:
    """Names made safe for any file system, numbered if that makes two alike."""
    stems = [re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:60] for name in names]
    if len({stem.lower() for stem in stems}) == len(stems):
        return stems
    return [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]


def for_method(files: RuleFiles, method: str) -> list[Source]:
    folders = ("", method, KNOWLEDGE)
    return [files[path] for path in sorted(files) if path.rpartition("/")[0] in folders]
