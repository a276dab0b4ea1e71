"""What a test asks of the student's side, and what comes of it. Values in both are encoded."""

import builtins
import linecache
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from ..values import plain
from ..values.version_1 import as_version_1

MAX_TEXT = 1000
# How a result comes back. "data": as a copy. "shared": a part that is one of the arguments, as that
# argument. "objects": any object too, by reference. "version 1": as a copy in that version's types.
Form = Literal["data", "shared", "objects", "version 1"]


@dataclass(frozen=True)
class Raised:
    text: str
    # The built-in classes that the error belongs to, nearest first.
    kinds: tuple[str, ...]
    line: int | None = None
    code: str = ""


@dataclass(frozen=True)
class Call:
    # One of `host.ACTIONS`, or "return" or "raise" to end a call to a function of the test.
    action: str
    # The function, its args and kwargs, and the action's options.
    arguments: Any
    form: Form = "data"
    # For `sharing.SharedArguments`: arguments sent for the first time, and changes to earlier ones.
    shared: dict[int, Any] = field(default_factory=dict)
    changes: Any = None


@dataclass(frozen=True)
class ClassInfo:
    handle: int
    module: str
    name: str
    bases: tuple[int, ...]
    # Those of `operators.OPTIONAL` that it defines.
    specials: tuple[str, ...]


@dataclass(frozen=True)
class Placeholder:
    """A `...` that is left in a function."""

    digest: str
    line: int
    # The function holds nothing else.
    is_all: bool
    # It is used as a value, as in `total = ...`.
    is_used: bool


@dataclass(frozen=True)
class CallResult:
    # With `raised`, the error itself.
    value: Any = None
    raised: Raised | None = None
    placeholder: Placeholder | None = None
    # Classes not described before, each after its bases.
    classes: tuple[ClassInfo, ...] = ()
    changes: Any = None
    # The shared arguments that the student's code still holds.
    kept: tuple[int, ...] = ()
    # The call is not over: it calls this function of the test, with `value` as its arguments.
    callback: int | None = None


CallBack = Callable[[CallResult], Call]
Channel = Callable[[Call, CallBack], CallResult]


def as_plain(value: object, default: plain.Hook | None = None, form: Form = "data") -> Any:
    convert = as_version_1 if form == "version 1" else None
    try:
        return plain.encode(value, binary=True, default=default, convert=convert)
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
