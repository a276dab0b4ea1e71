"""Calls `function(engine, *shared, *arguments)` in worker processes.

    with start_pool(settings, bundle) as pool:
        for result in pool.map(do_job, jobs):  # do_job(engine, bundle, job)
            ...

Functions must be importable by name. `shared` is sent to each worker once.
"""

import contextlib
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from autograder.engine.settings import EngineSettings
from autograder.errors import AutograderError
from autograder.grading.workers.worker import WorkerGroup, start_engine

T = TypeVar("T")
# How often to look for room for more requests, as workers may join a cluster.
REFILL_SECONDS = 1.0
KILLED = (
    "A worker process was killed, perhaps for lack of memory. Run the same command again, with "
    "fewer --jobs, or fewer threads on a cluster, if this recurs."
)


@dataclass(frozen=True)
class Pool:
    submit: Callable[[bytes], "Future[bytes]"]
    # How many requests keep the workers busy, without a whole class held in memory.
    capacity: Callable[[], int]
    # The errors that mean a dead worker, and how often a request is tried despite them.
    deaths: tuple[type[Exception], ...] = (ChildProcessError,)
    tries: int = 1

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return next(self._run(function, iter([arguments])))

    def map(self, function: Callable[..., T], items: Iterable[Any]) -> Iterator[T]:
        """Yields results as they finish, and draws items only as they are needed."""
        return self._run(function, zip(items))

    def _run(self, function: Callable[..., T], calls: Iterator[tuple[Any, ...]]) -> Iterator[T]:
        pending: dict[Future[bytes], tuple[bytes, int]] = {}
        while True:
            for arguments in itertools.islice(calls, max(self.capacity() - len(pending), 0)):
                request = pickle.dumps((function, arguments))
                pending[self.submit(request)] = request, 1
            if not pending:
                return
            for future in wait(pending, REFILL_SECONDS, FIRST_COMPLETED).done:
                request, tries = pending.pop(future)
                try:
                    result, error = pickle.loads(future.result())
                except self.deaths as death:
                    if tries == self.tries:
                        raise AutograderError(KILLED) from death
                    pending[self.submit(request)] = request, tries + 1
                    continue
                if error:
                    raise error
                yield result


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextlib.contextmanager
def start_pool(
    settings: EngineSettings, *shared: Any, at_most: int = sys.maxsize
) -> Iterator[Pool]:
    """Returns while the workers are still starting. `at_most` is how many there is work for."""
    if settings.scheduler:
        from autograder.grading.workers.cluster import cluster_pool

        with cluster_pool(settings.scheduler, settings, pickle.dumps(shared)) as pool:
            yield pool
        return
    jobs = min(settings.jobs or available_cores(), at_most)
    workers = WorkerGroup(partial(start_engine, settings), pickle.dumps(shared), jobs)
    # The workers close first, which frees the threads that wait for them.
    with ThreadPoolExecutor(max(jobs, 1)) as threads, contextlib.closing(workers):
        yield Pool(lambda request: threads.submit(workers.exchange, request), lambda: jobs + 1)
