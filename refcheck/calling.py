"""Calls a student's function and reports, as plain data, what came of it."""

import ast
import builtins
import inspect
import linecache
import textwrap
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import figures, plain

MAX_TEXT = 1000


@dataclass(frozen=True)
class Raised:
    text: str
    # The built-in classes that the error belongs to, nearest first.
    kinds: tuple[str, ...]
    line: int | None = None
    code: str = ""


@dataclass(frozen=True)
class CallResult:
    value: Any = None
    raised: Raised | None = None
    # The function failed as it does while a `...` is still to be filled in.
    blank: bool = False


class Remote(ABC):
    """Stands in for a function that lives in another process."""

    @abstractmethod
    def call(self, arguments: Any, draws: bool) -> CallResult: ...


def call_function(
    function: Any,
    arguments: Any,
    draws: bool,
    on_error: Callable[[BaseException], None] = lambda error: None,
) -> CallResult:
    """`arguments` is the encoded pair (args, kwargs). With `draws`, the value is the figures."""
    if isinstance(function, Remote):
        return function.call(arguments, draws)
    args, kwargs = plain.decode(arguments)
    value: Any
    try:
        if draws:
            value = figures.drawn_by(lambda: function(*args, **kwargs))
        else:
            value = function(*args, **kwargs)
        parts = value if type(value) is tuple else (value,)
        empty = value == [] if draws else any(part is None or part is ... for part in parts)
        return CallResult(as_plain(value), blank=empty and _has_placeholder(function))
    except (Exception, SystemExit) as error:
        on_error(error)
        raised = describe(error)
        unfilled = "ellipsis" in raised.text.lower() or isinstance(error, NameError)
        blank = isinstance(error, NotImplementedError) or (unfilled and _has_placeholder(function))
        return CallResult(raised=raised, blank=blank)


def as_plain(value: object) -> Any:
    try:
        return plain.encode(value, binary=True)
    except plain.NotPlain as error:
        return plain.encode(plain.Opaque(str(error)))


def describe(error: BaseException) -> Raised:
    """The error, placed at the last line of the notebook's own code that it passed through."""
    line, code = None, ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            line, code = number, linecache.getline(frame.f_code.co_filename, number)
    text = traceback.format_exception_only(error)[0]
    if isinstance(error, SyntaxError):
        text = f"{type(error).__name__}: {error.msg}"
        line, code = error.lineno, error.text or ""
    kinds = [kind.__name__ for kind in type(error).__mro__ if kind in vars(builtins).values()]
    return Raised(clip(text), tuple(kinds), line, clip(code))


def clip(text: str, limit: int = MAX_TEXT) -> str:
    text = text.strip()
    shown = text if len(text) <= limit else text[: limit - 6] + " [cut]"
    return shown.encode(errors="replace").decode()


def _has_placeholder(function: Any) -> bool:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):
        return False
    # In `x[..., 0]` and `tuple[float, ...]` it is meant to stay.
    indices = [node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    parts = set(ast.walk(tree)).difference(*map(ast.walk, indices))
    return any(isinstance(part, ast.Constant) and part.value is ... for part in parts)
