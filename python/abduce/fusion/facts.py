"""The facts that rules can read. Each is made only if some rule asks for it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from abduce.fusion.measure.error_scores import error_scores
from abduce.fusion.measure.evidence import Evidence, Recipe, bar, outvoted
from abduce.fusion.measure.numbers import thousandths
from abduce.fusion.shards import Measures
from abduce.program.language.analysis import Program
from abduce.program.relations import Columns, Facts, Names, find, match
from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of
from abduce.scene.parts import subset

VOCABULARY = """
    box/7 box/5 box_width/4 box_width/2 box_height/4 box_height/2 box_area/4 box_area/2
    box_aspect/4 box_aspect/2 box_centre/5 box_centre/3 overlap/3 inside/3 on_image/2 image_size/3
    region/4 region/2 foot_region/4 foot_region/2 region_share/5 region_share/3 mapped/1
    region_name/1 attribute/5 attribute_thousandths/5 image_attribute/3
    image_attribute_thousandths/3
""".split()  # noqa: SIM905
"""What `fusion.vocabulary` measures. It is named here so that it is imported only when read."""


@dataclass(frozen=True)
class Predictions:
    """Each (model, class, object) that is reported, and then each that a correction would make."""

    key: Array
    """3 × predictions: model, class and object."""
    reported: Array
    """For the reported ones, the model's surest row."""
    row: Array
    """For all, the row whose measures stand for it."""


def predictions_of(scene: Scene, evidence: Evidence) -> Predictions:
    speakers = np.flatnonzero(evidence.speaks)
    likely = np.array([scene.model, evidence.label, evidence.object])
    if np.array_equal(evidence.label, scene.label):
        return Predictions(likely.take(speakers, axis=1), speakers, speakers)
    said = np.array([scene.model, scene.label, evidence.object])
    reported = best_of(match(said[:, :0], said)[1], -scene.score)
    speaker = speakers[find(likely[:, reported], likely[:, speakers])]
    made = np.bincount(speaker[find(likely[:, reported], said[:, reported]) < 0]).nonzero()[0]
    key = np.hstack([said[:, reported], likely[:, made]])
    return Predictions(key, reported, np.append(speaker, made))


def scene_facts(
    recipe: Recipe, scene: Scene, measures: Measures, found: Predictions, rules: Program
) -> Facts:
    evidence, rows, reported = measures.evidence, found.row, found.reported

    def keys(which: Array | slice = slice(None)) -> Columns:
        model, label, number = found.key[:, which]
        return Names(model, scene.models), Names(label, scene.classes), number

    def error_score() -> Columns:
        order = rows.argsort(kind="stable")
        values = np.empty(len(rows))
        values[order] = error_scores(
            recipe.learned, subset(scene, rows[order]), found.key[1, order]
        )
        return *keys(), thousandths(values)

    def looks_like() -> Columns:
        chance = thousandths(evidence.changed[reported])
        some = np.flatnonzero(chance)
        return *keys(some), Names(evidence.likely[reported[some]], scene.classes), chance[some]

    def forged() -> Columns:
        some = np.flatnonzero(evidence.forged[reported])
        return *keys(some), Names(evidence.label[reported[some]], scene.classes)

    def outvoted_pair() -> Columns:
        share = thousandths(outvoted(measures.disagreement)) * ("abduction" not in recipe.without)
        model, label = np.nonzero(share)
        return Names(model, scene.models), Names(label, scene.classes), share[model, label]

    def measured(predicate: str) -> Columns:
        from abduce.fusion.vocabulary import Subjects, measure

        fractions = recipe.learned.fractions
        return measure(Subjects(scene, evidence, rows, keys, rules, fractions), predicate)

    fitted = [member.name for member in recipe.learned.members]
    own = rules.facts.keys() | rules.deriving.keys()
    nothing = bar(recipe.learned, measures.chances) if recipe.method == "default" else 0
    return {
        "model/1": (Names(np.arange(len(scene.models)), scene.models),),
        "fitted_model/1": lambda: (Names(np.arange(len(fitted)), fitted),),
        "class/1": (Names(np.arange(len(scene.classes)), scene.classes),),
        "object/1": lambda: (np.arange(evidence.object.max(initial=-1) + 1),),
        "nothing/1": (np.array([nothing]),),
        "detects/3": keys(slice(len(reported))),
        "score/4": lambda: (*keys(), thousandths(scene.score[rows])),
        "error_score/4": error_score,
        "doubt/4": lambda: (*keys(), thousandths(1 - evidence.probability[rows])),
        "reliability/4": lambda: (*keys(), thousandths(evidence.share[rows])),
        "evidence/4": lambda: (*keys(), evidence.weight[rows]),
        "looks_like/5": looks_like,
        "forged/4": forged,
        "outvoted_pair/3": outvoted_pair,
        # A rule file that defines one of these names keeps it for itself.
        **{p: partial(measured, p) for p in VOCABULARY if p not in own},
    }
