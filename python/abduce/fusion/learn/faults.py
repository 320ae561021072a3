"""The diagnosis in `fit`: each model against the truth, before anything is learned."""

import logging
from collections.abc import Sequence

from abduce.diagnosis.faults import QUESTIONS, kind_of
from abduce.diagnosis.mending import MOVING
from abduce.diagnosis.steps import Diagnosis, diagnose
from abduce.fusion.diagnosing import guide_of
from abduce.fusion.fuser import beforehand
from abduce.fusion.model.rule_files import RuleFiles, for_method, unfitted_rules
from abduce.fusion.reasoning import Rules
from abduce.scene.data import Scene
from abduce.scene.parts import on_images, targets_of, with_models
from abduce.support.bundles import bundle

log = logging.getLogger(__name__)

_LASTING = {*QUESTIONS, "copy_of"}.difference(MOVING)
"""The kinds that go with a model, and not with one run of it."""


@bundle
class Mending:
    diagnoses: list[Diagnosis]

    @property
    def scenes(self) -> list[Scene]:
        return [diagnosis.scene for diagnosis in self.diagnoses]

    def alone(self, name: str) -> list[Scene]:
        """The model's own scenes, less the images that it is at fault on.

        A model that was left out whole is still learned, in case a later scene finds it sound.
        """
        found = []
        for diagnosis in self.diagnoses:
            for scene in (s for s in diagnosis.history[::-1] if name in s.models):
                own = with_models(scene, [name])
                part = own if own.absent is None else on_images(own, ~own.absent[0])
                found.append(own if targets_of(part).crowd.all() else part)
                break
        return found

    @property
    def lasting(self) -> list[tuple[str, str]]:
        """The faults that a model has in all of its sets."""
        found = dict.fromkeys(pair for diagnosis in self.diagnoses for pair in diagnosis.terms)
        return [
            (model, text)
            for model, text in found
            if kind_of(text) in _LASTING
            and all(
                (model, text) in d.terms for d in self.diagnoses if model in d.history[0].models
            )
        ]


def mended(scenes: Sequence[Scene], own: RuleFiles) -> Mending:
    """`own` holds the user's rule files."""
    models = tuple(sorted({name for scene in scenes for name in scene.models}))
    rules = Rules(
        for_method({**unfitted_rules(scenes[0].box is not None), **own}, "default").values()
    )
    guide = guide_of(rules, models, scenes[0].classes)
    exclusive = beforehand(rules, models, scenes[0].classes)[1]
    found = [diagnose(guide, scene, {}, exclusive, with_truth=True) for scene in scenes]
    for fault in (fault for diagnosis in found for fault in diagnosis.faults):
        log.info("%s", "\n".join(fault.lines()))
    return Mending(found)
