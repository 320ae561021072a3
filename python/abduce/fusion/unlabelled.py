"""Fusing with no labelled data: each model's reliability comes from agreement with the others."""

from collections.abc import Mapping

from abduce.fusion.fuser import Fuser
from abduce.fusion.measure.estimate import estimate
from abduce.fusion.model.rule_files import unfitted_rules
from abduce.scene.align import align
from abduce.scene.classes import report_sections
from abduce.scene.data import ClassMap, Detections, Id, Scene


def unfitted(
    predictions: Mapping[str, Detections],
    *,
    categories: Mapping[Id, str] | None = None,
    class_map: ClassMap | None = None,
) -> Fuser:
    """A Fuser for these models, estimated from their unlabelled predictions."""
    report_sections(class_map, list(predictions))
    return from_scene(align(predictions, categories=categories, class_map=class_map))


def from_scene(scene: Scene) -> Fuser:
    learned, uncovered = estimate(scene)
    return Fuser(learned, unfitted_rules(learned.boxes, uncovered))
