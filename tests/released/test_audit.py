"""An audit model and image heads that the released code trained."""

import json
import shutil
from pathlib import Path

import pytest

from audit_cases import checked
from released.archives import contents, unpack


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() >= expected.keys()
        for key, value in expected.items():
            assert_close(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (
            pytest.approx(expected, 1e-3, 1e-3) if type(expected) is float else expected
        )


def verdicts(name):
    return [json.loads(line) for line in Path(f"{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", ["plain", "alarm", "edited"])
def test_an_audit_model_gives_the_released_verdicts(tmp_path, monkeypatch, case):
    monkeypatch.chdir(unpack("audit", tmp_path))
    if case == "edited":
        shutil.copy("edited.toml", "model/knowledge.toml")
        assert verdicts("edited") != verdicts("plain")
    files = contents(Path("model"))
    found = checked(
        "records.csv", Path("new.jsonl"), *["--alarm"] * (case == "alarm"), model="model"
    )
    assert {verdict["verdict"] for verdict in found} == {"coherent", "incoherent"}
    assert_close(found, verdicts(case))
    assert contents(Path("model")) == files


@pytest.mark.heavy
def test_image_heads_give_the_released_verdicts(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("heads", tmp_path))
    files = contents(Path("heads"))
    found = checked("records.csv", Path("new.jsonl"), "--images", "images", "--heads", "heads")
    assert any(
        v["strata"]["image"]["verdict"] != "unchecked" for v in found if "image" in v["strata"]
    )
    assert_close(found, verdicts("verdicts"))
    assert contents(Path("heads")) == files
