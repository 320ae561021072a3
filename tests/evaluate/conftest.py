import pytest

import abduce
from abduce.demo.folders import write_labelled, write_view
from abduce.demo.world import small_world


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """A fitted `model`, one model's `labelled` set, and the scenes `first` and `second`."""
    folder, world = tmp_path_factory.mktemp("evaluate"), small_world()
    abduce.fit(list(world.labelled.values())).save(folder / "model")
    for seed, name in enumerate(("first", "second")):
        write_view(folder / name, world.view(images=8, seed=seed))
    write_labelled(folder / "labelled", world.labelled["snow"])
    return folder


@pytest.fixture
def here(folder, monkeypatch):
    monkeypatch.chdir(folder)
