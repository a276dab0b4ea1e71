"""Words for where a mark is, in the categories and dates that its panel shows."""

import numpy as np

from ..values.forms import Array
from .lines import Line
from .panels import Panel

# Days since 1970 up to the year 9999.
_MOST_DAYS = 2_900_000


def position(panel: Panel, axis: int, value: float) -> str:
    if label := panel.has(axis, "categories") and panel.ticks(axis).get(value):
        return repr(label)
    if panel.has(axis, "dates") and abs(value) < _MOST_DAYS:
        return str(np.datetime64(round(value * 1440), "m")).removesuffix("T00:00")
    return f"{value + 0.0:.6g}"


def point(panel: Panel, row: Array) -> str:
    return f"({position(panel, 0, row[0])}, {position(panel, 1, row[1])})"


def _route(panel: Panel, line: Line, through: int | None = None) -> tuple[bool, str]:
    """Whether the words follow "is" rather than "runs", and the words. `through` is a vertex."""
    # `line` has been aligned with another panel.
    vertices = line.as_in(panel).vertices
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    for axis, word in enumerate(("upright", "level")):
        if low[axis] == high[axis]:
            start, end = (position(panel, 1 - axis, each[1 - axis]) for each in (low, high))
            at = f"{'xy'[axis]} = {position(panel, axis, low[axis])}"
            return True, f"{word} at {at}, from {'yx'[axis]} = {start} to {end}"
    if line.is_straight:
        first, last = vertices[np.argsort(vertices[:, 0])[[0, -1]]]
        return False, f"straight from {point(panel, first)} to {point(panel, last)}"
    if through is None or not 0 < through < len(vertices) - 1:
        through = len(vertices) // 2
    first, middle, last = (point(panel, vertices[index]) for index in (0, through, -1))
    return False, f"from {first} through {middle} to {last}"


def drawn_line(panel: Panel, line: Line, through: int | None = None) -> str:
    is_placed, words = _route(panel, line, through)
    return f"{'is' if is_placed else 'runs'} {words}"


def missing_line(panel: Panel, line: Line, original: Panel, wanted: Line) -> str:
    """Where `wanted` runs, by a vertex that `line` misses, and where `line` runs instead."""
    missed = np.flatnonzero(~line.passes_through(wanted.vertices)[1:-1]) + 1
    through = int(missed[0]) if len(missed) else len(wanted.vertices) // 2
    is_placed, words = _route(original, wanted, through)
    instead = drawn_line(panel, line, nearest(line.vertices, wanted.vertices[through]))
    return f"One should {'be' if is_placed else 'run'} {words}. Your nearest {instead}."


def nearest(rows: Array, to: Array) -> int:
    """The index of the row that is nearest along x, and then along y."""
    return int(np.lexsort(abs(rows[:, :2] - to[:2]).T[::-1])[0])
