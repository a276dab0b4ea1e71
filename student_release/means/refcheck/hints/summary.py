"""A short stand-in for a value of any size."""

import hashlib
import zlib
from typing import Any, NamedTuple

import numpy as np

from ..comparing import cells
from ..comparing.numeric import for_digest
from ..comparing.table_differences import label
from ..values import plain
from ..values.forms import Table
from ..values.value_types import comparable

DIGITS = 24


class Summary(NamedTuple):
    # Rounding changes neither. The second is also the same for a table's rows in any order.
    digest: str
    unordered_digest: str
    # About how long the value is as text.
    size: int
    # All of it is plain data, and so went into the digest.
    is_whole: bool


def summarise(value: Any) -> Summary:
    form = comparable(value)
    if isinstance(form, Table) and not form.is_array and (summary := _of_table(form)):
        return summary
    digest, size, is_whole = hashlib.sha256(), 0, True
    pending = [plain.encode(value, binary=True)]
    while pending:
        match item := pending.pop():
            case {"array": [_, shape, _]}:
                numbers = plain.decode(item)
                data, length = (
                    f"{shape}".encode() + for_digest(numbers).tobytes(),
                    10 * numbers.size,
                )
            case dict():
                pending += item.values()
                is_whole &= "opaque" not in item
                data, length = ascii(list(item)).encode(), 10
            case list():
                pending += item
                data, length = b"[%d" % len(item), 2
            case float():
                data, length = for_digest(np.array(item)).tobytes(), 10
            case _:
                data = item if isinstance(item, bytes) else ascii(item).encode()
                length = len(data)
        digest.update(data)
        size += length
    text = digest.hexdigest()[:DIGITS]
    return Summary(text, text, size, is_whole)


def _of_table(table: Table) -> Summary | None:
    """As in a comparison, the order of columns, their types and the row numbers play no part."""
    rows, names = np.zeros(table.rows, np.uint64), []
    for field in table.fields:
        found = cells.read(field.column, _stable_hash)
        if found.nested.any():
            return None
        names.append("" if field.role == "series" or field.name is None else label(field.name))
        numbers = np.where(found.whole, found.numbers, for_digest(found.numbers * 1.0)).astype(
            float
        )
        keys = cells.mix(found.keys + np.uint64(_stable_hash(names[-1])))
        rows += cells.mix(keys ^ numbers.view(np.uint64))
    heading = ascii(sorted(names)).encode()
    ordered, unordered = (
        hashlib.sha256(heading + each.tobytes()).hexdigest()[:DIGITS]
        for each in (rows, np.sort(rows))
    )
    return Summary(ordered, unordered, 10 * table.rows * len(names), True)


def _stable_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
