"""The supervisor's connection to one student's process. It enforces the limits while it waits."""

import math
import socket
import time

from autograder.engine.limits import ProcessStopped
from autograder.engine.process.watchdog import Watchdog
from autograder.engine.protocol import LENGTH
from autograder.model.results import FailureKind

POLL_SECONDS = 0.05
# A tight limit on memory is polled more often, so that it is not passed by much.
POLL_SECONDS_PER_MB = 0.00004
MIN_WAIT_SECONDS = 0.001
# Room for a value of `plain.MAX_BYTES`, and for what describes it.
MAX_REPLY_BYTES = 112 << 20
READ_BYTES = 1 << 16


class Connection:
    def __init__(self, channel: socket.socket, watchdog: Watchdog) -> None:
        self.channel, self.watchdog = channel, watchdog
        # Time charged so far, which leaves out waiting for a busy machine.
        self.seconds = 0.0
        memory_mb = max(watchdog.limits.memory_mb, 250)
        self._interval = min(POLL_SECONDS, POLL_SECONDS_PER_MB * memory_mb)
        # Time that the watchdog has charged, and time waited since it last polled.
        self._charged = self._waited = 0.0
        self._received = bytearray()

    def exchange(self, request: bytes, until: float, deadline: float = math.inf) -> bytes:
        """Send a framed request and return the next message's body, or raise `ProcessStopped`.

        The process may run until `self.seconds` reaches `until`, or `time.monotonic()` reaches
        `deadline`. An empty request only waits for the next message.
        """
        unsent, reply = memoryview(request), self._received
        while unsent or not _is_whole(reply):
            if self._waited >= self._interval:
                self._poll()
            started = time.monotonic()
            if self.seconds > until or started > deadline:
                raise ProcessStopped(FailureKind.TIMEOUT)
            self.channel.settimeout(max(self._interval - self._waited, MIN_WAIT_SECONDS))
            try:
                if unsent:
                    unsent = unsent[self.channel.send(unsent) :]
                elif part := self.channel.recv(READ_BYTES):
                    reply += part
                else:
                    raise ProcessStopped(FailureKind.CRASH)
            except TimeoutError:
                pass
            except ConnectionError:
                raise ProcessStopped(FailureKind.CRASH) from None
            self._waited += time.monotonic() - started
        self.seconds = max(self.seconds, self._charged + min(self._waited, self._interval))
        if self.watchdog.is_near_limit:
            # Otherwise the next cell or test would be blamed for what this one did at its end.
            self.watchdog.enforce()
        end = LENGTH.size + LENGTH.unpack_from(reply)[0]
        self._received = reply[end:]
        return bytes(memoryview(reply)[LENGTH.size : end])

    def _poll(self) -> None:
        processes = self.watchdog.enforce()
        self._charged += self.watchdog.charge(processes, self._waited, self._interval)
        self.seconds, self._waited = max(self.seconds, self._charged), 0.0


def _is_whole(reply: bytearray) -> bool:
    if len(reply) < LENGTH.size:
        return False
    length: int = LENGTH.unpack_from(reply)[0]
    if length > MAX_REPLY_BYTES:
        raise ProcessStopped(FailureKind.CRASH)
    return len(reply) >= LENGTH.size + length
