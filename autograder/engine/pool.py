"""Spreads work over the cores, with one engine on each."""

import itertools
import multiprocessing
import multiprocessing.util
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from autograder.engine.supervisor import Engine
from autograder.errors import AutograderError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Enough to keep a worker busy, without holding a class in memory.
QUEUED_PER_WORKER = 3

_worker: tuple[Engine, Any]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_on_engines(
    work: Callable[[Engine, Shared, Item], Outcome],
    shared: Shared,
    items: Iterable[Item],
    *,
    imports: Sequence[str],
    confined: bool = True,
    jobs: int | None = None,
) -> Iterator[Outcome]:
    """Yield `work(engine, shared, item)` for each item, as they finish.

    `work` is a top-level function. Items are drawn as they are needed, and the first is drawn
    while the templates warm.
    """
    jobs = jobs or available_cores()
    if isinstance(items, Sized):
        jobs = min(jobs, len(items))
    if jobs == 1:
        with Engine(imports, confined=confined) as engine:
            yield from (work(engine, shared, item) for item in items)
    elif jobs > 1:
        yield from _map_on_workers(work, iter(items), jobs, (imports, confined, shared))


def _map_on_workers(
    work: Callable[..., Outcome], items: Iterator[Any], jobs: int, settings: tuple[Any, ...]
) -> Iterator[Outcome]:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    # Closing our end, or dying, tells the workers to stop at once.
    stop, keep_going = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (stop, keep_going, settings))
    try:
        pool.submit(int)  # Starts the workers.
        pending: set[Future[Outcome]] = set()
        while True:
            room = jobs * QUEUED_PER_WORKER - len(pending)
            pending |= {pool.submit(_do, work, item) for item in itertools.islice(items, room)}
            if not pending:
                break
            done, pending = wait(pending, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
        pool.shutdown()
    except BrokenProcessPool as error:
        raise AutograderError(
            "A worker process was killed, perhaps for lack of memory. Run the same command "
            "again, with fewer --jobs if this recurs."
        ) from error
    finally:
        keep_going.close()
        pool.shutdown(cancel_futures=True)
        stop.close()


def _start_worker(stop: Any, keep_going: Any, settings: tuple[Any, ...]) -> None:
    global _worker
    imports, confined, shared = settings
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    keep_going.close()
    threading.Thread(target=_exit_when_told, args=(stop,), daemon=True).start()
    _worker = Engine(imports, confined=confined), shared
    multiprocessing.util.Finalize(None, _worker[0].close, exitpriority=0)


def _exit_when_told(stop: Any) -> None:
    """The template sees its supervisor go, and clears up after the submission."""
    try:
        stop.recv_bytes()
    finally:
        os._exit(1)


def _do(work: Callable[..., Outcome], item: Any) -> Outcome:
    return work(*_worker, item)
