"""Limits that the operating system enforces, even between two of the watchdog's polls."""

import mmap
import os
import sys

if sys.platform != "win32":
    import resource


def apply(memory_mb: int, file_mb: int) -> None:
    """Called in the submission's process, before any of its code. Also silences its streams."""
    quiet = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(quiet, stream)
    os.close(quiet)
    if sys.platform == "win32":
        return
    _lower(resource.RLIMIT_FSIZE, file_mb << 20)
    # On Linux a limit of 0 still pipes core dumps to a crash reporter, and 1 does not.
    _lower(resource.RLIMIT_CORE, 1 if sys.platform == "linux" else 0)
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb") as statm:
            inherited = int(statm.read().split()[5]) * mmap.PAGESIZE
        # Twice the limit, since this also counts what is never touched, such as threads' stacks.
        _lower(resource.RLIMIT_DATA, inherited + (2 * memory_mb << 20))


def limit_tasks(count: int) -> None:
    """Linux counts by user, so this suits only a submission with a user of its own."""
    _lower(resource.RLIMIT_NPROC, count)


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))
