"""What the networks of format 1 add to a vote's log-odds, as facts for `networks.lp`."""

from functools import cache, partial

import numpy as np

from abduce.fusion.format_1.features import describe, describe_jointly
from abduce.fusion.format_1.network import log_odds
from abduce.fusion.measure.candidates import Candidates, find_candidates
from abduce.fusion.measure.disagreement import rival_vote
from abduce.fusion.measure.evidence import Recipe, RowEvidence, at_peace
from abduce.fusion.measure.numbers import logit, thousandths
from abduce.fusion.measure.reliability import Reliability
from abduce.program.relations import Columns, Facts, Names
from abduce.scene.data import Array, Scene

_MARGIN = 5e-4
"""How close to 0 and 1 the rules take a vote to be."""


def opinions(recipe: Recipe, scene: Scene, evidence: RowEvidence, grouped: bool) -> Facts:
    """`grouped` says that grouping the boxes again gives the same objects."""
    networks = recipe.learned.networks
    assert networks

    @cache
    def candidates() -> Candidates:
        reliability = Reliability(evidence.probability, evidence.share, np.empty(0), np.empty(0))
        objects = None if grouped else evidence.object
        found = find_candidates(scene, evidence.label, reliability, recipe.policy, objects)
        return at_peace(recipe, found)

    def apart(attacked: bool) -> Array:
        vote, rival = candidates().vote, rival_vote(candidates()) * attacked
        vote = np.minimum(vote * (1 + rival * vote / (vote * vote + rival * rival + 1e-9)), 1)
        if networks.context is None:
            return logit(vote, _MARGIN)
        return log_odds(networks.context, describe(candidates(), vote, len(scene.classes)))

    def jointly(attacked: bool) -> Array:
        if networks.joint is None or len(scene.models) < len(recipe.learned.members):
            return apart(attacked)
        network = (attacked and networks.joint.attacked) or networks.joint.calm
        return log_odds(network, describe_jointly(scene, candidates(), evidence.probability))

    def facts(is_joint: bool, attacked: bool) -> Columns:
        if not len(scene):
            return tuple(np.empty((3, 0), np.intp))
        found, number = candidates(), np.empty(len(candidates()), np.intp)
        number[found.of_row] = evidence.object
        odds = (jointly if is_joint else apart)(attacked) - logit(found.vote, _MARGIN)
        return Names(found.label, scene.classes), number, thousandths(odds.clip(-100, 100))

    return {
        "opinion/3": partial(facts, False, False),
        "opinion_under_attack/3": partial(facts, False, True),
        "joint_opinion/3": partial(facts, True, False),
        "joint_opinion_under_attack/3": partial(facts, True, True),
    }
