import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Writes bytes, text or JSON by name in a new working folder, and returns the first name."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return next(iter(contents))

    return write
