"""Calls `function(engine, *shared, *arguments)` in worker processes.

    with start_pool(settings, bundle) as pool:
        for result in pool.map(do_job, jobs):  # do_job(engine, bundle, job)
            ...

Functions must be importable by name. `shared` is sent to each worker once.
"""

import abc
import contextlib
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from autograder.engine.settings import EngineSettings
from autograder.errors import AutograderError
from autograder.grading.worker import WorkerGroup, start_engine

T = TypeVar("T")
# How often to look for room for more requests, as workers may join a cluster.
REFILL_SECONDS = 1.0


class Pool(abc.ABC):
    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return next(self._run(function, iter([arguments])))

    def map(self, function: Callable[..., T], items: Iterable[Any]) -> Iterator[T]:
        """Yields results as they finish, and draws items only as they are needed."""
        return self._run(function, zip(items))

    def _run(self, function: Callable[..., T], calls: Iterator[tuple[Any, ...]]) -> Iterator[T]:
        pending: dict[Future[bytes], tuple[bytes, int]] = {}
        while True:
            for arguments in itertools.islice(calls, max(self._capacity() - len(pending), 0)):
                request = pickle.dumps((function, arguments))
                pending[self._submit(request)] = request, 1
            if not pending:
                return
            for future in wait(pending, REFILL_SECONDS, FIRST_COMPLETED).done:
                request, attempt = pending.pop(future)
                if (reply := self._receive(future, attempt)) is None:
                    pending[self._submit(request)] = request, attempt + 1
                    continue
                result, error = pickle.loads(reply)
                if error:
                    raise error
                yield result

    @abc.abstractmethod
    def _capacity(self) -> int:
        """How many requests keep the workers busy, without a whole class held in memory."""

    @abc.abstractmethod
    def _submit(self, request: bytes) -> "Future[bytes]": ...

    @abc.abstractmethod
    def _receive(self, future: "Future[bytes]", attempt: int) -> bytes | None:
        """The reply to a finished request, or None to submit it again."""


class LocalPool(Pool):
    def __init__(self, settings: EngineSettings, shared: bytes, jobs: int) -> None:
        self._jobs, self._threads = jobs, ThreadPoolExecutor(max(jobs, 1))
        self._workers = WorkerGroup(partial(start_engine, settings), shared, jobs)

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown()

    def _capacity(self) -> int:
        return self._jobs + 1

    def _submit(self, request: bytes) -> "Future[bytes]":
        return self._threads.submit(self._workers.exchange, request)

    def _receive(self, future: "Future[bytes]", attempt: int) -> bytes:
        try:
            return future.result()
        except ChildProcessError as error:
            raise AutograderError(
                "A worker process was killed, perhaps for lack of memory. Run the same command "
                "again, with fewer --jobs if this recurs."
            ) from error


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_pool(
    settings: EngineSettings, *shared: Any, at_most: int = sys.maxsize
) -> contextlib.AbstractContextManager[Pool]:
    """Returns while the workers still warm up. `at_most` is how many there is work for."""
    if settings.scheduler:
        from autograder.grading.cluster import cluster_pool

        return cluster_pool(settings.scheduler, settings, pickle.dumps(shared))
    jobs = min(settings.jobs or available_cores(), at_most)
    return contextlib.closing(LocalPool(settings, pickle.dumps(shared), jobs))
