"""An interrupted run keeps the earlier output, ends its children, and does not exit with 0."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import highspy
import pytest

from abduce.cli import solve
from abduce.support import outputs
from outputs.home import contents, run, save

PATIENCE = 120
"""Only a failing test waits so long."""


@pytest.fixture(autouse=True)
def ctrl_c():
    """A test run in the background starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_that_a_library_swallows_still_ends_the_run(home, monkeypatch, number, status):
    def swallowing(_args):
        outputs.write_text(Path("notes/todo.txt"), "unfinished")
        with suppress(KeyboardInterrupt):
            signal.raise_signal(number)

    monkeypatch.setattr(solve, "run", swallowing)
    before = contents()
    assert run("solve facts.lp --delta 0") == status
    assert contents() == before


def test_ctrl_c_inside_highs_is_not_taken_for_a_limit(home, monkeypatch):
    from abduce.engines import ip
    from abduce.engines.groups import group
    from abduction_cases import random_problem

    set_callback = highspy.Highs.setCallback

    def interrupted(self, callback, data):
        def first_interrupt(*arguments):
            signal.raise_signal(signal.SIGINT)
            callback(*arguments)

        set_callback(self, first_interrupt, data)

    monkeypatch.setattr(highspy.Highs, "setCallback", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ip.search(group(random_problem(1, models=5, classes=4, objects=200, constraints=False)))


def test_an_interrupt_does_not_split_the_replacing_of_a_folder(home, monkeypatch):
    rename = Path.rename

    def interrupted(self, target):
        moved = rename(self, target)
        signal.raise_signal(signal.SIGINT)
        return moved

    monkeypatch.setattr(Path, "rename", interrupted)
    assert run("fit scene -o model") == 130
    assert run("fuse model scene -o out.json") == 0


def stopped(code, number):
    """Signal a program once it prints a line. Returns when it and all its children have ended."""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", code], stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            assert process.stdout.readline()
            process.send_signal(number)
            process.communicate(timeout=PATIENCE)  # The children hold the same pipe.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode


def test_a_python_child_ends_with_its_parent(home):
    save("child.py", "import time; print('started', flush=True); time.sleep(1000)")
    code = "import subprocess; from abduce.support import children\n"
    assert stopped(code + "subprocess.run(children.python('child.py'))", signal.SIGKILL) < 0


@pytest.mark.heavy
@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_the_workers_of_fit_end_with_it(home, number, status):
    code = """
import sys, time
from abduce.cli import main
from abduce.fusion.learn import fit

def endless(scene):
    print("started", flush=True)
    time.sleep(1000)

fit._lesson, fit._PARALLEL_ROWS = endless, 0
sys.exit(main("fit scene -o model".split()))
"""
    before = contents()
    assert stopped(code, number) == status
    assert contents() == before


@pytest.mark.heavy
def test_a_command_ends_while_a_solver_holds_its_main_thread(home):
    code = """
import clingo, pathlib
from abduce.support import outputs

with outputs.command("endless"):
    outputs.write_text(pathlib.Path("notes/todo.txt"), "unfinished")
    control = clingo.Control()
    control.add("1 {in(P, 1..20)} 1 :- P = 1..21. :- in(P, H), in(Q, H), P < Q.")
    control.ground([("base", [])])
    __import__("threading").Timer(0.5, print, ["started"]).start()
    control.solve()
"""
    before = contents()
    assert stopped(code, signal.SIGTERM) == 143
    assert contents() == before
