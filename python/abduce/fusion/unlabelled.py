"""Fusing with no labelled data: each model's reliability comes from agreement with the others."""

from collections.abc import Mapping

import numpy as np

from abduce.align import align
from abduce.data import ClassMap, Detections, Id, Scene
from abduce.fusion.fuser import Fuser
from abduce.fusion.learned import Learned, Member
from abduce.fusion.rule_files import unlearned_rules
from abduce.matching import in_fractions


def unfitted(
    predictions: Mapping[str, Detections],
    *,
    categories: Mapping[Id, str] | None = None,
    class_map: ClassMap | None = None,
) -> Fuser:
    """A Fuser for these models, estimated from their unlabelled predictions."""
    return from_scene(align(predictions, categories=categories, class_map=class_map))


def from_scene(scene: Scene) -> Fuser:
    at_its_word = np.append([1.0, 0, 0], np.zeros(len(scene.classes)))
    members = tuple(Member(name, (), at_its_word) for name in scene.models)
    learned = Learned(
        scene.classes, scene.category_ids, scene.box is not None, members, in_fractions(scene.box)
    )
    return Fuser(learned, unlearned_rules())
