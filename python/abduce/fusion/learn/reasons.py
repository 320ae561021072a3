"""Running the rules on the labelled scenes, to learn their weights and the usual figures."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abduce.fusion.fuser import Fuser
from abduce.fusion.learn import examples as drawing
from abduce.fusion.learn.examples import ReasonExamples
from abduce.fusion.learn.weights import Worth, learn_weights
from abduce.fusion.measure.disagreement import dispute
from abduce.fusion.model.rule_files import OWN, WEIGHTS, RuleFiles, file_stems, written
from abduce.fusion.reasoning.definitions import check_values, reason_names, word_of
from abduce.fusion.run import Run
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.language.render import render
from abduce.program.language.source import Source
from abduce.program.language.terms import SCALE
from abduce.program.relations import text_of
from abduce.scene.data import Scene
from abduce.scene.parts import targets_of
from abduce.support.progress import progress

log = logging.getLogger(__name__)

FEWEST_SHARED = 100
"""With fewer true objects on images that all the models saw, the usual figures stand."""
_MOST_TOLD = 12
_MOST_REFITS = 30


def kept_files(sources: Sequence[Source]) -> RuleFiles:
    """The user's rule files, and any that they include, as the model keeps them."""
    screened = Program(sources).sources  # Mistakes are found now, before any work is done.
    stems = file_stems([Path(source.name).stem for source in screened])
    return {f"{OWN}/{stem}.lp": source for stem, source in zip(stems, screened, strict=True)}


def are_shared(scenes: Sequence[Scene]) -> list[Scene]:
    """The scenes that every model saw, if there are several models and enough objects."""
    models = len({name for scene in scenes for name in scene.models})
    shared = [scene for scene in scenes if len(scene.models) == models > 1]
    return shared if sum(map(_objects, shared)) >= FEWEST_SHARED else []


def learn_reasons(fuser: Fuser, scenes: Sequence[Scene], usual_f1: float) -> Fuser:
    """The Fuser with a weight for each reason. `usual_f1` is that of the models on their own."""
    # With the thresholds' errors alone, so that `--errors lvp` is a fit without conditions.
    recipe, shared = fuser.using("lvp").recipe(), are_shared(scenes)
    fuser.check(recipe.rules, "default", ())
    parts, together, tallies = [], [], []
    for scene in progress(scenes, "trying the reasons"):
        atoms = drawing.hypothesis(run := Run.of(recipe, scene))
        parts += [own := drawing.examples(run, atoms), *drawing.with_models_hidden(run, atoms)]
        if any(scene is other for other in shared):
            together.append(own)
            tallies.append(run.measures.disagreement)
    stated = _weights(atoms, "weight/2")
    priors = _weights(atoms, "prior_weight/2") | stated
    worths = learn_weights(parts, priors, stated)
    own_words = sorted(_own_words(fuser, recipe.rules, worths))
    shifts = {
        word: _shifts(parts, priors, stated, worths, word) for word in own_words[:_MOST_REFITS]
    }

    settings, attack_shifts = {"usual_f1": usual_f1}, {}
    if shared and fuser.learned.boxes:
        settings = _reach(together, sum(map(_objects, shared)))
        settings["usual_dispute"] = dispute(np.sum(tallies, axis=0))
    if shared and fuser.learned.boxes and len(fuser.learned.classes) > 1:
        calm = {worth.name: worth.weight for worth in worths}
        attacked = [part for scene in shared for part in drawing.under_attack(recipe, scene)]
        fixed = {*stated, *(name for name in calm if word_of(name) in own_words)}
        again = learn_weights(attacked, priors | calm, fixed)
        attack_shifts = {w.name: w.weight - calm[w.name] for w in again if w.name in calm}
        worths += [worth for worth in again if worth.name not in calm]
    _tell(fuser, recipe.rules, worths, stated, own_words)
    text = render(
        "asp/weights.lp.j2",
        settings={name: round(SCALE * value) for name, value in settings.items()},
        shifts=attack_shifts,
        reasons=sorted(worths, key=lambda worth: ("(" in worth.name, worth.name)),
    )
    return Fuser(replace(fuser.learned, shifts=shifts), {**fuser.files, **written({WEIGHTS: text})})


def _objects(scene: Scene) -> int:
    return int((~targets_of(scene).crowd).sum())


def _weights(atoms: Database, predicate: str) -> dict[str, int]:
    check_values(atoms, ["weight/2"])
    return {text_of(name): weight for name, weight in atoms[predicate].T.tolist()}


def _own_words(fuser: Fuser, rules: Program, worths: Sequence[Worth]) -> set[str]:
    """The names, without their arguments, of the weighed reasons that no shipped rule gives."""
    own = {source.name for source in fuser.own_files()}
    shipped = {name for rule, name in reason_names(rules) if rule and rule.source not in own}
    return {word_of(worth.name) for worth in worths} - shipped


def _shifts(
    parts: Sequence[ReasonExamples],
    priors: dict[str, int],
    stated: dict[str, int],
    worths: Sequence[Worth],
    word: str,
) -> dict[str, int]:
    """The other weights have adapted to a reason, so a fair account of it needs them without it."""
    gone = {worth.name: 0 for worth in worths if word_of(worth.name) == word}
    learned = {worth.name: worth.weight for worth in worths}
    again = learn_weights(parts, priors | gone, {*stated, *gone})
    return {w.name: shift for w in again if (shift := w.weight - learned[w.name])}


def _reach(parts: Sequence[ReasonExamples], objects: int) -> dict[str, float]:
    """The share of true objects that have a right candidate, and the best F1 of the plain vote."""
    right, vote = (np.concatenate([getattr(p, name) for p in parts]) for name in ("right", "vote"))
    hits = np.cumsum(right[np.argsort(-vote, kind="stable")])
    f1 = 2 * hits / (np.arange(1, len(hits) + 1) + objects)
    return {"usual_f1": f1.max(initial=0), "coverage": max(right.sum() / objects, 0.01)}


def _tell(
    fuser: Fuser,
    rules: Program,
    worths: Sequence[Worth],
    stated: dict[str, int],
    words: Sequence[str],
) -> None:
    """What the user's own reasons are worth."""
    own = {source.name for source in fuser.own_files()}
    names = {name for rule, name in reason_names(rules) if rule and name and rule.source in own}
    found = [worth for worth in worths if word_of(worth.name) in words]
    for worth in sorted(found, key=lambda worth: -abs(worth.weight))[:_MOST_TOLD]:
        log.info(
            "reason %s: weight %d, which multiplies the odds by %.3g; "
            "it holds for %d right and %d wrong candidates",
            *(worth.name, worth.weight, np.exp(worth.weight / SCALE), worth.right, worth.wrong),
        )
    if len(found) > _MOST_TOLD:
        log.info("%d more of your reasons are in rules/%s", len(found) - _MOST_TOLD, WEIGHTS)
    for name, weight in stated.items():
        log.info("reason %s: weight %d, as you stated", name, weight)
    weighed = {*map(word_of, stated), *(word_of(worth.name) for worth in worths)}
    for name in sorted(names - weighed):
        log.warning("warning: the reason %s never holds in training, so it has no weight", name)
