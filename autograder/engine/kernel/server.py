"""Answers the supervisor's requests. It runs beside the student's code, so it is not trusted."""

import contextlib
import logging
import mmap
import os
import pdb
import socket
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from autograder.engine import protocol
from autograder.engine.kernel.calls import CallServer
from autograder.engine.kernel.definitions import Definitions
from autograder.engine.kernel.event_loop import NotebookLoop
from autograder.engine.kernel.interpreter_state import InterpreterState
from autograder.engine.kernel.lacks import find_lack
from autograder.engine.kernel.shell import NotebookShell
from autograder.engine.kernel.snapshots import Snapshots
from autograder.engine.kernel.statements import CellProgress
from autograder.engine.kernel.warm_up import warm_up
from autograder.engine.seeding import (
    keep_global_generators,
    seed_global_generators,
    seed_new_generators,
)
from autograder.otter_compat.loading import import_module, replace_notebook_class
from autograder.otter_compat.test_files import ParsedTestFile, run_doctest
from autograder.otter_compat.watching import watching
from refcheck.calls.messages import clip, describe

MAX_TEST_MESSAGE = 4000
# With less than this left after a MemoryError, later cells would fail through no fault of theirs.
SPARE_MEMORY = 128 << 20


class _CheckResult(SimpleNamespace):
    def _ipython_display_(self) -> None:
        """Verdicts are shown from the results, not from a cell's output."""


class Kernel:
    """Made once in the fork server; `serve` runs in each fork."""

    def __init__(self, imports: Iterable[str], home: str) -> None:
        self.shell = NotebookShell.create(home)
        self.names: dict[str, Any] = self.shell.user_ns
        self.definitions = Definitions(self.names)
        self.shell.ast_transformers.append(self.definitions)
        self.calls = CallServer(self.names.get, self._note_error)
        # By question, the `global_env` of its last check.
        self.environments: dict[str, dict[str, Any] | None] = {}
        self.generators: dict[tuple[str, str], Callable[[], None]] = {}
        self.unbound: set[str] = set()
        self.lack: protocol.Lack | None = None
        # A test is running, so the supervisor expects no statement and no check.
        self.testing = False
        self.unsent = b""
        replace_notebook_class(self._grader_class())
        with self.shell.notebook_builtins():
            for name in imports:
                # The notebook's own import will meet the same failure and report it.
                with contextlib.suppress(Exception):
                    import_module(name)
        # A notebook that imports or patches refcheck gets a copy of its own.
        for name in [name for name in sys.modules if name.partition(".")[0] == "refcheck"]:
            del sys.modules[name]
        before = dict(self.names)
        warm_up(self.shell, self.calls)
        self.names.clear()
        self.definitions.forget()
        # Otter's own cells leave these two behind, and notebooks come to rely on that.
        self.names.update(before, sys=sys, logging=logging)
        self.interpreter = InterpreterState()
        # Nobody is there to tell a debugger to continue.
        sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None

    def serve(self, channel: socket.socket) -> None:
        self.channel, self.incoming = channel, channel.makefile("rb")
        self.owner = os.getpid(), threading.get_ident()
        self.folder = os.getcwd()
        # Where Jupyter puts it: after the standard library, before installed packages.
        packages = sysconfig.get_path("purelib")
        sys.path.insert(sys.path.index(packages) if packages in sys.path else 0, self.folder)
        self._answer_requests()

    def _answer_requests(self) -> protocol.Resume:
        while not isinstance(request := self._receive(), protocol.Resume):
            with self.shell.notebook_builtins():
                if reply := self._answer(request):
                    self._send(reply)
        return request

    def _receive(self) -> protocol.Request:
        if not (header := self.incoming.read(protocol.LENGTH.size)):
            os._exit(0)
        request: protocol.Request
        request = protocol.decode_request(self.incoming.read(*protocol.LENGTH.unpack(header)))
        return request

    def _send(self, reply: protocol.Reply) -> None:
        if os.getpid() != self.owner[0]:
            os._exit(0)  # A child that the student forked has run off the end of its cell.
        unsent, self.unsent = self.unsent, b""
        self.channel.sendall(unsent + protocol.frame(reply))

    def _is_owner(self) -> bool:
        return (os.getpid(), threading.get_ident()) == self.owner

    def _answer(self, request: protocol.Request) -> protocol.Reply | None:
        self.lack, self.testing = None, not isinstance(request, protocol.RunCell)
        match request:
            case protocol.Begin():
                return self._begin(request)
            case protocol.RunCell():
                return self._run_cell(request)
            case protocol.Remember():
                return self.definitions.remember(request)
            case protocol.Substitute():
                self.definitions.substitute(request)
                return None
            case protocol.Check(body):
                return protocol.Checked(self.calls.answer(body, self._interim_reply), self.lack)
            case protocol.RunDoctest() | protocol.RunTest():
                return self._run_and_watch(request)
            case protocol.KeepGenerators(key, restore):
                if restore:
                    self.generators[key]()
                else:
                    self.generators[key] = keep_global_generators()
                return None
            case protocol.TakeSnapshot(keep):
                pid = self.snapshots.take(keep)
                if os.getpid() != self.owner[0]:
                    self.owner = os.getpid(), threading.get_ident()
                    self.loop.appear_to_run()
                return protocol.Snapshot(pid)
            case protocol.WakeSnapshot(pid):
                self.snapshots.wake(pid)
        raise AssertionError(request)

    def _interim_reply(self, body: bytes) -> bytes:
        self._send(protocol.Checked(body))
        request = self._receive()
        assert isinstance(request, protocol.Check)
        return request.body

    def _note_error(self, error: BaseException) -> None:
        self.lack = self.lack or find_lack(error)

    def _begin(self, settings: protocol.Begin) -> protocol.Ready:
        self.settings, self.snapshots, self.loop = settings, Snapshots(self.folder), NotebookLoop()
        self.loop.install()
        self.shell.loop_runner = self.loop.run_until_complete
        self.shell.keep_output(settings.output)
        self.shell.store_in(self.folder)
        seed_global_generators(settings.seed)
        seed_new_generators(settings.seed)
        return protocol.Ready()

    def _run_cell(self, request: protocol.RunCell) -> protocol.CellDone:
        seed, variable = self.settings.cell_seed, self.settings.seed_variable
        if seed is not None and not request.source.startswith("%%"):
            if variable:
                self.names[variable] = seed
            else:
                seed_global_generators(seed)
        self.definitions.cell_is_given = request.given
        progress = CellProgress(request.left_out, self.unbound, self._announce)
        error = self.shell.run(request.source, progress)
        self.interpreter.restore()
        self.loop.let_tasks_run()
        return protocol.CellDone(
            self.definitions.report(),
            describe(error) if error else None,
            progress.failed,
            *self.shell.output.take(),
            self.snapshots.background(),
            out_of_memory=isinstance(error, MemoryError) and not _has_spare_memory(),
        )

    def _announce(self, place: str, line: int, code: str, is_instant: bool) -> None:
        """The supervisor need not wake for a statement that cannot be the one to hang."""
        if self._is_owner() and not self.testing:
            started = protocol.Started(place, line, code, self.snapshots.background())
            if is_instant:
                self.unsent += protocol.frame(started)
            else:
                self._send(started)

    def _run_and_watch(self, request: protocol.RunDoctest | protocol.RunTest) -> protocol.Tested:
        if request.watching == "never":
            return self._run_test(request)
        with watching() as watch:
            reply = self._run_test(request)
        values = watch.encoded() if request.watching == "always" or not reply.passed else {}
        return protocol.Tested(reply.passed, reply.message, reply.lack, values)

    def _run_test(self, request: protocol.RunDoctest | protocol.RunTest) -> protocol.Tested:
        given = self.environments.get(request.question)
        names = self.names if given is None else given
        try:
            if isinstance(request, protocol.RunDoctest):
                passed, message = run_doctest(request.name, request.body, names, self._note_error)
            else:
                if request.first:
                    self.test_file = ParsedTestFile(request.source, f"tests/{request.question}.py")
                passed, message = self.test_file.run(request.index, names, self._note_error)
        except BaseException as error:
            passed, message = False, describe(error).text
        if len(message) > MAX_TEST_MESSAGE:
            # A traceback ends in the error.
            half = MAX_TEST_MESSAGE // 2 - 10
            message = f"{message[:half]}\n[cut]\n{message[-half:]}"
        return protocol.Tested(passed, "" if passed else clip(message, MAX_TEST_MESSAGE), self.lack)

    def _check(self, question: str, names: dict[str, Any] | None) -> Any:
        if not self._is_owner() or self.testing:
            return None
        self.environments[question] = names
        self._send(protocol.CheckAsked(self.definitions.report(), question))
        public = self._answer_requests()
        self.testing = False
        return _CheckResult(
            name=question,
            passed_all=public.passed,
            passed_all_public=public.passed,
            score=public.score,
            possible=public.possible,
        )

    def _grader_class(self) -> type:
        check = self._check

        class Notebook:
            """`otter.Notebook` while grading: the supervisor checks, and nothing is exported."""

            def __init__(self, *args: Any, **kwargs: Any) -> None:
                pass

            check_all = export = to_pdf = add_plugin_files = run_plugin = __init__

            def check(self, question: str, global_env: dict[str, Any] | None = None) -> Any:
                return check(clip(str(question)), global_env)

        return Notebook


def _has_spare_memory() -> bool:
    try:
        mmap.mmap(-1, SPARE_MEMORY, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return False
    return True
