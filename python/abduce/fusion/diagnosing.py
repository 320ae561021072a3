"""The diagnosis of a run: its rules before the scene is measured, and its last step after."""

from functools import lru_cache

import numpy as np

from abduce.diagnosis.guide import Guide
from abduce.diagnosis.steps import Diagnosis, diagnose
from abduce.engines.problem import Solver
from abduce.fusion.facts import MEASURED
from abduce.fusion.measure.disagreement import dispute
from abduce.fusion.measure.evidence import Recipe
from abduce.fusion.shards import Measures
from abduce.fusion.vocabulary import VOCABULARY
from abduce.program.language.analysis import Program
from abduce.program.language.terms import SCALE, term
from abduce.scene.data import Scene

_SPARE_VOTES = 100
"""Added to a model's sure votes, so that a few that are overruled prove nothing."""


@lru_cache(maxsize=16)
def guide_of(rules: Program, models: tuple[str, ...], classes: tuple[str, ...]) -> Guide:
    late = {*MEASURED, *VOCABULARY, "looks_like/5", "forged/4", "outvoted_pair/3", *rules.guessed}
    return Guide(rules, models, classes, late)


def diagnosed(
    recipe: Recipe, scene: Scene, solver: Solver = "asp", with_truth: bool = False
) -> Diagnosis:
    members = recipe.learned.members
    guide = guide_of(recipe.rules, tuple(member.name for member in members), recipe.learned.classes)
    habits = {member.name: member.habits for member in members if member.habits}
    return diagnose(guide, scene, habits, recipe.exclusive, solver, with_truth)


def with_tampering(diagnosis: Diagnosis, measures: Measures) -> Diagnosis:
    """The signs of tampering are those that are left in the mended scene."""
    scene, size = diagnosis.scene, len(diagnosis.scene.models)
    if len(scene.image_ids) < diagnosis.guide.fewest_images:
        return diagnosis
    corrected = np.bincount(scene.model[measures.evidence.label != scene.label], None, size)
    rows = np.diff(scene.model.searchsorted(np.arange(size + 1)))
    sure, outvoted = measures.disagreement[:2].sum(axis=2)
    share = SCALE * outvoted // (sure + _SPARE_VOTES)
    counts = np.array([corrected, share, rows]).T.tolist()
    tallies = {
        "tampering_signs/4": [(term(m), *own) for m, own in zip(scene.models, counts, strict=True)],
        "disputed_share/1": [(round(SCALE * dispute(measures.disagreement)),)],
    }
    evidence = {
        (model, "tampered"): f"{corrected[model]:,} of its labels contradict their embeddings, and "
        * bool(corrected[model])
        + f"{outvoted[model]:,} of its {sure[model]:,} sure labels are overruled"
        for model in range(size)
    }
    return diagnosis.with_tallies(tallies, evidence)
