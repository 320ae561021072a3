import json

import pytest

from released.archives import unpack
from released.generated import KINDS


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder that holds the fusion models. No test may change it."""
    folder = tmp_path_factory.mktemp("released")
    for name in (*KINDS, "edits"):
        unpack(name, folder)
    return folder


@pytest.fixture(scope="session")
def recorded(released):
    """What the released code gave."""
    return {path.stem: json.loads(path.read_text()) for path in released.glob("*.json")}
