"""Compares lines by the paths that they take, however they are divided into pieces."""

from functools import cached_property

import numpy as np

from ..comparing.differences import Tolerance
from ..values.forms import Array

# A straight line has no ends of its own, so it counts when this share of it is drawn.
MIN_COVERAGE = 0.5
# The work that one panel may cost, in vertices. Each comparison of two lines counts as 2,000.
_MOST_WORK = 40_000_000


class TooManyLines(Exception):
    pass


def is_level_or_upright(line: Array) -> bool:
    """Whether each stretch of the line between its gaps is."""
    steps = np.diff(line, axis=0)
    moves = np.nan_to_num(steps) != 0
    stretch = np.cumsum(np.isnan(steps).any(axis=1))
    return not np.intersect1d(stretch[moves[:, 0]], stretch[moves[:, 1]]).size


class Line:
    def __init__(self, drawn: Array, tolerance: Tolerance) -> None:
        self.drawn, self.tolerance = drawn, tolerance
        self.vertices = drawn[np.isfinite(drawn).all(axis=1)]

    @cached_property
    def axis(self) -> int:
        """The axis that it runs along: x, unless it is upright."""
        return int(np.ptp(self.vertices[:, 0]) == 0)

    @cached_property
    def ordered(self) -> tuple[Array, Array]:
        """Its coordinates along its axis, in rising order, and those across it."""
        along, across = self.vertices[:, self.axis], self.vertices[:, 1 - self.axis]
        step = 1 if along[0] <= along[-1] else -1
        order = np.argsort(along[::step], kind="stable")
        return along[::step][order], across[::step][order]

    @cached_property
    def is_straight(self) -> bool:
        along, across = self.ordered
        return self.tolerance.close(across, np.interp(along, along[[0, -1]], across[[0, -1]]))

    @cached_property
    def turns_back(self) -> bool:
        steps = np.diff(self.vertices[:, self.axis])
        return bool((steps > 0).any() and (steps < 0).any()) and not self.is_straight

    def passes_through(self, points: Array) -> Array:
        along, across = points[:, self.axis], points[:, 1 - self.axis]
        (low, high), tolerance = self.ordered[0][[0, -1]], self.tolerance
        slack = tolerance.slack(high - low)
        on_it = tolerance.each_close(across, np.interp(along, *self.ordered))
        return np.asarray(on_it & (low - slack <= along) & (along <= high + slack))

    def equals(self, other: "Line") -> bool:
        return self.vertices.shape == other.vertices.shape and any(
            self.tolerance.close(self.vertices[::step], other.vertices) for step in (1, -1)
        )

    def stretch_along(self, wanted: "Line", lenient: bool = False) -> tuple[float, float] | None:
        """The part of `wanted` that this line runs along. Only a straight one may be prolonged."""
        if self.axis != wanted.axis or (not lenient and (self.turns_back or wanted.turns_back)):
            return None
        own, other = self.ordered, wanted.ordered
        low, high = max(own[0][0], other[0][0]), min(own[0][-1], other[0][-1])
        if not high > low:
            return None
        if wanted.is_straight and self.is_straight:
            at = np.array([low, high])
        elif lenient or wanted.passes_through(self.vertices[[0, -1]]).all():
            at = np.concatenate([own[0], other[0]]).clip(low, high)
        else:
            return None
        follows = self.tolerance.close(np.interp(at, *own), np.interp(at, *other))
        return (low, high) if follows else None


class LineMatcher:
    """Holds the answer's lines, and learns which of them show one of the solution's."""

    def __init__(self, drawn: list[Array], wanted: list[Array], tolerance: Tolerance) -> None:
        self.lines, self.wanted = (
            [line for each in lines if len((line := Line(each, tolerance)).vertices) > 1]
            for lines in (drawn, wanted)
        )
        self.tolerance, self.work = tolerance, _MOST_WORK
        self.used: set[int] = set()
        self.bounds = np.reshape([_bounds(line) for line in self.lines], (-1, 4))

    def _spend(self, *lines: Line) -> None:
        self.work -= 2000 + sum(len(line.vertices) for line in lines)
        if self.work < 0:
            raise TooManyLines

    def shows(self, wanted: Line, lenient: bool = False) -> bool:
        """With `lenient`, a curve is judged as a straight line is: in any order, and by half."""
        bounds, tolerance = _bounds(wanted), self.tolerance
        # The solution's own lines are never too many.
        self.work += 2000 + 2 * len(wanted.vertices)
        alike = tolerance.each_close(self.bounds, bounds).all(axis=1)
        for index in np.flatnonzero(alike).tolist():
            self._spend(self.lines[index], wanted)
            if self.lines[index].equals(wanted):
                self.used.add(index)
                return True
        slack = tolerance.slack(abs(bounds).max())
        low, high = self.bounds[:, :2] - slack, self.bounds[:, 2:] + slack
        stretches = []
        for index in np.flatnonzero(((low <= bounds[2:]) & (bounds[:2] <= high)).all(1)).tolist():
            self._spend(self.lines[index], wanted)
            if stretch := self.lines[index].stretch_along(wanted, lenient):
                self.used.add(index)
                stretches.append(stretch)
        covered, reached = 0.0, -np.inf
        for start, end in sorted(stretches):
            covered, reached = covered + max(0, end - max(start, reached)), max(reached, end)
        needed = MIN_COVERAGE if lenient or wanted.is_straight else 1 - tolerance.rtol
        return bool(covered >= needed * np.ptp(wanted.ordered[0]))

    def extras(self) -> list[Line]:
        """After `shows`: the lines that are neither the solution's, nor level or upright."""
        return [
            line
            for index, line in enumerate(self.lines)
            if index not in self.used
            and not is_level_or_upright(line.drawn)
            and not any(self._repeats(line, wanted) for wanted in self.wanted)
        ]

    def _repeats(self, line: Line, wanted: Line) -> bool:
        self._spend(line, wanted)
        return line.equals(wanted) or bool(line.stretch_along(wanted))

    def off_the_lines(self, points: Array) -> Array:
        """The points that lie on none of the solution's lines."""
        for wanted in self.wanted:
            if len(points):
                self.work -= len(points)
                self._spend(wanted)
                points = points[~wanted.passes_through(points)]
        return points


def _bounds(line: Line) -> Array:
    return np.concatenate([line.vertices.min(axis=0), line.vertices.max(axis=0)])
