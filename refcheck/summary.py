"""A short stand-in for a value of any size."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from . import plain


class Summary(NamedTuple):
    # Rounding does not change it.
    digest: str
    # About how long the value is as text.
    size: int
    # All of it is plain data, and so went into the digest.
    is_whole: bool


def summarise(value: Any) -> Summary:
    digest, size, is_whole = hashlib.sha256(), 0, True
    pending = [plain.encode(value, binary=True)]
    while pending:
        match item := pending.pop():
            case {"array": [_, shape, _]}:
                numbers = plain.decode(item)
                data, length = f"{shape}".encode() + _rounded(numbers), 10 * numbers.size
            case dict():
                pending += item.values()
                is_whole &= "opaque" not in item
                data, length = ascii(list(item)).encode(), 10
            case list():
                pending += item
                data, length = b"[%d" % len(item), 2
            case float():
                data, length = _rounded(np.array(item)), 10
            case _:
                data = item if isinstance(item, bytes) else ascii(item).encode()
                length = len(data)
        digest.update(data)
        size += length
    return Summary(digest.hexdigest()[:24], size, is_whole)


def _rounded(numbers: np.ndarray[Any, Any]) -> bytes:
    if numbers.dtype.kind not in "fc":
        return numbers.tobytes()
    with np.errstate(all="ignore"):
        single = (np.round(numbers, 9) + 0.0).astype(
            np.complex64 if numbers.dtype.kind == "c" else "<f4"
        )
    return np.where(np.isnan(single), np.nan, single).tobytes()
