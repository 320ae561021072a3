"""PyReason against clingo. Each test starts one child process, which takes a while."""

import csv
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import abduce
from abduce import pyreason_engine
from abduce.formats import read_labelled, read_predictions
from abduce.fusion.reasoning import Rules, deduce, stock_domain
from abduce.program.source import Source
from pyreason_cases import USER_RULES, as_text, by_clingo, random_case, under

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[2]
WEATHER = ROOT.parent / "shared/data/weather"


def test_random_cases():
    cases = [random_case(seed) for seed in range(2 * len(USER_RULES))]
    cases.append(('class("car").', {}))
    derived = pyreason_engine.derive([under(*case) for case in cases])
    for seed, (case, atoms) in enumerate(zip(cases, derived, strict=True)):
        assert as_text(atoms) == by_clingo(*case), seed
    assert all(any(atoms[predicate].size for atoms in derived) for predicate in derived[0])


def test_a_solver_goes_on_from_pyreasons_errors():
    rules = Rules([Source("mine.lp", random_case(0)[0]), *stock_domain()])
    by_asp = deduce(rules, {}, (50, 100))
    answer = pyreason_engine.deduce(by_asp).abduce(Fraction(1, 4)).answer
    assert answer == by_asp.abduce(Fraction(1, 4)).answer
    assert answer.pred > 0


@pytest.mark.skipif(not WEATHER.is_dir(), reason="needs the shared weather data")
def test_a_weather_scene():
    models = ("fog", "rain")
    fuser = abduce.fit([read_labelled(WEATHER / "fit" / model) for model in models])
    seen = read_predictions([WEATHER / f"test/um/predictions/{model}.json" for model in models])
    answers = [fuser.fuse(seen, method=method).reasoning.atoms for method in ("default", "paper")]
    for atoms, derived in zip(answers, pyreason_engine.derive(answers), strict=True):
        assert as_text(derived) == as_text({predicate: atoms[predicate] for predicate in derived})
        assert all(derived[p].size for p in ("error_at/4", "assign/2", "conflict/4"))


def test_the_example_traces_each_atom_to_its_rule(tmp_path):
    script = [sys.executable, ROOT / "examples/pyreason/run.py", tmp_path]
    printed = subprocess.run(script, check=True, capture_output=True, text=True).stdout
    assert "PyReason and clingo agree" in printed

    export = tmp_path / "export"
    with (export / "trace_nodes.csv").open(newline="") as stream:
        step = next(row for row in csv.DictReader(stream) if row["Label"].startswith("conflict"))
    file, line = step["Occurred Due To"].split(":")
    rule = (export / "rules" / file).read_text().split("\n")[int(line) - 1]
    assert rule.startswith(f"{step['Label']}(x) <- assign.")

    (export / "rules/mine.txt").write_text("\nodd(x) <- score(x)>=0.6\n")
    done = subprocess.run([sys.executable, export / "run.py"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "mine.txt:2: PyReason ignores a comparison" in done.stderr
