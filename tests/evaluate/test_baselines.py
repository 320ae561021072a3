import numpy as np
import pytest

from abduce.evaluate.baselines import Ceilings, ceilings, votes, weighted_boxes_fusion
from abduce.evaluate.protocol import Trial
from evaluate.scenes import one_image


def decisions(scene, output):
    return {
        (scene.classes[c], round(x)) for c, x in zip(output.label, output.box[:, 0], strict=True)
    }


def test_the_four_votes_differ_as_the_paper_defines_them():
    scene = one_image(
        [],
        p=[("a", 0, 0.5), ("a", 20, 0.5), ("a", 40, 0.5), ("a", 60, 0.5), ("c", 80, 0.5)],
        q=[("a", 0, 0.5), ("b", 20, 0.8), ("b", 40, 0.5), ("a", 60, 0.5)],
        r=[("b", 0, 0.9), ("c", 40, 0.7)],
        s=[("c", 0, 0.9)],
        t=[],
    )
    outputs = votes(Trial.under("deployment", scene))
    assert {name: decisions(scene, output) for name, output in outputs.items()} == {
        "vote: plurality": {("a", 0), ("b", 20), ("c", 40), ("a", 60), ("c", 80)},
        "vote: plurality, no tie-break": {("a", 0), ("a", 60), ("c", 80)},
        "vote: quorum": {("a", 0), ("c", 40)},
        "vote: strict": {("a", 0)},
    }


def test_repeating_a_box_buys_no_votes():
    scene = one_image([], p=[("a", 0, 0.9)] * 3, q=[("b", 0, 0.5)], r=[("b", 0, 0.5)])
    assert decisions(scene, votes(Trial(scene))["vote: plurality"]) == {("b", 0)}


def test_the_truth_assisted_protocol_keeps_each_models_closest_box_and_no_ghost():
    scene = one_image(
        [("a", 0), ("b", 20)],
        p=[("b", 1, 0.5), ("a", 2, 0.9), ("a", 70, 0.9)],
        q=[("b", 22, 0.5), ("c", 70, 0.9)],
    )
    trial = Trial.under("truth-assisted", scene)
    assert decisions(scene, trial.scene) == {("b", 1), ("b", 22)}
    assert trial.score(votes(trial)["vote: plurality"]).precision == 0.5
    assert trial.score(votes(Trial(scene))["vote: plurality"]).precision == pytest.approx(2 / 3)


def test_ceilings():
    truth = [("a", 0), ("a", 20), ("a", 40), ("a", 60)]
    scene = one_image(truth, p=[("a", 0, 0.5), ("b", 20, 0.5)], q=[("a", 0, 0.5), ("a", 90, 0.5)])
    assert ceilings(scene) == Ceilings(coverage=0.5, oracle_recall=0.25, oracle_f1=0.4)


@pytest.mark.heavy
def test_weighted_boxes_fusion_comes_back_in_pixels():
    scene = one_image([], p=[("b", -2, 0.9)], q=[("b", 0, 0.3)], r=[])
    fused = weighted_boxes_fusion(scene)
    np.testing.assert_allclose(fused.box, [[-1.5, 0, 10, 10]], atol=1e-4)
    assert (fused.label, fused.score) == (1, pytest.approx(0.4))
