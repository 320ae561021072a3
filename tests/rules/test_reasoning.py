"""Deduction, abduction and decision in steps give the best answer set of the one whole program."""

import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from abduce.fusion.reasoning import Rules, deduce, stock_domain
from abduce.program.driver import Source, export, ground
from abduce.program.relations import Names
from abduce.support.errors import InputError

MODELS = ["dust", "fog"]
CLASSES = ["car", "truck", "vélo"]

LEARNED = """
predicts(M,C,O) :- detects(M,C,O).
error_at("fog","car",O,100) :- score("fog","car",O,S), S < 300.
error_at("dust","truck",O,100) :- score("dust","truck",O,S), S < 500.
support(C,O,W) :- assign(C,O), W = #sum { S,M : score(M,C,O,S), accept(M,C); -400,prior }.
beaten(C,O) :- support(C,O,W), support(D,O,V), (W,D) < (V,C).
label(C,O) :- support(C,O,W), W > 0, not beaten(C,O).
"""

STOCK_TASK = [
    'error(M,"car",3) :- detects(M,"car",3).',
    'predicts("fog","vélo",2).',
    "error(M,C,O) :- detects(M,C,O), near(O,P), detects(M,C,P), P < O.",
    'predicts(M,"truck",P) :- detects(M,"car",O), near(O,P).',
    'incompatible("car",O,"vélo",P) :- near(O,P).',
    "incompatible(C,1,C,2) :- class(C).",
    'coexist("vélo","car").',
    'is_a("truck","car").',
    'always_accept("fog","truck").',
    'never_accept("dust",C) :- class(C), C > "truck".',
    "must_cover(4).",
    ':- detects("dust","car",5).',
    'label("car",O) :- near(O,_), not assign(_,O).',
]
OWN_TASK = [
    ':- assign("car",1), assign("truck",2).',
    'conflict("car",O,"car",P) :- assign("car",O), assign("car",P), near(O,P).',
    ":- model(M), 3 { accept(M,C) }.",
    'assign("vélo",7).',
    '{ doubt }. :- doubt, accept("fog","car"). :- not doubt, accept("dust","car").',
    ':~ accept("dust",C). [1@5,C]',
    'error("fog",C,O) :- detects("fog",C,O), accept("dust",C).',
    'predicts(M,"car",O) :- detects(M,"truck",O), not accept(M,"truck").',
    '-assign("car",O) :- near(O,_), O < 6.',
    "even :- not odd. odd :- not even. :- odd.",
]


def reason(rules, facts, *, delta, epsilons=(0,), solver="asp"):
    return deduce(rules, facts, epsilons).abduce(delta, solver)


def scene(seed, objects=16):
    draw = np.random.default_rng(seed)
    model, label, where = np.nonzero(draw.random((2, 3, objects)) < 0.3)
    key = (Names(model, MODELS), Names(label, CLASSES), where)
    return {
        "model/1": (Names(np.arange(2), MODELS),),
        "class/1": (Names(np.arange(3), CLASSES),),
        "detects/3": key,
        "score/4": lambda: (*key, np.random.default_rng(seed).integers(10, size=len(model)) * 100),
        "near/2": tuple(np.unique(draw.integers(objects, size=(2, 8)), axis=1)),
    }


def rules_with(*lines):
    return Rules(
        [Source("learned.lp", LEARNED), *stock_domain(), Source("own.lp", "\n".join(lines))]
    )


def shown(reasoning):
    atoms = reasoning.atoms.source("shown", ["accept_at/3", "label/2"], derived=True).text
    return sorted(line.rstrip(".") for line in atoms.splitlines())


def best_of_whole_program(sources):
    models = []
    ground(sources).solve(on_model=lambda model: models.append(sorted(str(model).split())))
    return models[-1] if models else None


@pytest.mark.parametrize("seed", range(24))
def test_steps_agree_with_the_whole_program(seed):
    draw = random.Random(seed)
    own_task = [OWN_TASK[seed // 2 % len(OWN_TASK)]] if seed % 2 else []
    rules = rules_with(*draw.sample(STOCK_TASK, 3), *own_task)
    options = {"delta": Fraction(draw.choice([0, 1, 2, 5]), 10), "epsilons": (0, 100)}
    reasoning = reason(rules, scene(seed), **options)
    assert (reasoning.problem is None) == bool(own_task)
    expected = best_of_whole_program(reasoning.sources())
    if expected is None:
        assert reasoning.answer.status == "infeasible"
        assert "own.lp:" in reasoning.clash()
        return
    assert shown(reasoning) == expected
    assert reasoning.answer.pred == len(reasoning.table("assign", CLASSES, int)[0])
    assert reasoning.answer.conflicts == len(reasoning.table("clash", str, str)[0])
    if not own_task:
        assert reason(rules, scene(seed), solver="ip", **options).answer == reasoning.answer


@pytest.mark.parametrize("solver", ["ip", "hs"])
def test_an_engine_names_the_rule_that_it_cannot_represent(solver):
    with pytest.raises(
        InputError, match=rf"{solver} cannot represent the rule at own.lp:2: :- assign"
    ):
        reason(rules_with("", OWN_TASK[0]), scene(0), delta=Fraction(0), solver=solver)


def test_layout_comments_and_variable_names_leave_the_task_stock():
    helper = """assign(C, O) :- survives(M,C,O,E),accept_at(M,C,E). % mine
        survives(M,C,O,E) :- predicts(M,C,O), epsilon(E),
            not error(M,C,O), not error_at(M,C,O,E)."""
    learned, domain = Source("learned.lp", LEARNED), stock_domain()[1]
    assert Rules([learned, Source("helper.lp", helper), domain]).departure is None
    edited = Source("helper.lp", helper.replace("accept_at(M,C,E)", "accept_at(M,C,_)"))
    assert "helper.lp:1" in Rules([learned, edited, domain]).departure
    assert "without the rule conflict" in Rules([learned, Source("helper.lp", helper)]).departure


def test_a_decision_can_be_taken_apart_from_the_search():
    rules = rules_with()
    whole = reason(rules, scene(3), delta=Fraction(1, 10), epsilons=(100,))
    apart = deduce(rules, scene(3), (100,)).decide(whole.answer, whole.delta)
    labels = set(zip(*whole.table("label", str, int), strict=True))
    assert labels
    assert set(zip(*apart.table("label", str, int), strict=True)) == labels


def test_an_empty_scene():
    reasoning = reason(
        rules_with(), scene(0, objects=1) | {"detects/3": ([], [], [])}, delta=Fraction(0)
    )
    assert (reasoning.answer.status, reasoning.answer.pred) == ("optimal", 0)
    assert len(reasoning.table("label", CLASSES, int)[0]) == 0


def test_a_label_outside_the_classes_is_named():
    reasoning = reason(rules_with('label("boat",3).'), scene(0), delta=Fraction(0))
    with pytest.raises(InputError, match=r'label\("boat",3\), but argument 1 must be one of "car"'):
        reasoning.table("label", CLASSES, int)


def test_stock_clingo_solves_an_export_with_its_includes(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "own.lp").write_text('#include "parts/first.lp". #include "parts/second.lp".')
    (tmp_path / "parts/first.lp").write_text('#include "second.lp".\n#include "../own.lp".')
    (tmp_path / "parts/second.lp").write_text('never_accept("fog","car").')
    rules = Rules(
        [Source("learned.lp", LEARNED), *stock_domain(), Source.read(tmp_path / "own.lp")]
    )
    reasoning = reason(rules, scene(1), delta=Fraction(1, 5))
    assert ("fog", "car") not in reasoning.answer.accepted
    export(reasoning.sources(), tmp_path / "out")
    (tmp_path / "parts/second.lp").unlink()
    command = [
        sys.executable,
        "-m",
        "clingo",
        "-V0",
        "--quiet=1,2",
        *(tmp_path / "out").glob("*.lp"),
    ]
    output = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert sorted(output.splitlines()[0].split()) == shown(reasoning)
    assert "OPTIMUM FOUND" in output
