"""Compares lines by the paths that they take, however they are divided into pieces."""

from functools import cached_property
from itertools import filterfalse, islice

import numpy as np

from ..comparing.differences import Tolerance
from ..values.forms import Array
from .panels import Panel

# A straight line has no ends of its own, so it counts when this share of it is drawn.
MIN_COVERAGE = 0.5
# The work that one panel may cost, in vertices. Each comparison of two lines counts as 2,000.
_MOST_WORK = 40_000_000
_MOST_MISSING = 5


class TooManyLines(Exception):
    pass


def is_level_or_upright(line: Array) -> bool:
    """Whether each stretch of the line between its gaps is."""
    steps = np.diff(line, axis=0)
    moves = np.nan_to_num(steps) != 0
    stretch = np.cumsum(np.isnan(steps).any(axis=1))
    return not np.intersect1d(stretch[moves[:, 0]], stretch[moves[:, 1]]).size


def _with_steps(vertices: Array, style: str) -> Array:
    """The corners of the path that matplotlib draws through the vertices in this `drawstyle`."""
    x, y = np.repeat(vertices, 2, axis=0).T
    if style == "steps-mid":
        return np.column_stack([np.concatenate([x[:1], (x[:-2] + x[2:]) / 2, x[-1:]]), y])
    if style == "steps-post":
        return np.column_stack([x[1:], y[:-1]])
    return np.column_stack([x[:-1], y[1:]]) if style.startswith("steps") else vertices


def lines_of(panel: Panel, tolerance: Tolerance) -> list["Line"]:
    styles = panel.line_styles or [""] * len(panel.lines)
    lines = (Line(line, tolerance, styles[index], index) for index, line in enumerate(panel.lines))
    return [line for line in lines if len(line.vertices) > 1]


class Line:
    """`index` is its place among the panel's lines."""

    def __init__(self, data: Array, tolerance: Tolerance, style: str = "", index: int = 0) -> None:
        self.drawn, self.tolerance, self.index = _with_steps(data, style), tolerance, index
        self.vertices = self.drawn[np.isfinite(self.drawn).all(axis=1)]
        self.style = style
        self.without_steps = None if self.drawn is data else Line(data, tolerance)

    def as_in(self, panel: Panel) -> "Line":
        """The same line in another copy of its panel."""
        return Line(panel.lines[self.index], self.tolerance, self.style, self.index)

    @cached_property
    def is_guide(self) -> bool:
        """Whether it is level, upright or the line y = x."""
        return is_level_or_upright(self.drawn) or self.tolerance.close(*self.vertices.T)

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

    def heights(self, at: Array) -> tuple[Array, Array]:
        """Just before and just after each place along its axis. They differ where it jumps."""
        along, across = self.ordered
        return np.interp(-at, -along[::-1], across[::-1]), np.interp(at, along, across)

    def passes_through(self, points: Array) -> Array:
        along, across = points[:, self.axis], points[:, 1 - self.axis]
        (low, high), tolerance = self.ordered[0][[0, -1]], self.tolerance
        slack = tolerance.slack(high - low)
        on_it = tolerance.each_close(across, across.clip(*np.sort(self.heights(along), axis=0)))
        return np.asarray(on_it & (low - slack <= along) & (along <= high + slack))

    def equals(self, wanted: "Line") -> bool:
        """Whether both take one path, in either direction and by whatever vertices."""
        if any(self._follows(self.vertices[::step], wanted.vertices) for step in (1, -1)):
            return True
        # Steps are one more way to join the data of a plain line.
        return bool(
            self.without_steps and not wanted.without_steps and self.without_steps.equals(wanted)
        )

    def _follows(self, path: Array, wanted: Array) -> bool:
        """Whether the paths are at the same place after each share of their length."""
        if not (len(path) and self.tolerance.close(path[[0, -1]], wanted[[0, -1]])):
            return False
        if path.shape == wanted.shape and self.tolerance.close(path, wanted):
            return True
        size = np.ptp(wanted, axis=0)
        shares = [_shares(each / np.where(size, size, 1)) for each in (path, wanted)]
        at = np.concatenate(shares)
        got, right = (
            np.column_stack([np.interp(at, share, column) for column in each.T])
            for share, each in zip(shares, (path, wanted), strict=True)
        )
        # The lengths are rounded sums, whose error does not shrink near zero.
        return bool((abs(got - right) <= self.tolerance.slack(right) + 1e-9 * size).all())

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
        (before, after), (right_before, right_after) = self.heights(at), wanted.heights(at)
        if lenient:
            follows = self.tolerance.close(after, right_after)
        else:
            got = np.append(before[at > low], after[at < high])
            right = np.append(right_before[at > low], right_after[at < high])
            follows = self.tolerance.close(got, right)
        return (low, high) if follows else None


class LineMatcher:
    """Holds the answer's lines, and learns which of them show one of the solution's."""

    def __init__(self, panel: Panel, wanted: Panel, tolerance: Tolerance) -> None:
        self.lines, self.wanted = lines_of(panel, tolerance), lines_of(wanted, tolerance)
        self.tolerance, self.work = tolerance, _MOST_WORK
        # For each line, the solution's that it runs along.
        self.used: dict[Line, set[Line]] = {}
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
                self.used.setdefault(self.lines[index], set()).add(wanted)
                return True
        slack = tolerance.slack(abs(bounds).max())
        low, high = self.bounds[:, :2] - slack, self.bounds[:, 2:] + slack
        stretches, ends = [], wanted.vertices[[0, -1]]
        has_ends = np.zeros(2, bool)
        for index in np.flatnonzero(((low <= bounds[2:]) & (bounds[:2] <= high)).all(1)).tolist():
            line = self.lines[index]
            self._spend(line, wanted)
            if stretch := line.stretch_along(wanted, lenient):
                self.used.setdefault(line, set()).add(wanted)
                stretches.append(stretch)
            # A curve may begin or end with an upright piece, which covers nothing along x.
            if stretch or line.axis:
                has_ends |= line.passes_through(ends)
        covered, reached = 0.0, -np.inf
        for start, end in sorted(stretches):
            covered, reached = covered + max(0, end - max(start, reached)), max(reached, end)
        length = np.ptp(wanted.ordered[0])
        if lenient or wanted.is_straight:
            return bool(covered >= MIN_COVERAGE * length)
        return bool(covered >= (1 - tolerance.rtol) * length and has_ends.all())

    def missing(self) -> list[Line]:
        """The first few of the solution's lines that are not shown. Each costs a full search."""
        return list(islice(filterfalse(self.shows, self.wanted), _MOST_MISSING))

    def extras(self) -> list[Line]:
        """After `missing`: the lines that are neither the solution's nor guides."""
        return [
            line
            for line in self.lines
            if line not in self.used
            and not line.is_guide
            and not any(self._repeats(line, wanted) for wanted in self.wanted)
        ]

    def nearest(self, wanted: Line) -> Line:
        """The line that is likeliest to have been meant for `wanted`."""

        def distance(line: Line) -> tuple[bool, bool, float]:
            is_taken = wanted not in self.used.get(line, {wanted})
            apart = float(abs(_bounds(line) - _bounds(wanted)).sum())
            return is_taken, line.is_guide != wanted.is_guide, apart

        return min(self.lines, key=distance)

    def _repeats(self, line: Line, wanted: Line) -> bool:
        self._spend(line, wanted)
        return line.equals(wanted) or bool(line.stretch_along(wanted))

    def are_off_the_lines(self, points: Array) -> Array:
        """Whether each point lies on none of the solution's lines."""
        is_off = np.ones(len(points), bool)
        for wanted in self.wanted:
            if is_off.any():
                self.work -= len(points)
                self._spend(wanted)
                is_off[is_off] = ~wanted.passes_through(points[is_off])
        return is_off


def _shares(path: Array) -> Array:
    """How much of the path's length lies before each vertex."""
    lengths = np.append(0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    return np.asarray(lengths / lengths[-1])


def _bounds(line: Line) -> Array:
    return np.concatenate([line.vertices.min(axis=0), line.vertices.max(axis=0)])
