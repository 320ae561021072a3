"""An export that a user has edited means to `abduce solve` what it means to clingo."""

import json

import pytest

from abduce.cli import main
from abduce.program.language.source import Source
from abduce.program.solving import optimise

# b disputes object 1 and c object 2. There is room for one conflict.
FACTS = """predicts("a","car",1..3). predicts("b","bus",1). predicts("c","van",2).
predicts("d","car",1)."""
BUDGET = ":- budget(Top, Bottom),"


@pytest.fixture
def solve(capsys):
    def run(*arguments):
        status = main(["solve", *map(str, arguments), "--delta", "1/4"])
        output, messages = capsys.readouterr()
        return json.loads(output) if status == 0 else messages

    return run


@pytest.fixture
def folder(tmp_path, solve):
    (tmp_path / "facts.lp").write_text(FACTS)
    assert models(solve(tmp_path / "facts.lp", "--export", tmp_path / "out")) == "abd"
    return tmp_path / "out"


def models(result):
    return "".join(model for model, _ in result["accepted"])


def edit(folder, name, old, new):
    (path,) = folder.glob(f"*_{name}.lp")
    text = path.read_text(encoding="utf-8")
    assert old is None or old in text
    path.write_text(new if old is None else text.replace(old, new), encoding="utf-8")
    return sorted(folder.glob("*.lp"))


@pytest.mark.parametrize(
    ("name", "old", "new", "expected", "bound"),
    [
        ("objective", "{ 1@size_priority", "{ -1@size_priority", "ab", 4),
        ("objective", "{ 1@name_priority", "{ -1@name_priority", "acd", 4),
        ("objective", "conflict_priority = 1000000", "conflict_priority = 2000000", "ad", None),
        ("objective", "{ 1@pred_priority, Class, Object", "{ 1@pred_priority, Object", "ad", None),
        ("abduce", BUDGET, f"{BUDGET} #false,", "abcd", 5),
        ("abduce", BUDGET, f':- accept("b", _).\n{BUDGET}', "acd", 4),
        ("helper", "not error(Model", 'Model != "b", not error(Model', "abcd", 4),
        ("domain", "A < B,", 'A < B, A != "bus",', "abcd", 5),
        ("domain", None, "#defined conflict/4.", "abcd", 5),
    ],
)
def test_an_edit_takes_effect(folder, solve, name, old, new, expected, bound):
    files = edit(folder, name, old, new)
    result = solve(*files)
    assert (result["status"], models(result), result["bound"]) == ("optimal", expected, bound)
    stock = optimise([Source.read(path) for path in files])
    assert "".join(sorted(stock.table("accept_at", str, str, int)[0])) == expected


def test_with_no_objective_any_hypothesis_will_do(folder, solve):
    result = solve(*edit(folder, "objective", None, ':- not accept("c","van").'))
    assert (result["status"], result["bound"]) == ("optimal", None)
    assert "c" in models(result)


@pytest.mark.parametrize("solver", ["ip", "hs"])
def test_the_other_engines_run_an_edit_or_name_it(folder, solve, solver):
    before = solve(*folder.glob("*.lp"), "--solver", solver)
    files = edit(folder, "objective", "#const size", "% Mine.\n#const  size")
    assert solve(*files, "--solver", solver) == before
    files = edit(folder, "objective", "size_priority = -1", "size_priority = 2000000")
    assert "cannot represent the constant at" in solve(*files, "--solver", solver)


def test_an_export_of_an_edited_export(folder, solve, tmp_path):
    files = edit(folder, "objective", "{ 1@size_priority", "{ -1@size_priority")
    result = solve(*files, "--export", tmp_path / "again")
    assert solve(*(tmp_path / "again").glob("*.lp")) == result


def test_a_numbered_file_of_ones_own_replaces_nothing(tmp_path, solve):
    (tmp_path / "01_domain.lp").write_text(FACTS)
    assert solve(tmp_path / "01_domain.lp")["conflicts"] == 1
