"""The auditor on published tables, where they are at hand."""

import pytest

from audit_cases import ROOT, SHARED, audit, checked

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/data")


def blamed(verdicts):
    return {v["id"]: v["suspects"][0]["field"] for v in verdicts if v["verdict"] == "incoherent"}


def test_the_published_workbook_needs_only_a_column_map(tmp_path):
    workbook = SHARED / "aircraft" / "as_published" / "All_Data_v5.xlsx"
    found = checked(
        workbook, tmp_path / "v.jsonl", "--columns", ROOT / "benchmarks" / "audit_columns.toml"
    )
    assert len(found) == 321
    assert len(blamed(found)) < 32
    assert blamed(found).items() >= {
        ("GulfstreamIV", "MLW"),
        ("MD-90-30ER", "lfl"),
        ("Saab2000", "approach_speed"),
    }


def test_the_wrong_power_densities_of_turbines_are_flagged(tmp_path):
    table, model = SHARED / "wind_turbines" / "turbine_data.csv", tmp_path / "model"
    assert audit("fit", table, "--knowledge", "wind_turbine", "--untrained", "-o", model) == 0
    found = checked(table, tmp_path / "v.jsonl", model=model)
    broken = {v["id"] for v in found if "power_density_definition" in v["violated"]}
    assert broken == {"GE103/2500", "SWT120/6000", "E-126/7500"}
