"""Tables as people save them give the clean table's result, or a message."""

import pytest

from abduce.audit.knowledge import load_knowledge
from abduce.audit.reading import read_records
from abduce.formats.tables import write_table
from audit_cases import EXAMPLE, audit, checked, example_rows, write_rows

POUND, FOOT, KNOT = 0.45359237, 0.3048, 1.852


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return checked(EXAMPLE / "records.csv", tmp_path_factory.mktemp("clean") / "verdicts.jsonl")


@pytest.fixture
def run(tmp_path):
    def run(rows, *options, **style):
        table = write_rows(tmp_path / "records.csv", rows, **style)
        return checked(table, tmp_path / "verdicts.jsonl", *options)

    return run


def changed(row, **cells):
    """The header, and one example row with other cells."""
    rows = example_rows()
    return [rows[0], [cells.get(n, c) for n, c in zip(rows[0], rows[row + 1], strict=True)]]


def rescaled(rows, column, header, factor):
    place = rows[0].index(column)
    rows[0][place] = header
    for row in rows[1:]:
        row[place] = row[place] and repr(float(row[place]) / factor)
    return rows


def test_semicolons_decimal_commas_a_title_and_a_unit_row(run, clean):
    header, *rows = example_rows()
    units = [{"m": "m", "kg": "kg", "km": "km"}.get(n.rpartition("_")[2], "") for n in header]
    rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    assert run([["Fleet review"], [], header, units, *rows], delimiter=";") == clean


def test_other_letter_case(run, clean):
    header, *rows = example_rows()
    found = run(
        [[name.upper() for name in header], *([r[0], *map(str.title, r[1:])] for r in rows)]
    )
    assert [v["score"] for v in found] == [v["score"] for v in clean]
    assert found[5]["suspects"][0]["field"] == "MTOW_KG"


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_workbooks_and_parquet(tmp_path, clean, suffix):
    columns = {
        name: cells if place < 5 else [float(cell) if cell else None for cell in cells]
        for place, (name, *cells) in enumerate(zip(*example_rows(), strict=True))
    }
    write_table(tmp_path / f"records{suffix}", columns)
    assert checked(tmp_path / f"records{suffix}", tmp_path / "verdicts.jsonl") == clean


def test_declared_units_are_converted_and_repairs_come_back_in_them(run, clean):
    rows = rescaled(example_rows(), "empty_mass_kg", "Empty mass (lbs)", POUND)
    rows = rescaled(rows, "span_m", "span_ft", FOOT)
    rows = rescaled(rows, "range_km", "Range [NM]", KNOT)
    rows = rescaled(rows, "thrust_per_engine_n", "THRUST_PER_ENGINE_KN", 1000)
    found = run(rescaled(rows, "approach_speed_kmh", "approach speed in kt", KNOT))
    assert [v["score"] for v in found] == pytest.approx([v["score"] for v in clean], rel=1e-6)
    suspect = found[6]["suspects"][0]
    assert suspect["field"] == "Empty mass (lbs)"
    assert suspect["repair"] == pytest.approx(760 / POUND, rel=1e-5)


@pytest.mark.parametrize(
    ("columns", "factor"),
    [
        (["mtow_kg"], POUND),
        (["span_m"], FOOT),
        (["approach_speed_kmh"], KNOT),
        (["empty_mass_kg", "mtow_kg", "mlw_kg", "fuel_kg"], POUND),
    ],
)
def test_undeclared_units_are_found_as_a_unit_slip(run, columns, factor):
    rows = changed(0)
    true = {name: float(rows[1][rows[0].index(name)]) for name in columns}
    for name in columns:
        rescaled(rows, name, name, factor)
    (found,) = run(rows)
    best = [suspect for suspect in found["suspects"] if suspect["rank"] == 1]
    assert found["verdict"] == "incoherent"
    assert {s["field"]: s["repair"] for s in best} == pytest.approx(true, rel=1e-5)
    assert {s["cause"] for s in best} == {"unit_slip"}


@pytest.mark.parametrize("cell", ["", "n/a"])
def test_an_empty_cell_leaves_its_axioms_unchecked(run, cell):
    (found,) = run(changed(0, range_km=cell))
    assert found["unchecked"] == ["range", "expected_range_km"]
    assert not set(found["unchecked"]) & set(found["truth"])
    assert (found["verdict"], found["alerts"]) == ("coherent", [])


def test_a_record_with_nothing_to_check_is_not_passed(run):
    (found,) = run([["id", "span_m", "mtow_kg"], ["bare", "30", ""]])
    assert (found["verdict"], found["suspects"]) == ("unchecked", [])


def test_a_missing_critical_field_raises_an_alert(clean):
    (alert,) = clean[9]["alerts"]
    assert alert["field"] == "wing_area_m2"
    assert alert["unchecked"] == clean[9]["unchecked"]
    assert "wing_loading" in alert["unchecked"]


@pytest.mark.parametrize("cell", ["0", "-34.4", "see note", "34 kg", "1e300"])
def test_an_unusable_cell_is_reported_and_the_other_rows_are_judged(run, clean, cell):
    found = run(changed(0, span_m=cell) + example_rows()[2:])
    (suspect,) = found[0]["suspects"]
    assert found[0]["verdict"] == "incoherent"
    assert (suspect["field"], suspect["declared"], suspect["cause"]) == (
        "span_m",
        cell,
        "unusable_cell",
    )
    assert suspect["range"][0] < 34.4 < suspect["range"][1]
    assert "aspect_ratio" in found[0]["unchecked"]
    assert found[1:] == clean[1:]


def test_a_failed_rule_names_only_its_own_fields(run):
    (found,) = run(changed(1, mlw_kg="1290"))
    assert found["violated"] == ["landing_mass_limit"]
    assert found["violations"][0]["fields"] == ["mlw_kg", "mtow_kg"]
    assert {suspect["field"] for suspect in found["suspects"]} <= {"mlw_kg", "mtow_kg"}


def test_a_class_that_the_fleet_lacks_gets_pooled_bands_and_the_report_says_so(run, tmp_path):
    rows = changed(0, **{"class": "freighter"}) + changed(5, **{"class": "freighter"})[1:]
    found = run(rows, "--report", tmp_path / "report.html")
    assert [v["verdict"] for v in found] == ["coherent", "incoherent"]
    assert "'freighter', so the pooled bands of all jet records" in found[0]["notes"][0]
    assert "pooled bands" in (tmp_path / "report.html").read_text()


def test_a_unit_in_a_cell_is_converted(run, clean):
    (found,) = run(changed(0, span_m="34.4 m", mtow_kg="74.8 t", approach_speed_kmh="250km/h"))
    assert found["score"] == pytest.approx(clean[0]["score"])
    assert found["unchecked"] == []


def test_a_field_of_the_other_regime_is_ignored(run, clean):
    assert run(changed(0, power_per_engine_kw="9000")) == clean[:1]


def test_without_an_engine_type_the_declared_fields_tell_the_regime(run):
    found = run(changed(0, engine_type="") + changed(1, engine_type="")[1:])
    assert [(v["verdict"], v["unchecked"], v["notes"]) for v in found] == [("coherent", [], [])] * 2


def test_a_column_map(run, clean, tmp_path):
    rows = rescaled(example_rows(), "mtow_kg", "Startmasse_t", 1000)
    rows[0][0] = "Typ"
    (tmp_path / "map.toml").write_text('id = "typ"\nmtow_kg = "Startmasse_t"\n')
    found = run(rows, "--columns", tmp_path / "map.toml")
    assert [(v["id"], v["verdict"]) for v in found] == [(v["id"], v["verdict"]) for v in clean]


def test_a_table_with_no_rows_gives_no_verdicts(run, tmp_path):
    assert run(example_rows()[:1], "--report", tmp_path / "report.html") == []


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["id", "mtow (ft)", "span_m"], "'mtow (ft)' is in 'ft', which does not convert to kg"),
        (["mtow_kg", "mtow_lb", "span_m"], "'mtow_kg' and 'mtow_lb' could each be mtow_kg"),
        (["id", "colour", "price"], "no column is a field of aircraft"),
    ],
)
def test_an_unclear_header_is_refused(tmp_path, capsys, header, message):
    assert audit("check", "aircraft", write_rows(tmp_path / "r.csv", [header, [1, 2, 3]])) == 2
    assert message in capsys.readouterr().err


def test_a_cell_with_several_values_gives_the_one_that_the_knowledge_base_asks_for(tmp_path):
    cells = ["90;102", "87,5; 100", "80;", "68-90", "100; on request", "79.5"]
    table = write_rows(tmp_path / "t.csv", [["model", "hub_height"], *enumerate(cells)])
    knowledge = load_knowledge("wind_turbine")
    heights = read_records(table, knowledge).values[:, knowledge.names.index("hub_height")]
    assert heights.tolist() == [90, 87.5, 80, 68, 100, 79.5]
