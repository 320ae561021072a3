"""The files that PyReason is given. Nothing here needs PyReason itself."""

import json
import sys

import pytest

from abduce import pyreason_engine
from abduce.fusion.reasoning import Rules, deduce, stock_domain
from abduce.program.language.source import Source
from abduce.program.language.terms import fact, term
from abduce.pyreason_engine import run
from abduce.support.errors import InputError
from fitted_world import fuser, view
from pyreason_cases import NAMES, under

FACTS = """class("car"). class("van"). predicts(M,C,O) :- detects(M,C,O).
detects("fog","car",1). score("fog","car",1,700). detects("fog","van",1). score("fog","van",1,640).
near(1,2). size(1,5000).
"""
ACCEPTED = {("fog", "car"): 100, ("fog", "van"): 100}


def exported(folder, text, accepted=ACCEPTED):
    pyreason_engine.export(under(text, accepted), folder / "export")
    return {
        file.stem: [line for line in file.read_text("ascii").split("\n") if line[:1] not in "#"]
        for file in (folder / "export/rules").iterdir()
    }


def test_the_three_programs(tmp_path):
    rules = exported(tmp_path, FACTS + 'error_at(M,"car",O,100) :- score(M,"car",O,S), S > 639.')
    assert rules == {
        "errors": [
            "predicts.fog.car(x) <- detects.fog.car(x)",
            "predicts.fog.van(x) <- detects.fog.van(x)",
            "error_at.fog.car.100(x) <- score.fog.car(x):[0.64,1]",
        ],
        "helper": [
            "survives.fog.car.100(x) <- predicts.fog.car(x), settled-at-1(x), "
            "~error_at.fog.car.100(x)",
            "survives.fog.van.100(x) <- predicts.fog.van(x)",
            "assign.car(x) <- survives.fog.car.100(x)",
            "assign.van(x) <- survives.fog.van.100(x)",
        ],
        "domain": ["conflict.car.van(x) <- assign.car(x), assign.van(x)"],
        "steps": ["settled-at-1(x) <-1 is-object(x)"],
    }
    assert '"score.fog.car(o1):[0.7,0.7]"' in (tmp_path / "export/facts.csv").read_text()


def test_odd_names_keep_labels_of_their_own(tmp_path):
    exported(tmp_path, "\n".join(fact("predicts", "m", name, 1) for name in NAMES), {})
    labels = json.loads((tmp_path / "export/names.json").read_text())["labels"]
    assert sorted(atom[2] for atom in labels.values()) == sorted(map(term, NAMES))
    assert all(label.isascii() and not set(label) & set(' "(),:<') for label in labels)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("error(M,C,O) :- detects(M,C,O), #count { N : detects(N,C,O) } < 2.", "aggregate"),
        ("error(M,C,O) :- score(M,C,O,S), score(M,_,O,T), S < T.", "the measure T"),
        ("error(M,C,O) :- score(M,C,O,S), size(O,S).", "one measure with another"),
        ("error(M,C,O) :- score(M,C,O,S), S * 2 < 900.", "the measure S"),
        ("error(M,C,O) :- score(M,C,O,S), S = T, T > 5.", "from a measure"),
        ("error(M,C,O) :- detects(M,C,O), not score(M,C,O,700).", "negates the measure"),
        ("error(M,C,1) :- detects(M,C,1).", "names one object"),
        ("error(M,C,O) :- detects(M,C,O), O > 5.", "the object O"),
        ("error(M,C,O) :- detects(M,C,O), detects(M,C,P), O != P.", "all its objects together"),
        ("error(M,C,O) :- detects(M,C,O), detects(M,C,P), detects(M,C,Q).", "more than two"),
        ("{ error(M,C,O) } :- detects(M,C,O).", "choice"),
        ("error(M,C,O) :- detects(M,C,O), not error(M,C,O+0).", "own negation"),
        ("busy(M) :- detects(M,_,_). error(M,C,O) :- detects(M,C,O), busy(M).", "whole scene"),
        ("assign(C,O) :- detects(_,C,O), detects(_,D,O) : class(D).", "conditional"),
    ],
)
def test_a_rule_that_cannot_be_represented_is_named(tmp_path, rule, cause):
    with pytest.raises(InputError, match=rf"(?s)represent the rule at mine\.lp:4: .*{cause}"):
        exported(tmp_path, FACTS + rule)
    assert not (tmp_path / "export").exists()


def test_too_many_pairs_are_refused_at_once(tmp_path):
    pairs = "".join(fact("near", 0, other) + "\n" for other in range(3, 20_003))
    rule = "error(M,C,O) :- detects(M,C,O), near(O,P), detects(M,C,P).\n"
    with pytest.raises(InputError, match=r"(?s)mine\.lp:4: .*20,001 pairs"):
        exported(tmp_path, FACTS + rule + pairs)


def test_an_error_cannot_wait_for_the_hypothesis():
    rule = "error(M,C,O) :- detects(M,C,O), accept_at(M,D,_), D < C."
    rules = Rules([Source("mine.lp", FACTS + rule), *stock_domain()])
    with pytest.raises(InputError, match=r"(?s)mine\.lp:4: .*needs the hypothesis"):
        pyreason_engine.deduce(deduce(rules, {}))


def test_an_edit_that_pyreason_would_ignore_is_named(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/mine.txt").write_text("# Mine.\r\nodd(x) <- score(x) >= 0.6\r\n")
    with pytest.raises(ValueError, match=r"mine\.txt:2: PyReason ignores a comparison"):
        run.load(None, tmp_path)


def test_a_missing_extra_takes_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreason", None)
    with pytest.raises(InputError, match=r'^pyreason is not .* pip install "\.\[pyreason\]".*$'):
        pyreason_engine.confirm(under(FACTS, ACCEPTED))


@pytest.mark.parametrize(("method", "measure"), [("default", "doubt"), ("paper", "error_score")])
def test_fitted_rules_can_be_represented(tmp_path, method, measure):
    fused = fuser().fuse(view().labelled.predictions, method=method, epsilon=0.1)
    pyreason_engine.export(fused.reasoning.atoms, tmp_path / "export")
    assert f".100(x) <- {measure}.fog." in (tmp_path / "export/rules/errors.txt").read_text()
