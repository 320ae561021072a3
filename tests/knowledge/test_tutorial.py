import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.heavy
def test_every_command_of_the_tutorial_runs(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folder = tmp_path
    for block in re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL):
        done = subprocess.run(
            ["bash", "-ec", block],
            cwd=folder,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == (2 if "exits with 2" in block else 0), block + done.stderr
        folder = tmp_path / "abduce-demo"

    pred, conflicts = re.search(r"Pred ([\d,]+), Con ([\d,]+),", done.stderr).groups()
    assert f": -{pred} {conflicts} ".replace(",", "") in done.stdout
