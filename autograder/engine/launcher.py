"""Starts the template, and a fresh process from it for each run of a notebook."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from autograder.engine.limits import Limits
from autograder.engine.sandbox import Sandbox

INHERITED = ("PYTHONPATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Launcher:
    """Returns at once; the template warms while the caller goes on."""

    def __init__(self, imports: Sequence[str], *, confined: bool) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self.scratch = self.home / "submission"
        self.protections: tuple[str, ...] = ()
        self.control, theirs = socket.socketpair()
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(self.scratch),
            "TMPDIR": str(self.scratch),
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "MPLCONFIGDIR": str(Path.home() / ".cache" / "notebook-autograder"),
        }
        self.scratch.mkdir()
        with theirs:
            self.template = subprocess.Popen(
                [sys.executable, "-P", "-m", "autograder.engine.template"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=environment,
                cwd=self.home,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            settings = {
                "imports": list(imports),
                "home": str(self.home),
                "scratch": str(self.scratch),
                "control": theirs.fileno(),
            }
        assert self.template.stdin
        with self.template.stdin as pipe:
            pipe.write(json.dumps(settings).encode())

    @contextmanager
    def start(self, files: Mapping[str, bytes], limits: Limits) -> Iterator[Sandbox]:
        """A process in a folder that holds just `files`. Nothing of it is left afterwards."""
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()
        for name, data in files.items():
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_bytes(data)
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.control, [b"."], [theirs.fileno()])
        pid = int.from_bytes(self._hear(4))
        with ours:
            try:
                yield Sandbox(ours, pid, limits)
            finally:
                self.control.sendall(b".")
                self._hear(1)

    def _hear(self, size: int) -> bytes:
        data = self.control.recv(size, socket.MSG_WAITALL)
        if len(data) < size:
            raise RuntimeError("the template process ended")
        return data

    def close(self) -> None:
        self.control.close()
        self.template.kill()
        self.template.wait()
        shutil.rmtree(self.home, ignore_errors=True)
