"""What users' rules do to a run, from predictions to labels."""

import pytest

from abduce import InputError
from knowledge_cases import FAR, HERE, THERE, fuse, labels, seen

pytestmark = pytest.mark.parametrize("method", ["default", "paper"])


def votes(*classes, score=0.9):
    """Models m0, m1, ... each give the same box a class, a little less surely than the last."""
    return {f"m{n}": seen((label, HERE, score - n / 100)) for n, label in enumerate(classes)}


def classes(fused):
    return [label for label, _, _ in labels(fused)]


def test_classes_may_coexist(method):
    predictions = {name: seen(("car", HERE, 0.9), ("taxi", HERE, 0.8)) for name in "ab"}
    plain = fuse(predictions, method=method, delta=1)
    assert (classes(plain), plain.answer.conflicts) == (["car"], 1)
    both = fuse(predictions, 'coexist("taxi", "car").', method=method, delta=0)
    assert (classes(both), both.answer.conflicts) == (["car", "taxi"], 0)


@pytest.mark.parametrize("solver", ["asp", "ip", "hs"])
def test_the_more_specific_class_of_a_hierarchy_is_the_label(method, solver):
    predictions = votes("vehicle", "vehicle", "truck")
    assert classes(fuse(predictions, method=method, delta=1)) == ["vehicle"]
    rules = 'is_a("truck", "lorry or van"). is_a("lorry or van", "vehicle").'
    fused = fuse(predictions, rules, method=method, solver=solver, delta=0)
    assert (classes(fused), fused.answer.conflicts, fused.answer.pred) == (["truck"], 0, 2)


def test_siblings_in_a_hierarchy_still_conflict(method):
    rules = 'is_a("truck", "vehicle"). is_a("car", "vehicle").'
    fused = fuse(votes("vehicle", "truck", "truck", "car"), rules, method=method, delta=1)
    assert (classes(fused), fused.answer.conflicts) == (["truck"], 1)


def test_a_general_class_and_its_kind_outvote_a_third(method):
    predictions = votes("truck", "vehicle", "vehicle", "tree", "tree")
    fused = fuse(predictions, 'is_a("truck", "vehicle").', method=method, delta=1)
    assert classes(fused) == ["truck"]


def test_a_general_vote_does_not_take_its_kind_down_with_it(method):
    predictions = votes("vehicle", "vehicle", "tree", "truck")
    fused = fuse(predictions, 'is_a("truck", "vehicle").', method=method, delta=1)
    assert classes(fused) in (["truck"], ["vehicle"])


@pytest.mark.parametrize("solver", ["asp", "ip", "hs"])
def test_a_constraint_between_objects(method, solver):
    found = seen(("car", FAR, 0.9), ("tree", (15, 65, 5, 5), 0.8), ("tree", THERE, 0.8))
    rule = 'incompatible("tree", O, "car", P) :- inside(O, P, Share), Share >= 900.'
    options = {"method": method, "solver": solver}
    assert len(labels(fuse({"a": found}, **options))) == 3
    loose = fuse({"a": found}, rule, delta=1, **options)
    assert (labels(loose), loose.answer.conflicts) == ([("car", 10, 60), ("tree", 60, 10)], 1)
    strict = fuse({"a": found}, rule, delta=0, **options)
    assert strict.answer.conflicts == 0
    assert len(strict.answer.accepted) == 1


def test_always_and_never_accept(method):
    predictions = {"a": seen(("car", HERE), ("car", THERE)), "b": seen(("van", HERE))}
    assert classes(fuse(predictions, method=method, delta=0)) == ["car", "car"]
    for rule in ('always_accept("b", "van").', 'never_accept("a", "car").'):
        fused = fuse(predictions, rule, method=method, delta=0)
        assert (list(fused.answer.accepted), classes(fused)) == ([("b", "van")], ["van"])


def test_must_cover_changes_the_hypothesis(method):
    cars = [("car", (10, 10, 20, 10), 0.9, image) for image in (1, 2, 3)]
    predictions = {"a": seen(*cars), "b": seen(("van", HERE), ("van", FAR))}
    assert classes(fuse(predictions, method=method, delta=0)) == ["car"] * 3
    rule = "must_cover(O) :- box_area(O, Area), Area > 500."
    assert classes(fuse(predictions, rule, method=method, delta=0)) == ["van"] * 2
    with pytest.raises(InputError, match=r"mine\.lp"):
        fuse(predictions, "must_cover(O) :- object(O).", method=method, delta=0)


def test_an_error_rule(method):
    predictions = {"a": seen(("car", HERE), ("car", FAR), ("tree", (60, 60, 30, 30)))}
    rule = 'error(M, "car", O) :- box_area(M, "car", O, Area), Area > 500.'
    assert labels(fuse(predictions, rule, method=method)) == [("car", 10, 10), ("tree", 60, 60)]


def test_a_correction_rule(method):
    predictions = {name: seen(("car", HERE), ("car", FAR), ("bus", THERE)) for name in "ab"}
    rule = 'corrected(M, "car", O, "bus") :- box_area(M, "car", O, Area), Area > 500.'
    fused = fuse(predictions, rule, method=method)
    assert labels(fused) == [("bus", 10, 60), ("bus", 60, 10), ("car", 10, 10)]


def test_a_constraint_of_ones_own_needs_asp(method):
    predictions = {"a": seen(("car", HERE), ("car", FAR)), "b": seen(("van", THERE))}
    rule = ':- accept("a", _), accept("b", _).'
    assert classes(fuse(predictions, rule, method=method)) == ["car", "car"]
    with pytest.raises(InputError, match=r"cannot represent the rule at mine\.lp:1"):
        fuse(predictions, rule, method=method, solver="ip")
