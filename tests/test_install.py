"""A built wheel and an install from git both carry the rule files and run outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.heavy
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(source, tmp_path):
    pip = (sys.executable, "-m", "pip")
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    run(*pip, "install", "--no-deps", "--target", tmp_path / "site", package)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = run(
        sys.executable, "-c", "import abduce.support.resources as r; print(r.LOGIC)", **outside
    )
    assert Path(where.strip()).is_relative_to(tmp_path)
    assert "plurality" in run(sys.executable, "-m", "abduce", "demo", **outside)
    assert list((tmp_path / "abduce-demo/model/rules/default").glob("errors_*.lp"))


def test_help_loads_no_numerical_library():
    code = "import sys, abduce.cli; print({'numpy', 'clingo'} & sys.modules.keys())"
    assert run(sys.executable, "-c", code).strip() == "set()"
