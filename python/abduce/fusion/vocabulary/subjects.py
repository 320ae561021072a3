"""What facts are about: predictions and objects, each with its image and box."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from abduce.fusion.measure.boxes import mean_boxes, pull
from abduce.fusion.measure.evidence import RowEvidence
from abduce.program.language.analysis import Program
from abduce.program.relations import Columns, Names, code, name_of
from abduce.scene.data import Array, Id, Scene
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

log = logging.getLogger(__name__)

_TOLD: WeakKeyDictionary[Program, set[str]] = WeakKeyDictionary()


@bundle
class Boxed:
    """Predictions or objects, a row each."""

    keys: Callable[[Array | slice], Columns]
    """The first arguments of a fact about these rows: Model, Class, Object, or just Object."""
    image: Array
    box: Array


@bundle
class Subjects:
    scene: Scene
    evidence: RowEvidence
    rows: Array
    """For each prediction, the row of the scene that stands for it."""
    keys: Callable[[Array | slice], Columns]
    rules: Program
    fractions: bool
    """Whether boxes are in fractions of the image."""

    @cached_property
    def object_image(self) -> Array:
        image = np.zeros(self.evidence.object.max(initial=-1) + 1, np.intp)
        image[self.evidence.object] = self.scene.image
        return image

    def predictions(self, predicate: str) -> Boxed:
        return Boxed(self.keys, self.scene.image[self.rows], self._box(predicate)[self.rows])

    def objects(self, predicate: str) -> Boxed:
        """An object's box is the mean of all its boxes, the surer ones weighing more."""
        evidence, numbers = self.evidence, np.arange(len(self.object_image))
        weight = pull(self.scene.score, evidence.share)
        box = mean_boxes(self._box(predicate), evidence.object, weight, len(numbers))
        return Boxed(lambda rows: (numbers[rows],), self.object_image, box)

    def _box(self, predicate: str) -> Array:
        if self.scene.box is None and len(self.scene):
            raise self.refusal(predicate, "these predictions have no boxes")
        return np.empty((0, 4)) if self.scene.box is None else self.scene.box

    def asked_for(self, predicate: str, place: int) -> tuple[set[str], bool]:
        """The names that rules write as this argument, and whether some rule leaves it open."""
        slots = [
            (rule, atom.arguments[place])
            for rule in self.rules.rules
            for atom in rule.shape.atoms
            if atom.predicate == predicate
        ]
        named = [name_of(code(rule.fill(slot))) for rule, slot in slots if slot.is_constant]
        return set(named), len(named) < len(slots) or not slots

    def refusal(self, predicate: str, cause: str) -> InputError:
        return InputError(self._about(predicate, cause))

    def warn(self, predicate: str, cause: str) -> None:
        """Once for these rules, and not for every frame."""
        told, message = _TOLD.setdefault(self.rules, set()), self._about(predicate, cause)
        if message not in told:
            told.add(message)
            log.warning("warning: %s", message)

    def _about(self, predicate: str, cause: str) -> str:
        readers = (rule for rule in self.rules.rules if predicate in rule.shape.reads)
        place = next((f"{rule.place}: " for rule in readers), "")
        return f"{place}the rule reads {predicate}, but {cause}"


Measure = Callable[[Subjects, str], Columns]
"""Gives the facts of the predicate that it is called with."""


def for_both(
    name: str, values: int, measure: Callable[[Subjects, Boxed, str], Columns]
) -> dict[str, Measure]:
    """One measure as a predicate of (Model, Class, Object) and as one of Object alone."""
    return {
        f"{name}/{3 + values}": lambda s, p: measure(s, s.predictions(p), p),
        f"{name}/{1 + values}": lambda s, p: measure(s, s.objects(p), p),
    }


def terms(index: Array, values: Sequence[Id]) -> Names:
    """A column in which text is a string and an integer a number."""
    return Names(index, cast(Sequence[str], values))


def whole(values: Array) -> Array:
    """Rounded. What is too large for clingo stays too large, and is refused when it is read."""
    return np.rint(np.clip(values, -(2.0**62), 2.0**62)).astype(np.int64)
