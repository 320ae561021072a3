"""All the measures of a scene, in three passes.

Images are independent within a pass. Each pass counts something (tampering, disputes, expected
hits) in integers, and the next needs only the sum of those counts, so a scene can be measured in
shards with the same result.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from abduce.fusion.measure import context, tampering
from abduce.fusion.measure.candidates import Candidates, find_candidates
from abduce.fusion.measure.network import log_odds
from abduce.fusion.measure.numbers import largest, sigmoid, thousandths, total
from abduce.fusion.measure.reliability import Reliability, assess
from abduce.fusion.measure.tampering import Inspection
from abduce.fusion.model.learned import Joint, Learned
from abduce.program.language.terms import SCALE
from abduce.scene.data import Array, Scene
from abduce.scene.matching import group, starts

Method = Literal["default", "paper"]

STEPS = ("correction", "error rules", "scene reliability", "abduction", "context", "box merging")

_SURE = 0.25
_USUAL_OBJECTS = 200
"""The training data's say in the bar for a label, so that one frame cannot move it far."""
_LOWEST_BAR = 0.2


@dataclass(frozen=True)
class Recipe:
    learned: Learned
    method: Method = "default"
    without: frozenset[str] = frozenset()
    """Any of STEPS, to see what it adds."""
    exclusive: Array | None = None
    """Classes × classes: those that Π_dom forbids together. None means any two."""

    def joint_for(self, scene: Scene) -> Joint | None:
        """Joint behaviour was learned with every model running, so it needs them all."""
        complete = len(scene.models) == len(self.learned.members)
        return self.learned.joint if complete and self.method == "default" else None


@dataclass(frozen=True)
class Evidence:
    """A value for each row of the scene."""

    object: Array
    label: Array
    """The label that the row most probably had before any tampering."""
    likely: Array
    """The label that its embedding points to."""
    changed: Array
    """The chance that the reported label was changed from the likely one."""
    forged: Array
    """Whether `label` comes from other models, as the row's own embedding is not genuine."""
    probability: Array
    share: Array
    speaks: Array
    """Whether it is its model's surest row for that label and object."""
    weight: Array
    """In thousandths, its model's part of the chance that the label is right for the object."""
    chance: Array
    """That whole chance."""


@dataclass(frozen=True)
class Assembly:
    evidence: Evidence
    """With the plain vote for `chance`."""
    candidates: Candidates
    tally: Array
    """4 × models × classes: sure votes, those outvoted, sure objects, those disputed."""


def inspect(recipe: Recipe, scene: Scene) -> Inspection:
    """The first pass."""
    plain = recipe.method == "paper" or {"correction", "scene reliability"} <= recipe.without
    return tampering.inspect(recipe.learned, replace(scene, embeddings={}) if plain else scene)


def assemble(
    recipe: Recipe, scene: Scene, inspection: Inspection, tally: Array, objects: Array | None = None
) -> Assembly:
    """The second pass: likely labels, each model's reliability, and objects."""
    label, changed, forged = scene.label, np.zeros(len(scene)), np.zeros(len(scene), bool)
    if recipe.method == "paper":
        reliability = Reliability(scene.score, np.full(len(scene), 1 / len(scene.models)))
        if objects is None:
            objects = group(scene.image, scene.box, scene.score)
    else:
        if "correction" not in recipe.without:
            rates = tampering.tampering_rates(recipe.learned, scene.models, tally)
            changed = tampering.changed(recipe.learned, scene, inspection, rates)
            tampered = thousandths(changed) >= SCALE // 2
            label = np.where(tampered, inspection.likely, label)
            mismatch = np.where(tampered, inspection.mismatch[1], inspection.mismatch[0])
            rows, witnessed = tampering.witnessed(scene, label, mismatch)
            label[rows], forged[rows], changed[rows] = witnessed, True, 0
        adapt = "scene reliability" not in recipe.without
        reliability = assess(recipe.learned, scene, label, inspection.strangeness, adapt)

    candidates = find_candidates(scene, label, reliability, objects)
    if recipe.exclusive is not None:
        candidates = candidates.at_peace(recipe.exclusive)
    speaks = np.zeros(len(scene), bool)
    speaks[candidates.speakers] = True
    evidence = Evidence(
        object=candidates.object[candidates.of_row],
        label=label,
        likely=inspection.likely,
        changed=changed,
        forged=forged,
        probability=reliability.probability,
        share=reliability.share,
        speaks=speaks,
        weight=np.zeros(len(scene), np.int64),
        chance=candidates.vote[candidates.of_row],
    )
    return Assembly(evidence, candidates, _disagreement(scene, evidence, candidates))


def _rival_vote(candidates: Candidates) -> Array:
    one, other, _ = candidates.rivals
    same = candidates.object[one] == candidates.object[other]
    return largest(one[same], candidates.vote[other[same]], len(candidates))


def _disagreement(scene: Scene, evidence: Evidence, candidates: Candidates) -> Array:
    shape = (len(scene.models), len(scene.classes))
    vote, rival = candidates.vote, _rival_vote(candidates)
    sure = np.flatnonzero(evidence.speaks & (evidence.probability > 0.5))
    pair, own = scene.model[sure] * shape[1] + evidence.label[sure], candidates.of_row[sure]
    leading = (vote > _SURE) & (vote >= rival)
    counted = (
        pair,
        pair[rival[own] > 1.5 * vote[own]],
        candidates.label[leading],
        candidates.label[leading & (rival > 0.4 * vote)],
    )
    return np.array([np.bincount(n, None, shape[0] * shape[1]) for n in counted]).reshape(4, *shape)


def dispute(tally: Array) -> float:
    """The share of sure objects that have a strong rival label, less a margin for chance."""
    objects, disputed = tally[2:].sum(axis=(1, 2)).tolist()
    return max(disputed - 1, 0) / max(objects, 1)


def under_attack(learned: Learned, tally: Array) -> bool:
    return learned.boxes and dispute(tally) > 2 * learned.usual_dispute + 0.03


def weigh(recipe: Recipe, scene: Scene, assembly: Assembly, tally: Array) -> tuple[Evidence, Array]:
    """The third pass: each vote's weight, and how many candidates have each chance."""
    evidence, candidates = assembly.evidence, assembly.candidates
    chance = candidates.vote
    if recipe.method == "default" and "context" not in recipe.without and len(candidates):
        chance = _chance(recipe, scene, assembly, under_attack(recipe.learned, tally))

    # Share each chance out among the models, rounding so that the parts add up to the whole.
    rows = candidates.speakers
    own = candidates.of_row[rows]
    part = evidence.probability[rows] * evidence.share[rows] + 1e-12
    weight = np.floor(SCALE * chance[own] * part / total(own, part, len(chance))[own])
    weight[starts(own)] += thousandths(chance) - total(own, weight, len(chance))
    weights = np.zeros(len(scene), np.int64)
    weights[rows] = weight
    counts = np.bincount(thousandths(chance), None, SCALE + 1)
    return replace(evidence, weight=weights, chance=chance[candidates.of_row]), counts


def _chance(recipe: Recipe, scene: Scene, assembly: Assembly, attacked: bool) -> Array:
    learned, candidates, vote = recipe.learned, assembly.candidates, assembly.candidates.vote
    if joint := recipe.joint_for(scene):
        network = joint.attacked if attacked and joint.attacked else joint.calm
        features = context.describe_jointly(scene, candidates, assembly.evidence.probability)
        return sigmoid(log_odds(network, features))
    if attacked:  # A model that names a rival label has still seen that something is there.
        rival = _rival_vote(candidates)
        vote = np.minimum(vote * (1 + rival * vote / (vote * vote + rival * rival + 1e-9)), 1)
    if learned.context is None:
        return np.minimum(vote, 1)
    features = context.describe(candidates, vote, len(scene.classes))
    return sigmoid(log_odds(learned.context, features))


def bar(learned: Learned, counts: Array) -> int:
    """The weight of "nothing is here", in thousandths.

    A label raises the expected F1 just when its chance is above half of the best F1 in reach, so
    the bar falls by itself on a scene that the models find hard.
    """
    if not learned.boxes:
        return 0
    hits = np.cumsum((counts * np.arange(SCALE + 1) / SCALE)[::-1])
    labels, usual = np.cumsum(counts[::-1]), 2 * _USUAL_OBJECTS
    f1 = (2 * hits + usual * learned.usual_f1) / (labels + hits[-1] / learned.coverage + usual)
    return round(SCALE * max(float(f1.max()) / 2, _LOWEST_BAR))


def outvoted(tally: Array) -> Array:
    """Models × classes: how much more often a pair is outvoted than the median model is."""
    share = tally[1] / (tally[0] + 10)
    return np.maximum(share - np.sort(share, axis=0)[len(share) // 2], 0)
