"""Bounds what a student's values can cost the supervisor, as a test's code works on them."""

import contextlib
import functools
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

import psutil

from autograder.engine.limits import ProcessStopped
from autograder.model.bundle import Manifest
from autograder.model.results import FailureKind
from refcheck.records import CheckError

# CPU time for a test's own code. With the solution it must do with a third, to leave a margin.
MIN_SECONDS = 60.0
MARGIN = 3
MAX_GROWTH = 1 << 30
# Memory is measured each time that this much has been received.
MEASURE_BYTES = 1 << 16
_process = functools.cache(psutil.Process)


class OwnLimits:
    """For one test."""

    def __init__(self, manifest: Manifest, recording: bool) -> None:
        self._recording = recording
        self._seconds = max([MIN_SECONDS, *manifest.timeouts.values()])
        self._unmeasured = 0
        self._resident: int | None = None
        self._data: int | None = None

    def received(self, size: int) -> None:
        """A test may keep all that an endless generator gives."""
        self._unmeasured += size
        if self._unmeasured > MEASURE_BYTES:
            self._unmeasured, resident = 0, _process(os.getpid()).memory_info().rss
            self._resident = self._resident or resident
            if resident > self._resident + MAX_GROWTH:
                raise ProcessStopped(FailureKind.MEMORY)

    @contextlib.contextmanager
    def on_time(self) -> Iterator[None]:
        if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
            yield
            return
        seconds = self._seconds / MARGIN if self._recording else self._seconds

        def stop(*args: object) -> NoReturn:
            if self._recording:
                raise CheckError(
                    f"Its own code takes over {seconds:.0f} s. Make it smaller, or give the "
                    "question a longer `timeout`."
                )
            raise ProcessStopped(FailureKind.TIMEOUT)

        earlier = signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, earlier)

    @contextlib.contextmanager
    def on_memory(self) -> Iterator[None]:
        """For a function of the test, which the student's code calls with what it likes."""
        if sys.platform != "linux":
            yield
            return
        import resource

        self._data = self._data or _process(os.getpid()).memory_info().data
        earlier = resource.getrlimit(resource.RLIMIT_DATA)
        set_already = [limit for limit in earlier if limit != resource.RLIM_INFINITY]
        limit = min([self._data + MAX_GROWTH, *set_already])
        resource.setrlimit(resource.RLIMIT_DATA, (limit, earlier[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, earlier)
