"""Pairs the rows of two tables, in any order, when numbers need only be close.

Sorting both and comparing in order would fail right answers, since rounding can swap two rows. So
rows are split into groups that no match can cross, and what sorting leaves open within a group is
settled by bipartite matching.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..values.forms import Array, Column
from . import cells
from .differences import Tolerance

# Cells that bipartite matching may compare. Far fewer once the tables are known to differ.
MAX_WORK, MAX_WORK_TO_EXPLAIN = 10**8, 10**7
# A call into NumPy takes as long as comparing this many cells.
CALL_WORK = 1000
Differ = Callable[[Any, Any, Tolerance], object]


class ColumnPair:
    """A student's column and the expected one, end to end: a row is a place in that sequence."""

    def __init__(self, got: Column, wanted: Column, tolerance: Tolerance, differ: Differ) -> None:
        self.got, self.wanted, self.tolerance, self.differ = got, wanted, tolerance, differ
        first, second = cells.read(got), cells.read(wanted)
        keys = np.concatenate([first.keys, second.keys])
        self.nested = _without_stored_zeros(np.concatenate([first.nested, second.nested]))
        self.has_nested = bool(self.nested.any())
        self.numbers: Array | None = None
        if second.numbers.dtype.kind == "f":
            self.numbers = np.concatenate([first.numbers, second.numbers], dtype=float)
            self.whole = np.concatenate([first.whole, second.whole]) if second.whole.any() else None
        elif first.numbers.any() or second.numbers.any():
            for part, own in zip(np.split(keys, [len(got)]), (first, second), strict=True):
                part += integer_keys(own.numbers, tolerance)
        self.keys = _without_stored_zeros(keys)

    def same(self, got: Any, wanted: Any) -> Array:
        """For each pair of rows, whether their cells match. Rows are arrays or slices."""
        same: Array = self.keys[got] == self.keys[wanted]
        if self.numbers is not None:
            slack = self.tolerance.slack(self.numbers[wanted])
            if self.whole is not None:
                slack = np.where(self.whole[wanted], np.minimum(slack, 0.499), slack)
            same &= np.abs(self.numbers[got] - self.numbers[wanted]) <= slack
        if self.has_nested:
            open_ = np.flatnonzero(same & (self.nested[got] | self.nested[wanted]))
            got, wanted = (
                open_ + rows.start if isinstance(rows, slice) else rows[open_]
                for rows in (got, wanted)
            )
            same[open_] = self._same_in_full(got, wanted - len(self.got))
        return same

    def _same_in_full(self, got: Array, wanted: Array) -> Array:
        first = got if self.got.codes is None else self.got.codes[got]
        second = wanted if self.wanted.codes is None else self.wanted.codes[wanted]
        pairs = (first.astype(np.int64) << 32) + second
        _, examples, which = np.unique(pairs, return_index=True, return_inverse=True)
        inner = Tolerance(self.tolerance.rtol, self.tolerance.atol)
        found = [
            not self.differ(self.got.cell(got[i]), self.wanted.cell(wanted[i]), inner)
            for i in examples
        ]
        return np.asarray(np.array(found, bool)[which])

    def same_in_order(self) -> Array:
        return self.same(slice(0, len(self.got)), slice(len(self.got), None))


def _without_stored_zeros(array: Array) -> Array:
    """The same array, which takes no memory if it is all zeros."""
    return array if array.any() else np.broadcast_to(array.dtype.type(0), array.shape)


def integer_keys(numbers: Array, tolerance: Tolerance) -> Array:
    """Equal for equal integers, and for a float that is close to one."""
    if numbers.dtype.kind != "f":
        return cells.mix(numbers.astype(np.uint64))
    nearest = np.round(numbers)
    fits = (np.abs(numbers - nearest) <= tolerance.slack(nearest)) & (np.abs(nearest) < 2**63)
    integers = np.where(fits, nearest, 0).astype(np.int64).astype(np.uint64)
    return np.where(fits, cells.mix(integers), cells.mix(~numbers.view(np.uint64)))


def row_keys(pairs: list[ColumnPair], rows: Array) -> Array:
    keys = np.zeros(len(rows), np.uint64)
    for pair in pairs:
        if pair.keys.any():
            keys += pair.keys[rows]
            keys = cells.mix(keys)
    return keys


def _same(pairs: list[ColumnPair], got: Array, wanted: Array) -> Array:
    same = np.ones(len(got), bool)
    for pair in pairs:
        same &= pair.same(got, wanted)
    return same


def unmatched(pairs: list[ColumnPair], rows: Array) -> Array:
    """Those of `rows`, from either table, that are left when as many as possible are paired."""
    boundary, left = len(pairs[0].got), [rows[:0]]
    inexact = [pair for pair in pairs if pair.numbers is not None]
    rows, groups = rows.astype(np.int32), np.zeros(len(rows), np.int32)
    # A split by one column can allow more by another, so each has a second turn.
    turns: list[ColumnPair | None] = [*inexact, *inexact] if inexact else [None, None]
    for pair in turns:
        rows, groups = _regroup(pairs, rows, groups, pair)
        got, wanted, is_single = _pair_in_order(groups, rows < boundary)
        same = _same(pairs, rows[got], rows[wanted])
        partners = np.full(len(rows), -1, np.int32)
        partners[got[same]], partners[wanted[same]] = rows[wanted[same]], rows[got[same]]
        is_open = np.zeros(len(is_single), bool)
        is_open[groups[got[~same]]] = True
        remains = (is_open & ~is_single)[groups]
        left.append(rows[~remains & (partners < 0)])
        rows, groups, partners = rows[remains], groups[remains], partners[remains]
        if not len(rows):
            return np.sort(np.concatenate(left))
    differ = any(map(len, left)) or 2 * np.count_nonzero(rows < boundary) != len(rows)
    matcher = _Matcher(pairs, turns[-1], MAX_WORK_TO_EXPLAIN if differ else MAX_WORK)
    matcher.partners[rows] = partners
    for group in np.split(rows, np.flatnonzero(np.diff(groups)) + 1):
        if matcher.work > 0:
            matcher.complete(group[group < boundary], group[group >= boundary])
    return np.sort(np.concatenate([*left, rows[matcher.partners[rows] < 0]]))


def _regroup(
    pairs: list[ColumnPair], rows: Array, groups: Array, pair: ColumnPair | None
) -> tuple[Array, Array]:
    """Sorts the rows by group, key and number, and starts a new group at each gap."""
    if pair and pair.numbers is not None:
        order = np.argsort(pair.numbers[rows]).astype(np.int32)
        rows, groups = rows[order], groups[order]
    order, starts = _sort_by(cells.mix(row_keys(pairs, rows) + groups.astype(np.uint64)))
    rows = rows[order]
    if pair and pair.numbers is not None:
        numbers = pair.numbers[rows]
        gaps, slack = np.diff(numbers), pair.tolerance.slack(numbers)
        starts[1:] |= (gaps > slack[1:]) & (gaps > slack[:-1])
    return rows, np.cumsum(starts, dtype=np.int32)


def _sort_by(keys: Array) -> tuple[Array, Array]:
    """A stable order for the keys, which it overwrites, and where in that order the key changes.

    One plain sort does it, with each key's place in its low bits. Keys that then collide only make
    a group larger than it need be.
    """
    bits = len(keys).bit_length()
    places = np.uint64((1 << bits) - 1)
    keys &= ~places
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    order, starts = (keys & places).astype(np.int32), np.zeros(len(keys), bool)
    keys >>= bits
    starts[1:] = keys[1:] != keys[:-1]
    return order, starts


def _pair_in_order(groups: Array, is_got: Array) -> tuple[Array, Array, Array]:
    """The places of each group's first row from either side, its second, and so on.

    Also says which groups have just one of each.
    """
    sides = [np.flatnonzero(side).astype(np.int32) for side in (is_got, ~is_got)]
    total = groups[-1] + 1 if len(groups) else 0
    counts = [np.bincount(groups[side], minlength=total) for side in sides]
    paired = []
    for side, own, other in zip(sides, counts, counts[::-1], strict=True):
        ends = np.cumsum(own) - own + other
        paired.append(side[np.arange(len(side)) < ends[groups[side]]])
    return paired[0], paired[1], (counts[0] == 1) & (counts[1] == 1)


class _Matcher:
    """Bipartite matching by augmenting paths."""

    def __init__(self, pairs: list[ColumnPair], sorted_by: ColumnPair | None, work: int) -> None:
        self.pairs, self.sorted_by, self.work = pairs, sorted_by or pairs[0], work
        self.partners = np.full(len(pairs[0].keys), -1)
        # For a student's row, the row that reached it, and in which search.
        self.reached_from, self.search = self.partners.copy(), self.partners.copy()

    def complete(self, got: Array, wanted: Array) -> None:
        numbers = self.sorted_by.numbers
        sorted_numbers = None if numbers is None else numbers[got]
        for start in wanted[self.partners[wanted] < 0]:
            queue = [start]
            for row in queue:
                if self.work <= 0:
                    return
                near = got
                if numbers is not None and sorted_numbers is not None:
                    slack = 1.001 * self.sorted_by.tolerance.slack(numbers[row])
                    low = sorted_numbers.searchsorted(numbers[row] - slack, "left")
                    near = got[low : sorted_numbers.searchsorted(numbers[row] + slack, "right")]
                if self._extend(start, row, near, queue):
                    break

    def _extend(self, start: int, row: int, near: Array, queue: list[int]) -> bool:
        """Whether the search from `start` ends at a free neighbour of `row`."""
        weight = sum(100 if pair.has_nested else 1 for pair in self.pairs)
        self.work -= CALL_WORK * len(self.pairs) + len(near) * weight
        near = near[self.search[near] != start]
        near = near[_same(self.pairs, near, np.full(len(near), row))]
        self.search[near], self.reached_from[near] = start, row
        free = near[self.partners[near] < 0]
        if not len(free):
            queue += self.partners[near].tolist()
            return False
        end = free[0]
        while end >= 0:
            row = self.reached_from[end]
            self.partners[end] = row
            self.partners[row], end = end, self.partners[row]
        return True
