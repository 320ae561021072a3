"""Grouping boxes with no truth: first into candidates of one label, then into objects."""

from dataclasses import replace

import numpy as np

from abduce.fusion.measure.boxes import mean_boxes, pull
from abduce.fusion.measure.numbers import largest, total
from abduce.fusion.measure.policy import Policy
from abduce.fusion.measure.reliability import Reliability
from abduce.scene.data import Array, Scene
from abduce.scene.matching import gather, leaders, overlaps, runs, spans, starts
from abduce.support.bundles import bundle


@bundle
class Candidates:
    """One label for one object, a row each, by image, label and falling vote."""

    of_row: Array
    """For each row of the scene, its candidate."""
    speakers: Array
    """The surest row of each model in each candidate, by candidate and model."""
    image: Array
    label: Array
    box: Array | None
    vote: Array
    """The mean of the models' probabilities, by their shares. It says which box leads a group."""
    object: Array
    rivals: tuple[Array, Array, Array]
    """Each ordered pair of overlapping candidates with different labels, and their IoU."""

    def __len__(self) -> int:
        return len(self.image)

    def at_peace(self, exclusive: Array) -> "Candidates":
        """Without the rivalry of classes that do not exclude each other."""
        one, other, ratio = self.rivals
        keep = exclusive[self.label[one], self.label[other]]
        return replace(self, rivals=(one[keep], other[keep], ratio[keep]))


def find_candidates(
    scene: Scene,
    label: Array,
    reliability: Reliability,
    policy: Policy,
    objects: Array | None = None,
) -> Candidates:
    """`objects`, a number for each row, replaces our own grouping."""
    classes, weight = len(scene.classes), reliability.probability * reliability.share
    pulls = pull(scene.score, reliability.share)
    if objects is None and scene.box is not None:
        key = _leader_of(scene, scene.box, label, reliability.share, pulls, policy)
    else:
        objects = scene.image if objects is None else objects
        key = objects * classes + label

    # Rows come by model and falling score, so the first of each model in a group speaks for it.
    order = key.argsort(kind="stable")
    group = np.empty(len(scene), np.intp)
    firsts, group[order] = runs(key[order])
    speakers = order[starts((group * len(scene.models) + scene.model)[order])]
    vote = total(group[speakers], weight[speakers], len(firsts))

    sample = order[firsts]
    place = np.argsort(-vote, kind="stable")
    place = place[np.argsort((scene.image * classes + label)[sample[place]], kind="stable")]
    renumbered = np.empty_like(place)
    renumbered[place] = np.arange(len(place))
    group, sample, vote = renumbered[group], sample[place], vote[place]
    speakers = speakers[group[speakers].argsort(kind="stable")]
    image, label = scene.image[sample], label[sample]
    box = None if scene.box is None else mean_boxes(scene.box, group, pulls, len(vote))

    if objects is None:
        assert box is not None
        first, second, ratio = overlaps(image, box, min(policy.rival_iou, policy.same_object_iou))
        differ = label[first] != label[second]
        first, second, ratio = first[differ], second[differ], ratio[differ]
        close = ratio >= policy.same_object_iou
        owner = _objects(label, vote, first[close], second[close], ratio[close], classes)
    else:
        owner = np.unique(objects[sample], return_inverse=True)[1]
        together = owner.argsort(kind="stable")
        stop = np.searchsorted(owner[together], owner[together], side="right")
        first, second = (together[side] for side in spans(np.arange(1, len(stop) + 1), stop))
        ratio = np.ones(len(first))
    ends = np.concatenate([first, second]), np.concatenate([second, first])
    rivals = (*ends, np.concatenate([ratio, ratio]))
    return Candidates(group, speakers, image, label, box, vote, owner, rivals)


def _leader_of(
    scene: Scene, box: Array, label: Array, share: Array, pulls: Array, policy: Policy
) -> Array:
    """A number for each row's group, found by tight grouping and then by joining the groups."""
    models, cell = len(scene.models), scene.image * len(scene.classes) + label
    weight = scene.score * share * models
    # Boxes that other models confirm lead, and the rest join the leader that they overlap most.
    first, second, ratio = overlaps(cell, box, policy.same_label_iou)
    closeness = ratio * ratio * ratio * (scene.model[first] != scene.model[second])
    confirmed = total(first, weight[second] * closeness, len(scene))
    confirmed += total(second, weight[first] * closeness, len(scene))
    leads = leaders(weight + confirmed * np.sqrt(weight), first, second)
    group, count = (leads.cumsum() - 1)[gather(leads, first, second, ratio)], int(leads.sum())

    said = largest(scene.model * count + group, weight, models * count).reshape(models, count)
    strength = said.sum(axis=0)
    merged = mean_boxes(box, group, pulls, count)
    first, second, ratio = overlaps(cell[leads], merged, policy.joining_iou)
    both = np.minimum(said.take(first, axis=1), said.take(second, axis=1)).sum(axis=0)
    one_thing = both < policy.seen_apart * np.minimum(strength[first], strength[second])
    one_thing |= ratio > policy.same_object_iou
    first, second, ratio = first[one_thing], second[one_thing], ratio[one_thing]
    return gather(leaders(strength, first, second), first, second, ratio)[group]


def _objects(
    label: Array, vote: Array, first: Array, second: Array, ratio: Array, classes: int
) -> Array:
    if not len(first):
        return np.arange(len(label))
    leads = leaders(vote, first, second)
    leader = gather(leads, first, second, ratio)
    # An object holds one candidate of each label; a weaker second one stands alone.
    followers = np.flatnonzero(~leads)
    claims = leader[followers] * classes + label[followers]
    order = claims.argsort(kind="stable")
    extra = followers[order[1:][claims[order[1:]] == claims[order[:-1]]]]
    leads[extra], leader[extra] = True, extra
    return (leads.cumsum() - 1)[leader]
