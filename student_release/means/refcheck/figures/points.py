"""Matches marks that are rows of numbers, in any order, and compares how colours group them."""

import numpy as np

from ..comparing.differences import Tolerance
from ..values.forms import Array
from .axes import closest

# No palette has more. Beyond this, colours stand for amounts rather than groups.
MOST_GROUPS = 20
# Marks that crowd together are compared at most this many times, besides 20 times each.
_MOST_COMPARISONS = 2_000_000


def find(rows: Array, among: Array, tolerance: Tolerance) -> Array:
    """For each row, the index of one in `among` that is close to it, or -1."""
    found = np.full(len(rows), -1)
    if not len(among):
        return found
    # Complex numbers sort by their real part and then by their imaginary one.
    keys = among[:, 0] + 1j * among[:, 1]
    order = np.argsort(keys, kind="stable")
    keys, among = keys[order], among[order]
    first = keys.real[closest(keys.real, rows[:, 0])]
    starts = np.searchsorted(keys, first + 1j * rows[:, 1])
    left = np.arange(len(rows))
    offset, allowed = 0, _MOST_COMPARISONS + 20 * len(rows)
    while len(left) and allowed > 0:
        allowed -= 2 * len(left) + 1000
        may_follow = np.zeros(len(left), bool)
        for tried in (starts[left] + offset, starts[left] - offset - 1):
            inside = (tried >= 0) & (tried < len(among))
            tried = tried.clip(0, len(among) - 1)
            close = tolerance.each_close(rows[left], among[tried])
            hit = close.all(axis=1) & (found[left] < 0)
            found[left[hit]] = order[tried[hit]]
            may_follow |= inside & close[:, 0]
        left, offset = left[may_follow & (found[left] < 0)], offset + 1
    return found


def same_groups(places: Array, shades: Array, wanted_places: Array, wanted: Array) -> bool:
    """Whether colours divide the marks alike. `places` are equal for marks that coincide."""
    if len(np.unique(shades)) != len(np.unique(wanted)):
        return False
    return _groups(places, shades) == _groups(wanted_places, wanted)


def _groups(places: Array, shades: Array) -> set[bytes]:
    order = np.argsort(shades)
    parts = np.split(places[order], np.flatnonzero(np.diff(shades[order])) + 1)
    return {np.unique(part).tobytes() for part in parts}


def are_grouped(positions: Array, shades: Array) -> bool:
    """Whether there are several colours, and they do more than repeat the positions."""
    counts = {len(np.unique(each)) for each in (positions, shades, positions + 1j * shades)}
    return len(np.unique(shades)) > 1 and len(counts) > 1


def rises_with(places: Array, amounts: Array, wanted_places: Array, wanted: Array) -> bool:
    """Whether the marks' amounts are in the order of the solution's, on whatever scale."""
    # Of marks that coincide, the largest.
    size = int(wanted_places.max()) + 1
    got, right = np.full(size, -np.inf), np.full(size, -np.inf)
    np.maximum.at(got, places, amounts)
    np.maximum.at(right, wanted_places, wanted)
    got, right = got[np.isfinite(right)], right[np.isfinite(right)]
    got = got[np.lexsort((got, right))]
    # A colour map has only so many steps, so some neighbours merge.
    is_varied = len(np.unique(got)) > min(len(np.unique(right)), MOST_GROUPS) / 2
    return is_varied and bool((np.diff(got) >= 0).all())
