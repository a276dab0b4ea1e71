"""Writes a call as the test wrote it, with the test's own names for things."""

import sys
from types import FrameType
from typing import Any, NamedTuple

from ..calls.source import is_refcheck
from ..values.showing import show
from .proxies import link_of

# A longer argument is named in the call, and shown beneath it.
MAX_INLINE = 30


class Result(NamedTuple):
    """What the test got, how it wrote that, and at which line."""

    value: Any
    written: str
    line: int


class Wording:
    def __init__(self, latest: Result | None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and is_refcheck(frame.f_globals):
            frame = frame.f_back
        names = frame.f_locals.items() if frame else ()
        self._names: dict[int, str] = {id(value): name for name, value in reversed(list(names))}
        self._latest, self.line = latest, frame.f_lineno if frame else 0

    def name(self, value: Any) -> str:
        """For a function, an object or a variable."""
        latest = self._latest
        if latest and latest.value is value and latest.line == self.line:
            return latest.written
        if id(value) in self._names:
            return self._names[id(value)]
        if link := link_of(value):
            return link.label
        if latest and latest.value is value:
            return latest.written
        return str(getattr(value, "__name__", "the answer")).replace("<lambda>", "lambda")

    def operand(self, value: Any) -> str:
        if link_of(value) or callable(value):
            return self.name(value)
        return show(value) if _is_scalar(value) else self._names.get(id(value)) or show(value)

    def arguments(
        self, given: dict[Any, Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        """The text between the brackets, and the values of the names in it.

        `given` has the arguments that the test passed, for which recorded ones may stand.
        """
        shown, inputs = [], {}
        used: dict[Any, Any] = dict(enumerate(args)) | kwargs
        for key, value in used.items():
            name = self._names.get(id(given.get(key)))
            if link_of(value) or callable(value) or _is_scalar(value):
                label = self.operand(value)
            elif type(value) in (list, tuple) and not name and _is_short(value):
                label = show(value)
            else:
                label = name or (key if isinstance(key, str) else f"arg{key + 1}")
                inputs[label] = value
            shown.append(f"{key}={label}" if isinstance(key, str) else label)
        return ", ".join(shown), inputs


def _is_scalar(value: Any) -> bool:
    return value is None or issubclass(type(value), int | float | complex | str)


def _is_short(items: Any) -> bool:
    return len(items) < 9 and all(map(_is_scalar, items)) and len(show(items)) <= MAX_INLINE
