"""From an aligned scene to a run that is ready to solve: diagnose, mend and measure."""

from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from abduce.engines.problem import Solver
from abduce.fusion import shards
from abduce.fusion.diagnosing import diagnosed, with_tampering
from abduce.fusion.measure.evidence import Recipe
from abduce.fusion.model.rule_files import COVERAGE, coverage
from abduce.fusion.reasoning import Rules
from abduce.fusion.run import Run
from abduce.scene.data import Array, Scene
from abduce.support.pools import Pool

Engine = Literal["clingo", "pyreason"]


def prepared(
    recipe: Recipe,
    scene: Scene,
    objects: Array | None = None,
    pool: Pool | None = None,
    deduction: Engine = "clingo",
    solver: Solver = "asp",
) -> Run:
    diagnosis, pool = None, pool or Pool()
    if recipe.method == "default" and objects is None and "diagnosis" not in recipe.without:
        diagnosis = diagnosed(recipe, scene, solver)
        if diagnosis.scene is not scene and not recipe.learned.labelled:
            recipe = _estimated_on(diagnosis.scene, recipe)
        scene = diagnosis.scene
    measures = shards.measure(recipe, scene, objects, pool)
    if diagnosis:
        diagnosis = with_tampering(diagnosis, measures)
        recipe = replace(recipe, faults=diagnosis.terms)
    if deduction == "pyreason":
        from abduce.fusion.pyreason_run import PyReasonRun

        return PyReasonRun(recipe, scene, measures, diagnosis=diagnosis)
    if objects is not None or len(scene) <= 2 * shards.REASONING_ROWS:
        return Run(recipe, scene, measures, diagnosis=diagnosis)
    from abduce.fusion.sharded_run import run_of

    return replace(run_of(recipe, scene, measures, pool), diagnosis=diagnosis)


def _estimated_on(mended: Scene, recipe: Recipe) -> Recipe:
    """With no labels, what was estimated before the faults were mended is no guide."""
    from abduce.fusion.measure.estimate import estimate

    learned, uncovered = estimate(mended)
    gone = (member for member in recipe.learned.members if member.name not in mended.models)
    members = tuple(sorted((*learned.members, *gone), key=lambda member: member.name))
    text, rules = coverage(uncovered)[COVERAGE].text, recipe.rules
    sources = [
        replace(source, text=text) if PurePath(source.name).match(f"rules/{COVERAGE}") else source
        for source in rules.sources
    ]
    rules = rules if sources == rules.sources else Rules(sources)
    return replace(recipe, learned=replace(learned, members=members), rules=rules)
