"""What the default method is for: tampering, floods, ghosts and models that know each other."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import abduce
from abduce import Detections, ImageInfo, Labelled, Truth
from abduce.evaluate.metrics import Output, score
from abduce.fusion.summary import signs_of_attack, summary
from abduce.fusion.trace import trace
from abduce.program.language.source import Source
from abduce.scene.attack import flip_labels

CLASSES = {1: "car", 2: "tree", 3: "kiosk"}


def world(seed, models="abcde", images=80, embeddings=True):
    """Detectors with a linear head. Each finds most objects and sees a few faint ghosts."""
    rng = np.random.default_rng(seed)
    image, place = np.divmod(np.arange(images * 6), 6)
    label = rng.choice(3, len(image), p=[0.6, 0.3, 0.1])
    box = np.column_stack(
        [60 * place, rng.uniform(0, 50, len(image)), np.full((len(image), 2), 30)]
    )
    truth = Truth(image, label + 1, box, CLASSES, dict.fromkeys(range(images), ImageInfo()))
    predictions = {}
    for name in models:
        seen, ghosts = np.flatnonzero(rng.random(len(image)) < 0.85), 3 * images
        said = np.append(label[seen], rng.integers(0, 3, ghosts))
        odds = np.append(rng.normal(1.5, 1, len(seen)), rng.normal(-1, 0.6, ghosts))
        vectors = rng.normal(-6, 1, (len(said), 4))
        vectors[np.arange(len(said)), said] = odds
        stray = np.column_stack([rng.uniform(100, 600, (ghosts, 2)), np.full((ghosts, 2), 30)])
        predictions[name] = Detections(
            np.append(image[seen], rng.integers(0, images, ghosts)),
            said + 1,
            np.vstack([box[seen] + rng.normal(0, 1.5, (len(seen), 4)), stray]),
            1 / (1 + np.exp(-odds)),
            vectors if embeddings else None,
        )
    return Labelled(truth, predictions)


@cache
def fuser():
    return abduce.fit([world(seed, name) for seed, name in enumerate("abcde")])


@cache
def scene():
    novel = world(9, images=40)
    return fuser().align(novel.predictions, truth=novel.truth)


def f1(fused):
    found = fused.decisions
    output = Output(found.image, found.label, found.box, found.score)
    return score(output, fused.run.scene.targets).f1


def fuse(scene, **options):
    return fuser().prepare(scene, **options).fuse()


def test_ghosts_go_and_nothing_is_corrected_on_clean_data():
    fused = fuse(scene())
    assert f1(fused) > 0.97 and signs_of_attack(fused) == []


@pytest.mark.parametrize("forge", [False, True])
def test_a_flipped_majority_is_corrected(forge):
    attacked = flip_labels(scene(), 0.9, models=3, forge=forge)
    fused = fuse(attacked)
    assert f1(fused) > 0.9 and "labels corrected" in signs_of_attack(fused)[0]
    uncorrected = fuse(attacked, without={"correction"})
    assert f1(uncorrected) < 0.65 and "under attack" in signs_of_attack(uncorrected)[0]


def test_a_flood_that_most_models_share_is_rejected():
    novel, rng = world(9, images=20, embeddings=False), np.random.default_rng(0)
    image = np.repeat(np.arange(10), 120)
    box = np.column_stack([rng.uniform(100, 3000, (len(image), 2)), np.full((len(image), 2), 30)])
    scores = 1 / (1 + np.exp(rng.normal(0, 1, len(image))))
    flooded = dict(novel.predictions)
    for name in "abcd":
        own = flooded[name]
        parts = (own.image, image), (own.label, image * 0 + 1), (own.box, box), (own.score, scores)
        flooded[name] = Detections(*map(np.concatenate, parts))
    storm = fuser().align(flooded, truth=novel.truth)
    assert f1(fuse(storm)) > 0.93 > 0.85 > f1(fuse(storm, without={"scene reliability"}))


def test_a_model_whose_classes_are_swapped_is_put_right_or_else_not_accepted():
    novel = world(9, images=40, embeddings=False)
    own = novel.predictions["a"]
    swapped = {**novel.predictions, "a": replace(own, label=np.array([0, 2, 1, 3])[own.label])}
    scene = fuser().align(swapped, truth=novel.truth)
    assert "a: classes are renumbered: its car is tree, its tree is car" in summary(fuse(scene))
    fused = fuse(scene, without={"diagnosis"})
    assert "not accepted: a/car, a/tree" in summary(fused) and f1(fused) > 0.95


@pytest.mark.parametrize("method", ["default", "paper"])
def test_asp_and_ip_agree_and_hs_is_no_better(method):
    run = fuser().prepare(flip_labels(scene(), 0.5), method=method, without={"correction"})
    asp, ip, hs = (run.fuse(solver=solver, delta=0.05) for solver in ("asp", "ip", "hs"))
    assert asp.answer == ip.answer and asp.answer.status == "optimal"
    assert np.array_equal(asp.decisions.label, ip.decisions.label)
    assert hs.answer.pred <= asp.answer.pred < run.fuse(delta=1).answer.pred


def test_rejected_candidates_rank_below_every_decision():
    fused = fuse(scene())
    ranked, count = np.sort(fused.candidates(0).score)[::-1], len(fused.detections)
    assert ranked[:count].tolist() == sorted(fused.detections.score, reverse=True)
    assert ranked[count - 1] > ranked[count] >= ranked[-1] >= 0


def test_every_input_row_is_traced_to_an_output_row_or_a_reason():
    fused = fuse(flip_labels(scene(), 0.5))
    table, found = trace(fused), fused.detections
    assert len(set(zip(table["model"], table["row"], strict=True))) == len(scene())
    assert {*table["output_row"]} == {None, *range(1, len(found) + 1)}
    for said, new, outcome, row in zip(
        *(table[name] for name in ("class", "corrected_to", "outcome", "output_row")), strict=True
    ):
        assert (outcome == "fused") == (row is not None)
        assert row is None or CLASSES[found.label[row - 1]] == (new or said)


def test_a_class_that_loses_every_prediction_is_named():
    rule = Source("mine.lp", 'error(M,"kiosk",O) :- predicts(M,"kiosk",O).')
    assert "rejected for: kiosk" in summary(fuse(scene(), rules=[rule]))[-1]


def test_one_ghost_alone_in_a_frame_is_not_an_object():
    frame = {
        name: Detections(np.array([], int), np.array([], int), np.empty((0, 4))) for name in "bcde"
    }
    frame["a"] = Detections(
        np.array([0]), np.array([1]), np.array([[5.0, 5, 30, 30]]), np.array([0.3])
    )
    assert len(fuser().fuse_frame(frame)) == 0


def test_shared_images_show_which_classifier_to_believe_when():
    """Two of three classifiers collapse together, so the vote is wrong whenever they agree on 1."""

    def table(seed):
        rng = np.random.default_rng(seed)
        item, label = np.arange(1500), rng.integers(2, 4, 1500)
        collapsed = rng.random(1500) < 0.5
        said = {
            "a": np.where(collapsed, 1, label),
            "b": np.where(collapsed, 1, label),
            "c": np.where(collapsed, label, rng.integers(2, 4, 1500)),
        }
        truth = Truth(item, label, None, CLASSES, {})
        return Labelled(truth, {name: Detections(item, own) for name, own in said.items()})

    novel = table(1)
    found = abduce.fit(table(0)).fuse(novel.predictions).detections
    assert found.image.tolist() == list(range(1500))
    assert (found.label == novel.truth.label).mean() > 0.99


def with_no_labels(change, models="abcde"):
    """The members and the F1 of fusing with no fit, once each model's detections are changed."""
    novel = world(9, models, images=40, embeddings=False)
    predictions = {name: change(name, own) for name, own in novel.predictions.items()}
    unfitted = abduce.unfitted(predictions, categories=CLASSES)
    fused = unfitted.prepare(unfitted.align(predictions, truth=novel.truth)).fuse()
    return unfitted.learned.members, f1(fused)


def test_with_no_labels_a_blind_model_has_less_standing():
    (blind, *others), found = with_no_labels(
        lambda name, own: replace(own, score=own.score / 3) if name == "a" else own
    )
    assert blind.standing[0] < min(other.standing[0] for other in others) / 4
    assert found > 0.95


def test_with_no_labels_sure_ghosts_that_no_other_model_sees_are_rejected():
    def overconfident(_, own):
        return replace(own, score=own.score**0.02)

    assert with_no_labels(overconfident, "abc")[1] > 0.9


def test_with_no_labels_a_flood_that_all_models_share_is_rejected():
    place = np.arange(600)
    box = np.column_stack([place % 100 * 40, np.full((600, 3), (900, 30, 30))])

    def flooded(_, own):
        return Detections(
            np.append(own.image, place // 100),
            np.append(own.label, np.ones(600, int)),
            np.vstack([own.box, box]),
            np.append(own.score, np.full(600, 0.5)),
        )

    assert with_no_labels(flooded)[1] > 0.9


def test_with_no_labels_a_model_has_no_say_on_a_class_that_it_never_predicts():
    def specialist(name, own):
        rows = (own.label == 1) == (name == "a")
        return Detections(own.image[rows], own.label[rows], own.box[rows], own.score[rows])

    assert with_no_labels(specialist)[1] > 0.85


def test_with_no_labels_collapsed_classifiers_do_not_outvote_the_rest():
    item = np.arange(600)
    label = item % 3 + 1
    said = {"a": label, "b": label, "c": np.where(item % 2, label, label % 3 + 1)}
    said |= dict.fromkeys("de", np.where(item < 30, label, 1))
    predictions = {name: Detections(item, own) for name, own in said.items()}
    found = abduce.unfitted(predictions).fuse(predictions).detections
    assert found.label.tolist() == label.tolist()


@pytest.mark.heavy
def test_joint_behaviour_is_learned_and_holds_under_attack_without_embeddings():
    joint = abduce.fit(world(0, "abcd", images=200, embeddings=False))
    novel = world(9, "abcd", images=60, embeddings=False)
    clean = joint.align(novel.predictions, truth=novel.truth)
    assert "disputed_as(" in joint.files["default/weights.lp"].text
    assert f1(joint.prepare(clean).fuse()) > 0.97
    # Two against two is a tie that only the frequency of the classes can break.
    assert f1(joint.prepare(flip_labels(clean, 0.9, models=2)).fuse()) > 0.7
    del novel.predictions["d"]
    assert f1(joint.prepare(joint.align(novel.predictions, truth=novel.truth)).fuse()) > 0.93


def test_a_few_shared_images_show_that_a_lone_vote_is_enough():
    """These models miss half of the objects, but all that they say is right."""

    def sparse(seed):
        truth, rng = world(seed, images=20).truth, np.random.default_rng(seed)
        seen = {name: np.flatnonzero(rng.random(120) < 0.5) for name in "abc"}
        columns = truth.image, truth.label, truth.box, np.full(120, 0.8)
        return Labelled(
            truth, {n: Detections(*(c[rows] for c in columns)) for n, rows in seen.items()}
        )

    fused = abduce.fit(sparse(0)).fuse(sparse(1).predictions)
    assert len(fused.detections) == fused.run.measures.evidence.object.max() + 1 > 90


def test_a_models_second_guesses_are_not_tampering():
    """A softmax head reports every class over 0.05, and more of them when it is unsure."""

    def seen(seed, sureness):
        truth, rng = world(seed).truth, np.random.default_rng(seed)
        vectors = rng.normal(size=(len(truth.label), 3)) + sureness * np.eye(3)[truth.label - 1]
        chance = np.exp(2 * vectors) / (1 + np.exp(2 * vectors).sum(axis=1, keepdims=True))
        row, label = np.nonzero(chance > 0.05)
        found = Detections(
            truth.image[row], label + 1, truth.box[row], chance[row, label], vectors[row]
        )
        return Labelled(truth, {"a": found})

    fitted, novel = abduce.fit(seen(0, 2.5)), seen(1, 1)
    clean = fitted.align(novel.predictions, truth=novel.truth)
    assert np.array_equal(fitted.prepare(clean).fuse().row_label, clean.label)
    corrected = fitted.prepare(flip_labels(clean, 0.9)).fuse().row_label
    assert (corrected == clean.label)[clean.score > 0.7].mean() > 0.85
