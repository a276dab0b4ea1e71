"""Answers the supervisor's requests. It runs beside the student's code, so it is not trusted."""

import ast
import contextlib
import logging
import mmap
import os
import socket
import sys
import sysconfig
import threading
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from autograder.engine import protocol
from autograder.engine.kernel.calls import CallServer
from autograder.engine.kernel.interpreter_state import InterpreterState
from autograder.engine.kernel.shell import NotebookShell
from autograder.engine.seeding import seed_global_generators, seed_new_generators
from autograder.otter_compat.loading import import_module, replace_notebook_class
from autograder.otter_compat.test_files import ParsedTestFile, run_doctest
from refcheck.calling import clip, describe

MAX_TEST_MESSAGE = 4000
# With less than this left after a MemoryError, later cells would fail through no fault of theirs.
SPARE_MEMORY = 128 << 20
_FIRST_PLOT = """
import matplotlib.pyplot as plt
plt.subplots(2)[1][0].scatter([0, 1], [0, 1], label="points")
plt.plot([0, 1], label="line")
plt.legend()
plt.show()
"""


class _CheckResult(SimpleNamespace):
    def _ipython_display_(self) -> None:
        """Verdicts are shown from the results, not from a cell's output."""


class Kernel:
    """Made once in the fork server; `serve` runs in each fork."""

    def __init__(self, imports: Iterable[str], home: str) -> None:
        self.shell = NotebookShell.create(home)
        self.names: dict[str, Any] = self.shell.user_ns
        # By watched name: how often it was defined, its last function, and its last value.
        self.versions: dict[str, int] = {}
        self.functions: dict[str, Any] = {}
        self.bound: dict[str, Any] = {}
        self.check_globals: dict[str, Any] | None = None
        self.calls = CallServer(self._find, lambda error: None)
        replace_notebook_class(self._grader_class())
        with self.shell.notebook_builtins():
            for name in imports:
                # The notebook's own import will meet the same failure and report it.
                with contextlib.suppress(Exception):
                    import_module(name)
        # A notebook that imports or patches refcheck gets a copy of its own.
        for name in [name for name in sys.modules if name.partition(".")[0] == "refcheck"]:
            del sys.modules[name]
        # The first cell and the first plot load more modules, so run them once for all forks.
        before = dict(self.names)
        self.shell.run(_FIRST_PLOT if "matplotlib.pyplot" in sys.modules else "pass")
        self.names.clear()
        # Otter's own cells leave these two behind, and notebooks come to rely on that.
        self.names.update(before, sys=sys, logging=logging)
        self.interpreter = InterpreterState()
        # Nobody is there to tell a debugger to continue.
        sys.breakpointhook = lambda *args, **kwargs: None

    def serve(self, channel: socket.socket) -> None:
        self.channel, self.incoming = channel, channel.makefile("rb")
        self.owner = os.getpid(), threading.get_ident()
        self.folder = os.getcwd()
        # Where Jupyter puts it: after the standard library, before installed packages.
        packages = sysconfig.get_path("purelib")
        sys.path.insert(sys.path.index(packages) if packages in sys.path else 0, self.folder)
        self._answer_requests()

    def _answer_requests(self) -> protocol.Resume:
        while header := self.incoming.read(protocol.LENGTH.size):
            request = protocol.decode_request(self.incoming.read(*protocol.LENGTH.unpack(header)))
            if isinstance(request, protocol.Resume):
                return request
            with self.shell.notebook_builtins():
                reply = self._answer(request)
            if os.getpid() != self.owner[0]:
                break  # A child that the student forked has run off the end of its cell.
            self.channel.sendall(protocol.frame(reply))
        os._exit(0)

    def _answer(self, request: protocol.Request) -> protocol.Reply:
        match request:
            case protocol.Begin():
                return self._begin(request)
            case protocol.RunCell():
                return self._run_cell(request)
            case protocol.Check(body):
                return protocol.Checked(self.calls.answer(body, self._interim_reply))
            case protocol.RunDoctest() | protocol.RunTest():
                try:
                    passed, message = self._run_test(request)
                except BaseException as error:
                    passed, message = False, describe(error).text
                return protocol.Tested(passed, "" if passed else clip(message, MAX_TEST_MESSAGE))
        raise AssertionError(request)

    def _interim_reply(self, body: bytes) -> bytes:
        self.channel.sendall(protocol.frame(protocol.Checked(body)))
        size = protocol.LENGTH.unpack(self.incoming.read(protocol.LENGTH.size))
        request = protocol.decode_request(self.incoming.read(*size))
        assert isinstance(request, protocol.Check)
        return request.body

    def _begin(self, settings: protocol.Begin) -> protocol.Ready:
        self.settings = settings
        self.shell.keep_output(settings.output)
        self.shell.after_statement = self._note_definitions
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
        background = _background_work()
        error = self.shell.run(request.source, request.definitions_only)
        self.interpreter.restore()
        return protocol.CellDone(
            self.versions,
            describe(error) if error else None,
            *self.shell.output.take(),
            left_running=_background_work() > background,
            out_of_memory=isinstance(error, MemoryError) and not _has_spare_memory(),
        )

    def _note_definitions(self, statement: ast.stmt | None) -> None:
        """Counts each new function bound to a watched name.

        `r2_score = r2_score(y, fit)` does not count, nor does a later import from a library.
        """
        for name in self.settings.watched:
            value = self.names.get(name)
            if value is self.bound.get(name):
                continue
            self.bound[name] = value
            version = self.versions.get(name, 0)
            is_import = version and isinstance(statement, ast.ImportFrom)
            if callable(value) and (not is_import or self._is_in_submission(value)):
                self.versions[name], self.functions[name] = version + 1, value

    def _is_in_submission(self, value: Any) -> bool:
        module = sys.modules.get(getattr(value, "__module__", None) or "builtins")
        return str(getattr(module, "__file__", "")).startswith(self.folder)

    def _find(self, name: str) -> Any:
        return self.functions.get(name, self.names.get(name))

    def _run_test(self, request: protocol.RunDoctest | protocol.RunTest) -> tuple[bool, str]:
        names = self.names if self.check_globals is None else self.check_globals
        if isinstance(request, protocol.RunDoctest):
            return run_doctest(request.name, request.body, names)
        if request.first:
            self.test_file = ParsedTestFile(request.source, request.path)
        return self.test_file.run(request.index, names)

    def _check(self, question: str | None, names: dict[str, Any] | None = None) -> Any:
        if (os.getpid(), threading.get_ident()) != self.owner:
            return None
        self._note_definitions(None)
        self.check_globals = names
        self.channel.sendall(protocol.frame(protocol.CheckAsked(self.versions, question)))
        public = self._answer_requests()
        self.check_globals = None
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

            export = to_pdf = add_plugin_files = run_plugin = __init__

            def check(self, question: str, global_env: dict[str, Any] | None = None) -> Any:
                return check(clip(str(question)), global_env)

            def check_all(self) -> None:
                check(None)

        return Notebook


def _background_work() -> int:
    has_child = False
    if hasattr(os, "waitid"):
        with contextlib.suppress(ChildProcessError):
            has_child = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    return threading.active_count() + has_child


def _has_spare_memory() -> bool:
    try:
        mmap.mmap(-1, SPARE_MEMORY, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return False
    return True
