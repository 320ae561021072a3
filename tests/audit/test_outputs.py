"""What `audit check` writes, and what it refuses to overwrite."""

import json
import re
import subprocess
import sys

import pytest

from abduce.formats.tables import read_table
from audit_cases import EXAMPLE, audit, checked, example_rows, write_rows


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The example, run where torch cannot be imported."""
    folder = tmp_path_factory.mktemp("example")
    code = "import runpy, sys; sys.modules['torch'] = None; "
    code += "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    command = [sys.executable, "-c", code, EXAMPLE / "run.py", folder]
    return folder, subprocess.run(command, capture_output=True, text=True, check=True).stdout


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_example_finds_each_planted_error(example):
    folder, printed = example
    found = lines(folder / "verdicts.jsonl")
    assert [v["id"] for v in found] == [row[0] for row in example_rows()[1:]]
    assert [v["suspects"][0]["field"] for v in found if v["verdict"] == "incoherent"] == [
        "mtow_kg",
        "empty_mass_kg",
        "height_m",
        "thrust_per_engine_n",
    ]
    assert "10 records: 6 coherent, 4 incoherent, 0 unchecked" in printed
    assert "mtow_kg: 164906 -> 74800.1 (unit slip: lb and kg mixed up" in printed
    assert "critical field wing_area_m2 is missing" in printed
    assert lines(folder / "trusting.jsonl")[8]["suspects"][0]["field"] == "engines"


def test_the_repaired_copy_passes_and_says_what_changed(example, tmp_path):
    copy = example[0] / "repaired.csv"
    assert {v["verdict"] for v in checked(copy, tmp_path / "again.jsonl")} == {"coherent"}
    table = read_table(copy)
    assert table.texts("empty_mass_kg")[6] == "760"
    assert table.texts("audit_changes")[6].startswith("empty_mass_kg was 76 (dropped digit")
    assert [table.texts(name)[0] for name in table.names] == [*example_rows()[1], ""]


def test_a_repaired_copy_keeps_the_units_of_a_unit_row(tmp_path):
    header, first, *_ = example_rows()
    header[header.index("span_m")], first[header.index("span")] = "span", "112.9"
    units = [{"span": "ft", "length_m": "m", "mtow_kg": "kg"}.get(name, "") for name in header]
    table = write_rows(tmp_path / "records.csv", [header, units, first])
    (before,) = checked(table, tmp_path / "before.jsonl", "--repaired", tmp_path / "copy.csv")
    (after,) = checked(tmp_path / "copy.csv", tmp_path / "after.jsonl")
    assert (before["verdict"], before["score"]) == ("coherent", after["score"])


def test_stock_clingo_gives_the_same_explanations_on_the_export(example):
    folder = example[0]
    options = re.findall(r"--\S+", (folder / "clingo" / "README.txt").read_text())
    command = [
        sys.executable,
        "-m",
        "clingo",
        "--quiet=1",
        *options,
        *(folder / "clingo").glob("*.lp"),
    ]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert "OPTIMUM FOUND" in printed
    assert set(re.findall(r'suspect\("(.*?)","(.*?)"\)', printed)) == {
        (v["id"], s["field"])
        for v in lines(folder / "verdicts.jsonl")
        for s in v["suspects"]
        if s["rank"] == 1
    }


def test_the_report_draws_a_value_outside_its_band_exactly_when_it_is_violated(example):
    page = (example[0] / "report.html").read_text()
    gauges = re.findall(r'<tr( class="bad")?><td title.*?left:([\d.]+)%.*?left:([\d.]+)%', page)
    assert len(gauges) == sum(len(v["truth"]) for v in lines(example[0] / "verdicts.jsonl"))
    assert all(bool(bad) == (not float(start) <= float(at) <= 70) for bad, start, at in gauges)


def test_names_stay_text_in_the_report_the_rules_and_the_copy(tmp_path):
    rows, name = example_rows(), '=<b>12" vélo</b>).a('
    table = write_rows(tmp_path / "records.csv", [rows[0], [name, *rows[6][1:]]])
    (tmp_path / "mine.lp").write_text('trusted("seats").')
    options = [
        "--report",
        tmp_path / "r.html",
        "--repaired",
        tmp_path / "r.csv",
        "--rules",
        tmp_path / "mine.lp",
    ]
    (found,) = checked(table, tmp_path / "verdicts.jsonl", *options)
    assert (found["id"], found["suspects"][0]["field"]) == (name, "mtow_kg")
    assert "<b>12" not in (tmp_path / "r.html").read_text()
    assert "'=<b>" in (tmp_path / "r.csv").read_text()


@pytest.mark.parametrize("option", ["--repaired", "-o", "--report"])
def test_the_input_is_never_replaced(tmp_path, capsys, option):
    table = write_rows(tmp_path / "records.csv", example_rows())
    before = table.read_bytes()
    (tmp_path / "link.csv").symlink_to(table)
    assert audit("check", "aircraft", table, option, tmp_path / "link.csv") == 2
    assert "would replace" in capsys.readouterr().err
    assert table.read_bytes() == before


@pytest.mark.parametrize(("word", "status"), [("incoherent", 1), ("alert", 1), ("unchecked", 0)])
def test_a_failing_status_only_on_request(word, status):
    assert audit("check", "aircraft", EXAMPLE / "records.csv", "--fail-on", word) == status
