"""NumPy arrays as data. Each function tells `spend` the items and bytes that it is about to use."""

import base64
import datetime
import functools
import math
import re
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .forms import Array, NotPlain

Spend = Callable[[int, int], None]
# Version 1 knew only these dtypes, by these letters.
LETTERS = {"b": "|b1", "i": "<i8", "u": "<u8", "f": "<f8", "c": "<c16"}
DTYPE = re.compile(r"[<>|]([biufcSU]\d{1,8}|[Mm]8(\[\d{0,4}([YMWDhm]|[mun]?s)\])?)")
# Records list this many numbers as they are, and hold more compressed.
MAX_LISTED = 2000
# What Python spends on a string besides its characters.
STRING_BYTES = 40
SEPARATORS = "\0\x1e\x1f\U0010fffd"


def pack(data: bytes, binary: bool) -> Any:
    return data if binary else {"zlib": base64.b64encode(zlib.compress(data, 1)).decode()}


def unpack(packed: Any, limit: int) -> bytes:
    if isinstance(packed, bytes):
        return packed
    return zlib.decompressobj().decompress(base64.b64decode(packed["zlib"]), limit + 1)


@functools.lru_cache(64)
def _name_of(dtype: np.dtype[Any]) -> str:
    if not DTYPE.fullmatch(dtype.str):
        raise NotPlain(f"an array of {dtype}, which cannot be checked")
    return dtype.kind if LETTERS.get(dtype.kind) == dtype.str else dtype.str


@functools.lru_cache(64)
def _dtype_of(name: str) -> np.dtype[Any]:
    if not DTYPE.fullmatch(name := LETTERS.get(name, name)):
        raise NotPlain("a malformed dtype")
    return np.dtype(name)


def encode_array(array: Array, binary: bool, spend: Spend) -> list[Any]:
    dtype = array.dtype
    spend(0, _size(array.shape, dtype))
    name = _name_of(dtype)
    data: Any
    if binary or dtype.kind not in LETTERS or array.size > MAX_LISTED or dtype.char in "gG":
        data = pack(array.tobytes(), binary)
    elif dtype.kind == "c" or not np.isfinite(array).all():
        data = [repr(number) for number in array.ravel().tolist()]
    else:
        data = array.ravel().tolist()
    return [name, list(array.shape), data]


def decode_array(name: str, shape: list[int], data: Any, spend: Spend) -> Array:
    dtype = _dtype_of(name)
    if len(shape) > 64 or not set(map(type, shape)) <= {int} or min(shape, default=0) < 0:
        raise NotPlain("a malformed shape")
    spend(0, size := _size(shape, dtype))
    if not isinstance(data, list):
        array = np.frombuffer(unpack(data, size), dtype).reshape(shape).copy()
        if dtype.kind == "U" and array.size:
            # Python would make a broken string of a code past the last character.
            codes = array.reshape(-1).view(f"{dtype.str[0]}u4")
            np.minimum(codes, 0x10FFFF, out=codes)
        return array
    if data and isinstance(data[0], str):
        data = [(complex if dtype.kind == "c" else float)(cell) for cell in data]
    return np.fromiter(data, dtype, math.prod(shape)).reshape(shape)


def _size(shape: Any, dtype: np.dtype[Any]) -> int:
    # An empty array can still claim billions of rows, and narrow numbers are widened in use.
    return math.prod(filter(None, shape)) * max(dtype.itemsize, 4)


def _is_shared(cell: object) -> bool:
    """Only small, unchangeable things are listed once for many cells."""
    kind = type(cell)
    is_missing = kind.__name__ in ("NoneType", "NAType", "NaTType")
    return is_missing or kind in (bool, datetime.date) or (kind is float and cell != cell)


def factorize(cells: Array) -> tuple[list[str], list[Any], Array]:
    """The texts and the other objects in a flat array, and each cell's place among them all."""
    items = cells.tolist()
    if set(map(type, items)) <= {str}:
        is_text = np.ones(len(items), bool)
    else:
        is_text = np.fromiter(map(str.__instancecheck__, items), bool, len(items))
        items = cells[is_text].tolist()
    codes = np.empty(len(cells), np.uint32)
    sample = items[:: len(items) // 5000 + 1]
    if len(set(sample)) == len(sample):
        # Looking for repeats would take longer than sending them.
        texts, codes[is_text] = items, np.arange(len(items))
    else:
        texts = list(dict.fromkeys(items))
        places = dict(zip(texts, range(len(texts)), strict=True))
        codes[is_text] = np.fromiter(map(places.__getitem__, items), np.uint32, len(items))
    shared: dict[object, int] = {}
    others: list[Any] = []
    found = []
    for cell in cells[~is_text].tolist():
        place = len(others)
        if _is_shared(cell):
            place = shared.setdefault(cell if type(cell) is not float else "nan", place)
        if place == len(others):
            others.append(cell)
        found.append(len(texts) + place)
    codes[~is_text] = found
    return texts, others, codes


def encode_objects(
    array: Array, binary: bool, spend: Spend, visit: Callable[[Any], Any]
) -> list[Any]:
    spend(0, _size(array.shape, np.dtype(np.uint32)))
    texts, others, codes = factorize(array.ravel())
    _spend_on_texts(texts, len(others), codes, spend)
    spend(0, STRING_BYTES * len(texts))
    whole = "".join(texts)
    separator = next((each for each in SEPARATORS if each not in whole), None)
    if separator is None:
        raise NotPlain("text that holds too many kinds of control character to check")
    joined = separator.join([*texts, ""]).encode(errors="surrogatepass")
    codes = codes.astype(np.min_scalar_type(len(texts) + len(others))).reshape(array.shape)
    return [separator, pack(joined, binary), visit(others), encode_array(codes, binary, spend)]


def decode_objects(
    separator: str, joined: bytes, others: list[Any], codes: Array, spend: Spend
) -> Array:
    spend(0, 4 * codes.size + STRING_BYTES * joined.count(separator.encode()))
    texts = joined.decode(errors="surrogatepass").split(separator)[:-1]
    if codes.dtype.kind != "u" or (codes.size and codes.max() >= len(texts) + len(others)):
        raise NotPlain("a malformed array")
    uses = _spend_on_texts(texts, len(others), codes.ravel(), spend)
    if not all(_is_shared(others[i]) for i in np.flatnonzero(uses[len(texts) :] > 1)):
        raise NotPlain("a malformed array")
    cells = np.fromiter([*texts, *others], object, len(texts) + len(others))
    return cells[codes.ravel()].reshape(codes.shape)


def _spend_on_texts(texts: list[str], others: int, codes: Array, spend: Spend) -> Array:
    """Text counts each time it is used, since a library may copy it. Returns how often that is."""
    uses = np.bincount(codes, minlength=len(texts) + others)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    spend(0, int(lengths @ np.maximum(uses[: len(texts)], 1)))
    return uses
