"""The worker process, which holds one engine and calls functions on it for its parent.

Tests and otter change the working directory, `sys.path` and the random state of the process that
runs them, so that is never the caller's. Parent and worker exchange pickles over pipes that no
submission can reach. This is not `multiprocessing`, which Dask's workers may not use.
"""

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from autograder.engine.process.new_python import start_python
from autograder.engine.settings import EngineSettings
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine


def start_engine(settings: EngineSettings) -> "Engine":
    """Starts the fork server first, so that it and this process import libraries together."""
    from autograder.engine.process.launcher import Launcher

    launcher = Launcher(settings)
    from autograder.engine.supervisor.engine import Engine

    return Engine(settings, launcher)


class Worker:
    """The parent's end. `shared` is a pickled tuple of arguments, sent with the first request."""

    def __init__(self, start: Callable[[], "Engine"], shared: bytes) -> None:
        # Each core has its own worker, and NumPy's idle threads would spin against the others.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        pipe = subprocess.PIPE
        self.process = start_python(serve, stdin=pipe, stdout=pipe, env=environment)
        self._unsent = shared
        self.send(pickle.dumps(start))

    def send(self, message: object) -> None:
        """None asks the worker to stop. A dead worker is noticed when its reply is missing."""
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):
            _write(self.process.stdin, message)

    def exchange(self, request: bytes) -> bytes:
        """From a pickled `(function, arguments)` to a pickled `(result, error)`."""
        assert self.process.stdout
        self.send((self._unsent, request))
        self._unsent = b""
        try:
            return bytes(pickle.load(self.process.stdout))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise ChildProcessError("a worker process ended") from None


class WorkerGroup:
    """Gives each request an idle worker, or a new one. Any thread may use it."""

    def __init__(self, start: Callable[[], "Engine"], shared: bytes, count: int = 0) -> None:
        self._start, self._shared = start, shared
        self._idle = [Worker(start, shared) for _ in range(count)]
        self._all = list(self._idle)
        if sys.platform == "linux" and count == len(cores := os.sched_getaffinity(0)):
            # A worker and its notebook take turns, which is faster with one core's cache.
            for worker, core in zip(self._idle, sorted(cores), strict=True):
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(worker.process.pid, [core])
        self._lock, self._is_closed = threading.Lock(), False

    def exchange(self, request: bytes) -> bytes:
        with self._lock:
            if self._is_closed:
                raise ChildProcessError("the workers were stopped")
            if not self._idle:
                self._idle.append(Worker(self._start, self._shared))
                self._all += self._idle
            worker = self._idle.pop()
        reply = worker.exchange(request)
        self._idle.append(worker)
        return reply

    def close(self) -> None:
        """Busy workers are killed. Their fork servers notice, and clean up after the submission."""
        with self._lock:
            self._is_closed = True
        for worker in self._all:
            if worker in self._idle:
                worker.send(None)
            else:
                worker.process.kill()
        for worker in self._all:
            # Leaving the block closes the pipes.
            with contextlib.suppress(OSError), worker.process:
                worker.process.wait()


def serve() -> None:
    """The worker's end. What tests and otter print goes to standard error."""
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, inbox), daemon=True).start()
    messages = iter(inbox.get, None)
    try:
        engine = pickle.loads(next(messages))()
    except Exception as error:
        for _ in messages:
            _reply(replies, None, error)
        return
    # The fork server removes this folder even if we are killed.
    tempfile.tempdir = str(engine.launcher.home)
    with engine:
        for first, request in messages:
            try:
                if first:
                    shared = pickle.loads(first)
                function, arguments = pickle.loads(request)
                _reply(replies, function(engine, *shared, *arguments), None)
            except BaseException as error:
                _reply(replies, None, error)
            if not gc.get_freeze_count():
                # The libraries are loaded now, and every full collection would go through them.
                gc.freeze()
    sys.stdout.flush()
    os._exit(0)  # Finalising the interpreter would keep the parent waiting.


def _listen(incoming: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    """Ends the worker as soon as its parent is gone, even in the middle of a request."""
    try:
        while True:
            inbox.put(pickle.load(incoming))
    finally:
        os._exit(1)


def _reply(pipe: BinaryIO, result: object, error: BaseException | None) -> None:
    if error and not isinstance(error, AutograderError | OSError):
        error.add_note("In the worker: " + "".join(traceback.format_exception(error)))
    with contextlib.suppress(BrokenPipeError):
        _write(pipe, pickle.dumps((result, error)))


def _write(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
