"""Refuses a message with so many items that unpacking it would take gigabytes.

An item can be one byte in msgpack and a hundred in Python, and msgspec has no limit of its own.
"""

from refcheck.values import plain

# A value takes up to three for each item that `plain` allows, and a reply holds more than a value.
MAX_ITEMS = 5 * plain.MAX_ITEMS

# From the msgpack specification, by an item's first byte: how many more bytes it has, and for text
# and the like, how many of those give the length of what follows. The items of a list or a map
# simply come next.
_MORE = [0] * 0xA0 + [*range(32)]
_MORE += [0, 0, 0, 0, 1, 2, 4, 2, 3, 5, 4, 8, 1, 2, 4, 8]
_MORE += [1, 2, 4, 8, 2, 3, 5, 9, 17, 1, 2, 4, 2, 4, 2, 4] + [0] * 32
_LENGTH_BYTES = {0xC4: 1, 0xC5: 2, 0xC6: 4, 0xC7: 1, 0xC8: 2, 0xC9: 4, 0xD9: 1, 0xDA: 2, 0xDB: 4}


def within_item_limit(data: bytes) -> bytes:
    """Returns the msgpack `data`, or raises ValueError."""
    place, end = 0, len(data)
    for remaining in range(MAX_ITEMS, -1, -1):
        # No item is shorter than a byte.
        if end - place <= remaining:
            return data
        first = data[place]
        if first in _LENGTH_BYTES:
            place += int.from_bytes(data[place + 1 : place + 1 + _LENGTH_BYTES[first]])
        place += 1 + _MORE[first]
    raise ValueError("a message with too many items")
