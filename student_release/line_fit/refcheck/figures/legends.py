"""Reads which colour a legend gives each name, and finds names that have changed places."""

import re
from typing import Any

import numpy as np

from ..values.forms import Array
from .axes import meaning
from .lines import LineMatcher
from .panels import MAX_TEXT, Panel
from .points import MOST_GROUPS, find
from .shapes import marker_shade, shade_of


def read_legend(twins: list[Any]) -> tuple[Array, list[str]]:
    """The shades and labels of the panel's legend, or else of the figure's."""
    from matplotlib.collections import Collection
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    legends = [legend for axes in twins if (legend := axes.get_legend())]
    found, labels = [], []
    # Marks on a colour map have their value for a shade, which no entry of a legend has.
    if all(each.get_array() is None for axes in twins for each in axes.collections):
        for legend in legends or twins[0].figure.legends:
            for handle, text in zip(legend.legend_handles, legend.texts, strict=False):
                if isinstance(handle, Line2D | Patch | Collection):
                    is_marker = isinstance(handle, Line2D) and handle.get_linestyle() == "None"
                    found.append((marker_shade if is_marker else shade_of)(handle)[0])
                    labels.append(str(text.get_text())[:MAX_TEXT])
    if len(labels) > MOST_GROUPS:
        return np.empty((0, 1)), []
    return np.reshape(found, (-1, 1)), labels


def swapped_name(panel: Panel, wanted: Panel, lines: LineMatcher) -> tuple[str, str] | None:
    """A name of the solution's that stands for another of its groups, and that group's name.

    The panels must be aligned and show the same data.
    """
    if len(panel.legend_labels) < 2 or _only_count(wanted.legend_labels):
        return None
    own = _named_marks(panel, wanted, lines, {line.index: of for line, of in lines.used.items()})
    right = _named_marks(wanted, wanted, lines, {line.index: {line} for line in lines.wanted})
    groups = {meaning(label): marks for label, marks in right.items()}
    names = {marks: label for label, marks in right.items()}
    swapped = [
        (label, names[marks])
        for label, marks in own.items()
        if marks in names and groups.get(meaning(label), marks) != marks
    ]
    # One alone may name a mark of another kind, which happens to share a colour.
    return swapped[0] if len(swapped) > 1 else None


def _only_count(labels: list[str]) -> bool:
    """Names such as "Cluster 0" and "Cluster 1" may rightly be dealt out in another order."""
    numbers = sorted(int(each) for label in labels for each in re.findall(r"\d+", label)[:1])
    is_counted = len(numbers) > 1 and numbers[0] <= 1
    return is_counted and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _named_marks(
    panel: Panel, wanted: Panel, lines: LineMatcher, shown: dict[int, Any]
) -> dict[str, frozenset[Any]]:
    """Which of the solution's marks have each label's colour, if no other label shares it."""
    kinds = []
    for kind in ("points", "bars", "boxes"):
        rows, right = (getattr(each, kind) for each in (panel, wanted))
        if kind == "points":
            rows, right = rows[rows[:, 4] == 0], right[right[:, 4] == 0]
        # Marks that coincide count as one.
        same, places = (find(each[:, :2], right[:, :2], lines.tolerance) for each in (right, rows))
        kinds.append((kind, rows[places >= 0, 2], same[places[places >= 0]]))
    named = {}
    for label, (shade,) in zip(panel.legend_labels, panel.legend_shades, strict=True):
        marks: set[Any] = {
            (kind, np.unique(places[has_it]).tobytes())
            for kind, shades, places in kinds
            if (has_it := np.isclose(shades, shade)).any()
        }
        for index in np.flatnonzero(np.isclose(panel.line_shades, shade)).tolist():
            marks.update(shown.get(index, ()))
        if marks and np.isclose(panel.legend_shades, shade).sum() == 1:
            named[label] = frozenset(marks)
    return named
