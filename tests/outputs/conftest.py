import pytest

from outputs.home import furnish


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    furnish()
    return tmp_path
