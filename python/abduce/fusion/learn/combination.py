"""How votes and their surroundings add up to the chance that a candidate is right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from abduce.fusion.learn.calibration import one_hot, with_prior
from abduce.fusion.measure import evidence as passes
from abduce.fusion.measure.context import describe, describe_jointly
from abduce.fusion.measure.evidence import Assembly, Recipe
from abduce.fusion.measure.network import Features, log_odds
from abduce.fusion.measure.numbers import logit
from abduce.fusion.model.learned import Joint, Learned, Network
from abduce.scene.attack import flip_labels
from abduce.scene.data import Array, Scene
from abduce.scene.matching import match
from abduce.scene.parts import targets_of

_FEWEST_HITS = 100
_FEWEST_JOINT_HITS = 400
_JOINT_FLOOD_TOLERANCE = 4.0
"""A joint rule has met ordinary clutter already, so only a real flood should move the shares."""
_LINEAR = 0.4
_NETWORKS = 4
_UNITS = 24
_BATCH = 256
_STEPS = 2000
_MOST_CELLS = 1 << 25
"""Past this size, indicators are passed to scikit-learn as a sparse matrix."""
_ATTACK_RATES = (0.3, 0.9)


@dataclass(frozen=True)
class Examples:
    features: Features
    right: Array
    image: Array

    def where(self, keep: Array) -> "Examples":
        f = self.features
        part = replace(
            f,
            measures=f.measures[:, keep],
            indicators=f.indicators[:, keep],
            amounts=f.amounts[:, keep],
        )
        return Examples(part, self.right[keep], self.image[keep])

    def loss(self, network: Network) -> float:
        odds = log_odds(network, self.features)
        return float(np.logaddexp(0, np.where(self.right, -odds, odds)).mean())


def assembled(learned: Learned, scene: Scene) -> Assembly:
    recipe = Recipe(learned)
    inspection = passes.inspect(recipe, scene)
    return passes.assemble(recipe, scene, inspection, inspection.tally)


def learn_context(learned: Learned, scenes: Sequence[Scene]) -> Network | None:
    """One linear rule for all models, from what each sees alone on its own labelled images."""
    examples = _stacked([_general(scene, assembled(learned, scene)) for scene in scenes])
    if min(examples.right.sum(), (~examples.right).sum()) < _FEWEST_HITS:
        return None
    return Network(_limits(examples.features), _line(_matrix(examples.features), examples.right))


def with_shared_images(learned: Learned, scene: Scene) -> Learned:
    """Add what only images that every model has seen can show."""
    tolerant = replace(learned, flood_tolerance=_JOINT_FLOOD_TOLERANCE)
    assembly = assembled(tolerant, scene)
    if joint := _learn_joint(tolerant, scene, assembly):
        learned = replace(tolerant, joint=joint)
    if assembly.tally[2].sum() < _FEWEST_HITS:
        return learned
    coverage, f1 = _reach(scene, assembly)
    usual = passes.dispute(assembly.tally)
    return replace(learned, usual_dispute=usual, usual_f1=f1, coverage=coverage)


def _learn_joint(learned: Learned, scene: Scene, assembly: Assembly) -> Joint | None:
    """The richest rule that beats the per-model one on images that it has not seen, if any."""
    if not len(assembly.candidates):
        return None
    examples, general = _joint(scene, assembly), _general(scene, assembly)
    test = examples.image % 4 == 0
    if test.all() or not test.any():
        return None
    seen, unseen = examples.where(~test), examples.where(test)
    plain = general.where(test).loss(learned.context or _on_the_vote(general.features, 1, 0))
    simple = unseen.loss(_recalibrated(seen))
    enough = min(examples.right.sum(), (~examples.right).sum()) >= _FEWEST_JOINT_HITS
    if not enough or not unseen.loss(_network(seen, 1)) < min(plain, simple):
        return Joint(_recalibrated(examples), None) if simple < plain else None
    attacked = None
    if scene.box is not None and len(scene.classes) > 1:
        victims, parts = max(len(scene.models) // 2, 1), []
        for seed, rate in enumerate(_ATTACK_RATES):
            # Without embeddings, as an attack that can be corrected needs no such rule.
            flipped = flip_labels(scene, rate, models=victims, seed=seed)
            flipped = replace(flipped, embeddings={})
            parts.append(_joint(flipped, assembled(learned, flipped)))
        attacked = _network(_stacked(parts), _NETWORKS // 2)
    return Joint(_network(examples, _NETWORKS), attacked)


def _recalibrated(examples: Examples) -> Network:
    """What a vote of each size is worth: all that a few shared images can show."""
    vote = examples.features.measures[examples.features.names.index("vote")]
    stated, outcome, weight = with_prior(vote, examples.right)
    line = LogisticRegression().fit(logit(stated)[:, None] / 2, outcome, weight)
    return _on_the_vote(examples.features, max(line.coef_[0, 0], 0.1), line.intercept_[0])


def _on_the_vote(features: Features, slope: float, offset: float) -> Network:
    weights = np.zeros((len(features.names) + features.places + 1, 1))
    weights[0], weights[-1] = slope, offset
    return Network(np.repeat([[-np.inf], [np.inf]], len(features.names), axis=1), weights)


def _reach(scene: Scene, assembly: Assembly) -> tuple[float, float]:
    """The share of true objects that have a right candidate, and the best F1 of the plain vote."""
    examples, objects = _general(scene, assembly), int((~targets_of(scene).crowd).sum())
    hits = np.cumsum(examples.right[np.argsort(-examples.features.measures[0])])
    f1 = 2 * hits / (np.arange(1, len(hits) + 1) + objects)
    return max(int(hits[-1]), 1) / objects, float(f1.max())


def _labelled(scene: Scene, assembly: Assembly, features: Features) -> Examples:
    found = assembly.candidates
    matched, ignored = match(found.image, found.label, found.box, found.vote, targets_of(scene))
    return Examples(features, matched >= 0, found.image).where(~ignored)


def _general(scene: Scene, assembly: Assembly) -> Examples:
    found = assembly.candidates
    features = describe(found, found.vote, len(scene.classes))
    return _labelled(scene, assembly, features)


def _joint(scene: Scene, assembly: Assembly) -> Examples:
    probability = assembly.evidence.probability
    return _labelled(scene, assembly, describe_jointly(scene, assembly.candidates, probability))


def _stacked(parts: Sequence[Examples]) -> Examples:
    columns = zip(
        *((p.features.measures, p.features.indicators, p.features.amounts) for p in parts),
        strict=True,
    )
    measures, indicators, amounts = map(np.hstack, columns)
    return Examples(
        replace(parts[0].features, measures=measures, indicators=indicators, amounts=amounts),
        np.concatenate([part.right for part in parts]),
        np.concatenate([part.image for part in parts]),
    )


def _matrix(features: Features) -> Array | sparse.csr_matrix:
    indicators = one_hot(features.indicators, features.amounts, features.places)
    if indicators.shape[0] * features.places > _MOST_CELLS:
        return sparse.hstack([features.measures.T, indicators], "csr", np.float32)
    return np.hstack([features.measures.T, indicators.toarray()], dtype=np.float32)


def _limits(features: Features) -> Array:
    return np.quantile(features.measures, [0.001, 0.999], axis=1)


def _line(matrix: Array | sparse.csr_matrix, right: Array) -> Array:
    # Half weights double the penalty, whose own parameter differs between scikit-learn's releases.
    line = LogisticRegression(max_iter=300).fit(matrix, right, np.full(len(right), 0.5))
    return np.append(line.coef_, line.intercept_)[:, None].astype(float)


def _network(examples: Examples, count: int) -> Network:
    """The mean of several small networks and a linear rule, as one network with all their units."""
    matrix, size = _matrix(examples.features), len(examples.right)
    networks = [
        MLPClassifier(
            (_UNITS,),
            alpha=min(2000 / size, 1.0),
            batch_size=min(_BATCH, size),
            learning_rate_init=0.004,
            max_iter=max(_STEPS * _BATCH // size, 8),
            random_state=seed,
        ).fit(matrix, examples.right)
        for seed in range(count)
    ]
    weights = np.hstack([np.vstack([n.coefs_[0], n.intercepts_[0]]) for n in networks])
    output = np.concatenate([n.coefs_[1][:, 0] for n in networks])
    output = np.append(output, sum(n.intercepts_[1] for n in networks)) * (1 - _LINEAR) / count
    line = _line(matrix, examples.right)  # x = relu(x) - relu(-x)
    weights, output = np.hstack([line, -line, weights]), np.append([_LINEAR, -_LINEAR], output)
    return Network(_limits(examples.features), weights, output)
