"""Starts the fork server, and a fresh process from it for each run of a notebook.

Keep NumPy out of its imports, so that the fork server can start while the worker loads NumPy.
"""

import contextlib
import json
import os
import random
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from autograder.engine.limits import Limits
from autograder.engine.process import forkserver, no_pip, scratch
from autograder.engine.process.new_python import start_python
from autograder.engine.process.spawn import Spawner, Start
from autograder.engine.process.watchdog import Watchdog
from autograder.engine.sandbox import requirements
from autograder.engine.settings import EngineSettings

# What an interpreter needs in order to start and to compute as ours does.
INHERITED = (
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONPYCACHEPREFIX",
    "LD_LIBRARY_PATH",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "SYSTEMROOT",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
)
# Ids that systems give to no account.
SPARE_USERS = range(62000, 65000)


class Launcher:
    """Returns at once; the fork server imports its libraries while the caller goes on."""

    def __init__(self, settings: EngineSettings) -> None:
        confined = settings.confined
        if confined is True:
            requirements.require_confinement()
        forks = requirements.can_fork() or (bool(confined) and sys.platform == "linux")
        self._starter_class = _ForkServerClient if forks else Spawner
        abi = requirements.landlock_abi() if confined and forks else None
        private_tmp = abi is not None and requirements.may_use_namespaces()
        user = None
        if confined == "container" and forks and os.geteuid() == 0:
            user = random.SystemRandom().choice(SPARE_USERS)
        self.protections: tuple[str, ...] = ()
        # Submissions can open only their own folder in it. It is removed even if we are killed.
        self.home = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._starter: _ForkServerClient | Spawner | None = None
        try:
            self.home.chmod(0o711 if user else 0o700)
            self._scratch = scratch.ScratchFolder(self.home, user)
            self._config = {
                "imports": settings.imports,
                "home": str(self.home),
                "scratch": str(self._scratch.path),
                "tmp": str(self._scratch.tmp) if private_tmp else None,
                "abi": abi,
                "user": user,
            }
            self._starter = self._starter_class(self._start_python)
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def start(
        self, files: Mapping[str, bytes], limits: Limits
    ) -> Iterator[tuple[socket.socket, Watchdog]]:
        """A process in a folder that holds just `files`. Later runs see nothing of it."""
        self._scratch.clear()
        starter = self._starter = self._starter or self._starter_class(self._start_python)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, self._replaced_on_failure():
                pid, protections = starter.launch(theirs, limits)
            self.protections = tuple(protections)
            try:
                # Not earlier: libraries load unconfined, and would read settings from these files.
                self._scratch.fill(files)
                yield ours, Watchdog(pid, limits, self._scratch)
            finally:
                with self._replaced_on_failure():
                    starter.end_run()
        self._scratch.require_space()

    def close(self) -> None:
        self._close_starter()
        scratch.remove(self.home)

    @contextlib.contextmanager
    def _replaced_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._close_starter()
            if not isinstance(error, ConnectionError):
                raise
            log = (self.home / "log").read_text(errors="replace").strip()
            cause = log.rpartition("\n")[2] or "it was killed"
            raise RuntimeError(f"the process that starts submissions ended: {cause}") from None

    def _close_starter(self) -> None:
        starter, self._starter = self._starter, None
        if starter:
            starter.close()

    def _start_python(
        self, function: Callable[..., Any], config: dict[str, Any], **options: Any
    ) -> "subprocess.Popen[bytes]":
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options
        with (self.home / "log").open("wb") as log:
            options |= {"env": _environment(self._scratch.path), "cwd": self.home, "stderr": log}
            return start_python(function, self._config | config, **options)


class _ForkServerClient:
    """The supervisor's side of the fork server."""

    def __init__(self, start: Start) -> None:
        self._control, theirs = socket.socketpair()
        self._replies = self._control.makefile("rb")
        self._group: int | None = None
        with theirs:
            config = {"control": theirs.fileno()}
            self._server = start(forkserver.main, config, pass_fds=[theirs.fileno()])

    def launch(self, channel: socket.socket, limits: Limits) -> tuple[int, list[str]]:
        socket.send_fds(self._control, [json.dumps(vars(limits)).encode()], [channel.fileno()])
        pid, protections = self._receive()
        self._group = pid
        return pid, protections

    def end_run(self) -> None:
        self._kill_group()
        self._control.sendall(b".")
        self._receive()

    def close(self) -> None:
        self._kill_group()
        self._server.kill()
        self._server.wait()
        self._replies.close()
        self._control.close()

    def _kill_group(self) -> None:
        """The fork server does this too, but it may be dead, or slow among a thousand processes."""
        group, self._group = self._group, None
        if group:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    def _receive(self) -> Any:
        if not (line := self._replies.readline()):
            raise ConnectionResetError
        return json.loads(line)


def _environment(folder: Path) -> dict[str, str]:
    """Leaves out the instructor's own variables, and fixes those that would make runs differ."""
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    if paths := os.environ.get("PYTHONPATH"):
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return {
        **environment,
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder)),
        **dict.fromkeys(("USER", "USERNAME"), "student"),
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "PATH": os.pathsep.join((os.path.dirname(sys.executable), os.defpath)),
        **no_pip.variables(),
        # A paused fork keeps files open, and would keep HDF5's locks on them.
        "HDF5_USE_FILE_LOCKING": "FALSE",
        # Git stops if it cannot read the system's settings, which can hold passwords.
        "GIT_CONFIG_NOSYSTEM": "1",
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        # Matplotlib lists the fonts once, rather than once for each fork server.
        "MPLCONFIGDIR": os.path.expanduser(os.path.join("~", ".cache", "notebook-autograder")),
    }
