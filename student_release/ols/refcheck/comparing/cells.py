"""A column's cells as hashes and numbers, so that millions can be compared at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..values import arrays, times
from ..values.forms import Array, Column, Scalar
from ..values.value_types import comparable

Hash = Callable[[str], int]
MASK = (1 << 64) - 1
NUMBER, MISSING, INFINITY, MINUS_INFINITY, DURATION = range(5)
# Of a cell that holds a list, this many items help to find its row. All are then compared.
LEADING_ITEMS = 20


@dataclass(frozen=True)
class Cells:
    """Cells match only if their keys are equal and their numbers close."""

    keys: Array
    # Integers if every number is one. Zero where a cell has no finite number.
    numbers: Array
    # Integers among floats, which are wrong when off by one however large they are.
    whole: Array
    # Cells that the key and number describe only in part.
    nested: Array


def mix(keys: Array) -> Array:
    """Spreads each bit over all 64, as SplitMix64 does."""
    keys = keys ^ (keys >> 30)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> 27
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> 31
    return np.asarray(keys)


def _moment_key(seconds: Any, nanoseconds: Any, offset: Any) -> Any:
    """For Python's integers and for arrays of unsigned ones alike."""
    key = seconds * 0x9E3779B97F4A7C15 + nanoseconds * 0xC2B2AE3D27D4EB4F
    return (key + offset * 0x165667B19E3779F9 + 0x27D4EB2F165667C5) & MASK


def read(column: Column, hash_text: Hash = hash) -> Cells:
    values, codes = np.asarray(column.values), column.codes
    count = len(values)
    keys, numbers = np.zeros(count, np.uint64), np.zeros(count, np.int8)
    whole = nested = np.zeros(count, bool)
    if values.dtype.kind in "biu":
        numbers, whole = values, ~whole
    elif values.dtype.kind in "fm":
        is_duration = values.dtype.kind == "m"
        numbers = times.seconds_of(values) if is_duration else values.astype(float, copy=False)
        keys += np.uint64(DURATION if is_duration else NUMBER)
        if not (finite := np.isfinite(numbers)).all():
            keys[numbers == np.inf], keys[numbers == -np.inf] = INFINITY, MINUS_INFINITY
            keys[np.isnan(numbers)] = MISSING
            numbers = np.where(finite, numbers, 0.0)
    elif values.dtype.kind == "M":
        offsets = np.full(count, times.NO_ZONE) if column.offsets is None else column.offsets
        keys = _moment_key(*(part.astype(np.uint64) for part in (*times.split(values), offsets)))
        keys[np.isnat(values)] = MISSING
    else:
        keys, numbers, whole, nested = _read_objects(values.astype(object, copy=False), hash_text)
    if codes is None:
        return Cells(keys, numbers, whole, nested)
    ends: Any = zip((keys, numbers, whole, nested), (MISSING, 0, 0, 0), strict=True)
    return Cells(*(np.append(part, part.dtype.type(end))[codes] for part, end in ends))


def _read_objects(cells: Array, hash_text: Hash) -> tuple[Array, ...]:
    others: list[Any] = []
    texts, codes = cells.tolist(), None
    if hash_text is not hash or set(map(type, texts)) != {str}:
        texts, others, codes = arrays.factorize(cells)
    described = [_describe(cell, hash_text, 2) for cell in others]
    keys = np.fromiter(map(hash_text, texts), np.int64, len(texts)).view(np.uint64)
    found = [number for _, number, _ in described]
    whole = [type(number) is int for number in found]
    columns = [
        np.array([key for key, _, _ in described], np.uint64),
        np.array(found, np.int64 if all(whole) else float),
        np.array(whole, bool),
        np.array([nested for _, _, nested in described], bool),
    ]
    starts = [keys, *(np.zeros(len(texts), part.dtype) for part in columns[1:])]
    joined = (np.concatenate(pair) for pair in zip(starts, columns, strict=True))
    return tuple(part if codes is None else part[codes] for part in joined)


def _describe(cell: Any, hash_text: Hash, levels: int) -> tuple[int, int | float, bool]:
    """The key, the number, and whether they leave something out."""
    form = comparable(cell)
    if isinstance(form, str):
        return hash_text(form) & MASK, 0, False
    if form is None:
        return MISSING, 0, False
    if isinstance(form, int) and abs(form) < 2**63:
        return NUMBER, int(form), abs(form) > 2**53
    if isinstance(form, int | float | complex | Fraction):
        number = as_float(form.real)
        if math.isfinite(number):
            return NUMBER, number, not isinstance(form, float)
        key = MISSING if math.isnan(number) else INFINITY if number > 0 else MINUS_INFINITY
        return key, 0, not isinstance(form, float)
    if isinstance(form, bytes):
        return hash_text(f"\0bytes {form.hex()}") & MASK, 0, False
    name: Any = type(form).__name__
    items: Any = ()
    if isinstance(form, Scalar):
        if form.noun == times.DATE:
            return _moment_key(*form.key), 0, False
        if form.noun == times.DURATION:
            return DURATION, form.parts[0], False
        name, items = (form.noun, form.key), form.parts
    elif isinstance(form, list | tuple | np.ndarray):
        name, items = len(form), form[:LEADING_ITEMS]
    elif isinstance(form, set | dict):
        name, items = "set" if isinstance(form, set) else "dict", form
    key, terms = hash_text(f"\0{name}"), []
    # A weighted mean of sizes is within the tolerance whenever each number is.
    for place, item in enumerate(items if levels else ()):
        weight = 1 if isinstance(form, set | dict) else 2 * place + 1
        inner, number, _ = _describe(item, hash_text, levels - 1)
        key += inner * weight
        terms.append(abs(number) * (weight**0.5 / (2 * len(items)) ** 1.5))
    is_complete = isinstance(form, Scalar) and not form.parts
    return key & MASK, math.fsum(terms) if terms else 0, not is_complete


def as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
