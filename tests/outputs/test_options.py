"""An option is used, or named in a message."""

import pytest

from outputs.home import run, save

pytestmark = pytest.mark.usefixtures("home")


@pytest.mark.parametrize(
    "command", ["compare model scene --truth-f x", "audit check aircraft records.csv --rep x"]
)
def test_no_option_is_taken_for_an_abbreviation(capsys, command):
    with pytest.raises(SystemExit):
        run(command)
    assert "unrecognized arguments: --" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("fuse scene -o o.json", "--pictures scene/images"),
        ("fuse scene -o o.json", "--epsilon=0.1"),
        ("fuse model scene -o o.json", "--regions road.json"),
        ("check model", "--delta 0.1"),
        ("explain facts.lp --delta 0 --object 1", "--method paper"),
        ("explain model scene --in-image 1", "--why-not car"),
        ("compare facts.lp --delta 0", "--solver hs"),
        ("compare facts.lp --delta 0 --json", "--show 3"),
        ("evaluate scene --methods best", "--seed 0"),
        ("evaluate scene --methods best", "--rules mine.lp"),
        ("experiment thresholds model scene", "--seeds 2"),
        ("audit check aircraft records.csv", "--sheet first"),
        ("audit fit fleet.csv --knowledge pumps.toml --untrained -o m", "--false-alarms 0.1"),
    ],
)
def test_an_option_with_no_effect_is_named(capsys, command, option):
    save("road.json", {"road": [[0, 0], [90, 0], [90, 90]]})
    assert run(f"{command} {option}") == 0
    assert f"{option.replace('=', ' ').split()[0]} has no effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "fuse model scene -o o.json --epsilon 0.1 --regions road.json --rules road.lp",
        "compare model scene --regions road.json --with road.lp --solver hs",
        "evaluate model scene --methods hs --regions road.json --rules road.lp --flip 1 --seed 1"
        " --attacked 1",
    ],
)
def test_options_that_are_used_get_no_warning(capsys, command):
    save("road.json", {"road": [[0, 0], [90, 0], [90, 90]]})
    save("road.lp", 'error(M, "tree", O) :- region(M, "tree", O, "road").')
    assert run(command) == 0
    assert "no effect" not in capsys.readouterr().err


def test_a_repeated_option_is_named(capsys):
    assert run("fuse scene -o first.json -o second.json") == 0
    assert "-o is given more than once" in capsys.readouterr().err
