import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import abduce
from abduce.cli import main
from abduce.demo.folders import attacked, write_view
from abduce.demo.world import make_world


def test_a_written_scene_reads_back_with_its_pictures(tmp_path):
    world = make_world({"clear": {}}, training_images=20, labelled_images=1, epochs=5)
    view = attacked(clean := world.view({}, images=3), rate=1)
    write_view(tmp_path, view)
    found = abduce.read_labelled(tmp_path).predictions["clear"]
    np.testing.assert_array_equal(found.label, view.labelled.predictions["clear"].label)
    np.testing.assert_array_equal(found.embedding, clean.labelled.predictions["clear"].embedding)
    assert (found.label != clean.labelled.predictions["clear"].label).any()
    np.testing.assert_array_equal(Image.open(tmp_path / "masks/2.png"), view.street.masks[2])
    pixels = np.asarray(Image.open(tmp_path / "images/2.png")) / 255
    np.testing.assert_allclose(pixels, view.street.images[2], atol=0.002)


def test_the_demo_refuses_a_folder_of_other_files(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["demo", "-o", str(tmp_path)]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.heavy
def test_the_demo_beats_voting_and_its_next_steps_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    text = capsys.readouterr().out
    rows = re.findall(r"^(\S.*?) +(0\.\d+) +(0\.\d+) +(0\.\d+) +0\.\d+$", text, re.M)
    f1 = {name: tuple(map(float, figures)) for name, *figures in rows}
    clean, struck, broken = f1.pop("abduce")
    assert clean > f1["best single model"][0] and min(struck, broken) > 0.97 * clean
    assert struck > max(rival for _, rival, _ in f1.values()) + 0.2
    assert "boxes are x1, y1, x2, y2" in text

    rules = Path("abduce-demo/my_rules.lp")
    rules.write_text(re.sub(r"^% (?=\w+\()", "", rules.read_text(), flags=re.M))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    commands = re.findall(r"^  ((?:abduce|python) .*)", text, re.M)
    assert len(commands) >= 5
    for command in commands:
        done = subprocess.run(
            command, shell=True, cwd="abduce-demo", env=os.environ | path, capture_output=True
        )
        solved = b"OPTIMUM FOUND" in done.stdout if "clingo" in command else done.returncode == 0
        assert solved, (command, done.stderr)
