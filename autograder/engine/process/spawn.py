"""Where forking is missing or unsafe, each run gets a fresh interpreter. It is not confined."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder.engine.limits import Limits
from autograder.engine.process import no_pip, scratch
from autograder.engine.process.watchdog import kill_all, with_descendants
from autograder.engine.sandbox import rlimits

Start = Callable[..., "subprocess.Popen[bytes]"]


class Spawner:
    """The supervisor's side. `start` runs one of the functions below in a new interpreter."""

    def __init__(self, start: Start) -> None:
        self._start = start
        self._cleaner = start(clean_up, {}, stdin=subprocess.PIPE)
        self._process: subprocess.Popen[bytes] | None = None

    def launch(self, channel: socket.socket, limits: Limits) -> tuple[int, list[str]]:
        self._process = process = self._start(
            serve,
            {"channel": channel.fileno(), "memory_mb": limits.memory_mb, "file_mb": limits.file_mb},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[] if sys.platform == "win32" else [channel.fileno()],
        )
        self._tell_cleaner(process.pid)
        assert process.stdin and process.stdout
        with process.stdin, process.stdout:
            # On Windows a virtual environment's python.exe starts the real one as its child.
            if not (real_pid := process.stdout.readline()):
                raise ConnectionResetError
            if sys.platform == "win32":
                process.stdin.write(channel.share(int(real_pid)))
        return int(real_pid), []

    def end_run(self) -> None:
        if process := self._process:
            _kill(process.pid)
            process.wait()
            self._process = None
            self._tell_cleaner(0)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.end_run()
        _kill(self._cleaner.pid)
        self._cleaner.communicate()

    def _tell_cleaner(self, pid: int) -> None:
        assert self._cleaner.stdin
        os.write(self._cleaner.stdin.fileno(), b"%d\n" % pid)


def clean_up(config: dict[str, Any]) -> None:
    """Cleans up once the supervisor is gone. Each line of input is the running pid, or 0."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    running = 0
    for line in sys.stdin:
        running = int(line)
    if running:
        _kill(running)
    os.chdir(Path(config["home"]).parent)
    scratch.remove(Path(config["home"]))


def serve(config: dict[str, Any]) -> None:
    from autograder.engine.kernel.server import Kernel

    no_pip.replace_main()
    with open(os.dup(1), "w") as supervisor:
        os.dup2(2, 1)
        kernel = Kernel(config["imports"], config["home"])
        print(os.getpid(), file=supervisor)
    if sys.platform == "win32":
        channel = socket.fromshare(sys.stdin.buffer.read())
    else:
        channel = socket.socket(fileno=config["channel"])
    channel.set_inheritable(False)
    os.chdir(config["scratch"])
    rlimits.apply(config["memory_mb"], config["file_mb"])
    kernel.serve(channel)


def _kill(pid: int) -> None:
    """The process, its descendants, and the orphans in its group."""
    processes = with_descendants(pid)
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    kill_all(processes)
