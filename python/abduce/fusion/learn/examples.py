"""Candidate labels in training, with the reasons that the rules give for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from abduce.fusion.measure.evidence import Recipe
from abduce.fusion.run import Run
from abduce.program.grounding.database import Database
from abduce.program.language.terms import SCALE
from abduce.program.relations import TERMS, Names, find, from_columns, places, union, write
from abduce.scene.attack import flip_labels
from abduce.scene.data import Array, Scene
from abduce.scene.matching import match
from abduce.scene.parts import targets_of
from abduce.support.errors import InputError

_HIDINGS = 2
_ATTACK_RATES = (0.3, 0.9)


@dataclass(frozen=True)
class ReasonExamples:
    """A row for each candidate that counts for or against, and an entry for each of its reasons."""

    right: Array
    vote: Array
    row: Array
    name: Array
    """The code of a term."""
    degree: Array
    importance: float = 1.0


def hypothesis(run: Run) -> Database:
    """The atoms of a run that accepts every pair that no rule bars, and is not under attack."""
    deduction = run.deduce()
    if "survives/4" in run.rules.guessed:
        raise InputError("`fit` cannot learn weights while a choice of yours settles the errors")
    pairs, level = deduction["pair/2"], deduction["epsilon/1"]
    pairs = pairs[:, find(pairs, deduction["never_accept/2"]) < 0]
    accepted = np.vstack([pairs, np.full(pairs.shape[1], level[0, 0])])
    return deduction.given({"accept_at/3": accepted, "under_attack/0": np.empty((0, 0), np.int64)})


def examples(run: Run, atoms: Database, importance: float = 1.0) -> ReasonExamples:
    scene, placing = run.scene, run.placing
    found = placing.labels(atoms, placing.corrected(atoms), "label_vote")
    matched, ignored = match(found.image, found.label, found.box, found.score, targets_of(scene))
    found = found.take(~ignored)
    keys = from_columns("label/2", (Names(found.label, scene.classes), found.object))
    plain, graded = atoms["reason/3"], atoms["reason/4"]
    if len(wrong := np.flatnonzero(graded[3] >= TERMS)):
        atom = write("reason/4", graded[:, wrong[:1]]).rstrip(".\n")
        raise InputError(f"the rules derive {atom}, but its degree must be a number")
    reasons = np.hstack([np.vstack([plain, np.full(plain.shape[1], SCALE)]), graded])
    row = find(reasons[:2], keys)
    name, degree = reasons[2:, row >= 0]
    right = matched[~ignored] >= 0
    return ReasonExamples(right, found.score, row[row >= 0], name, degree / SCALE, importance)


def with_models_hidden(run: Run, atoms: Database) -> Iterator[ReasonExamples]:
    """The same scene with some models withdrawn from each image, so that any subset is learned."""
    scene, draw = run.scene, np.random.default_rng(0)
    models, images = len(scene.models), len(scene.image_ids)
    says = atoms["vote_share/4"][:3]
    image = np.zeros(run.placing.object.max(initial=-1) + 1, np.intp)
    image[run.placing.object] = scene.image
    model = places(says[0], from_columns("model/1", [Names.each(scene.models)])[0])
    for _ in range(_HIDINGS * (models > 1)):
        rank = draw.random((models, images)).argsort(axis=0)
        hidden = (rank >= draw.integers(1, models, images))[model, image.take(says[2], mode="clip")]
        no_say = union([atoms["no_say/3"], says[:, hidden]])
        after = atoms.program.depending_on({"no_say/3"})
        yield examples(run, atoms.given({"no_say/3": no_say}, after), 1 / _HIDINGS)


def under_attack(recipe: Recipe, scene: Scene) -> Iterator[ReasonExamples]:
    """With half the models' labels flipped, and no embeddings to put them right."""
    for seed, rate in enumerate(_ATTACK_RATES):
        flipped = flip_labels(scene, rate, models=len(scene.models) // 2, seed=seed)
        atoms = hypothesis(run := Run.of(recipe, replace(flipped, embeddings={})))
        after = atoms.program.depending_on({"under_attack/0"})
        atoms = atoms.given({"under_attack/0": np.empty((0, 1), np.int64)}, after)
        yield examples(run, atoms)
        yield next(with_models_hidden(run, atoms))
