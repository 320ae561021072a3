"""The facts that rules can read. Each is made only if some rule asks for it."""

from functools import cached_property, partial

import numpy as np

from abduce.fusion.measure.boxes import mean_boxes, pull
from abduce.fusion.measure.disagreement import dispute, outvoted
from abduce.fusion.measure.error_scores import error_scores
from abduce.fusion.measure.evidence import Recipe, RowEvidence
from abduce.fusion.measure.numbers import largest, thousandths
from abduce.fusion.measure.surroundings import Surroundings
from abduce.fusion.shards import Measures
from abduce.fusion.vocabulary import VOCABULARY, measure
from abduce.fusion.vocabulary.subjects import Subjects
from abduce.program.index import Index
from abduce.program.relations import Columns, Facts, Names, Terms, find, match
from abduce.scene.data import Array, Scene
from abduce.scene.matching import best_of
from abduce.scene.parts import subset
from abduce.support.bundles import bundle

MEASURED = frozenset(
    """fitted_model/1 object/1 detects/3 score/4 error_score/4 doubt/4 disputed_share/1 box_shape/5
    measured_reliability/4 peer_box/7 rival_box/5 tie_break/1 logistic/2 log_odds/2
    model_fault/2 at_fault_on/2""".split()  # noqa: SIM905
)
"""The facts that no rule can add to."""


@bundle
class Predictions:
    """Each (model, class, object) that is reported, and then each that a correction would make."""

    key: Array
    """3 × predictions: model, class and object."""
    reported: Array
    """For the reported ones, the model's surest row."""
    row: Array
    """For all, the row whose measures stand for it."""


def predictions_of(scene: Scene, evidence: RowEvidence) -> Predictions:
    speakers = np.flatnonzero(evidence.speaks)
    likely = np.array([scene.model, evidence.label, evidence.object])
    if np.array_equal(evidence.label, scene.label):
        return Predictions(likely.take(speakers, axis=1), speakers, speakers)
    said = np.array([scene.model, scene.label, evidence.object])
    reported = best_of(match(said[:, :0], said)[1], -scene.score)
    speaker = speakers[find(likely[:, reported], likely[:, speakers])]
    made = np.bincount(speaker[find(likely[:, reported], said[:, reported]) < 0]).nonzero()[0]
    key = np.hstack([said[:, reported], likely[:, made]])
    return Predictions(key, reported, np.append(speaker, made))


@bundle
class SceneFacts:
    recipe: Recipe
    scene: Scene
    measures: Measures
    found: Predictions

    def all(self) -> Facts:
        recipe, scene, evidence = self.recipe, self.scene, self.measures.evidence
        keys, rows = self._keys, self.found.row
        fitted = [member.name for member in recipe.learned.members]
        own = recipe.rules.facts.keys() | recipe.rules.deriving.keys()
        facts: dict = {
            "model/1": (Names.each(scene.models),),
            "fitted_model/1": (Names.each(fitted),),
            "class/1": (Names.each(scene.classes),),
            "object/1": lambda: (np.arange(evidence.object.max(initial=-1) + 1),),
            "detects/3": keys(slice(len(self.found.reported))),
            "score/4": lambda: (*keys(), thousandths(scene.score[rows])),
            "error_score/4": self._error_score,
            "doubt/4": lambda: (*keys(), thousandths(1 - evidence.probability[rows])),
            "looks_like/5": self._looks_like,
            "forged/4": self._forged,
            "outvoted_pair/3": self._outvoted_pair,
            "disputed_share/1": (thousandths(np.array([dispute(self.measures.disagreement)])),),
            "measured_reliability/4": self._reliability,
            "model_fault/2": (
                Names.each([model for model, _ in recipe.faults]),
                Terms([text for _, text in recipe.faults]),
            ),
            "at_fault_on/2": self._at_fault_on,
            "box_shape/5": self._box_shape,
            "peer_box/7": self._peer_box,
            "rival_box/5": self._rival_box,
            # A rule file that defines one of these names keeps it for itself.
            **{p: partial(self._of_vocabulary, p) for p in VOCABULARY if p not in own},
        }
        if recipe.method == "paper":
            facts["reliability/4"] = lambda: (*keys(), thousandths(evidence.share[rows]))
        if recipe.learned.networks:
            from abduce.fusion.format_1.opinion import opinions

            facts |= opinions(recipe, scene, evidence, self.measures.grouped)
        return facts

    def _keys(self, which: Array | slice = slice(None)) -> Columns:
        model, label, number = self.found.key[:, which]
        return Names(model, self.scene.models), self._classes(label), number

    def _classes(self, label: Array) -> Names:
        return Names(label, self.scene.classes)

    def _at_fault_on(self) -> Columns:
        scene, model, number = self.scene, *np.empty((2, 0), np.intp)
        if scene.absent is not None:
            objects, rows = np.unique(self.measures.evidence.object, return_index=True)
            model, place = np.nonzero(scene.absent[:, scene.image[rows]])
            number = objects[place]
        return Names(model, scene.models), number

    def _error_score(self) -> Columns:
        rows = self.found.row
        order, values = rows.argsort(kind="stable"), np.empty(len(rows))
        values[order] = error_scores(
            self.recipe.learned, subset(self.scene, rows[order]), self.found.key[1, order]
        )
        return *self._keys(), thousandths(values)

    def _looks_like(self) -> Columns:
        evidence, reported = self.measures.evidence, self.found.reported
        some = np.flatnonzero(chance := thousandths(evidence.changed[reported]))
        return *self._keys(some), self._classes(evidence.likely[reported[some]]), chance[some]

    def _forged(self) -> Columns:
        witnessed = self.measures.evidence.witnessed[self.found.reported]
        some = np.flatnonzero(witnessed >= 0)
        return *self._keys(some), self._classes(witnessed[some])

    def _outvoted_pair(self) -> Columns:
        share = thousandths(outvoted(self.measures.disagreement))
        model, label = np.nonzero(share * ("abduction" not in self.recipe.without))
        return Names(model, self.scene.models), self._classes(label), share[model, label]

    @cached_property
    def _candidates(self) -> tuple[Array, Array]:
        """One prediction of each (class, object), by object, and each prediction's among those."""
        index = Index(self.found.key[1:])
        sample = index.leaders[self.found.key[2, index.leaders].argsort(kind="stable")]
        number = np.empty(index.count, np.intp)
        number[sample] = np.arange(len(sample))
        return sample, number[index.group]

    def _reliability(self) -> Columns:
        sample, models = self._candidates[0], self.scene.models
        label, number = self.found.key[1:, sample].repeat(len(models), axis=1)
        shares = self.measures.evidence.shares[self.found.row[sample]].ravel()
        model = Names(np.tile(np.arange(len(models)), len(sample)), models)
        return model, self._classes(label), number, shares

    @cached_property
    def _surroundings(self) -> Surroundings:
        scene, evidence, rows = self.scene, self.measures.evidence, self.found.row
        if scene.box is None:
            nothing = np.empty(0, np.intp)
            return Surroundings(nothing, nothing, nothing, np.empty((0, 4)), nothing)
        sample, group = self._candidates
        pulls = pull(scene.score[rows], evidence.share[rows])
        box = mean_boxes(scene.box.take(rows, axis=0), group, pulls, len(sample))
        belief = largest(group, (evidence.probability * (evidence.share > 0))[rows], len(sample))
        image, (label, number) = scene.image[rows[sample]], self.found.key[1:, sample]
        order = ((image * len(scene.classes) + label) * 1024 - thousandths(belief)).argsort(
            kind="stable"
        )
        box = box.take(order, axis=0)
        return Surroundings(image[order], label[order], number[order], box, belief[order])

    def _box_shape(self) -> Columns:
        around = self._surroundings
        return self._classes(around.label), around.object, *around.shapes()

    def _peer_box(self) -> Columns:
        around, policy = self._surroundings, self.recipe.policy
        one, other, *measures = around.peers(policy.notable_vote, policy.neighbour_vote)
        return self._classes(around.label[one]), around.object[one], around.object[other], *measures

    def _rival_box(self) -> Columns:
        around = self._surroundings
        one, other, iou = around.rivals(self.recipe.policy.rival_iou)
        ends = ((self._classes(around.label[end]), around.object[end]) for end in (one, other))
        return *next(ends), *next(ends), iou

    def _of_vocabulary(self, predicate: str) -> Columns:
        recipe, evidence = self.recipe, self.measures.evidence
        subjects = Subjects(
            self.scene, evidence, self.found.row, self._keys, recipe.rules, recipe.learned.fractions
        )
        return measure(subjects, predicate)
