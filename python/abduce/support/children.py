"""Child processes that end when their parent does, even if it is killed.

This file is also the script that starts them, so it imports nothing of abduce.
"""

import os
import runpy
import sys
import threading
import time

_GLANCE = 0.2


def python(*arguments: str) -> list[str]:
    """The command for `python -m MODULE ...` or `python SCRIPT ...` as such a child."""
    return [sys.executable, "-P", __file__, str(os.getpid()), *arguments]


def end_with(parent: int) -> None:
    """Call this in a child, with the id of the process that started it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_GLANCE)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    end_with(int(sys.argv[1]))
    if sys.argv[2] == "-m":
        del sys.argv[:3]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        del sys.argv[:2]
        runpy.run_path(sys.argv[0], run_name="__main__")
