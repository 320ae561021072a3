"""The rule files of a model folder: which there are, and their first text."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from abduce.fusion.model.learned import Learned
from abduce.program.language.source import Source
from abduce.program.language.terms import fact, term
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

OWN = "default/own"
"""The folder of the files that `fit --rules` was given."""
FORMER = "format_1"
"""The folders of the rules that keep a format 1 model's hand edits working."""
WEIGHTS = "default/weights.lp"
COVERAGE = "default/coverage.lp"
FITTED_FAULTS = "default/fitted_faults.lp"

_COMMON = "policy predictions decision paper/highest_score"
_DEFAULT = "faults symptoms correction attack say votes score bar"
_REASONS = {True: ("reasons_boxes", "reasons_attack"), False: ("reasons_classifiers",)}
_WITH_BOXES = "% These models give boxes, so an object may be nothing at all.\nhas_boxes.\n"


def shipped(*names: str) -> dict[str, Source]:
    return {f"{name}.lp": Source.read(LOGIC / "fusion" / f"{name}.lp") for name in names}


def written(texts: Mapping[str, str]) -> dict[str, Source]:
    return {path: Source(f"rules/{path}", text) for path, text in texts.items()}


def method_rules(boxes: bool, *reasons: str) -> dict[str, Source]:
    """The shipped files that every model has, with these files of reasons."""
    own = (f"default/{name}" for name in (*_DEFAULT.split(), *reasons))
    kind = written({"default/boxes.lp": _WITH_BOXES} if boxes else {})
    return shipped(*_COMMON.split(), *own) | kind


def unfitted_rules(boxes: bool = True, uncovered: Sequence[tuple[str, str]] = ()) -> RuleFiles:
    """For fusing with no labelled data: there is no Π_i, and the weights are shipped ones."""
    reasons = ("reasons_votes", *_REASONS[True], "unfitted_weights") * boxes
    return shipped("helper", "domain") | method_rules(boxes, *reasons) | coverage(uncovered)


def coverage(uncovered: Sequence[tuple[str, str]]) -> dict[str, Source]:
    lines = [
        "% The classes that a model is never seen to predict. Its silence on them means nothing.",
        *(fact("does_not_cover", *pair) for pair in uncovered),
    ]
    return written({COVERAGE: "\n".join([*lines, ""])})


def fitted_faults(faults: Sequence[tuple[str, str]]) -> dict[str, Source]:
    """From each model and the term of its fault."""
    lines = [
        "% The faults that `fit` found. Each is assumed to last, until a scene shows otherwise.",
        *(f"fitted_with_fault({term(model)}, {text})." for model, text in faults),
    ]
    return written({FITTED_FAULTS: "\n".join([*lines, ""])})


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
    reasons = ("reasons_votes", "reasons_fitted", *_REASONS[learned.boxes])
    texts |= {path: source.text for path, source in method_rules(learned.boxes, *reasons).items()}
    return written(texts)


def errors_from(choice: Errors) -> RuleFiles:
    comment = "% One of lvp, dk, union and intersection. `fuse --errors` overrides it."
    return written({CHOICE: f"{comment}\nerrors_from({choice}).\n"})


def file_stems(names: Sequence[str]) -> list[str]:
    """Names made safe for any file system, numbered if that makes two alike."""
    stems = [re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:60] for name in names]
    if len({stem.lower() for stem in stems}) == len(stems):
        return stems
    return [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]


def for_method(files: RuleFiles, method: str) -> dict[str, Source]:
    """Every file but those in the other method's folder."""
    other = "paper/" if method == "default" else "default/"
    return {path: files[path] for path in sorted(files) if not path.startswith(other)}


def is_context(path: str) -> bool:
    """Whether the file gives or weighs reasons other than the vote."""
    return bool(re.match(r"default/(reasons_|weights|unfitted_weights|networks)", path))


def is_users(path: str) -> bool:
    """Whether the file is neither shipped nor rendered from what was learned."""
    made = path in (WEIGHTS, COVERAGE, FITTED_FAULTS, "default/boxes.lp", "default/networks.lp")
    made |= bool(re.match(rf"(default|paper)/errors_|{KNOWLEDGE}/(?!candidates_)", path))
    made |= FORMER in path.split("/")[:-1]
    return not made and not (LOGIC / "fusion" / path).is_file()
