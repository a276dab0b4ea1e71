"""Paused forks of the notebook's process, in which hidden tests run once all else is over."""

import contextlib
import os
import threading
from collections.abc import Collection
from typing import NoReturn

from autograder.engine.kernel.saved_files import Listing, SavedFiles, list_files

_WAKE, _END = b"w", b"e"
# Threads that only tidy up, by their Python class or their name in Linux. A fork loses nothing.
_UNNEEDED_THREADS = ("TMonitor", "jemalloc_bg_thd")


class Snapshots:
    def __init__(self, folder: str) -> None:
        self._roots = {folder, os.environ.get("TMPDIR", folder)}
        self._given: Listing = list_files(self._roots)
        # By pid, the pipe on which each waits. A snapshot inherits those of the earlier ones.
        self._pipes: dict[int, int] = {}

    def background(self) -> int:
        """How many other threads and child processes the notebook has started."""
        try:
            return len(self._children()) + threading.active_count() - 1
        except OSError:
            return threading.active_count() - 1

    def take(self, keep: Collection[int]) -> int | None:
        """Like `os.fork`, this returns twice: the copy's pid now, and its own pid once it is woken.

        None means that the copy would not hold, or no longer holds, the state of this moment.
        """
        for pid in self._pipes.keys() - keep:
            self._send(pid, _END)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)
        try:
            if self._children() or self._has_threads():
                return None
            files = SavedFiles(self._roots, self._given)
            waiting, waking = os.pipe()
            pid = os.fork()
        except (OSError, MemoryError):
            return None
        if pid:
            os.close(waiting)
            self._pipes[pid] = waking
            return pid
        os.close(waking)
        if os.read(waiting, 1) != _WAKE:
            os._exit(0)
        with contextlib.suppress(OSError):
            return os.getpid() if files.restore() else None
        return None

    def wake(self, pid: int) -> NoReturn:
        self._send(pid, _WAKE)
        os._exit(0)

    def _send(self, pid: int, order: bytes) -> None:
        """If the snapshot is gone, the supervisor finds that out by itself."""
        with contextlib.suppress(OSError):
            pipe = self._pipes.pop(pid)
            os.write(pipe, order)
            os.close(pipe)

    def _children(self) -> set[int]:
        return set(map(int, _read("/proc/thread-self/children").split())) - self._pipes.keys()

    def _has_threads(self) -> bool:
        kinds = {each.native_id: type(each).__name__ for each in threading.enumerate()}
        return any(
            (kinds.get(task) or _read(f"/proc/self/task/{task}/comm")) not in _UNNEEDED_THREADS
            for task in map(int, os.listdir("/proc/self/task"))
            if task != os.getpid()
        )


def _read(path: str) -> str:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16).decode(errors="replace").strip()
    finally:
        os.close(descriptor)
