"""The workbench's examples run as their usage lines say."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_hierarchy():
    output = output_of(EXAMPLES / "hierarchy" / "run.py")
    rows = [line.split() for line in output.splitlines()]
    assert ["Con", "2", "0"] in rows
    assert ["vehicle", "truck"] in [row[2:] for row in rows if row[:1] == ["object"]]
    assert "hierarchy.lp:3" in output


@pytest.mark.heavy
def test_stock_clingo(tmp_path):
    output = output_of(EXAMPLES / "stock_clingo" / "run.py", tmp_path / "out")
    assert "OPTIMUM FOUND" in output
    assert "the same optimum and labels" in output


def test_engines_compared():
    folder = EXAMPLES / "engines_compared"
    assert "1 passed" in output_of("-m", "abduce", "test", folder)
    assert "5 passed" in output_of("-m", "pytest", "-p", "no:cacheprovider", folder)
