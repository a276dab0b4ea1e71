"""The supervisor's hold on one student's process: it keeps the clock and the limits."""

import socket
import struct
import time

import psutil

from autograder.engine.limits import Limits, Stopped
from autograder.results import Trouble

POLL_SECONDS = 0.05
MAX_REPLY_BYTES = 48 << 20
LENGTH = struct.Struct("!I")


class Sandbox:
    def __init__(self, channel: socket.socket, pid: int, limits: Limits) -> None:
        self.channel, self.pid, self.limits = channel, pid, limits
        # Time charged so far, which leaves out waiting for a busy machine.
        self.seconds = 0.0
        self._peak = 0

    def exchange(self, request: bytes, until: float, deadline: float | None = None) -> bytes:
        """Send a framed request and return the reply's body, or raise `Stopped`.

        The process may run until `self.seconds` reaches `until`, or `time.monotonic()` reaches
        `deadline`.
        """
        self.channel.settimeout(POLL_SECONDS)
        data, last = bytearray(), time.monotonic()
        try:
            self.channel.sendall(request)
            while len(data) < 4 or len(data) < 4 + LENGTH.unpack_from(data)[0]:
                try:
                    if not (part := self.channel.recv(1 << 18)) or len(data) > MAX_REPLY_BYTES:
                        raise Stopped(Trouble.CRASH)
                    data += part
                except TimeoutError:
                    if self.peak_memory_mb() > self.limits.memory_mb:
                        raise Stopped(Trouble.MEMORY) from None
                now = time.monotonic()
                self.seconds, last = self.seconds + now - last, now
                if self.seconds > until or (deadline and now > deadline):
                    raise Stopped(Trouble.TIMEOUT)
        except OSError:
            raise Stopped(Trouble.CRASH) from None
        return bytes(data[4:])

    def peak_memory_mb(self) -> int:
        self._peak = max(self._peak, psutil.Process(self.pid).memory_info().rss >> 20)
        return self._peak
