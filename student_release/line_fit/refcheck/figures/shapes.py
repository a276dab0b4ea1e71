"""Recognises bars, histograms and boxes among the artists that matplotlib made them of."""

from typing import Any

import numpy as np

from ..values.forms import Array

# Nearly a colour's lightness, by which most colour scales are ordered.
_LIGHTNESS = np.array([0.21263901, 0.71516868, 0.07219232])


def shades(colours: Any) -> Array:
    from matplotlib.colors import to_rgba_array

    found = (to_rgba_array(colours)[:, :3] ** 2.2 * _LIGHTNESS).sum(axis=1)
    # The colour "none" has no row.
    return np.asarray(found) if len(found) else np.zeros(1)


def shade_of(artist: Any) -> Array:
    """Of its face, or else of its outline. A collection may have one for each mark."""
    from matplotlib.colors import to_rgba_array

    if not hasattr(artist, "get_facecolor"):
        return shades(artist.get_color())
    face, edge = to_rgba_array(artist.get_facecolor()), to_rgba_array(artist.get_edgecolor())
    return shades(face if face[:, 3].any() else edge if len(edge) else "black")


def marker_shade(line: Any) -> Array:
    face = line.get_markerfacecolor()
    is_hollow = isinstance(face, str) and face in ("none", "w", "white")
    return shades(line.get_markeredgecolor() if is_hollow else face)


def bars_of(container: Any) -> Array:
    """Rows as in `Panel.bars`."""
    rows = []
    for bar in container:
        (start, base), (width, length) = bar.get_xy(), (bar.get_width(), bar.get_height())
        if container.orientation == "horizontal":
            start, base, width, length = base, start, length, width
        if bar.get_visible() and bar.axes:
            edges = sorted([start, start + width])
            rows.append([start + width / 2, length, shade_of(bar)[0], base, *edges])
    return np.array(rows, float).reshape(-1, 6)


def centre_clusters(series: list[Array]) -> None:
    """Series whose bars stand shoulder to shoulder share the position of each cluster's middle."""
    if len(series) > 1 and len({len(bars) for bars in series}) == 1 and len(series[0]) > 1:
        ordered = np.array(sorted(series, key=lambda bars: bars[0, 0]))
        gaps = ordered[1:, :, 4] - ordered[:-1, :, 5]
        if (abs(gaps) < 1e-6 * (ordered[0, :, 5] - ordered[0, :, 4])).all():
            for bars in series:
                bars[:, 0] = ordered[:, :, 0].mean(axis=0)


def outlined_bars(artist: Any) -> tuple[Array, bool] | None:
    """The bars of a histogram that is drawn as one outline, and whether they are horizontal."""
    from matplotlib.collections import PolyCollection
    from matplotlib.lines import Line2D
    from matplotlib.patches import Polygon, StepPatch

    # Histograms pin their base to the axis, which other outlines do not.
    horizontal = not artist.sticky_edges.y
    if isinstance(artist, StepPatch):
        tops, edges, bases = artist.get_data()
        horizontal = artist.orientation == "horizontal"
        return _bins(artist, edges, tops, 0 if bases is None else bases), horizontal
    if not (artist.sticky_edges.x or artist.sticky_edges.y):
        return None
    if isinstance(artist, PolyCollection) and len(artist.get_paths()) == 1:
        path = artist.get_paths()[0]
    elif isinstance(artist, Polygon) or (isinstance(artist, Line2D) and _ends_level(artist)):
        path = artist.get_path()
    else:
        return None
    along, across = np.asarray(path.vertices, float).T[:: -1 if horizontal else 1]
    if not np.isfinite(along).all() or (np.diff(along) * np.diff(across)).any():
        return None
    out, back = np.diff(along) > 0, np.diff(along) < 0
    edges = np.append(along[:-1][out], along.max())
    first, second = across[:-1][out], across[:-1][back][::-1]
    if not out.any() or (np.diff(edges) <= 0).any() or len(second) not in (0, len(first)):
        return None
    second = second if len(second) else np.zeros_like(first)
    return _bins(artist, edges, np.maximum(first, second), np.minimum(first, second)), horizontal


def _ends_level(line: Any) -> bool:
    """A histogram's line repeats its last height, and a distribution function's does not."""
    heights = np.asarray(line.get_xydata())[-2:, 1 if line.sticky_edges.y else 0]
    return len(heights) == 2 and bool(heights[0] == heights[1])


def _bins(artist: Any, edges: Array, tops: Array, bases: Any) -> Array:
    left, right = edges[:-1], edges[1:]
    columns = (left + right) / 2, tops - bases, shade_of(artist)[0], bases, left, right
    return np.column_stack(np.broadcast_arrays(*columns)).astype(float)


def box_at(artists: list[Any]) -> tuple[list[float], Array, bool, int] | None:
    """The box that these artists begin with: its row, outliers, direction and number of artists.

    Matplotlib adds an outline, two whiskers, perhaps two caps, the median, and perhaps a mean
    and the outliers. It keeps no record of which belong together.
    """
    from matplotlib.lines import Line2D
    from matplotlib.patches import PathPatch

    if not isinstance(artists[0], Line2D | PathPatch):
        return None
    lines = []
    for artist in artists[1:]:
        if not isinstance(artist, Line2D):
            break
        lines.append((np.asarray(artist.get_xydata(), float), artist.get_linestyle() == "None"))
    outline = np.asarray(artists[0].get_path().vertices, float)
    if len(outline) not in (5, 6, 11, 12) or len(lines) < 3:
        return None
    if any(len(whisker) != 2 for whisker, _ in lines[:2]):
        return None
    for horizontal in (False, True):
        order = [1, 0] if horizontal else [0, 1]
        corners, low, high = (each[:, order] for each in (outline, lines[0][0], lines[1][0]))
        position, (q1, q3) = low[0, 0], (low[0, 1], high[0, 1])
        is_centred = np.allclose([*low[:, 0], *high[:, 0], corners[:2, 0].mean()], position)
        if not (is_centred and corners[0, 1] == corners[1, 1] == q1 and q3 in corners[2:, 1]):
            continue
        crossing, markers, count = [], [], 3
        for vertices, is_markers in lines[2:]:
            along, across = vertices[:, order].T
            if is_markers and np.allclose(along, position):
                markers += across.tolist()
            elif len(along) == 2 and across[0] == across[1] and np.isclose(along.mean(), position):
                crossing.append(across[0])
            else:
                break
            count += 1
        if not crossing:
            return None
        shade, ends = shade_of(artists[0])[0], (low[1, 1], high[1, 1])
        row = [position, crossing[2 if len(crossing) > 2 else 0], shade, q1, q3, *ends]
        outliers = [[position, at, shade] for at in markers if not ends[0] <= at <= ends[1]]
        return row, np.reshape(outliers, (-1, 3)), horizontal, count
    return None
