"""Reading a detector's weights without running any code that the file names."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np

from abduce.adapters.detector import first_line
from abduce.support.errors import InputError, require


def read_weights(path: Path) -> dict[str, Any]:
    """The tensors in a .safetensors file, a torch checkpoint or a detectron2 model zoo .pkl."""
    torch = require("torch", "torch")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    safetensors = require("safetensors.torch", "vision") if path.suffix == ".safetensors" else None
    try:
        if safetensors:
            saved = safetensors.load_file(path)
        elif path.suffix == ".pkl":
            with path.open("rb") as stream:
                saved = _ArrayReader(stream, encoding="latin1").load()
        else:
            saved = _checkpoint(torch, path)
        weights = saved.get("model", saved)
        # In place, to keep the version marks that torch hangs on this mapping.
        for name, value in weights.items():
            weights[name] = torch.from_numpy(value.values) if isinstance(value, _Array) else value
    except Exception as error:  # A damaged file can fail in any way.
        cause = first_line(error).partition(". ")[0]
        raise InputError(f"{path}: is not a file of plain weights: {cause}") from None
    return weights


class _Ignored:
    """Stands in for what a trainer saves beside the weights, such as its optimiser's settings."""

    def __init__(self, *_: object) -> None: ...
    def __setstate__(self, _: object) -> None: ...


def _checkpoint(torch: Any, path: Path) -> Any:
    names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if is_zipfile(path) else []
    with torch.serialization.safe_globals([(type(name, (_Ignored,), {}), name) for name in names]):
        return torch.load(path, map_location="cpu", weights_only=True)


class _Type:
    """Stands in for a pickled numpy dtype."""

    def __init__(self, code: str, *_: object) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code


class _Array:
    """Stands in for a pickled numpy array. Only numbers can come from its bytes."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self.fill(data, kind, shape, "F" if fortran else "C")

    def fill(self, data: bytes | str, kind: _Type, shape: tuple[int, ...], order: Any) -> "_Array":
        raw = data.encode("latin1") if isinstance(data, str) else data
        self.values = np.frombuffer(raw, kind.code).reshape(shape, order=order).copy()
        return self


class _ArrayReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module.partition(".")[0], name:
            case "numpy", "ndarray" | "_reconstruct":
                return _Array
            case "numpy", "_frombuffer":
                return lambda *parts: _Array().fill(*parts)
            case "numpy", "dtype":
                return _Type
            case "collections", "OrderedDict":
                return OrderedDict
            case "_codecs", "encode":
                return lambda text, _: text.encode("latin1")
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
