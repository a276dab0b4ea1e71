"""Spreads work over the cores, with one engine on each."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from multiprocessing.connection import wait
from typing import Any, TypeVar

from autograder.engine.supervisor import Engine
from autograder.errors import AutograderError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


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
        yield from _map_on_workers(iter(items), jobs, (work, shared, imports, confined))


def _map_on_workers(items: Iterator[Any], jobs: int, settings: tuple[Any, ...]) -> Iterator[Any]:
    """Each worker has its own pipe. An executor's shared one hangs if a worker dies mid-reply."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    # Closing our end, or dying, tells the workers to stop at once.
    stop, keep_going = context.Pipe(duplex=False)
    workers, busy = [], []

    def hand_out(pipe: Any) -> None:
        task = list(itertools.islice(items, 1))
        with _noticing_death():
            pipe.send(task)
        if task:
            busy.append(pipe)

    try:
        pipes = []
        for _ in range(jobs):
            ours, theirs = context.Pipe()
            arguments = theirs, stop, keep_going, *settings
            with theirs:
                worker = context.Process(target=_serve, args=arguments, daemon=True)
                worker.start()
            workers.append(worker)
            pipes.append(ours)
        for pipe in pipes:
            hand_out(pipe)
        while busy:
            ready: Any = wait(busy)[0]
            busy.remove(ready)
            with _noticing_death():
                outcome, error = ready.recv()
            if error:
                raise error
            hand_out(ready)
            yield outcome
        for worker in workers:
            worker.join()
    finally:
        keep_going.close()
        stop.close()
        for worker in workers:
            worker.join()


@contextlib.contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise AutograderError(
            "A worker process was killed, perhaps for lack of memory. Run the same command "
            "again, with fewer --jobs if this recurs."
        ) from error


def _serve(
    pipe: Any,
    stop: Any,
    keep_going: Any,
    work: Callable[..., Any],
    shared: Any,
    imports: Sequence[str],
    confined: bool,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    keep_going.close()
    threading.Thread(target=_exit_when_told, args=(stop,), daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            with Engine(imports, confined=confined) as engine:
                while task := pipe.recv():
                    pipe.send((work(engine, shared, *task), None))
        except Exception as error:
            pipe.send((None, error))


def _exit_when_told(stop: Any) -> None:
    """The template sees its supervisor go, and clears up after the submission."""
    try:
        stop.recv_bytes()
    finally:
        os._exit(1)
