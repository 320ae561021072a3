"""Policy is facts, and a definition that could have no effect is an error."""

import numpy as np
import pytest

from abduce import Fuser, InputError
from abduce.program.language.source import Source
from abduce.scene.attack import flip_labels
from abduce.workbench.check import check
from fitted_world import fuser, view
from knowledge_cases import HERE, fuse, labels, seen


def attacked():
    labelled = view().labelled
    return flip_labels(fuser().align(labelled.predictions, truth=labelled.truth), 0.9, models=2)


def test_with_no_correction_rule_nothing_is_relabelled_or_regrouped():
    scene = attacked()
    assert (fuser().prepare(scene).fuse().row_label != scene.label).sum() > 20
    files = {**fuser().files, "default/correction.lp": Source("correction.lp", "")}
    fused = Fuser(fuser().learned, files).prepare(scene).fuse()
    assert np.array_equal(fused.row_label, scene.label)
    assert np.array_equal(fused.run.measures.evidence.label, scene.label)
    plain = fuser().prepare(scene, without=["correction"]).fuse()
    assert np.array_equal(fused.decisions.score, plain.decisions.score)


def test_the_correction_limit_is_a_setting():
    scene, rules = attacked(), [Source("mine.lp", "set(correction_limit, 1001).")]
    fused = fuser().prepare(scene, rules=rules).fuse()
    assert fused.reasoning.atoms["looks_like/5"].size
    assert fused.reasoning.atoms["corrected/4"].shape == fused.reasoning.atoms["forged/4"].shape


@pytest.mark.parametrize(
    ("method", "rule"),
    [
        ("default", "set(same_label_iou, 900). set(joining_iou, 900)."),
        ("paper", "set(paper_iou, 900)."),
    ],
)
def test_measures_read_their_limits_from_the_rules(method, rule):
    predictions = {"a": seen(("car", HERE)), "b": seen(("car", (12, 10, 20, 10)))}
    assert labels(fuse(predictions, method=method)) == [("car", 11, 10)]
    assert labels(fuse(predictions, rule, method=method)) == [("car", 10, 10), ("car", 12, 10)]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("set(lowst_bar, 300).", "names no setting"),
        ("set(joining_iou, 4200).", "from 0 to 1000"),
        ('set(lowest_bar, 300) :- detects(_, "car", _).', "cannot depend on detects/3"),
        ("set(paper_iou, 400).", "this run does not use it"),
        ('bar("car", 100). bar("car", 200).', "two values"),
        ('model_weight("a", heavy).', "needs a number"),
        ("reason(C, O, odd) :- predicts(_, C, O).", "odd has no weight"),
        ("reason(C, O, odd(C)) :- predicts(_, C, O). weight(odd, 5).", r"odd\(...\) has no weight"),
        ("weight(disputed_as, 5).", r"it is written disputed_as\(...\)"),
        ("k(odd). reason(C, O, N) :- predicts(_, C, O), k(N).", "this reason has no weight"),
        ('reason(C, O, lit, "day") :- predicts(_, C, O). weight(lit, 5).', "number as its degree"),
        ("dropped(O, C) :- viable(C, O).", "number as its object"),
        ("default(lowest_bar, 900).", "two values"),
        ('nothing(0). class_cost("car", 50).', "while the bar is 0"),
        ("weight(vots, 500).", "did you mean votes"),
        ("doubt(M, C, O, 0) :- detects(M, C, O).", "no effect: it is measured"),
        ("evidence(M, C, O, 900) :- detects(M, C, O).", "no effect"),
        ("error(M, C, O) :- evidence(M, C, O, 0).", "there is no evidence/4"),
        ('chance("car", 0, 900).', "belongs to the rule at .*score.lp"),
        ("error(M, C, O) :- predicts(M, C, O), label(C, O).", "settled before label/2"),
        ("reason(C, O, odd) :- label(C, O). weight(odd, 1).", "read label_vote/3"),
        ("{ error(M, C, O) } :- predicts(M, C, O). :~ label(C, O). [1, O]", "derive dropped"),
    ],
)
def test_a_definition_that_cannot_work_is_refused(rule, message):
    with pytest.raises(InputError, match=rf"(mine|policy).lp.*{message}"):
        fuse({"a": seen(("car", HERE))}, rule)


def test_check_refuses_a_reason_under_the_method_that_reads_none():
    rules = [Source("mine.lp", 'reason("car", O, odd) :- object(O). weight(odd, 5).')]
    assert not check(rules).warnings
    with pytest.raises(InputError, match=r"mine.lp:1: defining reason/3 has no effect"):
        check(rules, method="paper")
