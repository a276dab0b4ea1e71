"""Imports libraries once, then forks a process for each run. It never sees hidden data.

For each run the supervisor sends the limits and a channel, and gets a line of JSON. It then sends
a byte to end the run, and gets another line. When the supervisor goes, the fork server clears up.
"""

import contextlib
import ctypes
import gc
import json
import os
import signal
import socket
import traceback
from pathlib import Path
from typing import Any, NoReturn

from autograder.engine.process import no_pip, scratch
from autograder.engine.sandbox import accounts, python_access, rlimits
from autograder.engine.sandbox.private_tmp import PrivateTmp

READY = b"."
MAX_MESSAGE = 1 << 16
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main(config: dict[str, Any]) -> NoReturn:
    control = socket.socket(fileno=config["control"])
    # If all our processes get SIGTERM, this one must stay to clean up after the supervisor.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        ForkServer(config, control).serve()
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
        control.shutdown(socket.SHUT_WR)
        with contextlib.suppress(OSError):
            while control.recv(MAX_MESSAGE):
                pass
    scratch.remove(Path(config["home"]))
    os._exit(0)


class ForkServer:
    def __init__(self, config: dict[str, Any], control: socket.socket) -> None:
        self.control, self.scratch, self.user = control, config["scratch"], config["user"]
        self.prctl = ctypes.CDLL(None).prctl
        # Orphans become our children, so that we can kill them.
        self.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # When memory runs out, Linux should kill the largest fork and not the supervisor.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        # A user namespace would hold only our own id, and not the submission's.
        tmp = PrivateTmp.create(config["tmp"], not self.user) if config["tmp"] else None
        if tmp:
            self.scratch = tmp.moved(self.scratch)
            os.environ.update(dict.fromkeys(("HOME", "USERPROFILE"), self.scratch))
            os.environ.update(dict.fromkeys(("TMPDIR", "TEMP"), tmp.folder))
        if self.user:
            python_access.reach_python_by_descriptor()
        # Imported late: after the change above, and never by the supervisor.
        from autograder.engine.kernel.server import Kernel

        if is_confined := config["abi"] is not None:
            from autograder.engine.sandbox import linux, multiprocessing_patch

            multiprocessing_patch.keep_private()
            accounts.replace_lookups(self.user or os.getuid(), self.user or os.getgid())
        no_pip.replace_main()
        self.kernel = Kernel(config["imports"], config["home"])
        self.sandbox = None
        if is_confined:
            self.sandbox = linux.LinuxSandbox(self.scratch, config["abi"], self.user, tmp)
        self.protections = json.dumps(self.sandbox.protections if self.sandbox else []).encode()
        # Keeps the collector from touching, and so copying, the shared pages.
        gc.freeze()

    def serve(self) -> None:
        while True:
            request, channels, _, _ = socket.recv_fds(self.control, MAX_MESSAGE, 1)
            if not channels:
                return
            self._run(channels[0], json.loads(request))
            self.control.sendall(b"{}\n")

    def _run(self, channel: int, limits: dict[str, int]) -> None:
        if self.sandbox:
            self.sandbox.prepare()
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            ours.close()
            self._run_fork(theirs, channel, limits)
        theirs.close()
        os.close(channel)
        try:
            with ours:
                report, listeners, _, _ = socket.recv_fds(ours, MAX_MESSAGE, 1)
            if report != READY:
                raise RuntimeError(f"a fork could not be set up: {report.decode() or 'it died'}")
            self.control.sendall(b"[%d, %b]\n" % (pid, self.protections))
            if listeners and self.sandbox:
                self.sandbox.serve(listeners[0], pid, limits["file_mb"] << 20, self.control)
            self.control.recv(1)
        finally:
            _kill_children(pid)

    def _run_fork(self, report: socket.socket, channel: int, limits: dict[str, int]) -> NoReturn:
        try:
            self.control.close()
            os.setpgid(0, 0)
            os.set_inheritable(channel, False)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            rlimits.apply(limits["memory_mb"], limits["file_mb"])
            listener = self.sandbox.enter() if self.sandbox else None
            os.chdir(self.scratch)
            if self.user:
                rlimits.limit_tasks(2 * limits["processes"])
            self.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            socket.send_fds(report, [READY], [listener.fileno()] if listener else [])
            if listener:
                listener.close()
            report.close()
            self.kernel.serve(socket.socket(fileno=channel))
        except BaseException as error:
            report.sendall(ascii(error).encode())
        finally:
            os._exit(1)


def _kill_children(leader: int) -> None:
    """Returns once the fork server has no child left."""
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(leader, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-leader, 0)
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                # Only an unconfined process can have left the group.
                from autograder.engine.process.watchdog import kill_all, with_descendants

                kill_all(with_descendants(os.getpid())[1:])
