"""Measures a submission's processes from outside, and stops them at a limit."""

import contextlib
import ctypes
import os
import sys
import time
from collections.abc import Iterable, Iterator

import psutil

from autograder.engine.limits import Limits, ProcessStopped
from autograder.engine.process.scratch import ScratchFolder
from autograder.model.results import FailureKind

# Each poll charges at least this share, since short-lived processes escape measurement.
MIN_SHARE_CHARGED = 0.02
# What a submission might write between two polls.
QUICKLY_WRITTEN_BYTES = 256 << 20
# Measuring snapshots is slow, so it is done seldom, and takes at most this share of the time.
SNAPSHOT_POLL_SECONDS, SNAPSHOT_POLL_SHARE = 1.0, 0.05
# A snapshot that has computed for longer is not paused.
MAX_SNAPSHOT_CPU_SECONDS = 1.0
_WANTS_TO_RUN = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Watchdog:
    """Watches the process `pid` and all that it started."""

    def __init__(self, pid: int, limits: Limits, scratch: ScratchFolder) -> None:
        self.pid, self.limits, self.scratch = pid, limits, scratch
        self._group = pid
        # Paused forks. They are ours, so they count against no limit, and go if memory is short.
        self.snapshots: set[int] = set()
        self._ended: set[int] = set()
        self._poll_snapshots_at = time.monotonic() + SNAPSHOT_POLL_SECONDS
        self._peak_memory_mb = 0
        self._cpu_seconds = 0.0
        # A submission must not take the last of the disk from its classmates.
        self._disk_bytes = min(limits.disk_mb << 20, scratch.free_at_start // 2)
        self.is_near_limit = self._disk_bytes < QUICKLY_WRITTEN_BYTES
        self._count_files_below: float = scratch.room_at_start - self._disk_bytes / 2

    def enforce(self) -> list[psutil.Process]:
        """Raise `ProcessStopped` at any limit but time's, or return the living processes."""
        pids = self._pids()
        if len(pids) > self.limits.processes:
            raise ProcessStopped(FailureKind.PROCESSES)
        living, tasks = [], 0
        for process in _existing(pids):
            with contextlib.suppress(psutil.Error):
                tasks += (threads := process.num_threads())
                if threads > 1 or process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        if self.pid not in (process.pid for process in living):
            raise ProcessStopped(FailureKind.CRASH)  # It died, but its child kept the socket open.
        if tasks > self.limits.processes:
            raise ProcessStopped(FailureKind.PROCESSES)
        memory_mb = self._measure_memory(living)
        if memory_mb > self.limits.memory_mb:
            raise ProcessStopped(FailureKind.MEMORY)
        self.is_near_limit |= memory_mb > self.limits.memory_mb / 2
        self._check_disk(pids)
        if self.snapshots and time.monotonic() > self._poll_snapshots_at:
            self._check_snapshots(living)
        return living

    def add_snapshot(self, pid: int, keep: Iterable[int]) -> None:
        self.snapshots = self.snapshots.intersection(keep) | {pid}

    def switch_to(self, snapshot: int) -> None:
        """From now on this is the process that answers."""
        self.snapshots.discard(snapshot)
        self._ended.add(self.pid)
        self.pid = snapshot

    def _pids(self) -> list[int]:
        left_out = (self.snapshots | self._ended) - {self.pid}
        return [pid for pid in process_group(self._group) if pid not in left_out]

    def _check_snapshots(self, living: list[psutil.Process]) -> None:
        started = time.monotonic()
        # The pids are the submission's word, so they may be anyone's.
        paused = list(_existing([p for p in process_group(self._group) if p in self.snapshots]))
        is_running = _cpu_seconds(paused) > MAX_SNAPSHOT_CPU_SECONDS * len(paused)
        if is_running or self._memory_mb([*living, *paused]) > self.limits.memory_mb:
            kill_all(paused)
            self._ended, self.snapshots = self._ended | {each.pid for each in paused}, set()
        rest = (time.monotonic() - started) / SNAPSHOT_POLL_SHARE
        self._poll_snapshots_at = started + max(SNAPSHOT_POLL_SECONDS, rest)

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
        """CPU time of all threads and processes but the one that runs cells."""
        seconds = _cpu_seconds(_existing(self._pids()))
        with contextlib.suppress(psutil.Error):
            for thread in psutil.Process(self.pid).threads():
                # Only Linux tells which thread that is, by giving it the process's id.
                if thread.id == self.pid:
                    return seconds - float(thread.user_time + thread.system_time)
        return 0.0

    def measure_memory(self) -> int:
        return self._measure_memory(list(_existing(self._pids())))

    def measure_peak_memory(self) -> int:
        self.measure_memory()
        return self._peak_memory_mb

    def _measure_memory(self, processes: list[psutil.Process]) -> int:
        used = self._memory_mb(processes)
        self._peak_memory_mb = max(self._peak_memory_mb, used)
        return used

    def _memory_mb(self, processes: list[psutil.Process]) -> int:
        """Pages that several processes share count once if the plain sum is too high."""
        used = sum(_resident_bytes(process, split_shared=False) for process in processes) >> 20
        if len(processes) > 1 and used > self.limits.memory_mb:
            with self._as_their_user():
                used = sum(_resident_bytes(each, split_shared=True) for each in processes) >> 20
        return used

    def _check_disk(self, pids: list[int]) -> None:
        """Files are counted only when the whole disk has lost enough room for that to matter."""
        room = self.scratch.room()
        if room < self._count_files_below:
            with self._as_their_user():
                deleted = sum(dict(_deleted_files(pids)).values())
            left = self._disk_bytes - self.scratch.used_bytes() - deleted
            if left < 0:
                raise ProcessStopped(FailureKind.DISK)
            self.is_near_limit |= left < self._disk_bytes / 2
            self._count_files_below = room - left / 2
        self._count_files_below = max(self._count_files_below, room - self._disk_bytes / 2)

    @contextlib.contextmanager
    def _as_their_user(self) -> Iterator[None]:
        """Root in a container may not look into another user's processes."""
        if not self.scratch.user:
            yield
            return
        libc = ctypes.CDLL(None)
        group, user = libc.setfsgid(self.scratch.user), libc.setfsuid(self.scratch.user)
        try:
            yield
        finally:
            libc.setfsuid(user)
            libc.setfsgid(group)


def process_group(leader: int) -> list[int]:
    """A confined process cannot leave its group, so this finds all of a submission's."""
    if sys.platform == "win32":
        return [process.pid for process in with_descendants(leader)]
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == leader:
                found.append(pid)
    return found


def with_descendants(pid: int) -> list[psutil.Process]:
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


def _cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    seconds = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:2])
    return seconds


def _is_awake(process: psutil.Process) -> bool:
    if process.status() in _WANTS_TO_RUN:
        return True
    if process.num_threads() > 1:
        for thread in _existing([thread.id for thread in process.threads()]):
            with contextlib.suppress(psutil.Error):
                if thread.status() in _WANTS_TO_RUN:
                    return True
    return False


def _resident_bytes(process: psutil.Process, split_shared: bool) -> int:
    if split_shared:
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
