"""Says how a value differs from the expected one."""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .plain import Opaque

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 1e-9

    def close(self, actual: Any, expected: Any) -> bool:
        with np.errstate(all="ignore"):
            return bool(np.allclose(actual, expected, self.rtol, self.atol, equal_nan=True))


@dataclass(frozen=True)
class Difference:
    """`general` holds nothing of either value, so a hidden case may show it."""

    general: str
    detail: str = ""


RETURNED_NONE = Difference("The result is None. Is a `return` missing?")
WRONG_VALUE = Difference("The result has the wrong value.")


def difference(actual: Any, expected: Any, tolerance: Tolerance) -> Difference | None:
    if actual is None and expected is not None:
        return RETURNED_NONE
    wanted = None if isinstance(expected, tuple) else _numbers(expected)
    if wanted is not None:
        got = _numbers(actual)
        if got is None:
            return _wrong_kind(actual, expected)
        return _numeric_difference(got, wanted, tolerance)
    if isinstance(expected, tuple | list):
        if isinstance(actual, np.ndarray) and actual.ndim:
            actual = list(actual) if len(actual) == len(expected) else actual
        if not isinstance(actual, tuple | list) or len(actual) != len(expected):
            return _wrong_kind(actual, expected)
        parts = {f"item {i}": pair for i, pair in enumerate(zip(actual, expected, strict=True))}
    elif isinstance(expected, dict):
        if not isinstance(actual, dict):
            return _wrong_kind(actual, expected)
        if actual.keys() != expected.keys():
            detail = f"The keys should be {show(list(expected))}, not {show(list(actual))}."
            return Difference("The result has the wrong keys.", detail)
        parts = {f"entry {key!r}": (actual[key], expected[key]) for key in expected}
    elif type(actual) is not type(expected):
        return _wrong_kind(actual, expected)
    else:
        # Only a recorded mistake can be opaque. Any opaque value matches it, whatever its class.
        return None if isinstance(expected, Opaque) or actual == expected else WRONG_VALUE
    for place, (got_part, wanted_part) in parts.items():
        if found := difference(got_part, wanted_part, tolerance):
            return Difference(found.general, f"In {place}: {found.detail or found.general}")
    return None


def _numbers(value: Any) -> Array | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biufc" else None


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a number"
    if isinstance(value, tuple | list | dict | set):
        return f"a {type(value).__name__} of {len(value)} items"
    if isinstance(value, int | float | complex | np.number):
        return "a number"
    return "text" if isinstance(value, str) else repr(value)


def _wrong_kind(actual: Any, expected: Any) -> Difference:
    if _kind(actual) == _kind(expected):
        return WRONG_VALUE
    detail = f"The result should be {_kind(expected)}, not {_kind(actual)}."
    return Difference("The result is the wrong kind of value.", detail)


def _numeric_difference(got: Array, wanted: Array, tolerance: Tolerance) -> Difference | None:
    if got.shape != wanted.shape:
        detail = f"The result has the wrong shape: it should be {_kind(wanted)}, not {_kind(got)}."
        return Difference("The result has the wrong shape.", detail)
    if wanted.dtype.kind not in "biu":
        same = tolerance.close(got, wanted)
    elif got.dtype.kind in "biu":
        # A count that is off by one is wrong however large it is.
        same = np.array_equal(got, wanted)
    else:
        same = tolerance.close(got, wanted) and np.array_equal(np.round(got), wanted)
    if same:
        return None
    if (np.isfinite(wanted) & ~np.isfinite(got)).any():
        return Difference("The result holds NaN or infinity. Is something divided by zero?")
    with np.errstate(all="ignore"):
        return _pattern(got.ravel() * 1.0, wanted.ravel() * 1.0, tolerance) or WRONG_VALUE


def _pattern(got: Array, wanted: Array, tolerance: Tolerance) -> Difference | None:
    largest = int(np.argmax(np.abs(wanted)))
    factor = got[largest] / wanted[largest]
    stands_out = np.isfinite(factor) and factor != 0 and abs(factor - 1) > 1e-5
    if stands_out and tolerance.close(got / factor, wanted):
        # Any number is a multiple of any other, so for a single one the factor must be round.
        size = max(abs(factor), 1 / abs(factor))
        is_round = size <= 1000 and abs(size - round(size)) < 1e-6
        if is_round or len(np.unique(wanted[wanted != 0])) > 1:
            general = "The result is off by a constant factor"
            return Difference(f"{general}.", f"{general}: it is {factor:.6g} times the right one.")
    if np.abs(got - wanted).max() < 1e-3 * np.abs(wanted[largest]):
        return Difference("The result is close, but not close enough. Is something rounded?")
    offset = got[0] - wanted[0]
    if len(np.unique(wanted)) > 2 and tolerance.close(got - offset, wanted):
        general = "Every value is off by the same amount"
        return Difference(f"{general}.", f"{general}, {offset:+.6g}.")
    return None


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 12
        self.maxlevel, self.maxstring, self.maxother = 3, 200, 200

    def repr_ndarray(self, array: Array, level: int) -> str:
        if array.ndim > 3 or not array.size:
            return _kind(array)
        # Students' own print options would otherwise hide the digits that differ.
        return np.array2string(
            array, 88, 8, False, ", ", threshold=60, edgeitems=3, floatmode="maxprec"
        )

    def repr_int(self, x: int, level: int) -> str:
        return super().repr_int(x, level) if x.bit_length() < 4000 else "a very large integer"


show = _Brief().repr


def rounded(value: Any) -> Any:
    """Equal for outputs that differ only by rounding, or by being a list and not an array."""
    if isinstance(value, dict):
        return [(rounded(key), rounded(item)) for key, item in value.items()]
    if isinstance(value, list) and all(isinstance(item, float) for item in value):
        value = np.array(value)
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    if isinstance(value, np.ndarray | float):
        array = np.asarray(value)
        numbers = np.round(array.ravel()[:200] * 1.0, 9) + 0.0
        return array.shape, [f"{number:.5g}" for number in numbers]
    return hex(value) if isinstance(value, int) else value
