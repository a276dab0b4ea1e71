"""Writes a call as the test wrote it, with the test's own names for things."""

import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, NamedTuple

from ..calls.source import is_refcheck
from ..history import Place, Use
from ..values.forms import Opaque
from ..values.showing import show
from .proxies import link_of

# A longer argument is named in the call, and shown beneath it.
MAX_INLINE = 30
# Of a larger argument, only the text that shows it outlasts the call.
MAX_KEPT_BYTES = 1 << 20


class Result(NamedTuple):
    """What the test got, how it wrote that, and where."""

    value: Any
    written: str
    place: Place


class Wording:
    def __init__(self, latest: Result | None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and is_refcheck(frame.f_globals):
            frame = frame.f_back
        names = frame.f_locals.items() if frame else ()
        self._names: dict[int, str] = {
            # A comprehension keeps its iterator under the name ".0".
            id(value): name
            for name, value in reversed(list(names))
            if name.isidentifier()
        }
        self._latest = latest
        self.place = Place(frame.f_lineno, frame.f_lasti) if frame else Place()

    def name(self, value: Any) -> str:
        """For a function, an object or a variable."""
        latest = self._latest
        if latest and latest.value is value and self.place.continues(latest.place):
            return latest.written
        link = link_of(value)
        if name := self._names.get(id(value)):
            if link:
                link.name = link.name or name
            return name
        if link:
            return link.name or link.label
        if latest and latest.value is value:
            return latest.written
        return str(getattr(value, "__name__", "the answer")).replace("<lambda>", "lambda")

    def use(self, text: str, inputs: dict[str, Any], used: Iterable[Any], result: Any) -> Use:
        for name, value in inputs.items():
            if sys.getsizeof(value) > MAX_KEPT_BYTES:
                inputs[name] = Opaque(show(value))
        links = filter(None, map(link_of, [*used, result]))
        objects = {link.owner for link in links if link.owner is not None}
        made = None if id(result) in self._names else link_of(result)
        return Use(text, inputs, self.place, objects, made)

    def operand(self, value: Any) -> str:
        if link_of(value) or callable(value):
            return self.name(value)
        return show(value) if _is_scalar(value) else self._names.get(id(value)) or show(value)

    def named_data(self, operands: tuple[Any, ...]) -> dict[str, Any]:
        """The values of the names that `operand` gives for data."""
        data = (v for v in operands if not (link_of(v) or callable(v) or _is_scalar(v)))
        return {self._names[id(value)]: value for value in data if id(value) in self._names}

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
