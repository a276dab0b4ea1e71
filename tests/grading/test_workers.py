"""Worker processes: what they keep from their caller, and how they end."""

import os
import random
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import numpy as np
import psutil
import pytest
from authoring_support import DOUBLE, FUNCTION_TESTS, question, write_source
from otter_support import notebook, write_bundle
from process_support import alive, wait_until
from support import write_class

from autograder import api
from autograder.gradebook.folder import ResultsFolder
from autograder.web.outputs import Runner

# A reference check, so it runs in the process that holds the engine.
MEDDLING_TEST = """def test_double(double):
    import os, random, sys, numpy, refcheck
    os.environ["SET_BY_A_TEST"] = "1"
    sys.path.append("added by a test")
    random.seed(5), numpy.random.seed(5)
    print("printed by a test")
    refcheck.same_as_solution(double, 4)
test_double(double)"""


def process_state():
    numbers = random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]
    return os.getcwd(), tuple(sys.path), frozenset(os.environ.items()), numbers


@contextmanager
def watching_state():
    """Sampled by a thread, so that a change counts even if it is undone."""
    seen, done = {process_state()}, threading.Event()

    def watch():
        while not done.wait(0.002):
            seen.add(process_state())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()
    seen.add(process_state())


def test_no_command_touches_its_caller(tmp_path):
    cells = question(DOUBLE, MEDDLING_TEST)
    write_source(tmp_path, cells, f"{FUNCTION_TESTS}\nfiles: [data.txt]", files={"data.txt": "1"})
    work = write_class(tmp_path / "class", {"sample": notebook(DOUBLE, "print(double(21))")})
    children = psutil.Process().children()

    with watching_state() as states:
        (built,) = api.build(tmp_path)
        (audit,) = api.audit(tmp_path, seeds=1, jobs=1, progress=None)
        grades = api.grade(built.source.bundle, work, course=tmp_path, jobs=1)
        folder, result = ResultsFolder(grades.folder.path), grades.rows[0].result
        with closing(Runner(folder)) as marking:
            assert marking.outputs(folder.bundle(), result).cells[1].text == "42\n"
        for kept in folder.path.glob("outputs/*"):
            kept.unlink()
        assert api.report(folder.path, jobs=1).exists() and any(folder.path.glob("outputs/*"))

    assert audit.passed and grades.rows[0].total == grades.rows[0].possible > 0
    assert len(states) == 1
    assert psutil.Process().children() == children


def start_grading(tmp_path, test_file, **options):
    """From a script without a `__main__` guard, which workers must not need."""
    write_bundle(tmp_path / "lab.zip", {"tests/q.py": test_file})
    write_class(tmp_path / "class", {"sample": notebook("x = 1")})
    (tmp_path / "script.py").write_text("from autograder import api\napi.grade('lab.zip', 'class')")
    (tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    return subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=environment, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_worker_that_is_stuck_in_a_test_ends_with_its_parent(tmp_path, how):
    stuck = "import tempfile, time\ntempfile.mkdtemp('stuck')\ntime.sleep(600)"
    caller = start_grading(tmp_path, stuck, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: any(tmp_path.glob("tmp/**/*stuck")))
        started = psutil.Process(caller.pid).children(recursive=True)
    finally:
        caller.send_signal(how)
        caller.wait(60)
    wait_until(lambda: not alive(started) and not os.listdir(tmp_path / "tmp"))


def test_a_test_that_reads_the_keyboard_does_not_get_the_workers_messages(tmp_path):
    caller = start_grading(tmp_path, "input()", stderr=subprocess.PIPE)
    assert b"tests/q.py in lab does not load: EOFError" in caller.communicate(timeout=60)[1]
