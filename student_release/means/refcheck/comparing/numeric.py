"""Compares numbers of one shape, and names the pattern in their errors if there is one."""

import numpy as np

from ..values.forms import Array
from .differences import OUT_OF_ORDER, WRONG_VALUE, Difference, Tolerance

HOLDS_NAN = Difference(
    "The result holds NaN. That can come from a missing value, from zero divided by zero, or from "
    "the root or logarithm of a negative number."
)
HOLDS_INFINITY = Difference(
    "The result holds infinity. That can come from a division by zero, the logarithm of zero, or "
    "a number that grew too large."
)


def numeric_difference(got: Array, wanted: Array, tolerance: Tolerance) -> Difference | None:
    # Narrow dtypes would overflow, or round the tolerance away.
    got, wanted = (
        each.astype(np.result_type(each, float), copy=False) if each.dtype.kind in "fc" else each
        for each in (got, wanted)
    )
    if _same(got, wanted, tolerance):
        return None
    if got.size > 1 and _same(np.sort(got, None), np.sort(wanted, None), tolerance):
        return OUT_OF_ORDER
    if (lost := np.isfinite(wanted) & ~np.isfinite(got)).any():
        return HOLDS_NAN if np.isnan(got[lost]).any() else HOLDS_INFINITY
    return _pattern(got.ravel() * 1.0, wanted.ravel() * 1.0, tolerance) or WRONG_VALUE


def _same(got: Array, wanted: Array, tolerance: Tolerance) -> bool:
    if wanted.dtype.kind not in "biu":
        return tolerance.close(got, wanted)
    if got.dtype.kind in "biu":
        # A count that is off by one is wrong however large it is.
        return np.array_equal(got, wanted)
    return tolerance.close(got, wanted) and np.array_equal(np.round(got), wanted)


def _pattern(got: Array, wanted: Array, tolerance: Tolerance) -> Difference | None:
    largest = int(np.argmax(np.abs(wanted)))
    factor = got[largest] / wanted[largest]
    stands_out = np.isfinite(factor) and factor != 0 and abs(factor - 1) > 1e-5
    if stands_out and tolerance.close(got / factor, wanted):
        # Any number is a multiple of any other, and short ones are often round multiples. So a
        # single number needs a round factor, and three digits or more that bear it out.
        size = max(abs(factor), 1 / abs(factor))
        is_round = size <= 1000 and abs(size - round(size)) < 1e-6
        is_long = not any(_is_short(each) for each in (wanted[largest], got[largest]))
        if (is_round and is_long) or len(np.unique(wanted[wanted != 0])) > 1:
            general = "The result is off by a constant factor"
            return Difference(f"{general}.", f"{general}: it is {factor:.6g} times the right one.")
    if np.abs(got - wanted).max() < 1e-3 * np.abs(wanted[largest]):
        return Difference("The result is close, but not close enough. Is something rounded?")
    offset = got[0] - wanted[0]
    if len(np.unique(wanted)) > 2 and tolerance.close(got - offset, wanted):
        general = "Every value of the result is off by the same amount"
        return Difference(f"{general}.", f"{general}, {offset:+.6g}.")
    return None


def _is_short(number: complex) -> bool:
    return float(f"{abs(number):.2g}") == float(f"{abs(number):.9g}")


def for_digest(numbers: Array) -> Array:
    """With few enough digits that rounding seldom changes one."""
    if numbers.dtype.kind not in "fc":
        return numbers
    with np.errstate(all="ignore"):
        single = (np.round(numbers, 9) + 0.0).astype("<c8" if numbers.dtype.kind == "c" else "<f4")
    return np.where(np.isnan(single), np.nan, single)
