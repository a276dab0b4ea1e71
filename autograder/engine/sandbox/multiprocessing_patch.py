"""Lets multiprocessing work without /dev/shm, which every process on the machine shares."""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import os
from typing import Any

_SemLock: Any = _multiprocessing.SemLock


class _NamelessLock(_SemLock):  # type: ignore[misc]
    """A semaphore in memory that only this process and its forks share."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        start = ctypes.c_char.from_buffer(memory)
        if ctypes.CDLL(None).sem_init(ctypes.byref(start), True, value):
            raise ValueError(f"a semaphore cannot start at {value}")
        lock = cls._rebuild(ctypes.addressof(start), kind, maxvalue, None)
        lock.memory = memory
        return lock


def keep_private() -> None:
    _multiprocessing.SemLock = _NamelessLock
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    # A fresh interpreter could not find a nameless lock, so every start method forks.
    contexts = vars(multiprocessing.context)["_concrete_contexts"]
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    vars(multiprocessing.context)["_default_context"]._default_context = contexts["fork"]
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
