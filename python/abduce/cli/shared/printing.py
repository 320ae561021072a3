"""Standard output whose reader may leave early, as `head` does, without ending the command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from abduce.support.errors import InputError


class _Printer:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            with open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):
                raise InputError(f"standard output: cannot be written: {error.strerror}") from None
        return len(text)


@contextmanager
def printing() -> Iterator[None]:
    printer: Any = sys.stdout and _Printer(sys.stdout)
    with redirect_stdout(printer):
        yield
