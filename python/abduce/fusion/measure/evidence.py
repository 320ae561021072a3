"""All the measures of a scene's rows, in two passes.

Images are independent within a pass. Each pass counts something (tampering, disputes) in integers,
and what follows needs only the sum of those counts, so a scene can be measured in shards with the
same result.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from abduce.fusion.measure import tampering
from abduce.fusion.measure.candidates import Candidates, find_candidates
from abduce.fusion.measure.disagreement import disagreement
from abduce.fusion.measure.numbers import thousandths
from abduce.fusion.measure.policy import Policy
from abduce.fusion.measure.reliability import Reliability, as_equals, assess
from abduce.fusion.measure.tampering import Inspection
from abduce.fusion.model.learned import Learned
from abduce.program.grounding.database import Database
from abduce.program.language.analysis import Program
from abduce.program.relations import Facts, Names, find, from_columns
from abduce.scene.data import Array, Scene
from abduce.scene.matching import group
from abduce.support.bundles import bundle

Method = Literal["default", "paper"]

STEPS = (
    "diagnosis",
    "correction",
    "error rules",
    "scene reliability",
    "abduction",
    "context",
    "box merging",
)


@bundle
class Recipe:
    """All that a run does with a scene."""

    learned: Learned
    rules: Program
    policy: Policy
    method: Method = "default"
    without: frozenset[str] = frozenset()
    """Any of STEPS, to see what it adds."""
    exclusive: Array | None = None
    """Classes × classes: those that Π_dom forbids together. None means any two."""
    faults: tuple[tuple[str, str], ...] = ()
    """Each model that the diagnosis found at fault, and the fault's term."""


@bundle
class RowEvidence:
    """A value for each row of the scene."""

    object: Array
    label: Array
    """The label under which the row was grouped and measured: its own, unless rules correct it."""
    likely: Array
    """The label that its embedding points to."""
    changed: Array
    """The chance that the reported label was changed from the likely one."""
    witnessed: Array
    """Where its embedding is not genuine, the label that sound models give; elsewhere -1."""
    strangeness: Array
    probability: Array
    share: Array
    """Its model's part of the vote on this image and class."""
    shares: Array
    """Rows × models: every model's part there, in thousandths."""
    speaks: Array
    """Whether it is its model's surest row for that label and object."""


def inspect(recipe: Recipe, scene: Scene) -> Inspection:
    """The first pass."""
    plain = recipe.method == "paper" or {"correction", "scene reliability"} <= recipe.without
    return tampering.inspect(recipe.learned, replace(scene, embeddings={}) if plain else scene)


def assemble(
    recipe: Recipe, scene: Scene, inspection: Inspection, tally: Array, objects: Array | None = None
) -> tuple[RowEvidence, Array]:
    """The second pass: each model's reliability, the objects, and the tally of disagreement."""
    label, changed, witnessed = scene.label, np.zeros(len(scene)), np.full(len(scene), -1)
    if recipe.method == "paper":
        reliability = as_equals(scene)
        if objects is None:
            objects = group(scene.image, scene.box, scene.score, recipe.policy.paper_iou)
    else:
        if "correction" not in recipe.without:
            label, changed, witnessed = _corrections(recipe, scene, inspection, tally)
        adapt = "scene reliability" not in recipe.without
        reliability = assess(recipe.learned, scene, label, inspection.strangeness, adapt)

    candidates = find_candidates(scene, label, reliability, recipe.policy, objects)
    speaks = np.zeros(len(scene), bool)
    speaks[candidates.speakers] = True
    evidence = RowEvidence(
        object=candidates.object[candidates.of_row],
        label=label,
        likely=inspection.likely,
        changed=changed,
        witnessed=witnessed,
        strangeness=inspection.strangeness,
        probability=reliability.probability,
        share=reliability.share,
        shares=_shares(reliability),
        speaks=speaks,
    )
    return evidence, disagreement(scene, reliability, at_peace(recipe, candidates))


def without_models(
    recipe: Recipe, scene: Scene, evidence: RowEvidence, absent: Collection[str]
) -> RowEvidence:
    """The shares as they would be had these models not run. The objects stay the same."""
    adapt = "scene reliability" not in recipe.without
    found = assess(recipe.learned, scene, evidence.label, evidence.strangeness, adapt, absent)
    return replace(evidence, share=found.share, shares=_shares(found))


def _shares(reliability: Reliability) -> Array:
    return np.maximum(thousandths(reliability.shares), 1).astype(np.int16)[reliability.cell]


def at_peace(recipe: Recipe, candidates: Candidates) -> Candidates:
    return candidates if recipe.exclusive is None else candidates.at_peace(recipe.exclusive)


def _corrections(
    recipe: Recipe, scene: Scene, inspection: Inspection, tally: Array
) -> tuple[Array, Array, Array]:
    """`label`, `changed` and `witnessed`.

    Boxes are grouped by label, so the rules are asked about each suspect row on its own first.
    """
    rates = tampering.tampering_rates(recipe.learned, scene.models, tally)
    changed = tampering.changed(recipe.learned, scene, inspection, rates)
    label, witnessed = scene.label.copy(), np.full(len(scene), -1)

    rows = np.flatnonzero(chance := thousandths(changed))
    rows = _corrected(recipe, scene, "looks_like/5", rows, inspection.likely[rows], chance[rows])
    label[rows], mismatch = inspection.likely[rows], inspection.mismatch[0].copy()
    mismatch[rows] = inspection.mismatch[1, rows]

    mismatch &= tampering.shows_forgery(tally)
    rows, seen = tampering.witnessed(scene, label, mismatch, recipe.policy.witness_iou)
    witnessed[rows] = seen
    rows = _corrected(recipe, scene, "forged/4", rows, seen)
    label[rows], changed[rows] = witnessed[rows], 0
    return label, changed, witnessed


def _corrected(
    recipe: Recipe, scene: Scene, sign: str, rows: Array, other: Array, *more: Array
) -> Array:
    """The rows that the rules correct to the `other` label, given this sign of tampering."""
    if not len(rows) or "corrected/4" in recipe.rules.guessed:
        return rows[:0]
    said = Names(scene.model[rows], scene.models), Names(scene.label[rows], scene.classes), rows
    offered = *said, Names(other, scene.classes)
    facts: Facts = {
        "model/1": (Names.each(scene.models),),
        "class/1": (Names.each(scene.classes),),
        "detects/3": said,
        "score/4": (*said, thousandths(scene.score[rows])),
        sign: (*offered, *more),
    }
    corrected = Database(recipe.rules, facts)["corrected/4"]
    return rows[find(from_columns("corrected/4", offered), corrected) >= 0]
