"""Keeps both sides' copies of an argument alike, so that a test sees what a call did to it."""

import copy
import itertools
import operator
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..values.iterators import Items
from ..values.plain import MAX_DEPTH, MAX_ITEMS, TOO_LARGE, NotPlain
from ..values.value_types import BY_TAG, type_of
from .source import is_library

# An argument's number, then the positions that lead to a part of it.
Path = tuple[int, ...]
_CONTAINERS = (list, tuple, dict, set, frozenset, deque)
_SCALARS = {type(None), bool, int, float, complex, str, bytes, np.float64, np.int64}


class StandIn:
    """Makes `plain.encode` write `description` as an object, in a value's place."""

    def __init__(self, *description: Any) -> None:
        self.description = description


def is_by_reference(value: Any) -> bool:
    """Whether it is more than the data that it may resemble, and so is passed by reference."""
    kind = type(value)
    if is_iterator(value):
        return True
    if str(kind.__module__).partition(".")[0] in ("builtins", "collections", "refcheck"):
        return False
    return not is_library(kind.__module__) or issubclass(kind, tuple | list | dict)


def is_iterator(value: Any) -> bool:
    """An iterator may have no end, so it is passed by reference and read only as it is used."""
    kind: type = type(value)
    return type_of(kind) is BY_TAG["iterator"] and kind is not Items


def substituted(value: Any, stand_in: Callable[[Any], object], *, data_too: bool = False) -> Any:
    """`value`, with each part replaced for which there is a stand-in.

    Without `data_too`, no array or list has one, so long lists of rows need not be visited.
    """
    visited = 0

    def visit(item: Any, depth: int) -> Any:
        nonlocal visited
        if type(item) in _SCALARS or (type(item) is np.ndarray and not data_too):
            return item
        if (visited := visited + 1) > MAX_ITEMS or depth > MAX_DEPTH:
            raise NotPlain(TOO_LARGE)
        if not data_too and type(item) is list and _is_grid(item):
            visited += len(item)
            return item
        return stand_in(item) or _rebuilt(item, lambda part: visit(part, depth + 1))

    return visit(value, 0)


def _is_grid(rows: list[Any]) -> bool:
    if set(map(type, rows)) != {list} or sum(map(len, rows)) > MAX_ITEMS:
        return False
    return set(map(type, itertools.chain.from_iterable(rows))) <= _SCALARS


def _rebuilt(item: Any, convert: Callable[[Any], Any]) -> Any:
    """A container with its items converted; the same one if none of them changes."""
    if not (old := _inner(item)):
        return item
    new = list(map(convert, old))
    if all(map(operator.is_, old, new)):
        return item
    if isinstance(item, dict):
        rebuilt = copy.copy(item)
        rebuilt.clear()
        for key, value in zip(new[len(item) :], new, strict=False):
            rebuilt[key] = value
        return rebuilt
    return getattr(item, "_make", type(item))(new)


def _inner(item: Any) -> list[Any]:
    """A container's items, or its values and then its keys, unless all are scalars."""
    if not issubclass(type(item), _CONTAINERS):
        return []
    items = [*item.values(), *item] if isinstance(item, dict) else item
    return [] if set(map(type, items)) <= _SCALARS else list(items)


def overwrite(original: Any, new: Any) -> None:
    if isinstance(original, np.ndarray):
        if original.flags.writeable:
            if original.shape != np.shape(new):
                # Only its shape may change: other arrays may share its memory.
                original.resize(original.reshape(np.shape(new)).shape, refcheck=False)
            original[...] = new
    elif isinstance(original, list | deque | bytearray):
        original.clear()
        original.extend(new)
    elif isinstance(original, dict | set):
        original.clear()
        original.update(new)
    elif type(original) is type(new):
        getattr(original, "__dict__", {}).update(getattr(new, "__dict__", {}))
    else:
        raise NotPlain("an argument that has changed its type")


@dataclass
class _Argument:
    value: Any
    encoded: Any
    parts: dict[Path, Any]


class SharedArguments:
    """One side's copies. `is_object` says what is passed by reference, and so has no copy."""

    def __init__(self, encode: Callable[[Any], Any], is_object: Callable[[Any], bool]) -> None:
        self._encode, self._is_object = encode, is_object
        self._arguments: dict[int, _Argument] = {}
        self._paths: dict[int, Path] = {}

    @property
    def has_any(self) -> bool:
        return bool(self._paths)

    def can_change(self, value: Any) -> bool:
        return type(value) is np.ndarray or next(self._parts(value, ()), None) is not None

    def add(self, number: int, value: Any) -> Any:
        """Returns the encoded value."""
        encoded = self._encode(value)
        self._arguments[number] = _Argument(value, encoded, dict(self._parts(value, (number,))))
        self._index()
        return encoded

    def stand_in(self, value: Any) -> StandIn | None:
        path = self._paths.get(id(value))
        return StandIn("shared", *path) if path else None

    def find(self, path: Path) -> Any:
        argument = self._arguments[path[0]]
        return argument.parts[path] if path[1:] else argument.value

    def changes(self) -> Any:
        """Every part of each argument that has changed, encoded; None if none has."""
        changed = [n for n, a in self._arguments.items() if self._encode(a.value) != a.encoded]
        if not changed:
            return None
        parts = [
            (path, _rebuilt(part, lambda inner: substituted(inner, self.stand_in, data_too=True)))
            for number in changed
            for path, part in self._arguments[number].parts.items()
        ]
        return changed, self._encode(parts)

    def apply(self, parts: list[tuple[Path, Any]]) -> None:
        for path, new in parts:
            overwrite(self.find(path), new)

    def refresh(self, numbers: list[int]) -> None:
        """Called once nothing encoded still refers to the old places of the parts."""
        for number in set(numbers):
            self.add(number, self._arguments[number].value)

    def held_elsewhere(self) -> tuple[int, ...]:
        return tuple(
            number
            for number, argument in self._arguments.items()
            # One reference is `value`, one is `getrefcount`'s, and one may be in `parts`.
            if sys.getrefcount(argument.value) > 2 + ((number,) in argument.parts)
        )

    def keep(self, numbers: tuple[int, ...]) -> None:
        kept = set(numbers)
        self._arguments = {n: each for n, each in self._arguments.items() if n in kept}
        self._index()

    def _index(self) -> None:
        self._paths = {
            id(part): path
            for number, argument in self._arguments.items()
            for path, part in [*argument.parts.items(), ((number,), argument.value)]
        }

    def _parts(self, value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
        if type(value) in _SCALARS or len(path) > MAX_DEPTH or self._is_object(value):
            return
        # In Python, the data that can change are those that cannot be hashed.
        if type(value).__hash__ is None:
            yield path, value
        for position, item in enumerate(_inner(value)):
            yield from self._parts(item, (*path, position))
