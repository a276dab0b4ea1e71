"""Spreads work over a Dask cluster, with one engine for each thread of each worker."""

import contextlib
import itertools
import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from autograder.classroom.outpost import Installation, Outpost, Unfit
from autograder.engine.pool import Item, Outcome, Shared
from autograder.engine.supervisor import Engine
from autograder.errors import AutograderError, UsageError

try:
    import dask.config
    import distributed
except ImportError as error:
    raise UsageError(
        "--scheduler needs Dask, which is not installed. In a clone of autograder, run: "
        'pip install ".[cluster]"'
    ) from error

CONNECT_SECONDS = 10
# Enough to keep a thread busy, without holding a class in memory.
QUEUED_PER_THREAD = 3
# How often to look for workers that have joined.
LOOK_SECONDS = 1.0
# Dask gives up on a task once several workers have died with it, though most are bystanders.
MAX_RESUBMISSIONS = 5
_RESUME = "Finished results are kept; the same command does the rest."


def map_on_cluster(
    work: Callable[[Engine, Shared, Item], Outcome],
    shared: Shared,
    items: Iterable[Item],
    *,
    address: str,
    imports: Sequence[str],
    confined: bool = True,
) -> Iterator[Outcome]:
    """Yield `work(engine, shared, item)` for each item, as they finish on the cluster's workers.

    `work` is a top-level function. Items are drawn as they are needed.
    """
    name = f"autograder-{uuid.uuid4().hex}"
    orders = pickle.dumps((work, shared, tuple(imports), confined))
    with _connect(address) as client:
        try:
            client.register_plugin(_Dismissal(name, client.id), name=name)
            client.register_plugin(_Outposts(Installation.here(imports), orders), name=name)
        except Exception as error:
            raise AutograderError(
                f"The cluster at {address} cannot load autograder: {error}. Install the same "
                "version, with its `cluster` extra, for the scheduler and for every worker."
            ) from error
        yield from map(pickle.loads, _run(client, name, map(pickle.dumps, items)))


@contextlib.contextmanager
def _connect(address: str) -> Iterator[Any]:
    # A submission may well be larger than what Dask expects a task to carry.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
        try:
            # A client that fails on the address's form would keep this process from ending.
            distributed.comm.addressing.get_address_host(address)
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {address}: {error}. Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from error
        # Dask logs a lost connection with tracebacks; we report it in a line.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            with client:
                yield client
        finally:
            log.disabled = was_disabled


def _run(client: Any, name: str, items: Iterator[bytes]) -> Iterator[bytes]:
    # Future -> its item, and how often that was submitted before.
    pending: dict[Any, tuple[bytes, int]] = {}

    def submit(item: bytes, earlier: int = 0) -> None:
        pending[client.submit(_do, name, item, pure=False)] = item, earlier

    threads, looked = None, -LOOK_SECONDS
    while True:
        with _while_connected(client):
            if time.monotonic() - looked >= LOOK_SECONDS:
                before, threads, looked = threads, sum(client.nthreads().values()), time.monotonic()
                if not threads and before != 0:
                    logging.getLogger(__name__).warning("Waiting for workers to join the cluster.")
        room = QUEUED_PER_THREAD * (threads or 1) - len(pending)
        drawn = list(itertools.islice(items, max(room, 0)))
        if not drawn and not pending:
            return
        with _while_connected(client):
            for item in drawn:
                submit(item)
            with contextlib.suppress(TimeoutError), client.as_current():
                distributed.wait(list(pending), LOOK_SECONDS, "FIRST_COMPLETED")
            for future in [each for each in pending if each.status == "error"]:
                item, earlier = pending.pop(future)
                error = future.exception()
                if not isinstance(error, distributed.KilledWorker | ChildProcessError):
                    raise error
                if earlier == MAX_RESUBMISSIONS:
                    raise AutograderError(f"Workers keep dying, perhaps out of memory. {_RESUME}")
                submit(item, earlier + 1)
            done = [future for future in pending if future.status == "finished"]
            outcomes = client.gather(done)
        for future in done:
            del pending[future]
        yield from outcomes


@contextlib.contextmanager
def _while_connected(client: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            raise
        raise AutograderError(f"The connection to the scheduler was lost. {_RESUME}") from error


def _do(name: str, item: bytes) -> bytes:
    worker = distributed.get_worker()
    outposts = worker.plugins[name]
    assert isinstance(outposts, _Outposts)
    try:
        return outposts.do(item)
    except Unfit as problem:
        raise AutograderError(f"Worker {worker.address} {problem} {_RESUME}") from None


class _Outposts(distributed.WorkerPlugin):
    """The scheduler hands this to each worker once, whenever it joins."""

    def __init__(self, expected: Installation, orders: bytes) -> None:
        self.expected, self.orders = expected, orders
        self.by_thread: dict[int, Outpost] = {}

    def do(self, item: bytes) -> bytes:
        thread = threading.get_ident()
        if thread not in self.by_thread:
            self.by_thread[thread] = Outpost(self.expected, self.orders)
        try:
            return self.by_thread[thread].do(item)
        except ChildProcessError:
            self.by_thread.pop(thread).dismiss()
            raise

    def teardown(self, worker: Any) -> None:
        for outpost in list(self.by_thread.values()):
            outpost.dismiss()


class _Dismissal(distributed.SchedulerPlugin):
    """Clears a run off the cluster when its client goes, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
