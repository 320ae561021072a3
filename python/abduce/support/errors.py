"""The errors that a user can put right."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause; commands exit with 2."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the abduce checkout'
        ) from None
