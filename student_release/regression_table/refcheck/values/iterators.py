"""Generators and other iterators, which can be read only once and may never end."""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

from .forms import NotPlain

MAX_LENGTH = 100_000
MAX_BYTES = 32 << 20
# What each iterator gave, by its id, so that a second check sees the same as the first.
_read: dict[int, tuple[Iterator[Any], list[Any] | Exception]] = {}


class Items(Iterator[Any]):
    """A decoded iterator. Checks read it without using it up."""

    def __init__(self, items: list[Any]) -> None:
        self.items, self.position = items, 0

    def __next__(self) -> Any:
        if self.position == len(self.items):
            raise StopIteration
        self.position += 1
        return self.items[self.position - 1]


def items_of(iterator: Iterator[Any]) -> list[Any]:
    if isinstance(iterator, Items):
        return iterator.items[iterator.position :]
    if id(iterator) not in _read:
        # Most iterators take no weak reference. These have none but ours and the argument.
        for key in [key for key, entry in _read.items() if sys.getrefcount(entry[0]) <= 2]:
            del _read[key]
        try:
            _read[id(iterator)] = iterator, _read_all(iterator)
        except Exception as error:
            _read[id(iterator)] = iterator, error
    found = _read[id(iterator)][1]
    if isinstance(found, Exception):
        raise found
    return found


def _read_all(iterator: Iterator[Any]) -> list[Any]:
    items, size = [], 0
    for item in itertools.islice(iterator, MAX_LENGTH + 1):
        items.append(item)
        size += sys.getsizeof(item)
        if len(items) > MAX_LENGTH or size > MAX_BYTES:
            items.clear()
            raise NotPlain("an iterator that is endless or too long to check")
    return items
