import json
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.formats.tables import SUFFIXES, read_table, write_table
from abduce.support import limits
from abduce.support.errors import InputError

CLEAN = "id,name,span,mass\n1,vélo,10.5,1200.25\n2,light,3.125,40\n"
COMMAS = "id;name;span;mass\n1;vélo;10,5;1200,25\n2;light;3,125;40\n"
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "decimal commas": COMMAS,
    "quoted decimal commas": 'id,name,span,mass\n1,vélo,"10,5","1200,25"\n2,light,"3,125",40\n',
    "thousands points": COMMAS.replace("1200", "1.200"),
    "thousands spaces": COMMAS.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "separator line": "sep=;\n" + COMMAS,
    "header case": CLEAN.replace("id,name,span,mass", "ID,Name, SPAN ,Mass (kg)"),
    "title": "Fleet, as of May\n\n" + CLEAN,
    "group names": ",,size,\n" + CLEAN,
    "unit row": CLEAN.replace("mass\n", "mass\n,,m,kg\n"),
    "type row": CLEAN.replace("mass\n", "mass\nint,string,m,kg\nNone,None,None,None\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "total": CLEAN + "Total,,13.625,1240.25\n",
    "two files joined": CLEAN.replace("\n2", "\nid,name,span,mass\n2"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "whole numbers with a point": CLEAN.replace("\n1,", "\n1.0,"),
}


@pytest.fixture
def table(tmp_path):
    def read(text, expect=("id", "name", "span", "mass"), name="t.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return read_table(tmp_path / name, expect)

    return read


@pytest.mark.parametrize("expect", [(), ("id", "span")])
@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(table, how, expect):
    found = table(SAVED[how], expect)
    assert len(found.names) == 4
    assert found.ids(found.find("id")).tolist() == [1, 2]
    assert found.texts(found.find("name")) == ["vélo", "light"]
    assert found.numbers(found.find("span")).tolist() == [10.5, 3.125]
    assert found.numbers(found.find("mass")).tolist() == [1200.25, 40]


def test_units_come_from_brackets_or_a_row(table):
    assert table("id,span [ft],mass\n,,(lb)\n1,2,3\n").units == {"span [ft]": "ft", "mass": "lb"}


@pytest.mark.parametrize("first", ["a,jet,,", "a,jet,n/a,n/a", "a,jet,wide,", "a,glider,wide,7"])
def test_a_poor_first_record_is_not_taken_for_units(table, first):
    assert len(table(f"id,name,span,mass\n{first}\nb,jet,1,2\nc,prop,3,4\n")) == 3


@pytest.mark.parametrize("text", ['id,mass\n1,"1,200"\n', "id;mass\n1;1.200\n", "id;mass\n1;1,200"])
def test_a_number_that_reads_both_ways_is_refused(table, text):
    with pytest.raises(InputError, match=r"line 2, column mass: 1.200 could be 1200 or a decimal"):
        table(text).numbers("mass")


@pytest.mark.parametrize(("span", "mass"), [("0,5", 1200), ("0.5", 1.2)])
def test_another_column_settles_the_decimal_mark(table, span, mass):
    assert table(f"id;span;mass\n1;{span};1.200\n").numbers("mass").tolist() == [mass]


def test_text_and_gaps_among_numbers_are_told_apart(table):
    found = table("id,mass\n\n1,5\n2,\n3,heavy\n4,N/A\n5,1_0\n6,inf\n")
    assert np.isnan(found.numbers("mass")).tolist() == [False] + [True] * 5
    assert found.missing("mass").tolist() == [False, True, False, True, False, False]
    with pytest.raises(InputError, match="line 4, column mass: expected a number, found nothing"):
        found.numbers("mass", required=True)


def test_ids_keep_leading_zeros_and_every_digit(table):
    found = table(f"id,name\n007,{2**64 + 1}\n8,0\n")
    assert found.ids("id").tolist() == ["007", "8"]
    assert found.ids("name").tolist() == [2**64 + 1, 0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "id,span\n1,2,5\n", "line 2: has 3 cells but the header has 2"),
        ("t.csv", 'id,name\n1,"open\n2,b\n', "line 2: a quote"),
        ("t.csv", "id,span,Span\n1,2,3\n", "could both be span"),
        ("t.csv", "id,span,span\n1,2,3\n", "could both be span"),
        ("t.jsonl", '{"id": 1}\n\n{"id": }\n', "line 3, column 8: not valid JSON"),
        ("t.json", '[{"id": "\\ud800"}]', "half a character"),
        ("t.json", "[{}, 3]", "row 2: expected an object"),
        ("t.json", "[" * 100_000, "nested past the limit"),
        ("t.parquet", "text", "not a readable Parquet"),
        ("t.xlsx", "text", "not a readable xlsx"),
        ("t.csv", "a," * 5000 + "\n", "past the limit of 4,096"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_tables_are_refused_with_place_and_cause(table, name, text, message):
    with pytest.raises(InputError, match=message):
        table(text, name=name).find("span")


def test_the_sheet_with_the_expected_columns_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the fleet"])
    for title in ("jets", "props"):
        sheet = book.create_sheet(title)
        for row in (["Fleet"], [], ["ID", "Span"], [None, "ft"], [title, "2,5"], ["b", 3]):
            sheet.append(row)
        book.save(tmp_path / f"{title}.xlsx")
    found = read_table(tmp_path / "jets.xlsx", ["id", "span"])
    assert (found.numbers("Span").tolist(), found.units) == ([2.5, 3], {"Span": "ft"})
    assert found.where(0).endswith("row 5")
    with pytest.raises(InputError, match="'jets' and 'props' both"):
        read_table(tmp_path / "props.xlsx", ["id", "span"])
    assert read_table(tmp_path / "props.xlsx", sheet="Props").texts("ID") == ["props", "b"]


def test_files_past_the_size_limits_are_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as stream:
        stream.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="bytes is past the limit"):
        read_table(tmp_path / "t.csv")
    monkeypatch.setattr(limits, "SHEET_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 2000)
    with pytest.raises(InputError, match="unpacked bytes"):
        read_table(tmp_path / "t.xlsx")


AWKWARD = ["=1+1", "+cmd", "-x", "@a", "'=b", "a;=c", '12" pipe', "a,b", "two\nlines", "-5"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back(tmp_path, suffix):
    numbers = np.arange(len(AWKWARD)) / 8 - 0.5
    numbers[1] = np.nan
    write_table(tmp_path / f"t{suffix}", {"name": AWKWARD, "mass": numbers})
    found = read_table(tmp_path / f"t{suffix}")
    assert found.texts("name") == AWKWARD
    np.testing.assert_array_equal(found.numbers("mass"), numbers)


def test_text_stays_text_in_spreadsheets(tmp_path):
    for suffix in (".csv", ".xlsx", ".json"):
        write_table(tmp_path / f"t{suffix}", {"=name": ["=1+1", "a;=2"]})
    assert (tmp_path / "t.csv").read_text() == '\'=name\n"\'=1+1"\n"a;=2"\n'
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert json.loads((tmp_path / "t.json").read_text())[0] == {"=name": "=1+1"}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5), st.sampled_from([".csv", ".tsv"]))
def test_numbers_survive_text_exactly(tmp_path_factory, values, suffix):
    path = tmp_path_factory.getbasetemp() / f"numbers{suffix}"
    write_table(path, {"a": values, "b": values})
    assert read_table(path).numbers("a").tolist() == values


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", '[{"a": true, "b": true}, {"a": false, "b": null}, {"a": true, "b": false}]'),
        ("t.csv", "a,b\nTRUE,true\nFALSE,\nTRUE,False\n"),
    ],
)
def test_true_and_false_are_one_and_zero(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    table = read_table(tmp_path / name)
    assert table.values("a").tolist() == [1, 0, 1]
    assert np.array_equal(table.values("b"), [1, np.nan, 0], equal_nan=True)
