"""Fitting, and the model folder."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest

from abduce.audit.check import check
from abduce.audit.corruption import KINDS, TOLERANCE, corrupt
from abduce.audit.estimation import screen
from abduce.audit.fit import fit
from abduce.audit.model import Model
from abduce.audit.training import Examples, train
from abduce.support.errors import InputError
from audit_cases import audit, checked, pumps, write_pumps


@pytest.fixture
def model(tmp_path):
    fleet, folder = write_pumps(tmp_path), tmp_path / "model"
    assert (
        audit("fit", fleet, "--knowledge", tmp_path / "pumps.toml", "--untrained", "-o", folder)
        == 0
    )
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def found_share(model, seed=5):
    trial = corrupt(model.knowledge, pumps(seed=seed)[1], 120, kinds={"scale": 1})
    firsts = [model.knowledge.names.index(v.suspects[0].field) for v in check(model, trial.records)]
    return trial.altered[np.arange(len(firsts)), firsts].mean()


def test_a_new_domain_needs_only_a_knowledge_base_and_a_fleet(model, tmp_path):
    found = checked(tmp_path / "fleet.csv", tmp_path / "verdicts.jsonl", model=model)
    assert {v["verdict"] for v in found} == {"coherent"}
    assert all(v["nearest"] == {"id": v["id"], "distance": 0} for v in found)
    assert found_share(Model.load(model)) > 0.85


def test_gross_errors_in_a_fifth_of_the_fleet_are_left_out():
    knowledge, fleet = pumps()
    wrong = np.zeros(fleet.values.shape, bool)
    wrong[np.arange(0, 60, 5), np.arange(12) % 6] = True
    dirty = fleet.with_values(fleet.values * np.where(wrong, 10, 1))
    assert (screen(knowledge, dirty) == wrong).all()
    model = fit(knowledge, dirty, trained=False)
    assert [v.verdict == "incoherent" for v in check(model, dirty)] == wrong.any(axis=1).tolist()
    assert found_share(model) > 0.85


def test_a_field_that_the_fleet_lacks_stays_unchecked():
    knowledge, fleet = pumps()
    model = fit(knowledge, fleet.with_values(fleet.values * [1, np.nan, 1, 1, 1, 1]), trained=False)
    found = check(model, fleet)[0]
    assert (found.verdict, found.unchecked) == ("coherent", ["efficiency", "expected_head"])


def test_a_tiny_fleet_is_refused():
    with pytest.raises(InputError, match="has 9 records"):
        fit(*pumps(3), trained=False)


def test_training_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\[torch\]"):
        fit(*pumps())


def test_a_hard_relation_may_be_added_to_a_fitted_model(model, tmp_path):
    edit(
        model / "knowledge.toml", "[relations]", '[relations]\nlow_head = { formula = "head <= 1" }'
    )
    found = checked(tmp_path / "fleet.csv", tmp_path / "verdicts.jsonl", model=model)
    assert {v["violated"][0] for v in found} == {"low_head"}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("knowledge.toml", "pump_mass / flow", "pump_mass / head", "not fitted for casing_size"),
        ("knowledge.toml", 'unit = "m" ', 'unit = "ft" ', "not fitted for head"),
        ("figures.json", '"format":1', '"format":2', "has format 2"),
        ("figures.json", '"mean":[', '"mean":[1,', "is damaged"),
        ("fleet.json", '"ids":[', '"ids":["x",', "lacks a value"),
    ],
)
def test_a_stale_or_damaged_model_is_refused(model, name, old, new, message):
    edit(model / name, old, new)
    with pytest.raises(InputError, match=message):
        Model.load(model)


def test_the_generator_makes_each_kind_and_records_what_it_altered():
    knowledge, fleet = pumps()
    made = corrupt(knowledge, fleet, 400)
    change = np.abs(np.log(made.records.values / fleet.values[made.source]))
    assert set(made.kinds) == set(KINDS)
    assert ((change >= TOLERANCE) == made.altered).all()
    assert (change[~made.altered] == 0).all()
    assert (
        made.altered.sum(axis=1) == 1 + np.isin(made.kinds, ["two_fields", "swapped_fields"])
    ).all()


@pytest.mark.heavy
def test_a_masked_axiom_gets_no_gradient():
    random = np.random.default_rng(0)
    wrong = np.arange(400) >= 200
    residuals = np.column_stack([random.normal(0, 1, 400) + 9 * wrong, np.full(400, np.nan)])
    examples = Examples(
        residuals, np.zeros(400, int), wrong, np.column_stack([wrong, wrong]) * 1.0, np.ones(400)
    )
    start = np.array([[[-2.0, 2.0, 2.0]] * 2])
    bands = train(examples, start, np.array([True]))
    assert bands[0, 0, 1] > 2.2
    assert bands[0, 1] == pytest.approx(start[0, 1], rel=1e-6)


@pytest.mark.heavy
def test_trained_bands_keep_false_alarms_down_on_new_families():
    model = fit(*pumps(40))
    new = pumps(100, seed=1)[1]
    wrong = corrupt(model.knowledge, new, 300).records
    alarms = [np.mean([v.verdict == "incoherent" for v in check(model, r)]) for r in (new, wrong)]
    assert alarms[0] < 0.12
    assert alarms[1] > 0.85
    assert model.figures.validation["false_alarms"] <= 0.07


@pytest.mark.heavy
@pytest.mark.parametrize("families", [["one"] * 12, list("abcdefghijkl")])
def test_the_smallest_fleets_can_be_trained(families):
    knowledge, fleet = pumps(4)
    model = fit(knowledge, replace(fleet, families=families))
    assert found_share(model) > 0.7


@pytest.mark.heavy
def test_evaluate_runs_every_study(tmp_path, capsys):
    tables = write_pumps(tmp_path), write_pumps(tmp_path, "new.csv", seed=1)
    options = [
        "--knowledge",
        tmp_path / "pumps.toml",
        "--corruptions",
        400,
        "-o",
        tmp_path / "e.json",
    ]
    assert audit("evaluate", *tables, *options) == 0
    found = json.loads((tmp_path / "e.json").read_text())
    fields = found["Generated corruptions: altered fields found, and mean log error after repair"]
    assert fields["abduce"]["scale"] > max(0.85, fields["crisp rules"]["scale"])
    assert (
        found["Constraints, generator labels from the ranges of test records"]["abduce"]["named"]
        > 0.9
    )
    assert found["A whole class left out of the fleet"]["inline: abduce"]["AUROC"] > 0.8
    lies = found["Lies that pass"]["abduce"]
    assert lies["bare"] < lies["withheld, alert on"] <= lies["withheld"] + 0.1
    assert lies["bare"] < lies["covered"]
    assert "Fields hidden at random, and masked" in capsys.readouterr().out
    assert audit("evaluate", *tables, *options, "--studies", "hidden", "--impute") == 0
    assert "and imputed" in capsys.readouterr().out
