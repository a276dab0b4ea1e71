"""Compares a figure with a record of version 1.

That holds only points and lines, as they were drawn, and allows any more of them.
"""

from typing import Any

import numpy as np

from ..comparing.differences import Difference, Tolerance
from .compare import WRONG_DATA, layout_difference
from .lines import LineMatcher, TooManyLines
from .panels import Panel
from .points import find


def figure_difference(
    panels: list[Panel], expected: list[dict[str, Any]], tolerance: Tolerance
) -> Difference | None:
    kept = [panel for panel in panels if len(panel.drawn()[0]) or panel.drawn()[1]]
    places = [(wanted["row"], wanted["column"]) for wanted in expected]
    # Version 1 knew no panel without points or lines, so it placed the others differently.
    is_laid_out = len(kept) == len(expected) and len(kept) < len(panels)
    if not is_laid_out and (found := layout_difference(kept, places)):
        return found
    for number, (panel, wanted) in enumerate(zip(kept, expected, strict=True), 1):
        points, lines = panel.drawn()
        needed = wanted["points"][np.isfinite(wanted["points"]).all(axis=1)]
        with np.errstate(all="ignore"):
            matcher = LineMatcher(Panel(lines=lines), Panel(lines=wanted["lines"]), tolerance)
            try:
                is_right = all(matcher.shows(line, lenient=True) for line in matcher.wanted)
            except TooManyLines:
                is_right = False
            if not is_right or (find(needed, points, tolerance) < 0).any():
                kind = "points" if is_right else "line"
                return Difference(WRONG_DATA, f"Panel {number} does not show the right {kind}.")
    return None
