"""Printed text, typed input and files, on the student's side."""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

MAX_PRINTED = 1_000_000
MAX_FILE_BYTES = 8 << 20


class _Stop(BaseException):
    """Not an `Exception`, so that a loop that asks again after an error ends."""


class _Screen(io.StringIO):
    _written = _line_start = 0

    def write(self, text: str) -> int:
        self._written += len(text)
        if self._written > MAX_PRINTED:
            raise _Stop("output")
        start, length = self.tell(), super().write(text)
        if "\n" in text:
            self._line_start = start + text.rindex("\n") + 1
        return length

    def drop_prompt(self) -> None:
        self.truncate(self.seek(self._line_start))


class _Keyboard(io.StringIO):
    """Unfinished text on the line where input is read is a prompt, however it was printed."""

    def __init__(self, lines: list[str], screen: _Screen) -> None:
        super().__init__("".join(f"{line}\n" for line in lines))
        self._screen, self.ran_out = screen, False

    def input(self, prompt: object = "") -> str:
        if not (line := self.readline()):
            self.ran_out = True
            raise _Stop("input")
        return line.removesuffix("\n")

    def read(self, size: int | None = -1, /) -> str:
        return self._typed(super().read(size))

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._typed(super().readline(size))

    def _typed(self, text: str) -> str:
        if text:
            self._screen.drop_prompt()
        return text


# Each keyboard in use, with the `input` and `sys.stdin` that it replaced.
_keyboards: list[tuple[_Keyboard, Any, Any]] = []


def start_input(lines: list[str], screen: _Screen | None = None) -> None:
    keyboard = _Keyboard(lines, screen or _Screen())
    _keyboards.append((keyboard, builtins.input, sys.stdin))
    builtins.input, sys.stdin = keyboard.input, keyboard


def end_input() -> tuple[int, bool]:
    """How many lines are left unread, and whether more were asked for."""
    keyboard, builtins.input, sys.stdin = _keyboards.pop()
    return keyboard.getvalue()[keyboard.tell() :].count("\n"), keyboard.ran_out


def printed(call: Callable[[], object], lines: list[str]) -> tuple[str, int, str]:
    """What the call prints, how many lines it reads, and what it has too much of, if anything."""
    screen, excess = _Screen(), ""
    start_input(lines, screen)
    try:
        with contextlib.redirect_stdout(screen):
            call()
    except _Stop as stop:
        excess = stop.args[0]
    except SystemExit:
        pass  # As a program may end.
    finally:
        unread, _ = end_input()
    return screen.getvalue(), len(lines) - unread, excess


def read_file(name: str) -> str | None:
    """Its bytes, each as one character; None if it is not there."""
    if not Path(name).is_file():
        return None
    with open(name, "rb") as file:
        return file.read(MAX_FILE_BYTES + 1).decode("latin-1")


def place_file(name: str, data: str | None) -> str:
    """Until `restore_file`, the name is free, or has these bytes.

    Returns the name that the student's own file has meanwhile.
    """
    path, aside = Path(name), f"{name}.before-check-{os.urandom(4).hex()}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.rename(aside)
    if data is not None:
        path.write_bytes(data.encode("latin-1"))
    return aside


def restore_file(name: str, aside: str) -> None:
    Path(name).unlink(missing_ok=True)
    if aside and Path(aside).exists():
        Path(aside).rename(name)
