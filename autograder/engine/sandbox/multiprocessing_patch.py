"""Lets multiprocessing work without named sockets, and without the machine's /dev/shm."""

import _multiprocessing  # type: ignore[import-not-found]
import _posixshmem  # type: ignore[import-not-found]
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import multiprocessing.managers
import os
import tempfile
from multiprocessing import connection, resource_tracker
from typing import Any

_SemLock: Any = _multiprocessing.SemLock
_NAME_BYTES = 16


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


class _PipePair(connection.Connection):
    """A manager's connection, made of two named pipes in place of a socket."""

    def __init__(self, reading: int, writing: int) -> None:
        super().__init__(reading)
        self._writer: Any = connection.Connection(writing)
        vars(self).update(send=self._writer.send, send_bytes=self._writer.send_bytes)

    def close(self) -> None:
        self._writer.close()
        super().close()


class _PipeListener:
    """A named pipe, to which each client writes the name of its own two pipes."""

    def __init__(self, address: object, backlog: int) -> None:
        if address is not None:
            raise PermissionError(f"a manager cannot listen at {address} while grading")
        self.address = _in_tmp(f"manager-{os.urandom(_NAME_BYTES).hex()}")
        os.mkfifo(self.address)
        self._names = os.open(self.address, os.O_RDWR)

    def accept(self) -> _PipePair:
        requests, replies = _pipe_paths(self.address, os.read(self._names, _NAME_BYTES))
        return _PipePair(_open_pipe(requests, os.O_RDONLY), _open_pipe(replies, os.O_WRONLY))

    def close(self) -> None:
        os.close(self._names)
        os.unlink(self.address)


def _connect(address: object, authkey: bytes) -> _PipePair:
    if not isinstance(address, str):
        raise PermissionError(f"the manager at {address} cannot be reached while grading")
    name = os.urandom(_NAME_BYTES)
    requests, replies = paths = _pipe_paths(address, name)
    with open(_open_pipe(address, os.O_WRONLY), "wb", buffering=0) as listener:
        for path in paths:
            os.mkfifo(path)
        # A pipe opens for writing only while it has a reader.
        with open(_open_pipe(requests, os.O_RDONLY), "rb"):
            pair = _PipePair(_open_pipe(replies, os.O_RDONLY), _open_pipe(requests, os.O_WRONLY))
        listener.write(name)
        # The manager speaks first. If it ends instead, its listener's pipe breaks.
        connection.wait([pair, listener.fileno()])
    for path in paths:
        os.unlink(path)
    connection.answer_challenge(pair, authkey)
    connection.deliver_challenge(pair, authkey)
    return pair


def _pipe_paths(address: str, name: bytes) -> tuple[str, str]:
    return f"{address}-{name.hex()}-requests", f"{address}-{name.hex()}-replies"


def _open_pipe(path: str, flags: int) -> int:
    """Does not wait for the other end."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _in_tmp(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), name.lstrip("/"))


def keep_private() -> None:
    vars(multiprocessing.managers)["listener_client"]["pickle"] = _PipeListener, _connect
    vars(_posixshmem).update(
        shm_open=lambda name, flags, mode: os.open(_in_tmp(name), flags, mode),
        shm_unlink=lambda name: os.unlink(_in_tmp(name)),
    )
    # This process would only remove files, which we do anyway, and it cannot always be started.
    for name in ("ensure_running", "register", "unregister"):
        setattr(resource_tracker, name, lambda *arguments: None)
    _multiprocessing.SemLock = _NamelessLock
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    # A fresh interpreter could not find a nameless lock, so every start method forks.
    contexts = vars(multiprocessing.context)["_concrete_contexts"]
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    vars(multiprocessing.context)["_default_context"]._default_context = contexts["fork"]
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
