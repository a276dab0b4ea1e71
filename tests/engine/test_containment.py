"""Limits, what a run leaves behind, faults of ours, and the ways to start a process."""

import errno
import os
import signal
import subprocess
import sys
from textwrap import indent

import psutil
import pytest
from process_support import alive, wait_until
from support import COMMAND, ROOT, autograder, ols_notebook, read_results, write_class

from autograder.engine.limits import Limits
from autograder.engine.process import scratch
from autograder.engine.process.connection import Connection
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.model.bundle import Bundle
from autograder.model.submission import Cell, Submission

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these tests read /proc")

NO_TESTS = Bundle({})
SMALL = Limits(step_seconds=20, memory_mb=200, file_mb=8, disk_mb=24, processes=12)


def run(engine, *cells, limits=SMALL, files=None):
    submission = Submission(tuple(Cell("code", cell) for cell in cells), files or {})
    return engine.run(NO_TESTS, submission, limits).cells


def printed(engine, *cells, **options):
    runs = run(engine, *cells, **options)
    assert [each.problem for each in runs if each.problem] == []
    return "".join(each.text for each in runs).strip()


def in_children(count, work):
    return (
        f"import os, time\nfor _ in range({count}):\n"
        f"    if os.fork() == 0: {work}; time.sleep(99)\n"
    )


@pytest.mark.parametrize(
    ("cell", "trouble"),
    [
        (in_children(3, "x = b'x' * (90 << 20)"), "memory"),
        ("import mmap\nm = mmap.mmap(-1, 250 << 20)\nfor i in range(250): m.write(bytes(1 << 20))",
         "memory"),
        (in_children(20, "os.setsid()"), "processes"),
        ("for n in range(40): open(str(n), 'wb').write(bytes(4 << 20))", "disk"),
        ("import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(40)]\n"
         "for file in files: file.write(bytes(4 << 20))", "disk"),
    ],
    ids=["children's memory", "shared memory", "processes", "files", "deleted files"],
)  # fmt: skip
def test_limits_hold_for_the_whole_tree(engine, cell, trouble):
    statement = indent(f"{cell}\nimport time; time.sleep(99)", "  ")
    stopped, after = run(engine, f"if True:\n{statement}", "print('on')")
    assert stopped.problem.trouble == trouble
    assert after.text == "on\n"


def test_a_limit_passed_at_the_end_of_a_cell_is_not_blamed_on_the_next(engine):
    write = "for n in range(7): open(str(n), 'wb').write(bytes(4 << 20))"
    stopped, after = run(engine, write, "import time; time.sleep(0.1)")
    assert (stopped.problem.trouble, after.problem) == ("disk", None)


def test_a_file_has_a_limit_that_cannot_be_raised(engine):
    cells = run(
        engine,
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
        "open('big', 'wb').write(bytes(9 << 20))",
        "import os; os.truncate('big', 9 << 20)",
    )
    assert ["too large" in each.problem.message for each in cells] == [False, True, True]


def test_memory_that_forks_share_counts_once(engine):
    cell = f"x = b'x' * (60 << 20)\n{in_children(6, 'pass')}time.sleep(0.2)"
    assert printed(engine, cell, "print('on')") == "on"


def test_an_oversized_reply_is_refused_at_its_header(engine):
    cell = (
        "import gc, time\ngc.unfreeze()\n"
        "channel, = (o.channel for o in gc.get_objects() if type(o).__name__ == 'Kernel')\n"
        "channel.send(b'\\xff' * 4), time.sleep(99)"
    )
    assert run(engine, cell)[0].problem.trouble == "crash"


def test_waiting_for_a_busy_core_is_not_charged(engine):
    pin = f"import os, time; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    rival = subprocess.Popen([sys.executable, "-c", f"{pin}\nwhile True: pass"])
    cell = f"{pin}; os.nice(5)\nend = time.time() + 1\nwhile time.time() < end: pass"
    try:
        waiting, cpu = run(engine, cell, "print(time.process_time())")
    finally:
        rival.kill()
        rival.wait()
    assert waiting.seconds == pytest.approx(float(cpu.text), abs=0.2)


def test_nothing_passes_from_one_run_to_the_next(engine, tmp_path):
    (tmp_path / "precious").write_text("kept")
    files = {"data/large": bytes(2 << 20), "small": b"given"}
    look = (
        "import hashlib, os\nfor folder, _, names in sorted(os.walk('.')):\n"
        "    for path in [folder, *(f'{folder}/{name}' for name in sorted(names))]:\n"
        "        print(path, os.stat(path).st_mode, os.stat(path).st_mtime > 9)\n"
        "print(hashlib.md5(open('data/large', 'rb').read()).hexdigest(), open('small').read())"
    )
    clean = printed(engine, look, files=files)
    printed(
        engine,
        "import mmap, os\nfile = open('data/large', 'r+b'); mmap.mmap(file.fileno(), 0)[5] = 1",
        "os.utime('data/large', (1, 1)); os.chmod('data/large', 0); open('small', 'w')",
        f"os.rename('data', 'moved'); os.symlink('{tmp_path}', 'data'); os.mkfifo('fifo')",
        "top = os.getcwd()\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')",
        "os.chdir(top); os.chmod('deep', 0); os.utime('.', (1, 1)); os.chmod('.', 0)",
        files=files,
        limits=Limits(),
    )
    assert printed(engine, look, files=files) == clean
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_name_that_the_disk_cannot_hold_costs_nothing(engine):
    files = {"n" * 300: b"", "a": b"", "a/b": b""}
    assert printed(engine, "!ls", files=files).split() == ["a", "notebook.ipynb"]


def test_a_dead_fork_server_is_our_fault_and_is_replaced(engine):
    server = psutil.Process(int(printed(engine, "import os; print(os.getppid())")))
    with (
        pytest.raises(RuntimeError, match="was killed"),
        engine.launcher.start({}, SMALL) as (channel, watchdog),
    ):
        fork = psutil.Process(watchdog.pid)
        server.kill()
        Connection(channel, watchdog).exchange(b"", until=60)
    wait_until(lambda: not alive([fork]))
    assert printed(engine, "print('on')") == "on"


def test_a_full_disk_is_our_fault(engine, monkeypatch):
    monkeypatch.setattr(scratch, "MIN_FREE_BYTES", 1 << 62)
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        run(engine, "print('on')")


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("abi", ["0", ""])
def test_in_a_container_root_becomes_another_user(monkeypatch, tmp_path, abi):
    monkeypatch.setenv("AUTOGRADER_LANDLOCK_ABI", abi)
    monkeypatch.setenv("AUTOGRADER_NAMESPACES", "0")  # As in Docker.
    secret = tmp_path / "results.json"
    secret.touch(0o600)
    with Engine(EngineSettings(confined="container")) as engine:
        reading, signalling = run(
            engine, f"open('{secret}')", "import os; os.kill(os.getppid(), 0)"
        )
        assert "PermissionError" in reading.problem.message
        assert "PermissionError" in signalling.problem.message
        work = (
            "import os, sqlite3, xml.dom.minidom, email.mime.text, multiprocessing as mp\n"
            "open('data/given', 'a').write('x')\n"
            f"with mp.Pool(2) as pool: pool.map(abs, [1])\n{in_children(6, 'pass')}"
            "time.sleep(0.1); print(os.getuid() > 0, os.getgroups())"
        )
        assert printed(engine, work, files={"data/given": b""}) == "True []"
        assert {"own user", "network"} <= set(engine.launcher.protections)
        assert ("files" in engine.launcher.protections) == (abi != "0")


@pytest.mark.parametrize(
    ("how", "options", "method"),
    [
        (signal.SIGKILL, ["--jobs", "2"], "fork"),
        (signal.SIGINT, ["--jobs", "1"], "fork"),
        (signal.SIGKILL, ["--jobs", "1", "--unconfined"], "fork"),
        (signal.SIGKILL, ["--jobs", "1", "--unconfined"], "spawn"),
    ],
)
def test_nothing_is_left_when_the_grader_is_killed(ols_bundle, tmp_path, how, options, method):
    # A spawned process is unconfined, and is found only through its parent or its group.
    orphan = "(setsid sleep 600 &)" if method == "fork" else "(sleep 600 &)"
    cell = f"import os\nos.system('{orphan}; setsid sleep 600 & echo $! > begun; wait')"
    write_class(tmp_path / "class", {name: ols_notebook(before=[cell]) for name in "ab"})
    (temporary := tmp_path / "tmp").mkdir()
    grader = subprocess.Popen(
        [*COMMAND, "grade", ols_bundle, "class", *options],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(temporary), "AUTOGRADER_START_METHOD": method},
    )
    try:
        wait_until(lambda: list(temporary.glob("*/submission/begun")))
        started = psutil.Process(grader.pid).children(recursive=True)
    finally:
        grader.send_signal(how)
        grader.wait()
    wait_until(lambda: not alive(started) and not os.listdir(temporary))


def test_spawned_processes_give_the_same_grades(ols_bundle, tmp_path):
    notebook = ols_notebook(before=["while True: pass"], predict="def predict(X, beta): return X")
    write_class(tmp_path / "class", {"sample": notebook})
    for method in ("fork", "spawn"):
        arguments = ols_bundle, "class", "--out", method, "--unconfined", "--timeout", 0.7
        environment = os.environ | {"AUTOGRADER_START_METHOD": method}
        autograder("grade", *arguments, cwd=tmp_path, env=environment)
    forked, spawned = (read_results(tmp_path / m)["sample"]["grading"] for m in ("fork", "spawn"))
    assert spawned == forked
    assert [each["score"] > 0 for each in spawned["questions"]].count(True) == 3
    assert spawned["problems"][0]["trouble"] == "timeout"


def test_the_engine_imports_without_what_only_unix_has():
    paths = [
        *ROOT.glob("autograder/engine/**/[!_]*.py"),
        ROOT / "autograder/grading/workers/pool.py",
    ]
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    script = f"""import importlib, os, signal, socket, sys
import IPython, zoneinfo, numpy, psutil, asyncio, multiprocessing.heap, concurrent.futures.process
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp"]))
del os.fork, os.killpg, os.O_PATH, os.statvfs, signal.SIGKILL, socket.AF_UNIX, socket.send_fds
for name in {modules}: importlib.import_module(name)"""
    subprocess.run([sys.executable, "-c", script], check=True)
