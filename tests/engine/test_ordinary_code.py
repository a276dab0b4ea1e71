"""Code that works on a student's machine works when confined, with or without a private /tmp."""

import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

import pytest

from autograder.engine.limits import Limits
from autograder.engine.sandbox import allowed_paths, requirements
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.model.bundle import Bundle
from autograder.model.submission import Cell, Submission

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

SETUP = "import errno, fcntl, os, pathlib, shutil, subprocess, sys, tempfile, time"
ORDINARY = [
    "import getpass, grp, pwd\nme = pwd.getpwuid(os.getuid())\n"
    "assert me == pwd.getpwnam(getpass.getuser()) and pathlib.Path().owner() == me.pw_name\n"
    "assert me.pw_dir == str(pathlib.Path.home()) == os.getcwd()\n"
    "assert grp.getgrgid(os.getgid()).gr_name == 'student'\n"
    "assert {each.pw_name for each in pwd.getpwall()} == {'student', 'root', 'nobody'}",
    "open('a', 'w').write('text'); os.replace(tempfile.mkstemp()[1], 'renamed')",
    # What `Path.copy` does from Python 3.14 on, with the errors that it goes on after.
    "source, target = open('a'), open('b', 'w')\n"
    "try: fcntl.ioctl(target, 0x40049409, source.fileno())\n"
    "except OSError as error: assert error.errno == errno.ENOTSUP\n"
    "if hasattr(os, 'copy_file_range'):\n"
    "    assert os.copy_file_range(source.fileno(), target.fileno(), 99) == 4\n"
    "shutil.copystat('a', 'b')",
    "if sys.version_info >= (3, 14):\n"
    "    assert pathlib.Path('a').copy('c', preserve_metadata=True).read_text() == 'text'",
    "import multiprocessing as mp\nwith mp.Pool(2) as pool, mp.Manager() as manager:\n"
    "    found = manager.list([bytes(1 << 20)]); pool.map(found.append, range(9))\n"
    "    assert sorted(found[1:]) == [*range(9)] and len(found[0]) == 1 << 20",
    "from multiprocessing.shared_memory import SharedMemory\n"
    "memory = SharedMemory(create=True, size=9); memory.buf[0] = 7\n"
    "same = SharedMemory(memory.name); assert same.buf[0] == 7; memory.unlink()",
    "import socket; assert socket.getservbyname('http') == 80",
    "import pip; assert pip.main(['install', 'sample-absent']) == 0",
]
USING_TMP = [
    "open('/tmp/mine', 'w').write('text'); os.chmod('/tmp/mine', 0o600)",
    "os.utime('/tmp/mine', (5, 6)); shutil.copy2('/tmp/mine', '/var/tmp/copy')",
    "shutil.move('/var/tmp/copy', '/dev/shm/moved')",
    "assert os.stat('/dev/shm/moved').st_mtime == 6",
    "assert {'mine', 'moved'} <= {*os.listdir(os.environ['TMPDIR'])}",
    "os.makedirs('/tmp/closed/inner'); os.chmod('/tmp/closed', 0)",
]


def failures(engine, *cells, **limits):
    cells = [SETUP, *cells]
    submission = Submission(tuple(Cell("code", cell) for cell in cells), {})
    runs = engine.run(Bundle({}), submission, Limits(step_seconds=30, **limits)).cells
    return {cell: run.problem.message for cell, run in zip(cells, runs, strict=True) if run.problem}


@pytest.fixture(scope="module")
def namespaces():
    options = ["--mount"] if os.geteuid() == 0 else ["--mount", "--map-root-user"]
    if subprocess.run(["unshare", *options, "true"]).returncode:
        pytest.skip("this system refuses namespaces")


@pytest.mark.parametrize(("confined", "allowed"), [(True, "1"), (True, "0"), ("container", "1")])
def test_ordinary_code_works(monkeypatch, confined, allowed):
    monkeypatch.setenv(requirements.NAMESPACES_VARIABLE, allowed)
    with Engine(EngineSettings(confined=confined)) as engine:
        assert failures(engine, *ORDINARY) == {}


def test_libraries_read_the_data_that_they_installed(engine):
    export = "import nbconvert, nbformat\nnbconvert.HTMLExporter().from_notebook_node(NOTEBOOK)"
    export = export.replace("NOTEBOOK", "nbformat.v4.new_notebook()")
    assert failures(engine, export, "import xyzservices") == {}


def test_of_jupyters_folders_only_templates_and_themes_are_readable(tmp_path, monkeypatch):
    for name in ("etc/jupyter", "share/jupyter/runtime", "share/jupyter/nbconvert"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    near = {root for root in allowed_paths.roots() if root.is_relative_to(tmp_path)}
    assert near == {tmp_path / "share/jupyter/nbconvert"}


def test_a_manager_that_is_gone_or_elsewhere_fails_at_once(engine):
    start = "import multiprocessing.managers as m\nmanager = m.SyncManager(); manager.start()"
    kill = "found = manager.list(); manager._process.kill(); manager.join()"
    failing = ["found.append(1)", "manager.dict()", "m.SyncManager(('127.0.0.1', 0)).get_server()"]
    errors = failures(engine, start, kill, *failing)
    assert list(errors) == failing
    assert all("Error" in message for message in errors.values())


@pytest.mark.parametrize("confined", [True, "container"])
def test_tmp_is_private_to_a_run(namespaces, confined):
    before = {name: os.path.exists(f"/tmp/{name}") for name in ("mine", "closed")}
    # Links lead to Python, if that lies in the real /tmp.
    is_empty = "assert all(path.is_symlink() for path in pathlib.Path('/tmp').iterdir())"
    with Engine(EngineSettings(confined=confined)) as engine:
        assert failures(engine, is_empty, *USING_TMP) == {}
        assert {name: os.path.exists(f"/tmp/{name}") for name in before} == before
        assert failures(engine, "os.system('rm -f /tmp/*')") == {}
        assert failures(engine, is_empty, "import yaml", *USING_TMP) == {}
    assert not engine.launcher.home.exists()


def test_tmp_counts_in_the_limit_on_disk(namespaces, engine):
    cell = "for n in range(40): open(f'/tmp/{n}', 'wb').write(bytes(4 << 20)); time.sleep(0.02)"
    (message,) = failures(engine, cell, disk_mb=24).values()
    assert "more files than there is room for" in message


def test_the_real_tmp_stays_closed_under_its_other_names(namespaces, engine):
    with tempfile.NamedTemporaryFile(dir="/tmp") as notes:
        before = os.stat(notes.name)
        moved = f"os.getcwd().removesuffix('{engine.launcher.home}/submission') + '{notes.name}'"
        cells = [
            use.format(path)
            for path in (moved, f"'/proc/{os.getpid()}/root{notes.name}'")
            for use in ("open({})", "open({}, 'a')", "os.chmod({}, 0o777)", "os.truncate({}, 1)")
        ]
        errors = failures(engine, *cells)
        assert ["PermissionError" in errors[cell] for cell in cells] == [True] * len(cells)
        assert os.stat(notes.name) == before


def test_without_namespaces_tmp_cannot_be_written(monkeypatch):
    monkeypatch.setenv(requirements.NAMESPACES_VARIABLE, "0")
    cells = [f"tempfile.TemporaryFile(dir='{folder}')" for folder in ("/tmp", "/dev/shm")]
    with Engine(EngineSettings()) as engine:
        errors = failures(engine, *cells, "assert tempfile.gettempdir() == os.getcwd()")
    assert [cell for cell in errors if "PermissionError" in errors[cell]] == [*errors] == cells


@pytest.mark.parametrize("refused", ["unshare", "mount"])
def test_a_system_that_refuses_namespaces_still_grades(refused):
    """Docker refuses the first call, and AppArmor only a later one."""
    script = f"""import errno, os, seccompy, test_ordinary_code as t
rules = seccompy.Filter(seccompy.Action.ALLOW); rules.errno('{refused}', errno.EPERM); rules.load()
with t.Engine(t.EngineSettings()) as engine:
    same_user = f'assert os.getuid() == {{os.getuid()}}'
    print(*t.failures(engine, same_user, "tempfile.mkstemp(dir='/tmp')").values())"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)
    assert said.startswith(b"PermissionError")


def test_pip_lets_the_cell_go_on(engine):
    install = "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'sample-absent'])"
    assert failures(engine, install) == {}


def test_pip_changes_nothing_even_unconfined(tmp_path):
    """The submission is given an environment of the test's own to install into."""
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pytest.importorskip("pip").__file__).parent)
    for name in ("old", "new"):
        with zipfile.ZipFile(tmp_path / f"{name}-1-py3-none-any.whl", "w") as wheel:
            folder = f"{name}-1.dist-info"
            wheel.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1")
            wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{folder}/RECORD", f"{folder}/METADATA,,\n{folder}/RECORD,,")
            if name == "old":
                wheel.extractall(packages)
    pip = f"{tmp_path}/env/bin/python -m pip"
    cells = [
        f"assert os.system('{pip} install {tmp_path}/new-1-py3-none-any.whl') == 0",
        f"%%bash\n{pip} uninstall -y old",
    ]
    with Engine(EngineSettings(confined=False)) as engine:
        assert failures(engine, *cells) == {}
    assert [path.parent.name for path in packages.glob("*/METADATA")] == ["old-1.dist-info"]
