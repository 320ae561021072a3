"""Weights files give their tensors and never run what they name."""

import pickle
from collections import OrderedDict

import numpy as np
import pytest

from abduce.adapters.weights import read_weights
from abduce.support.errors import InputError

pytestmark = pytest.mark.heavy


def touch(path):
    path.touch()


class Hook:
    """Unpickling this in the usual way would make a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return touch, (self.path,)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_model_zoo_file(tmp_path, protocol):
    weights = np.arange(6, dtype=np.float32).reshape(2, 3)
    model = OrderedDict(plain=weights, turned=weights.T, count=np.array(7))
    path = tmp_path / "zoo.pkl"
    path.write_bytes(pickle.dumps({"model": model, "__author__": "zoo"}, protocol))
    assert {name: value.tolist() for name, value in read_weights(path).items()} == {
        name: value.tolist() for name, value in model.items()
    }


def test_nothing_in_a_file_is_run(tmp_path):
    import torch

    content = {"model": {"bias": torch.ones(2)}, "trainer": Hook(tmp_path / "ran")}
    torch.save(content, tmp_path / "model.pth")
    assert read_weights(tmp_path / "model.pth")["bias"].tolist() == [1, 1]

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(content["trainer"]))
    with pytest.raises(InputError, match=r"asks to run .*touch"):
        read_weights(tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".pth", ".pkl", ".safetensors"])
def test_a_failed_download(tmp_path, suffix):
    path = tmp_path / f"model{suffix}"
    path.write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="is not a file of plain weights"):
        read_weights(path)
