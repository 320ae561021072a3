"""`fit` learns what a reason is worth."""

import logging
import re

import numpy as np
import pytest

import abduce
from abduce import Detections, Fuser, Labelled, Truth
from abduce.evaluate.judged import Judged
from abduce.fusion.wording import in_words
from abduce.program.language.source import Source
from abduce.workbench.explain import explain_object
from planted_ghosts import REASONS, fitted, planted


def f1(fuser, labelled, rules=()):
    scene = fuser.align(labelled.predictions, truth=labelled.truth)
    return Judged(fuser.prepare(scene, rules=rules).fuse()).f1


def weights(fuser):
    text = fuser.files["default/weights.lp"].text
    return {name: int(weight) for name, weight in re.findall(r"_weight\((.*), (-?\d+)\)\.", text)}


def test_a_telling_reason_gets_a_large_weight_and_a_useless_one_next_to_none():
    assert weights(fitted())["in_glare"] < -4000
    assert abs(weights(fitted())["on_an_odd_second"]) < 600
    assert f1(fitted(""), planted(1)) < 0.83
    assert f1(fitted(), planted(1)) > 0.97


def test_fit_says_what_each_is_worth(caplog):
    caplog.set_level(logging.INFO, "abduce")
    rules = Source("mine.lp", REASONS + 'reason("car", O, never) :- box_area(O, 1).')
    abduce.fit(labelled := planted(2, images=30), rules=rules)
    found = re.search(r"reason in_glare: weight -\d+, .* (\d+) right and (\d+) wrong", caplog.text)
    assert int(found[1]) + int(found[2]) == labelled.predictions["a"].attributes["glare"].sum()
    assert "the reason never never holds in training" in caplog.text


def test_the_model_keeps_the_rules_and_a_weight_can_be_set_by_hand(tmp_path):
    fitted().save(tmp_path)
    assert (tmp_path / "rules/default/own/mine.lp").read_text() == REASONS
    loaded = Fuser.load(tmp_path)
    assert f1(loaded, planted(1)) == f1(fitted(), planted(1))
    assert f1(loaded, planted(1), [Source("off.lp", "weight(in_glare, 0).")]) < 0.83


def test_a_weight_that_is_stated_for_fit_is_left_as_it_is():
    fuser = fitted(REASONS + "weight(in_glare, -500).")
    assert "in_glare" not in weights(fuser)
    terms = fuser.fuse(planted(1).predictions).reasoning.table("score_term", str, int, str, int)
    assert set(terms[3][terms[2] == "in_glare"]) == {-500}


def test_explain_names_each_term_and_the_terms_add_up():
    fused = fitted().fuse(planted(1).predictions)
    _, number, name, _ = fused.reasoning.table("score_term", str, int, str, int)
    text = str(explain_object(fused, int(number[name == "in_glare"][0])))
    total = float(re.search(r"log-odds add up to (\S+)", text)[1])
    terms = re.findall(r"^    ([-+]\d+\.\d\d) (.*)", text, re.MULTILINE)
    assert "in glare" in [words for _, words in terms]
    assert sum(float(value) for value, _ in terms) == pytest.approx(total, abs=0.07)


def test_classifiers_learn_whom_to_believe_from_what_another_says():
    """When c says "z", only b is right; otherwise only a is."""

    def table(seed):
        draw, items = np.random.default_rng(seed), np.arange(600)
        true, dark = draw.integers(3, size=600), draw.random(600) < 0.5
        wrong = (true + draw.integers(1, 3, 600)) % 3
        said = np.where(dark, wrong, true), np.where(dark, true, wrong), np.where(dark, 3, 4)
        truth = Truth(items, true, None, dict(enumerate("uvwzy")), {})
        return Labelled(
            truth, {n: Detections(items, own) for n, own in zip("abc", said, strict=True)}
        )

    assert f1(abduce.fit(table(0)), table(1)) > 0.98


def test_names_in_words():
    assert in_words('sureness_of("fog_2")') == "sureness of fog_2"
    assert in_words('given_by__while__gives("a","b","cat")') == "given by a while b gives cat"
