"""Finds the figures that a call draws or a variable holds, and divides them into panels."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .marks import read_panel
from .matplotlib_internals import is_colour_bar

PlainFigure = list[dict[str, Any]]


def drawn_by(draw: Callable[[], object]) -> list[PlainFigure]:
    """The panels that hold data, in reading order, of each figure that `draw` makes."""
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

    made: list[Figure] = []
    shown: dict[Figure, PlainFigure] = {}
    original, original_show = Figure.__init__, plt.show

    def note(figure: Figure, *args: Any, **kwargs: Any) -> None:
        original(figure, *args, **kwargs)
        made.append(figure)

    def finish(figures: list[Figure]) -> None:
        for figure in figures:
            if figure not in shown:
                shown[figure] = _read(figure.axes)
                plt.close(figure)

    def spare_open_figures() -> None:
        if plt.get_fignums():
            plt.figure()

    def show(*args: object, **kwargs: object) -> None:
        """As in a notebook, what is added to a figure after `show` is never seen."""
        finish([figure for figure in made if figure.canvas.manager])
        spare_open_figures()

    Figure.__init__, plt.show = note, show  # type: ignore[assignment, method-assign]
    try:
        spare_open_figures()
        draw()
        finish(made)
        return [panels for panels in shown.values() if panels]
    finally:
        Figure.__init__, plt.show = original, original_show  # type: ignore[method-assign]
        for figure in made:
            plt.close(figure)


def held_by(value: Any) -> list[PlainFigure]:
    """As `drawn_by`, for a figure, a seaborn grid, axes, or what a plotting call returned."""
    held = _axes_in(value)
    figures = dict.fromkeys(axes.figure.figure for axes in held)
    places = {(axes.figure.figure, axes.bbox.bounds) for axes in held}
    # Twin axes come along.
    found = (
        _read([axes for axes in figure.axes if (figure, axes.bbox.bounds) in places])
        for figure in figures
    )
    return [panels for panels in found if panels]


def _axes_in(value: Any, depth: int = 3) -> list[Any]:
    if "matplotlib.figure" not in sys.modules or depth < 0:
        return []
    from matplotlib.artist import Artist

    if type(value).__module__.startswith("seaborn"):
        value = getattr(value, "figure", None)
    if isinstance(value, Artist):
        # A figure has a list of them.
        axes: Any = value.axes
        return axes if isinstance(axes, list) else [axes] if axes else []
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    parts = value if isinstance(value, list | tuple) else ()
    return [axes for part in parts for axes in _axes_in(part, depth - 1)]


def _read(all_axes: list[Any]) -> PlainFigure:
    # Twin axes share a place, and so make one panel.
    places: dict[tuple[float, ...], list[Any]] = {}
    for axes in all_axes:
        if axes.get_visible() and not is_colour_bar(axes):
            places.setdefault(axes.bbox.bounds, []).append(axes)
    read = [(twins[0].bbox, read_panel(twins)) for twins in places.values()]
    read = [(box, panel) for box, panel in read if panel.has_data]
    for box, panel in read:
        x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
        panel.row = sum(1 for other, _ in read if other.y0 > y and other.containsx(x))
        panel.column = sum(1 for other, _ in read if other.x1 < x and other.containsy(y))
    panels = sorted((panel for _, panel in read), key=lambda panel: (panel.row, panel.column))
    return [panel.to_plain() for panel in panels]
