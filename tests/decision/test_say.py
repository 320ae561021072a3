"""Withdrawing models by rule is like leaving their files out."""

from itertools import combinations

import numpy as np
import pytest

import abduce
from abduce.program.language.source import Source
from fitted_world import fuser, view
from knowledge_cases import HERE, THERE, fuse, labels, seen

WAYS = {
    "error": 'error("{0}", C, O) :- predicts("{0}", C, O).',
    "never_accept": 'never_accept("{0}", C) :- class(C).',
    "model_weight": 'model_weight("{0}", 0).',
}


def withdrawing(way, models):
    return [Source("mine.lp", "\n".join(map(WAYS[way].format, models)))]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("count", [1, 2])
def test_the_labels_and_scores_are_those_of_the_other_models(way, count):
    predictions = view().labelled.predictions
    for out in list(combinations(sorted(predictions), count))[:2]:
        rest = {name: found for name, found in predictions.items() if name not in out}
        by_rule = fuser().fuse(predictions, rules=withdrawing(way, out)).decisions
        left_out = fuser().fuse(rest).decisions
        assert len(by_rule.score) == pytest.approx(len(left_out.score), rel=0.08)
        assert by_rule.score.mean() == pytest.approx(left_out.score.mean(), abs=0.02)


@pytest.mark.parametrize("way", WAYS)
def test_one_classifier_alone_gives_its_own_labels(way):
    items = np.arange(4)
    said = {"a": "wxyz", "b": "xxxx", "c": "xxxx"}
    predictions = {name: abduce.Detections(items, np.array([*own])) for name, own in said.items()}
    unfitted = abduce.unfitted(predictions)
    assert unfitted.fuse(predictions).detections.label.tolist() == [*"xxxx"]
    alone = unfitted.fuse(predictions, rules=withdrawing(way, "bc"))
    assert alone.detections.label.tolist() == [*"wxyz"]


def test_a_model_has_no_say_on_an_image_where_all_its_predictions_are_errors():
    predictions = {
        "lidar": seen(("car", HERE, 0.55, 1), ("car", HERE, 0.55, 2)),
        "camera": seen(("car", THERE, 0.2, 1), ("car", THERE, 0.2, 2)),
    }
    fused = fuse(predictions, 'error("camera", C, O) :- predicts("camera", C, O), on_image(O, 2).')
    assert labels(fused) == [("car", 10, 10)]
    assert (fused.detections.image.tolist(), fused.detections.score.round(2)) == ([2], 0.55)


def test_a_withdrawn_box_does_not_move_the_fused_one():
    predictions = {"a": seen(("car", HERE)), "b": seen(("car", (12, 10, 20, 10)))}
    assert labels(fuse(predictions)) == [("car", 11, 10)]
    rule = 'no_say("b", C, O) :- candidate_label(C, O).'
    assert labels(fuse(predictions, rule)) == [("car", 10, 10)]
