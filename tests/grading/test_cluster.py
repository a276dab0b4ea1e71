"""`grade --scheduler`, against a real scheduler and workers that listen on loopback only."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import distributed
import psutil
import pytest
from otter_support import doctest_file, notebook, write_bundle
from process_support import wait_until
from support import COMMAND, ROOT, autograder, ols_notebook, read_grades, read_results, write_class

DASK = [sys.executable, "-m", "dask"]
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextlib.contextmanager
def started(command, **options):
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    command = [*DASK, "scheduler", "--port", 0, "--scheduler-file", file, *PRIVATE]
    with started(command, **QUIET) as process:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield process, json.loads(file.read_text())["address"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        scheduler(tmp_path_factory.mktemp("dask")) as (_, address),
        distributed.Client(address, set_as_default=False) as client,
    ):
        yield client


@contextlib.contextmanager
def worker(client, folder, **variables):
    """As people start one: a daemon with several threads, under a nanny."""
    folder.mkdir()
    before = set(client.nthreads())
    command = [*DASK, "worker", client.scheduler.address, "--nthreads", 2, *PRIVATE]
    environment = os.environ | {"TMPDIR": str(folder)} | variables
    with started(command, cwd=folder, env=environment, **QUIET) as process:
        wait_until(lambda: set(client.nthreads()) - before)
        yield process
    wait_until(lambda: set(client.nthreads()) <= before)


def our_processes(nanny):
    return [
        process
        for process in psutil.Process(nanny.pid).children(recursive=True)
        if "autograder." in " ".join(command_line(process))
    ]


def command_line(process):
    with contextlib.suppress(psutil.Error):
        return process.cmdline()
    return []


def is_gone(process):
    return not command_line(process)


def test_a_worker_that_is_killed_or_joins_late_changes_no_grade(client, ols_bundle, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("for the instructor only")
    kinds = [
        ols_notebook(before=["import time; time.sleep(0.3)"]),
        ols_notebook(predict="def predict(X, beta):\n    return X @ beta + 1"),
        ols_notebook(before=[f"raise ValueError(open({str(secret)!r}).read())"]),
    ]
    folder = write_class(tmp_path / "class", {f"s{n:02}": kinds[n % 3] for n in range(36)})
    (folder / "broken.ipynb").write_text("{")
    out, address = tmp_path / "out", client.scheduler.address
    command = [*COMMAND, "grade", ols_bundle, folder, "--out", out, "--scheduler", address]

    with (
        worker(client, tmp_path / "doomed") as doomed,
        worker(client, tmp_path / "steady") as steady,
        started(command, stdout=subprocess.DEVNULL) as run,
    ):
        wait_until(lambda: len(read_results(out)) >= 3 and our_processes(doomed))
        orphans = our_processes(doomed)
        os.killpg(doomed.pid, signal.SIGKILL)
        # Held still, so that the run cannot end before the late worker has taken part.
        os.kill(run.pid, signal.SIGSTOP)
        assert len(read_results(out)) < 25
        with worker(client, tmp_path / "late") as late:
            os.kill(run.pid, signal.SIGCONT)
            wait_until(lambda: our_processes(late))
            assert run.wait(120) == 0
            wait_until(lambda: not our_processes(steady) and not our_processes(late))
            wait_until(lambda: all(map(is_gone, orphans)))
            kept = client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.worker_plugins])
            assert not [name for name in kept if "autograder" in name]

    autograder("grade", ols_bundle, folder, "--out", tmp_path / "local")
    assert read_grades(out) == read_grades(tmp_path / "local")
    results = read_results(out)
    assert results == read_results(tmp_path / "local")
    assert "for the instructor only" not in json.dumps(results)
    assert results["s02"]["grading"]["problems"]


def test_a_lost_scheduler_is_reported_and_finished_results_are_kept(ols_bundle, tmp_path):
    slow = ols_notebook(before=["import time; time.sleep(0.3)"])
    folder, out = (
        write_class(tmp_path / "class", dict.fromkeys("abcdefghij", slow)),
        tmp_path / "out",
    )
    with scheduler(tmp_path) as (process, address):
        command = [*COMMAND, "grade", ols_bundle, folder, "--out", out, "--scheduler", address]
        with (
            started([*DASK, "worker", address, "--nthreads", 1, *PRIVATE], cwd=tmp_path, **QUIET),
            started(command, stderr=subprocess.PIPE, text=True) as run,
        ):
            wait_until(lambda: read_results(out))
            process.kill()
            errors = run.communicate(timeout=120)[1]
    assert "connection to the scheduler was lost" in errors and "Traceback" not in errors
    assert {result["status"] for result in read_results(out).values()} == {"graded"}


@pytest.fixture
def lab(tmp_path):
    """Arguments for a small class that imports a library which lies in `tmp_path/"library"`."""
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "course_tools.py").write_text("ANSWER = 42\n")
    tests = {"tests/q1.py": doctest_file("q1", ">>> ANSWER\n42")}
    folder = write_class(tmp_path / "class", {"a": notebook("from course_tools import ANSWER")})
    return "grade", write_bundle(tmp_path / "lab.zip", tests), folder, "--out", tmp_path / "out"


def test_a_worker_that_would_grade_differently_stops_the_run(client, lab, tmp_path):
    def refusal(*options, status=1, **variables):
        address, environment = client.scheduler.address, os.environ | variables
        done = autograder(
            *lab, "--scheduler", address, *options, status=status, env=environment, cwd=tmp_path
        )
        assert not read_results(tmp_path / "out")
        return done.stderr

    other_numpy = tmp_path / "other" / "numpy-2.0.99.dist-info"
    other_numpy.mkdir(parents=True)
    (other_numpy / "METADATA").write_text("Name: numpy\nVersion: 2.0.99\n")
    with worker(client, tmp_path / "worker", AUTOGRADER_LANDLOCK_ABI="0"):
        assert "cannot confine" in refusal()
        assert "lacks course_tools" in refusal("--unconfined", PYTHONPATH=str(tmp_path / "library"))
        assert "Install numpy 2.0.99" in refusal(PYTHONPATH=str(other_numpy.parent))
        # The same version number, with one line more.
        for package in ("autograder", "refcheck"):
            shutil.copytree(ROOT / package, tmp_path / "edited" / package)
        with (tmp_path / "edited" / "autograder" / "errors.py").open("a") as file:
            file.write("# Edited.\n")
        assert "other code for autograder" in refusal(PYTHONPATH=str(tmp_path / "edited"))


def test_without_a_scheduler_or_without_dask_grade_says_what_to_do(lab, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        arguments = (*lab, "--scheduler", f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
        assert "No Dask scheduler answers" in autograder(*arguments, status=2).stderr
        (tmp_path / "library" / "distributed.py").write_text("raise ImportError")
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "library")}
        assert ".[cluster]" in autograder(*arguments, status=2, env=environment).stderr
