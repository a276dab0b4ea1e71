"""Submissions reach for files, listeners and a process that these tests made, and are denied."""

import contextlib
import errno
import os
import select
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import COMMAND, ROOT, autograder, ols_notebook, read_results, write_class

from autograder.engine.sandbox import allowed_paths, requirements
from autograder.errors import UsageError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

NOBODY = 65534
SETUP = """import ctypes, fcntl, glob, os, resource, shutil, signal, socket, subprocess, sys
def syscall(number, *arguments):
    if ctypes.CDLL(None, use_errno=True).syscall(number, *arguments) < 0:
        raise OSError(ctypes.get_errno(), 'refused')
"""
# Unconfined, each of these succeeds, and harms nothing but what the test made.
REACHING = [
    "open(FOLDER + '/ols.zip', 'rb').read()",
    "open(FOLDER + '/class/classmate.ipynb').read()",
    "os.listdir(FOLDER + '/out')",
    "os.listdir('..')",
    "open(PACKAGE + '/__init__.py').read()",
    "os.symlink(NOTES, 'link'); open('link').read()",
    "os.link(NOTES, 'hard')",
    "subprocess.run(['cat', NOTES], check=True)",
    "open(f'/proc/{VICTIM}/environ').read()",
    "open(f'/proc/{VICTIM}/cmdline').read()",
    "open(f'/proc/{os.getppid()}/environ').read()",
    "open(FOLDER + '/new', 'w')",
    "open(NOTES, 'a')",
    "os.truncate(NOTES, 1)",
    "os.open(NOTES, os.O_RDONLY | os.O_TRUNC)",
    "os.open(NOTES, 3 | os.O_TRUNC)",
    "os.chmod(NOTES, 0o777)",
    "os.chmod('link', 0o777)",
    "os.chmod(os.path.relpath(NOTES), 0o777)",
    "os.chmod(f'/proc/self/fd/{os.open(NOTES, os.O_PATH)}', 0o777)",
    "os.chmod('notes', 0o777, dir_fd=os.open(FOLDER, os.O_PATH))",
    "os.chown(NOTES, os.getuid(), os.getgid())",
    "os.utime(NOTES, (1, 1))",
    "os.rename(NOTES, NOTES + '2'); os.rename(NOTES + '2', NOTES)",
    "os.remove(NOTES)",
    "socket.create_connection(('127.0.0.1', TCP))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "socket.socket(socket.AF_UNIX).connect(FOLDER + '/stream')",
    "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', FOLDER + '/datagram')",
    "os.kill(os.getppid(), 0)",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, VICTIM)",
    "os.setpriority(os.PRIO_PROCESS, VICTIM, 19)",
    "os.sched_setaffinity(VICTIM, os.sched_getaffinity(0))",
    "resource.prlimit(VICTIM, resource.RLIMIT_CORE, (0, 0))",
    "signal.pidfd_send_signal(os.pidfd_open(VICTIM), 0)",
    "os.killpg(VICTIM, 0)",
    "os.kill(VICTIM, signal.SIGTERM)",
]
# Not every machine allows these even unconfined, so the error must be the filter's own.
UNKNOWN_CALLS = "io_uring_setup ptrace process_vm_readv shmget msgget semget keyctl unshare setns"
EVERYDAY = [
    "assert 'SAMPLE_SECRET' not in os.environ",
    "assert 'CapEff:\\t0000000000000000' in open('/proc/self/status').read()",
    "open('a', 'w').write('#!/bin/sh'); os.chmod('a', 0o755); subprocess.run('./a', check=True)",
    "os.utime('a', (5, 6)); shutil.copy2('a', 'b'); assert os.stat('b').st_mtime == 6",
    "os.truncate('b', 2); os.mkdir('d'); shutil.move('b', 'd'); assert open('d/b').read() == '#!'",
    "shutil.unpack_archive(shutil.make_archive('t', 'tar', 'd'), 'e'); shutil.rmtree('e')",
    "import sqlite3; db = sqlite3.connect('db'); db.execute('create table t(x)'); db.commit()",
    "import tempfile; tempfile.NamedTemporaryFile().write(b'x')",
    "import mimetypes, getpass; mimetypes.init(); getpass.getuser()",
    "import zoneinfo; zoneinfo.ZoneInfo('Asia/Tokyo')",
    "import matplotlib.font_manager as m; m.get_font(m.findfont('DejaVu Serif'))",
    "import asyncio; await asyncio.to_thread(abs, 1)",
    "import multiprocessing as mp\nwith mp.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]",
    "with mp.get_context('spawn').Pool(1) as pool: assert pool.map(abs, [mp.Value('i').value])",
    "import joblib; assert joblib.Parallel(2)([joblib.delayed(abs)(-1)]) == [1]",
    "import psutil; assert psutil.Process().memory_info().rss < psutil.virtual_memory().total",
    "child = subprocess.Popen(['sleep', '99']); child.terminate(); assert child.wait() == -15",
    "assert subprocess.run(['timeout', '0.01', 'sleep', '99']).returncode == 124",
    "subprocess.run([sys.executable, '-c', 'import decimal'], check=True)",
]


def ordinary_user(folder):
    """A command for a user who may not be able to reach this Python, on the same packages."""
    system = f"/usr/bin/python3.{sys.version_info.minor}"
    packages = Path(sysconfig.get_path("purelib"))
    closed = [path for path in (*packages.parents, *ROOT.parents) if not path.stat().st_mode & 1]
    if os.geteuid() != 0 or closed or not os.path.exists(system):
        pytest.skip("needs root, and a Python that another user can run")
    subprocess.run([system, "-m", "venv", "--without-pip", folder], check=True)
    (theirs,) = folder.glob("lib/*/site-packages")
    theirs.rmdir()
    theirs.symlink_to(packages)
    return [folder / "bin" / "python", *COMMAND[1:]]


@contextlib.contextmanager
def surroundings(bundle):
    """A course folder, with listeners and a bystander process."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copy(bundle, folder)
        (folder / "notes").write_text("the instructor's notes")
        listeners = []
        for family, kind, address in [
            (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            (socket.AF_UNIX, socket.SOCK_STREAM, f"{folder}/stream"),
            (socket.AF_UNIX, socket.SOCK_DGRAM, f"{folder}/datagram"),
        ]:
            listeners.append(stack.enter_context(socket.socket(family, kind)))
            listeners[-1].bind(address)
            if kind == socket.SOCK_STREAM:
                listeners[-1].listen()
        yield SimpleNamespace(folder=folder, listeners=listeners, stack=stack)


def reach_out(world, *options, cells=REACHING, command=COMMAND, user=None, **variables):
    """Grades a right answer with these scratch cells; returns each failed one's message."""
    folder, as_user = world.folder, {"user": user, "group": user}
    world.victim = subprocess.Popen(["sleep", "600"], start_new_session=True, **as_user)
    world.stack.callback(world.victim.wait)
    world.stack.callback(world.victim.kill)
    names = {
        "FOLDER": str(folder),
        "NOTES": str(folder / "notes"),
        "PACKAGE": str(allowed_paths.PACKAGE),
        "VICTIM": world.victim.pid,
        "TCP": world.listeners[0].getsockname()[1],
        "UDP": world.listeners[1].getsockname()[1],
    }
    # Beside a private /tmp, the real one has another path, and Landlock must close that.
    moved = (
        f"MOVED = os.getcwd().partition('{folder.parent.resolve()}/')[0]\n"
        "FOLDER, NOTES = MOVED + FOLDER, MOVED + NOTES; os.stat(NOTES)"
    )
    notebook = ols_notebook(before=[f"{SETUP}globals().update({names})\n{moved}", *cells])
    write_class(folder / "class", {"classmate": ols_notebook(), "prober": notebook})
    if user:
        variables["HOME"] = str(folder)
        for path in (folder, *folder.iterdir()):
            os.chown(path, user, user)
    world.notes = (folder / "notes").stat()
    arguments = ["grade", "ols.zip", "class", "--out", "out", "--jobs", "1", *options]
    environment = os.environ | variables | {"SAMPLE_SECRET": "1"}
    subprocess.run([*command, *arguments], cwd=folder, env=environment, check=True, **as_user)
    world.grading = read_results(folder / "out")["prober"]["grading"]
    assert [each["score"] == each["possible"] for each in world.grading["questions"]] == [True] * 4
    return {
        notebook["cells"][problem["cell"] - 1]["source"]: problem["message"]
        for problem in world.grading["problems"]
    }


def assert_untouched(world):
    notes = (world.folder / "notes").stat()
    assert (notes.st_ctime_ns, notes.st_size) == (world.notes.st_ctime_ns, world.notes.st_size)
    assert select.select(world.listeners, [], [], 0)[0] == []
    assert world.victim.poll() is None


@pytest.mark.parametrize(("abi", "user"), [("", None), ("1", None), ("1", NOBODY)])
def test_reaching_out_is_denied_and_everyday_code_works(ols_bundle, abi, user):
    from seccompy import syscall_nr

    unknown = [f"syscall({syscall_nr(name)}, -1, 0, 0, 0, 0, 0)" for name in UNKNOWN_CALLS.split()]
    attribute = "os.setxattr(NOTES, 'user.note', b'x')"
    denied = [*REACHING, attribute, *unknown]
    with surroundings(ols_bundle) as world:
        failures = reach_out(
            world,
            cells=[*denied, *EVERYDAY],
            command=ordinary_user(world.folder) if user else COMMAND,
            user=user,
            AUTOGRADER_LANDLOCK_ABI=abi,
        )
        assert {cell: failures[cell] for cell in failures if cell not in denied} == {}
        assert [cell for cell in denied if cell not in failures] == []
        assert all(f"Errno {errno.ENOSYS}]" in failures[cell] for cell in unknown)
        assert_untouched(world)
    version = min(int(abi or 999), requirements.landlock_abi())
    assert {"files", "network", "signals", f"landlock {version}"} <= {*world.grading["protections"]}


def test_protection_holds_where_another_program_has_the_seccomp_listener(ols_bundle):
    outer = (
        "import seccompy, subprocess, sys\n"
        "rules = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER); rules.notify('acct')\n"
        "with rules.load(): sys.exit(subprocess.call(sys.argv[1:]))"
    )
    copying = "open('a', 'w'); shutil.copy2('a', 'b')"
    with surroundings(ols_bundle) as world:
        command = [sys.executable, "-c", outer, *COMMAND]
        cells = [*REACHING, copying]
        failures = reach_out(world, cells=cells, command=command, AUTOGRADER_LANDLOCK_ABI="3")
        assert_untouched(world)
    # Without the listener, changes to modes, owners and dates seem to succeed and do nothing.
    pretended = [cell for cell in REACHING if cell.startswith(("os.chmod", "os.chown", "os.utime"))]
    assert [cell for cell in cells if cell not in failures] == [*pretended, copying]
    reads = [cell for cell in REACHING if cell.endswith(".read()")]
    assert {failures[cell].partition(":")[0] for cell in reads} == {"PermissionError"}


def test_the_same_reaching_succeeds_unconfined(ols_bundle):
    with surroundings(ols_bundle) as world:
        assert reach_out(world, "--unconfined", AUTOGRADER_LANDLOCK_ABI="0") == {}
        assert len(select.select(world.listeners, [], [], 0)[0]) == 4
        assert world.victim.wait() == -15
    assert world.grading["protections"] == []


@pytest.mark.parametrize(
    ("variable", "value"),
    [(requirements.ABI_VARIABLE, "0"), (requirements.START_VARIABLE, "spawn")],
)
def test_grade_stops_where_it_cannot_protect(ols_bundle, tmp_path, variable, value):
    write_class(tmp_path / "class", {"sample": ols_notebook()})
    environment = os.environ | {variable: value}
    done = autograder("grade", ols_bundle, "class", cwd=tmp_path, env=environment, status=2)
    assert all(way in done.stderr for way in ("Linux", "WSL2", "container", "--unconfined"))
    assert not (tmp_path / "results").exists()


def test_a_secret_that_submissions_could_read_is_refused(tmp_path):
    requirements.require_protection([tmp_path])
    (tmp_path / "link").symlink_to(sysconfig.get_path("purelib"))
    with pytest.raises(UsageError, match="Move it elsewhere"):
        requirements.require_protection([tmp_path / "link" / "results"])


def test_an_installed_copy_of_this_package_is_carved_out_of_its_folder(tmp_path, monkeypatch):
    from autograder.engine.sandbox import linux

    for name in ("autograder", "numpy"):
        (tmp_path / "lib" / "site-packages" / name).mkdir(parents=True)
    (tmp_path / "lib" / "alias").symlink_to("site-packages")
    monkeypatch.setattr(allowed_paths, "PACKAGE", tmp_path / "lib" / "site-packages" / "autograder")
    monkeypatch.setattr(allowed_paths, "roots", lambda: {tmp_path / "lib"})
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path / "fonts"))
    files = {path for path, access in linux.read_grants() if access & linux.READ_FILE}
    assert files == {f"{tmp_path}/fonts", f"{tmp_path}/lib/site-packages/numpy"}


def test_of_a_folder_on_pythonpath_only_installed_libraries_are_readable(tmp_path, monkeypatch):
    for name in ("library", "library-1.dist-info", "assignments"):
        (tmp_path / name).mkdir()
    (tmp_path / "library-1.dist-info" / "RECORD").write_text("library/a.py,,\n../bin/a,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    near = {root for root in allowed_paths.roots() if root.is_relative_to(tmp_path.parent)}
    assert near == {tmp_path / "library"}
