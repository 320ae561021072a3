"""Every writing command, with its outputs aimed at the user's files and at each other."""

import argparse
import importlib
import random
from pathlib import Path

import pytest

from abduce import cli
from abduce.cli.shared.parsing import OutputPath, Parser
from outputs.home import contents, run

SIZE = "--image-size 100x100"
LOOSE = "loose/a.json loose/a.npy"
FLEET = "fleet.csv pumps.toml"

# Each command, the options that name its outputs, and what it reads outside the scene and model.
COMMANDS = [
    ("fuse model scene --rules mine.lp", "-o --trace --report --export", "mine.lp"),
    ("fuse loose --class-map map.json", "-o --export-pyreason", "loose map.json"),
    (f"fuse loose/a.json loose/b.json --format yolo {SIZE}", "-o", "loose"),
    (f"fuse --no-fit yolo/a yolo/b {SIZE}", "-o --trace", "yolo"),
    ("fit scene --class-map map.json", "-o", "map.json"),
    ("answer exported answer.txt", "-o", "exported/detections.json answer.txt"),
    ("convert loose/a.json", "-o", LOOSE),
    ("convert loose/a.json --to csv", "-o", LOOSE),
    ("convert loose/a.json --to yolo --dataset scene/truth.json", "-o", LOOSE),
    ("convert loose --to voc", "-o", "loose"),
    ("convert scene --truth --to voc", "-o", ""),
    ("convert scene/truth.json", "-o", ""),
    ("evaluate model scene --methods default --rules mine.lp", "-o", "mine.lp"),
    ("experiment thresholds model scene --rules mine.lp", "-o", "mine.lp"),
    ("solve facts.lp mine.lp --delta 0", "--export", "facts.lp mine.lp"),
    ("detect mine.py:load scene/images --dataset scene/truth.json", "-o", "mine.py"),
    ("audit fit fleet.csv --knowledge pumps.toml --untrained", "-o", FLEET),
    ("audit check aircraft records.csv", "-o --report --repaired --export", "records.csv"),
    ("audit draw --families 1 --each 1", "-o", ""),
]
# These would take long or need torch, so they are aimed only at what they must refuse.
SLOW = [
    ("demo", "-o", ""),
    ("audit evaluate fleet.csv fleet.csv --knowledge pumps.toml", "-o", FLEET),
    ("audit fit-images notes --knowledge pumps.toml", "-o", "notes pumps.toml"),
]
NEIGHBOURS = """res res.json res.csv loose/a loose/a.csv loose/b.tsv scene/predictions/a
    scene/predictions/a.csv scene/truth.csv model/rules/new.lp . new new/inner.json""".split()  # noqa: SIM905
FRESH = {"-o": "out.json", "--trace": "t.csv", "--repaired": "r.csv"}


def within(path, places):
    return any(Path(path).is_relative_to(place) for place in places)


def disguised(path, chance):
    """Another name for the same thing."""
    path, link = Path(path), Path(f"link{chance.getrandbits(32)}{Path(path).suffix}")
    way = chance.choice(["plain", "plain", "absolute", "dots", "symbolic", "folder", "hard"])
    if way == "symbolic":
        link.symlink_to(path)
    elif way == "hard" and path.is_file():
        link.hardlink_to(path)
    elif way == "folder":
        link.symlink_to(path.parent)
        link /= path.name
    else:
        link = {"absolute": path.absolute(), "dots": "notes/.." / path}.get(way, path)
    return link


def targets(chance, count, read, named_only):
    """Paths to aim at. Other files of the user would be replaced, if named, as the rule says."""
    files = sorted(path for path in contents() if within(path, ["scene", *read]))
    files += ["model/manifest.json", "model/rules/decision.lp"]
    files += chance.sample(sorted(contents("model/arrays")), 1)
    folders = ["scene", "scene/predictions", "scene/images", "model/rules", "notes", "loose"]
    groups = [files, files, folders] + ([] if named_only else [NEIGHBOURS] * 2)
    return [*read, *(chance.choice(chance.choice(groups)) for _ in range(count))]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(1, 4))]
)
@pytest.mark.parametrize(("command", "options", "read"), COMMANDS + SLOW)
def test_no_byte_of_the_users_files_changes(home, capsys, command, options, read, seed):
    chance, options = random.Random(f"{seed} {command}"), options.split()
    slow, mine, refused = (command, *options, read) in SLOW, contents(), 0
    there = set(home.rglob("*"))
    aims = targets(chance, 30 if seed else 10, read.split(), slow)
    for aim in aims + ["model"] * (not command.startswith("fit")):
        chosen = {option: FRESH.get(option, option[2:]) for option in options[:1]}
        for option in chance.sample(options, chance.randint(1, min(2, len(options)))):
            chosen[option] = disguised(aim, chance)
        line = " ".join([command, *(f"{option} {path}" for option, path in chosen.items())])
        before = contents()
        status = run(line)
        after = contents()
        assert mine.items() <= after.items(), line
        assert status == 0 or (status == 2 and after == before), line
        assert not list(home.rglob(".abduce-*")), line
        refused += status == 2
        for new in sorted(set(home.rglob("*")) - there, reverse=True):
            (new.rmdir if new.is_dir() and not new.is_symlink() else new.unlink)()
    assert refused
    if not slow:
        fresh = "out.json" if command.startswith("detect") else "out"
        assert run(f"{command} {options[0]} {fresh}") == 0, capsys.readouterr().err


def output_options(parser, words=()):
    for action in parser._actions:
        if isinstance(action, OutputPath):
            yield " ".join(words), action.option_strings[0]
        elif isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from output_options(inner, (*words, name))


def test_every_output_option_is_tried():
    for name in cli.COMMANDS:
        importlib.import_module(f"abduce.cli.{name}").configure(parser := Parser())
        for words, option in output_options(parser, [name]):
            assert any(
                f"{command} ".startswith(f"{words} ") and option in options.split()
                for command, options, _ in COMMANDS + SLOW
            ), f"add {words} {option} to COMMANDS"
