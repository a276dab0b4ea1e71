"""Reads the data of matplotlib figures and compares it, whichever calls drew it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .compare import Array, Tolerance

Panel = dict[str, Any]
# A line counts when its pieces run along at least this share of the expected one.
MIN_COVERAGE = 0.5


def drawn_by(draw: Callable[[], object]) -> list[list[Panel]]:
    """The panels that hold data, in reading order, of each figure that `draw` makes."""
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

    made: list[Figure] = []
    shown: dict[Figure, list[Panel]] = {}
    original, show = Figure.__init__, plt.show

    def note(figure: Figure, *args: Any, **kwargs: Any) -> None:
        original(figure, *args, **kwargs)
        made.append(figure)

    def read(*args: object, **kwargs: object) -> None:
        """Stands in for `show`, which renders, and after which a figure may be cleared."""
        shown.update({figure: panels for figure in made if (panels := _read_figure(figure))})

    Figure.__init__, plt.show = note, read  # type: ignore[assignment, method-assign]
    try:
        if plt.get_fignums():
            plt.figure()
        draw()
        read()
        return list(shown.values())
    finally:
        Figure.__init__, plt.show = original, show  # type: ignore[method-assign]
        for figure in made:
            plt.close(figure)


def _read_figure(figure: Any) -> list[Panel]:
    # Twin axes share a place, and so make one panel.
    places: dict[tuple[float, ...], tuple[Any, Panel]] = {}
    for axes in figure.axes:
        panel = _read_axes(axes)
        if not panel["title"] and axes.figure is not figure:
            panel["title"] = " ".join(text.get_text() for text in axes.figure.texts)
        _, first = places.setdefault(axes.bbox.bounds, (axes.bbox, panel))
        if first is not panel:
            first["points"] = np.concatenate([first["points"], panel["points"]])
            for key in ("lines", "texts", "title"):
                first[key] += panel[key]
    read = [(box, each) for box, each in places.values() if len(each["points"]) or each["lines"]]
    boxes = [box for box, _ in read]
    for box, panel in read:
        x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
        panel["row"] = sum(1 for other in boxes if other.y0 > y and other.containsx(x))
        panel["column"] = sum(1 for other in boxes if other.x1 < x and other.containsy(y))
    return sorted((panel for _, panel in read), key=lambda panel: (panel["row"], panel["column"]))


def _read_axes(axes: Any) -> Panel:
    from matplotlib.collections import LineCollection, PathCollection

    def in_data_units(artist: Any, vertices: Any) -> Array:
        if artist.get_transform() is axes.transData:
            return np.asarray(vertices, float)
        axes.get_xlim()  # Settles the limits, along which axhline and axline run.
        return np.asarray((artist.get_transform() - axes.transData).transform(vertices))

    points, lines = [np.empty((0, 2))], []
    for line in axes.lines:
        vertices = in_data_units(line, line.get_xydata())
        if not line.get_visible():
            continue
        if line.get_marker() not in ("None", "none", "", " "):
            points.append(vertices)
        if line.get_linestyle() != "None" and line.get_linewidth() and len(vertices) > 1:
            lines.append(vertices)
    for group in axes.collections:
        if isinstance(group, PathCollection):
            points.append(np.asarray(group.get_offsets(), float))
        elif isinstance(group, LineCollection):
            lines += [in_data_units(group, segment) for segment in group.get_segments()]
    legend = axes.get_legend()
    return {
        "points": np.concatenate(points),
        "lines": lines,
        "title": " ".join(filter(None, map(axes.get_title, ("left", "center", "right")))),
        "xlabel": axes.get_xlabel(),
        "ylabel": axes.get_ylabel(),
        "texts": [text.get_text() for text in [*axes.texts, *(legend.texts if legend else ())]],
    }


def shortfall(panels: list[Panel], expected: list[Panel], tolerance: Tolerance) -> str:
    """What the panels lack, if anything. Extra points and lines do no harm."""
    if len(panels) != len(expected):
        return f"The figure should have {len(expected)} panel(s) with data, not {len(panels)}."
    for number, (panel, wanted) in enumerate(zip(panels, expected, strict=True), 1):
        if (panel["row"], panel["column"]) != (wanted["row"], wanted["column"]):
            rows, columns = (1 + max(each[key] for each in expected) for key in ("row", "column"))
            return f"The panels should stand in {rows} row(s) and {columns} column(s)."
        if len(wanted["points"]) and not len(panel["points"]):
            return f"Panel {number} shows no points."
        if not _holds_points(panel["points"], wanted["points"], tolerance):
            return f"Panel {number} does not show the right points."
        if wanted["lines"] and not panel["lines"]:
            return f"Panel {number} shows no line."
        for line in wanted["lines"]:
            if sum(_coverage(drawn, line, tolerance) for drawn in panel["lines"]) < MIN_COVERAGE:
                return f"Panel {number} does not show the right line."
    return ""


def _holds_points(points: Array, wanted: Array, tolerance: Tolerance) -> bool:
    points = points[np.argsort(points[:, 0])]
    wanted = wanted[np.isfinite(wanted).all(axis=1)]
    slack = tolerance.atol + tolerance.rtol * np.abs(wanted)
    starts = np.searchsorted(points[:, 0], wanted[:, 0] - slack[:, 0], "left")
    stops = np.searchsorted(points[:, 0], wanted[:, 0] + slack[:, 0], "right")
    return all(
        (np.abs(points[start:stop, 1] - y) <= allowed).any()
        for start, stop, y, allowed in zip(starts, stops, wanted[:, 1], slack[:, 1], strict=True)
    )


def _coverage(drawn: Array, wanted: Array, tolerance: Tolerance) -> float:
    """The share of `wanted` that `drawn` runs along, whatever its points and their order."""
    if drawn.shape == wanted.shape and tolerance.close(drawn, wanted):
        return 1.0
    if len(np.unique(wanted[np.isfinite(wanted[:, 0]), 0])) == 1:
        drawn, wanted = drawn[:, ::-1], wanted[:, ::-1]
    # A point with no x is not drawn, and would make the share NaN.
    drawn, wanted = (line[np.isfinite(line[:, 0])] for line in (drawn, wanted))
    if len(wanted) < 2 or len(drawn) < 2:
        return 1.0 if len(wanted) < 2 else 0.0
    drawn, wanted = (line[np.argsort(line[:, 0])] for line in (drawn, wanted))
    low, high = max(drawn[0, 0], wanted[0, 0]), min(drawn[-1, 0], wanted[-1, 0])
    if not high > low:
        return 0.0
    xs = np.clip(np.concatenate([drawn[:, 0], wanted[:, 0]]), low, high)
    follows = tolerance.close(np.interp(xs, *drawn.T), np.interp(xs, *wanted.T))
    return float((high - low) / np.ptp(wanted[:, 0])) if follows else 0.0
