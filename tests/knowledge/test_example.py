import runpy
from pathlib import Path

import pytest


@pytest.mark.heavy
def test_the_domain_rule_example_raises_f1(capsys):
    script = Path(__file__).parents[2] / "examples" / "domain_rule" / "run.py"
    runpy.run_path(str(script), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert any('"car", off_the_road' in line for line in lines)
    assert not any('"tree", off_the_road, 0' in line for line in lines)
    lvp, _, union, _ = map(float, lines[-2].split()[-4:])
    assert union > lvp
