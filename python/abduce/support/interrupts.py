"""Ctrl-C and SIGTERM: they always end a command, and never in the middle of replacing an output."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE = 3
"""Seconds that a command gets to end by itself."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised so that it unwinds as Ctrl-C does."""

    status = 128 + signal.SIGTERM


def _handlers() -> dict[int, Any]:
    """Only the main thread receives signals."""
    main = threading.current_thread() is threading.main_thread()
    return {number: signal.getsignal(number) for number in _SIGNALS if main}


@contextmanager
def _handling(handlers: Mapping[int, Any]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def kept(*, held: bool = False) -> Iterator[list[BaseException]]:
    """Raise an interrupt at the end of the block, even if a library has swallowed it.

    If it is `held`, it is raised only then. Yields the interrupts so far.
    """
    before = {number: handler for number, handler in _handlers().items() if callable(handler)}
    caught: list[BaseException] = []

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            before[number](number, frame)
        except BaseException as interrupt:
            caught.append(interrupt)
            if not held:
                raise

    try:
        with _handling(dict.fromkeys(before, handle)):
            yield caught
    finally:
        if caught:
            raise caught[0] from None


@contextmanager
def ending(tidy: Callable[[], None]) -> Iterator[None]:
    """Make either signal end the process, after `tidy`, if the block does not unwind in time.

    Python runs no handler while a solver's own code has the main thread, so a second thread waits.
    """
    if _handlers().get(signal.SIGTERM) != signal.SIG_DFL:  # The caller manages the signals.
        yield
        return

    def terminate(_number: int, _frame: FrameType | None) -> None:
        raise Terminated

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] in _SIGNALS and not done.wait(_GRACE):
                    tidy()
                    os._exit(128 + number[0])

    (heard, told), done = socket.socketpair(), threading.Event()
    told.setblocking(False)
    threading.Thread(target=watch, daemon=True).start()
    before = signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
    try:
        with _handling({signal.SIGTERM: terminate}):
            yield
    finally:
        done.set()
        signal.set_wakeup_fd(before)
        told.close()
