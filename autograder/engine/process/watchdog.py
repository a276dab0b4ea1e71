"""Measures a submission's processes from outside, and stops them at a limit."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

import psutil

from autograder.engine.limits import Limits, ProcessStopped
from autograder.engine.process.scratch import ScratchFolder
from autograder.model.results import FailureKind

# Processes too short-lived to be measured must not buy unlimited time.
MIN_SHARE_CHARGED = 0.02
_WANTS_TO_RUN = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Watchdog:
    """Looks at the process `pid` and all that it started. `user` is theirs, if it is not ours."""

    def __init__(self, pid: int, limits: Limits, scratch: ScratchFolder, user: int | None) -> None:
        self.pid, self.limits, self.scratch, self.user = pid, limits, scratch, user
        self._peak_memory_mb = 0
        self.is_near_limit = False
        self._cpu_seconds = 0.0
        self._disk_bytes = scratch.disk_allowance(limits.disk_mb)
        self._count_files_below: float = scratch.room_at_start - self._disk_bytes / 2

    def enforce(self) -> list[psutil.Process]:
        """Raise `ProcessStopped` at any limit but time's, or return the living processes."""
        pids = members(self.pid)
        if len(pids) > self.limits.processes:
            raise ProcessStopped(FailureKind.PROCESSES)
        living, tasks = [], 0
        for process in _existing(pids):
            with contextlib.suppress(psutil.Error):
                tasks += (threads := process.num_threads())
                if threads > 1 or process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        if self.pid not in (process.pid for process in living):
            raise ProcessStopped(FailureKind.CRASH)  # A child of its own keeps the channel open.
        if tasks > self.limits.processes:
            raise ProcessStopped(FailureKind.PROCESSES)
        memory_mb = self._measure_memory(living)
        if memory_mb > self.limits.memory_mb:
            raise ProcessStopped(FailureKind.MEMORY)
        self.is_near_limit |= memory_mb > self.limits.memory_mb / 2
        self._check_disk(pids)
        return living

    def charge(self, processes: list[psutil.Process], waited: float, interval: float) -> float:
        """How much of `waited` counts against the submission: its CPU time and its time asleep.

        `interval` is how long we meant to wait. Any longer wait means that the machine is busy.
        """
        if sys.platform != "linux":
            # Other systems do not say reliably whether a process is asleep.
            return waited
        cpu_seconds, awake = 0.0, False
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu_seconds += sum(process.cpu_times()[:4])
                awake = awake or _is_awake(process)
        used, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        asleep = 0 if awake else min(waited, 2 * interval)
        return min(waited + interval, max(used, asleep, MIN_SHARE_CHARGED * interval))

    def background_seconds(self) -> float:
        """CPU time of the threads other than the one that runs cells."""
        try:
            threads = psutil.Process(self.pid).threads()
        except psutil.Error:
            return 0.0
        # Only Linux tells which thread that is, by giving it the process's id.
        seconds = {thread.id: thread.user_time + thread.system_time for thread in threads}
        return float(sum(seconds.values()) - seconds[self.pid]) if self.pid in seconds else 0.0

    def measure_peak_memory(self) -> int:
        self._measure_memory(list(_existing(members(self.pid))))
        return self._peak_memory_mb

    def _measure_memory(self, processes: list[psutil.Process]) -> int:
        """In MB. Pages that several processes share count once, if that decides the matter."""
        used = sum(_resident_bytes(process, shared_out=False) for process in processes) >> 20
        if len(processes) > 1 and used > self.limits.memory_mb:
            with self._as_their_user():
                used = sum(_resident_bytes(each, shared_out=True) for each in processes) >> 20
        self._peak_memory_mb = max(self._peak_memory_mb, used)
        return used

    def _check_disk(self, pids: list[int]) -> None:
        """Files are counted only when the whole disk has lost enough room for that to matter."""
        room = self.scratch.room()
        if room < self._count_files_below:
            with self._as_their_user():
                unnamed = sum(dict(_deleted_files(pids)).values())
            left = self._disk_bytes - self.scratch.used_bytes() - unnamed
            if left < 0:
                raise ProcessStopped(FailureKind.DISK)
            self.is_near_limit |= left < self._disk_bytes / 2
            self._count_files_below = room - left / 2
        self._count_files_below = max(self._count_files_below, room - self._disk_bytes / 2)

    @contextlib.contextmanager
    def _as_their_user(self) -> Iterator[None]:
        """Root in a container may not look into another user's processes."""
        if not self.user:
            yield
            return
        libc = ctypes.CDLL(None)
        group, user = libc.setfsgid(self.user), libc.setfsuid(self.user)
        try:
            yield
        finally:
            libc.setfsuid(user)
            libc.setfsgid(group)


def members(leader: int) -> list[int]:
    """The leader's process group, which a confined process cannot leave."""
    if sys.platform == "win32":
        return [process.pid for process in family(leader)]
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == leader:
                found.append(pid)
    return found


def family(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
    # Windows cannot remove a folder while a dying process is in it.
    if sys.platform == "win32":
        psutil.wait_procs(processes)


def _existing(pids: list[int]) -> Iterator[psutil.Process]:
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            yield psutil.Process(pid)


def _is_awake(process: psutil.Process) -> bool:
    if process.status() in _WANTS_TO_RUN:
        return True
    if process.num_threads() > 1:
        for thread in _existing([thread.id for thread in process.threads()]):
            with contextlib.suppress(psutil.Error):
                if thread.status() in _WANTS_TO_RUN:
                    return True
    return False


def _resident_bytes(process: psutil.Process, shared_out: bool) -> int:
    if shared_out:
        with contextlib.suppress(psutil.Error):
            memory = process.memory_full_info()
            return int(getattr(memory, "pss", memory.uss))
    with contextlib.suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _deleted_files(pids: list[int]) -> Iterator[tuple[int, int]]:
    """The inode and size of each file that is open but has no name."""
    for pid in pids:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                if not (file := descriptor.stat()).st_nlink:
                    yield file.st_ino, file.st_size
