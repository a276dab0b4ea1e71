"""A pool on a Dask cluster, with one worker process for each thread of each Dask worker."""

import contextlib
import logging
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from autograder.engine.settings import EngineSettings
from autograder.errors import AutograderError, UsageError
from autograder.grading.workers.installation import RESUME, CheckedEngine, Installation
from autograder.grading.workers.pool import REFILL_SECONDS, Pool
from autograder.grading.workers.worker import WorkerGroup

try:
    import dask.config
    import distributed
except ImportError as error:
    raise UsageError(
        "--scheduler needs Dask, which is not installed. In a clone of autograder, run: "
        'pip install ".[cluster]"'
    ) from error

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 3
# Dask gives up on a task once several workers have died with it, though it rarely killed them.
TRIES = 6


@contextlib.contextmanager
def cluster_pool(address: str, settings: EngineSettings, shared: bytes) -> Iterator[Pool]:
    name = f"autograder-{uuid.uuid4().hex}"
    with _connect(address) as client:
        try:
            client.register_plugin(_CleanupPlugin(name, client.id), name=name)
            client.register_plugin(_WorkerGroupPlugin(settings, shared), name=name)
        except Exception as error:
            raise AutograderError(
                f"The cluster at {address} cannot load autograder: {error}. Install the same "
                "version, with its `cluster` extra, for the scheduler and for every worker."
            ) from error
        submit = partial(client.get_executor(pure=False).submit, _exchange, name)
        deaths = ChildProcessError, distributed.KilledWorker
        try:
            yield Pool(submit, _Capacity(client), deaths, TRIES)
        except Exception as error:
            is_cut_off = isinstance(error, distributed.comm.core.CommClosedError | CancelledError)
            if client.status == "running" and not is_cut_off:
                raise
            raise AutograderError(f"The connection to the scheduler was lost. {RESUME}") from error


class _Capacity:
    """Follows the cluster's size, without asking the scheduler for each submission."""

    def __init__(self, client: Any) -> None:
        self._client, self._asked_at = client, -REFILL_SECONDS
        self._threads: int | None = None

    def __call__(self) -> int:
        if time.monotonic() - self._asked_at >= REFILL_SECONDS:
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads != 0:
                logging.getLogger(__name__).warning("Waiting for workers to join the cluster.")
            self._threads, self._asked_at = threads, time.monotonic()
        return QUEUED_PER_THREAD * (self._threads or 1)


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


def _exchange(plugin: str, request: bytes) -> bytes:
    found = distributed.get_worker().plugins[plugin]
    assert isinstance(found, _WorkerGroupPlugin)
    return found.workers.exchange(request)


class _WorkerGroupPlugin(distributed.WorkerPlugin):
    """The scheduler hands this to each Dask worker once, whenever it joins."""

    def __init__(self, settings: EngineSettings, shared: bytes) -> None:
        self.start = partial(CheckedEngine, settings, Installation.here(settings.imports))
        self.shared = shared

    def setup(self, worker: Any) -> None:
        self.workers = WorkerGroup(partial(self.start, worker.address), self.shared)

    def teardown(self, worker: Any) -> None:
        self.workers.close()


class _CleanupPlugin(distributed.SchedulerPlugin):
    """Removes a run from the cluster when its client goes, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
