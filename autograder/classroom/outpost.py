"""An engine in a process of its own, which one thread of a cluster's worker drives.

Tests that run in the supervisor use its working directory and random state, so threads cannot
share one. A Dask worker is a daemon, which rules out `multiprocessing`.
"""

import _thread
import contextlib
import importlib.util
import os
import pickle
import pkgutil
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from autograder import __version__, needs
from autograder.bundle import Bundle
from autograder.engine.limits import Limits
from autograder.engine.supervisor import Engine
from autograder.errors import AutograderError
from autograder.libraries import installed_for
from autograder.results import Grading
from autograder.submission import Submission


class Unfit(Exception):
    """This machine would not give the client's grades. The message continues "Worker X ..."."""


@dataclass(frozen=True)
class Installation:
    """What a grade depends on in the client's Python."""

    versions: dict[str, str]
    modules: frozenset[str]

    @classmethod
    def here(cls, imports: Sequence[str]) -> "Installation":
        names = ["autograder", "Python", "otter-grader", *installed_for(["numpy", *imports])]
        modules = frozenset(module.name for module in pkgutil.iter_modules(sys.path[1:]))
        return cls({name: _version(name) for name in names}, modules)

    def require_same_versions(self) -> None:
        for name, version in self.versions.items():
            if (found := _version(name)) != version:
                has = f"has {name} {found}" if found else f"lacks {name}"
                raise Unfit(f"{has}. Install {name} {version} there, as on this machine.")


def _version(name: str) -> str:
    if name == "autograder":
        return __version__
    if name == "Python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return next((found.version for found in metadata.distributions(name=name)), "")


class Outpost:
    """The worker's end. Only the client's and our own pickles pass here, never a submission's."""

    def __init__(self, expected: Installation, orders: bytes) -> None:
        expected.require_same_versions()
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.unsent: list[Any] = [(expected.modules, orders)]

    def do(self, item: bytes) -> bytes:
        assert self.process.stdin and self.process.stdout
        messages, self.unsent = [*self.unsent, item], []
        try:
            for message in messages:
                pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            answer: bytes | Exception = pickle.load(self.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise ChildProcessError("an engine's process ended") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def dismiss(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        threading.Thread(target=self.process.wait, daemon=True).start()


class _Lacking(BaseException):
    """Not an `Exception`, so that it stops the run instead of becoming one student's result."""


class _CheckedEngine(Engine):
    """A library that only the client has would cost a student points that they get there."""

    clients_modules: frozenset[str]

    def grade(
        self, bundle: Bundle, submission: Submission, limits: Limits, **options: Any
    ) -> Grading:
        for name in sorted(needs.modules_used(bundle, submission) & self.clients_modules):
            if name not in sys.modules and not importlib.util.find_spec(name):
                raise _Lacking(name)
        return super().grade(bundle, submission, limits, **options)


def serve() -> None:
    """The engine's end. It stops when the worker closes the pipe, or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    busy = threading.Event()

    def listen(pipe: Any) -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(pipe))
        inbox.put(None)
        if busy.is_set():
            _thread.interrupt_main()

    threading.Thread(target=listen, args=(os.fdopen(os.dup(0), "rb"),), daemon=True).start()
    clients_modules, orders = inbox.get()
    work, shared, imports, confined = pickle.loads(orders)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError), contextlib.ExitStack() as stack:
        engine = None
        for item in iter(inbox.get, None):
            answer: bytes | Exception
            busy.set()
            try:
                engine = engine or stack.enter_context(_start(imports, confined, clients_modules))
                answer = pickle.dumps(work(engine, shared, pickle.loads(item)))
            except _Lacking as name:
                answer = Unfit(f"lacks {name}. Install it there, as on this machine.")
            except Exception as error:
                answer = error
            busy.clear()
            pickle.dump(answer, answers)
            answers.flush()


def _start(imports: Sequence[str], confined: bool, clients_modules: frozenset[str]) -> Engine:
    from autograder.engine.confine import require_protection

    try:
        if confined:
            require_protection([])
    except AutograderError as error:
        raise Unfit(f"cannot confine submissions. {error}") from None
    engine = _CheckedEngine(imports, confined=confined)
    engine.clients_modules = clients_modules
    return engine
