"""PyReason against clingo. Each test starts one child process, which takes a while."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

import abduce
from abduce import pyreason_engine
from abduce.cli import main
from abduce.formats import read_labelled, read_predictions, write_detections
from fitted_world import fuser, view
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


def test_fuse_gives_the_same_result_by_either_engine_after_a_hand_edit(tmp_path):
    fuser().save(tmp_path / "model")
    with (tmp_path / "model/rules/default/errors_fog.lp").open("a") as rules:
        rules.write('error("fog", Class, Object) :- score("fog", Class, Object, S), S < 800.\n')
    for name, found in view().labelled.predictions.items():
        write_detections(tmp_path / f"seen/{name}.json", found)

    def fused(engine, *more):
        output = tmp_path / f"{engine}.json"
        words = ["fuse", tmp_path / "model", tmp_path / "seen", "-o", output, "--epsilon", "0.1"]
        assert main([*map(str, [*words, "--delta", "0.05", "--deduction", engine, *more])]) == 0
        return output.read_text()

    assert fused("pyreason", "--export-pyreason", tmp_path / "export") == fused("clingo")
    assert "score.fog.car(x):[0,0.799]" in (tmp_path / "export/rules/errors.txt").read_text()


@pytest.mark.skipif(not WEATHER.is_dir(), reason="needs the shared weather data")
def test_a_weather_scene():
    models = ("fog", "rain")
    fitted = abduce.fit([read_labelled(WEATHER / "fit" / model) for model in models])
    seen = read_predictions([WEATHER / f"test/um/predictions/{model}.json" for model in models])
    answers = [
        fitted.fuse(seen, method=method, epsilon=0.1).reasoning.atoms
        for method in ("default", "paper")
    ]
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
