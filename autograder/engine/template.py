"""The warm process from which each submission is forked. It never sees hidden data."""

import contextlib
import gc
import json
import os
import shutil
import signal
import socket
import sys

from autograder.engine.kernel import Kernel


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    kernel = Kernel(settings["imports"], settings["home"])
    control = socket.socket(fileno=settings["control"])
    # Keeps the collector from touching, and so copying, the shared pages.
    gc.freeze()
    while True:
        _, channels, _, _ = socket.recv_fds(control, 1, 1)
        if not channels:
            break
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                os.setpgid(0, 0)
                os.chdir(settings["scratch"])
                kernel.serve(socket.socket(fileno=channels[0]))
            finally:
                os._exit(1)
        os.setpgid(pid, pid)
        os.close(channels[0])
        with contextlib.suppress(OSError):
            control.sendall(pid.to_bytes(4))
            control.recv(1)
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        with contextlib.suppress(OSError):
            control.sendall(b".")
    shutil.rmtree(settings["home"], ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main()
