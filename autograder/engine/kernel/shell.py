"""An IPython shell that runs cells as Jupyter would, without the cost of starting ipykernel.

Every use of IPython's internals is here.
"""

import ast
import base64
import contextlib
import io
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.engine.kernel.lacks import find_lack
from autograder.engine.kernel.statements import CellProgress
from autograder.engine.protocol import Lack
from autograder.model.cell_analysis import first_line
from refcheck.calls.messages import clip

MAX_TEXT = 100_000
MAX_FIGURES = 20
MAX_FIGURE_BYTES = 2 << 20
INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv", "apt", "apt-get")
# The program's name, where it starts a command that installs something.
_INSTALL = re.compile(
    r"(?P<before>(?:^|[;&|(\n])\s*+)(?:sudo\s++)?(?:\S++\s++-m\s++)?(?:\S*/)?"
    rf"(?:{'|'.join(INSTALLERS)})[\d.]*+(?=\s[^;&|\n]*\b(?:install|uninstall|update|upgrade)\b)"
)
_TIMED_CELL = re.compile(r"\A(\s*+)%%time[ \t]*+$", re.MULTILINE)
# What IPython's own syntax needs: an escape, a prompt, or an indented first line.
_MAY_NEED_TRANSFORMING = re.compile(r"[%!?]|\A\s|^\s*+(?:[,;/]|>>>|In ?\[)", re.MULTILINE)
MAX_STATEMENT = 20_000


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _lack_in_cell(error: BaseException) -> Lack | None:
    if isinstance(error, UsageError) and (magic := re.search(r"`(%+\w+)` not found", str(error))):
        return Lack("magic", magic[1])
    return Lack("memory") if isinstance(error, MemoryError) else find_lack(error)


class OutputBuffer(io.TextIOBase):
    """Keeps the start of what a cell shows, and drops the rest."""

    encoding = "utf-8"

    def __init__(self, limit: int = 0) -> None:
        self.limit = self.room = limit
        self.parts: list[str] = []
        self.figures: list[bytes] = []

    def write(self, text: str) -> int:
        if self.room > 0:
            self.parts.append(text[: self.room])
            self.room -= len(text) or 1
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def show(self, data: dict[str, Any]) -> None:
        if picture := data.get("image/png"):
            picture = base64.b64decode(picture) if isinstance(picture, str) else picture
            if len(self.figures) < MAX_FIGURES and len(picture) <= MAX_FIGURE_BYTES:
                self.figures.append(picture)
        elif "text/plain" in data:
            self.write(f"{data['text/plain']}\n")

    def take(self) -> tuple[str, list[bytes]]:
        taken = "".join(self.parts).encode(errors="replace").decode(), self.figures
        self.parts, self.figures, self.room = [], [], self.limit
        return taken


class _LastValue(DisplayHook):
    shell: Any
    write_output_prompt = _do_nothing

    def quiet(self) -> bool:
        return bool(self.shell.source.rstrip().endswith(";"))

    def compute_format_data(self, result: Any) -> Any:
        return self.shell.display_formatter.format(result) if self.shell.output.limit else ({}, {})

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        self.shell.output.show(format_dict)


class _Displayed(DisplayPublisher):
    shell: Any
    clear_output = _do_nothing

    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        self.shell.output.show(data)


class NotebookShell(InteractiveShell):
    # pandas chooses a notebook's display options when the shell has this attribute.
    kernel = None
    output = OutputBuffer()
    source = ""
    progress: CellProgress
    # The place of the statement that is running, for a magic that runs statements of its own.
    outer_place = ""
    enable_gui = init_virtualenv = _do_nothing

    @classmethod
    def create(cls, home: str) -> "NotebookShell":
        config = Config({"HistoryManager": {"enabled": False}})
        shell: NotebookShell = cls.instance(
            config=config,
            ipython_dir=home,
            colors="nocolor",
            displayhook_class=_LastValue,
            display_pub_class=_Displayed,
        )
        for name in INSTALLERS:
            shell.magics_manager.register_function(
                lambda line, name=name: shell.system(f"{name} {line}"), magic_name=name
            )
        shell.magics_manager.register_lazy("store", "IPython.extensions.storemagic")
        # IPython makes its own folder at the first use, which a confined fork could not.
        shell.store_in(home)
        shell.keep_output("none")
        return shell

    def forget_history(self) -> None:
        assert self.history_manager
        self.history_manager.reset(new_session=False)
        self.execution_count = 1

    def store_in(self, folder: str) -> None:
        """Where `%store` keeps its variables."""
        self.db.root = Path(folder, ".ipython")

    def notebook_builtins(self) -> Any:
        """A context in which `get_ipython` and `display` are builtins, as they are in a cell."""
        return self.builtin_trap

    def keep_output(self, kind: str) -> None:
        """Nothing is formatted, and no figure rendered, unless it will be shown."""
        formats = {"none": [], "text": ["text/plain"], "figures": ["text/plain", "image/png"]}
        assert self.display_formatter
        self.display_formatter.active_types = formats[kind]
        self.output = OutputBuffer(MAX_TEXT if formats[kind] else 0)

    def run(self, source: str, progress: CellProgress) -> BaseException | None:
        """Run a cell and return the error to report."""
        self.source, self.progress, self.outer_place = source, progress, ""
        self._restore_streams()
        # Without `%%time`, which would make one statement of the whole cell.
        result = self.run_cell(_TIMED_CELL.sub(r"\1#", source), store_history=True)
        self._restore_streams()
        return progress.error or result.error_before_exec or result.error_in_exec

    def transform_cell(self, raw_cell: str) -> str:
        """Transforming is a third of a small cell's cost. A single line may be a bare magic."""
        is_plain = "\n" in raw_cell.strip() and not _MAY_NEED_TRANSFORMING.search(raw_cell)
        if is_plain and not self.input_transformers_post:
            return raw_cell.removesuffix("\n") + "\n"
        return super().transform_cell(raw_cell)  # type: ignore[no-untyped-call, no-any-return]

    def _restore_streams(self) -> None:
        """Points stdout and stderr at our buffers, unless a cell sent them to an open file."""
        for name, ours in ("stdout", self.output), ("stderr", OutputBuffer()):
            stream = getattr(sys, name, None)
            is_broken = not hasattr(stream, "write") or getattr(stream, "closed", False)
            is_default = isinstance(stream, OutputBuffer) or stream is getattr(sys, f"__{name}__")
            if is_broken or is_default:
                setattr(sys, name, ours)

    async def run_ast_nodes(  # type: ignore[override]
        self, nodelist: list[ast.stmt], cell_name: str, *, interactivity: str, **options: Any
    ) -> bool:
        """Runs one statement at a time, so that the cell can go on without one."""
        result, outer, progress = options["result"], self.outer_place, self.progress
        # IPython numbers lines from the first that is not blank.
        text = re.sub(r"\A\s*\n", "", result.info.raw_cell)
        lines = re.split(r"\r\n?|\n", text)
        for number, statement in enumerate(nodelist):
            code = "\n".join(lines[first_line(statement) - 1 : statement.end_lineno])
            code = clip(text if text.startswith("%%") else code, MAX_STATEMENT)
            if not progress.begin(place := f"{outer}{number}", statement, code):
                continue
            mode = interactivity if statement is nodelist[-1] else "none"
            self.outer_place = f"{place}."
            failed = await super().run_ast_nodes([statement], cell_name, mode, **options)
            self.outer_place = outer
            if failed:
                error = result.error_in_exec or result.error_before_exec
                if not progress.goes_on_after(place, code, error, _lack_in_cell(error)):
                    return True
                result.error_in_exec = result.error_before_exec = None
        return False

    def system(self, cmd: str) -> None:
        """Installing is the instructor's job, so `true` takes the installer's place in the line."""
        command = _INSTALL.sub(r"\g<before>true", self.var_expand(cmd, depth=1))
        keep = subprocess.PIPE if self.output.limit else subprocess.DEVNULL
        done = subprocess.run(command, shell=True, stdout=keep, stderr=subprocess.STDOUT)
        self.output.write((done.stdout or b"").decode(errors="replace"))
        self.user_ns["_exit_code"] = done.returncode

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    # Tracebacks and output history are slow to make, grow without bound, and are never read.
    showtraceback = showsyntaxerror = showindentationerror = _do_nothing

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}

    def _tee(self, channel: str) -> Any:
        return contextlib.nullcontext()
