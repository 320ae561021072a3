"""Warnings about fusion rules that are valid, but unlikely to do what their author meant."""

import logging
import re
from collections.abc import Collection, Iterator
from pathlib import PurePath

from abduce.diagnosis import guide
from abduce.fusion.reasoning.definitions import reason_names, weighed_names
from abduce.fusion.reasoning.rules import RESULTS, Rules
from abduce.program.grounding.database import Database
from abduce.program.language import lint
from abduce.program.language.source import STRING
from abduce.program.language.syntax import Shape
from abduce.program.relations import text_of
from abduce.support.resources import LOGIC

# Where a rule file may bring in a new name.
_MODELS = (("predicts/3", 0), ("model/1", 0))
_CLASSES = (("predicts/3", 1), ("class/1", 0), ("is_a/2", 1))
_MOST_WARNINGS = 10
_NAME = re.compile(rf"{STRING}|\b[a-z]\w*\b(?!\()")

log = logging.getLogger(__name__)


def slips(
    rules: Rules, supplied: Collection[str], models: Collection[str], classes: Collection[str]
) -> list[str]:
    """Given the predicates that Python supplies, and the names as terms."""
    wanted = (*RESULTS, "silent/3", "outdated/3", "accept/2", "trusted/3", *guide.RESULTS)
    found = [*lint.unknown_predicates(rules, {*supplied, "epsilon/1", "budget/2"}, wanted)]
    for kind, known, makers in (("model", models, _MODELS), ("class", classes, _CLASSES)):
        if known or "predicts/3" in rules.facts:
            found += lint.unknown_names(rules, kind, makers[0], known, makers)
    if "detects/3" in supplied and "label_score/3" not in rules.deriving:
        found.append("no rule derives label_score/3, so there will be no labels: see decision.lp")
    if "weight_in_force/2" in rules.deriving:
        found += [*_misspelt_in_weights(rules, {*models, *classes}), *_weightless(rules)]
    if "no_say/3" in rules.deriving:
        found += (
            f"{rule.place}: the model's silence still counts on an image where it predicts nothing."
            " To withdraw it there too, derive no_say(Model, C, O) for each candidate_label(C, O)"
            for rule in rules.deriving.get("error/3", ())
            if _flags_whole_images(rule.shape)
        )
    return found


def warn_once(rules: Rules, atoms: Database) -> None:
    if rules.warned:
        return
    rules.warned = True
    models, fitted, classes = (
        set(map(text_of, atoms.stated(predicate)[0].tolist()))
        for predicate in ("model/1", "fitted_model/1", "class/1")
    )
    warnings = slips(rules, atoms.facts, models | fitted, classes)
    for warning in warnings[:_MOST_WARNINGS]:
        log.warning("warning: %s", warning)
    if len(warnings) > _MOST_WARNINGS:
        log.warning("there are more warnings: `abduce check` lists them all")


def _flags_whole_images(shape: Shape) -> bool:
    """Whether it flags predictions by their image alone."""
    if shape.head is None or not shape.head.arguments[1].is_variable:
        return False
    own = set(shape.head.arguments[1:])
    read = {x.atom and x.atom.predicate for x in shape.body if not own.isdisjoint(x.variables)}
    return read in ({"predicts/3", "on_image/2"}, {"detects/3", "on_image/2"})


def _misspelt_in_weights(rules: Rules, names: Collection[str]) -> Iterator[str]:
    """The arguments of weighed reasons that are nearly a model's name or a class's."""
    stated = rules.facts["weight/2"][0].tolist() if "weight/2" in rules.facts else []
    reasons = set(map(text_of, stated))
    for rule in rules.deriving.get("weight/2", ()):
        reasons.update(rule.fill(head.arguments[0]) for head in rule.shape.heads)
    makers = [rule for p in ("reason/3", "reason/4") for rule in rules.deriving.get(p, ())]
    for reason in sorted(reasons):
        for text in _NAME.findall(reason.partition("(")[2]):
            is_known = text in names or any(f"({text})" in rule.text for rule in makers)
            if not is_known and (hint := lint.hint_at(text, names)):
                place = lint.last_mention(rules, text)
                yield f"{place}: in the weight of {reason}, {text} is no class or model{hint}"


def _weightless(rules: Rules) -> Iterator[str]:
    """Reasons with no weight that were added to a model's shipped files."""
    weighed = weighed_names(rules, "weight", "learned_weight", "prior_weight")
    for rule, name in reason_names(rules):
        if not (rule and name and weighed.isdisjoint({name, None})):
            continue
        path = PurePath(rule.source)
        shipped = LOGIC / "fusion" / "default" / path.name
        if path.parent.name != "default" or not shipped.is_file():
            continue
        if name not in shipped.read_text("utf-8"):
            yield f"{rule.place}: the reason {name} has no weight, and so no effect"
