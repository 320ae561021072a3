"""A scene with its measures, and the facts that those make."""

from dataclasses import field
from functools import cached_property

from abduce.diagnosis.steps import Diagnosis
from abduce.fusion.facts import Predictions, SceneFacts, predictions_of
from abduce.fusion.labels import Placing
from abduce.fusion.measure.boxes import pull
from abduce.fusion.measure.evidence import Recipe
from abduce.fusion.shards import Measures
from abduce.program.relations import Facts
from abduce.scene.data import Scene
from abduce.support.bundles import bundle


@bundle
class MeasuredScene:
    recipe: Recipe
    scene: Scene
    measures: Measures
    diagnosis: Diagnosis | None = field(default=None, kw_only=True)
    """`scene` is as this has mended it."""

    @cached_property
    def predictions(self) -> Predictions:
        return predictions_of(self.scene, self.measures.evidence)

    @cached_property
    def facts(self) -> Facts:
        return SceneFacts(self.recipe, self.scene, self.measures, self.predictions).all()

    @cached_property
    def placing(self) -> Placing:
        scene, evidence = self.scene, self.measures.evidence
        return Placing(
            models=scene.models,
            classes=scene.classes,
            category_ids=scene.category_ids,
            image_ids=scene.image_ids,
            model=scene.model,
            image=scene.image,
            label=scene.label,
            object=evidence.object,
            box=scene.box,
            pull=pull(scene.score, evidence.share),
            merging="box merging" not in self.recipe.without,
        )
