import csv
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import abduce
from abduce.cli import main
from abduce.evaluate import experiments
from abduce.evaluate.error_rules import detector_quality
from abduce.evaluate.methods import Contest
from abduce.evaluate.records import pivot


@pytest.fixture(scope="module")
def run(folder):
    fuser, labelled = abduce.Fuser.load(folder / "model"), abduce.read_labelled(folder / "first")
    scenes = {"first": fuser.align(labelled.predictions, truth=labelled.truth)}

    def run(name, methods=("default",), mapper=map, **settings):
        study = experiments.Study(Contest(fuser, methods), ["deployment"], **settings)
        return experiments.run(name, study, scenes, mapper)

    return run


def test_the_attack_breaks_voting_and_not_the_default(run):
    records = run("attack", ("votes", "default"), rates=[0, 0.9], attacked=[2], seeds=2)
    f1 = pivot(records, "method", "rate", "f1")
    assert f1["vote: quorum"][0.9] < 0.6 * f1["vote: quorum"][0]
    assert f1["default"][0.9] > 0.85 * f1["default"][0]
    assert [r["seed"] for r in records if r["method"] == "default"] == [0, 0, 1]


def test_jobs_can_be_sent_away_and_run_in_any_order(run):
    def elsewhere(function, *arguments):
        jobs = [pickle.dumps((function, job)) for job in zip(*arguments, strict=True)]
        return [function(*job) for function, job in map(pickle.loads, jobs[::-1])][::-1]

    settings = {"rates": [0.3, 0.6], "seeds": 1}
    assert run("attack", **settings) == run("attack", mapper=elsewhere, **settings)


def test_a_larger_budget_never_lowers_pred(run, monkeypatch):
    monkeypatch.setattr(experiments, "EPSILONS", (0.0, 0.3))
    monkeypatch.setattr(experiments, "DELTAS", (0.0, 0.05, 1.0))
    records = run("budget", ["asp"])
    assert all(r["conflicts"] <= r["delta"] * r["pred"] for r in records)
    pred = pivot(records, "epsilon", "delta", "pred")
    assert pred[0][0] <= pred[0][0.05] < pred[0][1] > pred[0.3][1]


def test_thresholds_fall_as_epsilon_rises(run):
    for curve in pivot(run("thresholds"), "model", "epsilon", "threshold").values():
        values = list(curve.values())
        assert values == sorted(values, reverse=True) and values[0] == 1 > values[-1]


def test_error_rules_catch_errors_where_they_were_learned(folder):
    fuser, own = abduce.Fuser.load(folder / "model"), abduce.read_labelled(folder / "labelled")
    scene = fuser.align(own.predictions, truth=own.truth)
    prepared = fuser.prepare(scene, method="paper")
    idle, strict = (list(detector_quality(prepared, epsilon)) for epsilon in (0, 0.3))
    assert len(idle) == 4 and all(r["recall"] == 0 and r["auroc"] > 0.7 for r in idle)
    assert all(r["precision"] > r["errors"] / r["predictions"] for r in strict)


def test_run_times_cover_growing_parts_of_the_scene(run):
    sizes = [r["detections"] for r in run("runtime", ["hs"]) if r["delta"] == "automatic"]
    assert len(set(sizes)) == 4 and sizes == sorted(sizes)


def test_the_ablation_finds_what_undoes_the_attack(run):
    f1 = pivot(run("ablation", seeds=1), "method", "attack", "f1")
    assert "without abduction" in f1
    assert f1["without correction"]["90% flipped"] < f1["default"]["90% flipped"] - 0.2


@pytest.mark.usefixtures("here")
def test_the_command_prints_a_table_and_writes_records_and_a_plot(tmp_path, capsys):
    options = ["--rates", "0,0.5", "--attacked", "1,2", "--seeds", "1", "--methods", "best"]
    assert main(["experiment", "attack", "model", "first", *options, "-o", str(tmp_path)]) == 0
    assert "protocol: truth-assisted, attacked: 2" in capsys.readouterr().out
    records = list(csv.DictReader((tmp_path / "attack.csv").read_text("utf-8-sig").splitlines()))
    assert len(records) == 2 * 2 * 2 * 2
    assert Image.open(tmp_path / "attack.png").width > 1000


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["thresholds", "first"], "needs a fitted MODEL"),
        (["budget", "model", "first", "--delta", "0.1"], "sweeps"),
        (["runtime", "model", "first", "--methods", "votes"], "needs one of"),
        (["attack", "model", "first", "--flip", "0.5"], "their own attacks"),
    ],
)
def test_settings_that_an_experiment_cannot_use_are_refused(words, cause, capsys):
    assert main(["experiment", *words]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.heavy
@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("name", ["budget", "thresholds", "detectors", "runtime", "ablation"])
def test_every_experiment_is_plotted(name, tmp_path):
    assert main(["experiment", name, "model", "first", "second", "-o", str(tmp_path)]) == 0
    assert Image.open(tmp_path / f"{name}.png").width > 600


@pytest.mark.heavy
def test_the_two_sensor_example_withstands_the_attack():
    script = Path(__file__).parents[2] / "examples" / "two_sensors" / "run.py"
    lines = subprocess.check_output([sys.executable, script], text=True).splitlines()[2:]
    f1 = {name: list(map(float, cells)) for name, *cells in (s.rsplit(None, 4) for s in lines)}
    assert f1["default"][-1] > 0.95 * f1["default"][0]
    assert f1["default"][-1] > f1["vote: plurality"][-1] + 0.2
