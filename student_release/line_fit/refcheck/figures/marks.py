"""Reads the marks on matplotlib axes, without rendering them, whichever library drew them."""

from typing import Any

import numpy as np

from ..values.forms import Array
from .axes import cell_labels, read_axis
from .legends import read_legend
from .lines import is_level_or_upright
from .matplotlib_internals import holds_text, is_colour_bar
from .panels import MAX_TEXT, Panel
from .shapes import bars_of, box_at, centre_clusters, marker_shade, outlined_bars, shade_of, shades

SEABORN_ERROR_BARS = "seaborn's error bars"
FILLED_AREA = "a filled area, such as a confidence band, a violin or a shaded span"
_MOST_PARTS_OF_A_BOX = 8


def read_panel(twins: list[Any]) -> Panel:
    """The panel that these axes, which share a place, make together."""
    reader = _Reader()
    for axes in twins:
        reader.read(axes)
    panel, first = reader.finish(twins), twins[0]
    _read_captions(panel, twins)
    panel.legend_shades, panel.legend_labels = read_legend(twins)
    panel.xscale, panel.yscale = first.get_xscale(), first.get_yscale()
    for axes in twins:
        texts = [*axes.texts, *(legend.texts if (legend := axes.get_legend()) else ())]
        panel.texts += [text.get_text()[:MAX_TEXT] for text in texts]
    return panel


def _read_captions(panel: Panel, twins: list[Any]) -> None:
    """The figure's axis labels hold for each of its panels, and its title for a lone one."""
    first = twins[0]
    part, whole = first.figure, first.figure.figure
    titles = [axes.get_title(side) for axes in twins for side in ("left", "center", "right")]
    if not any(titles) and part is not whole:
        titles = [text.get_text() for text in part.texts]
    panel.figure_title = whole.get_suptitle()[:MAX_TEXT]
    panel.title = " ".join(filter(None, titles))[:MAX_TEXT]
    if panel.figure_title and not panel.title:
        shown = (axes for axes in whole.axes if axes.get_visible() and not is_colour_bar(axes))
        if all(axes in twins or not axes.has_data() for axes in shown):
            panel.title = panel.figure_title
    panel.xlabel = (first.get_xlabel() or part.get_supxlabel() or whole.get_supxlabel())[:MAX_TEXT]
    panel.ylabel = (first.get_ylabel() or part.get_supylabel() or whole.get_supylabel())[:MAX_TEXT]


class _Reader:
    def __init__(self) -> None:
        self.panel = Panel()
        self.rows: dict[str, list[Any]] = {}
        self.series: list[Array] = []
        self.directions: set[bool] = set()
        # Upright or level lines, any of which may be an error bar.
        self.strokes: list[Array] = []
        # Lines that run from side to side, wherever the sides are.
        self.spanning: list[Array] = []
        # The `drawstyle` and shade of each line, by its id.
        self.looks: dict[int, tuple[str, float]] = {}

    def add(self, name: str, rows: Any) -> None:
        self.rows.setdefault(name, []).append(rows)

    def read(self, axes: Any) -> None:
        from matplotlib.container import BarContainer, ErrorbarContainer

        if axes.name not in ("rectilinear", "polar"):
            self.panel.unread += [f"{axes.name} axes"] if axes.has_data() else []
            return
        if any(inset.has_data() and not is_colour_bar(inset) for inset in axes.child_axes):
            self.panel.unread.append("an inset")
        marks = {*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.tables}
        for artist in [*axes.lines, *axes.collections]:
            points, lines = _points_and_lines(artist)
            self.add("drawn_points", points[:, :2])
            self.panel.drawn_lines += lines
        for container in axes.containers:
            if isinstance(container, BarContainer):
                self.series.append(bars_of(container))
                self.directions.add(container.orientation == "horizontal")
                marks -= set(container)
            elif isinstance(container, ErrorbarContainer):
                _, caps, groups = container.lines
                for group in groups:
                    for line in _points_and_lines(group)[1]:
                        self.add("error_bars", np.sort(line, axis=0).reshape(1, 4))
                marks -= {*caps, *groups}
        artists = [artist for artist in axes.get_children() if artist in marks]
        index = 0
        while index < len(artists):
            index += self._read_first(artists[index : index + _MOST_PARTS_OF_A_BOX])

    def _read_first(self, artists: list[Any]) -> int:
        """Returns the number of artists that the first mark is made of."""
        if box := box_at(artists):
            row, outliers, horizontal, count = box
            self.add("boxes", [row])
            self.add("outliers", outliers)
            self.directions.add(horizontal)
            return count
        if not artists[0].get_visible():
            return 1
        if outlined := outlined_bars(artists[0]):
            self.series.append(outlined[0])
            self.directions.add(outlined[1])
        else:
            self._read_artist(artists[0])
        return 1

    def _read_artist(self, artist: Any) -> None:
        from matplotlib import collections, image, lines, patches

        panel, axes = self.panel, artist.axes
        if isinstance(artist, lines.Line2D | collections.LineCollection):
            points, found = _points_and_lines(artist)
            self.add("points", points)
            if found and artist.sticky_edges.y == [0, 1]:
                # Each library starts a distribution function at another x.
                found = [found[0][1:].copy()]
            found = [line for line in found if np.diff(_finite(line), axis=0).any()]
            panel.lines += found
            style = artist.get_drawstyle() if isinstance(artist, lines.Line2D) else "default"
            colours = np.resize(shades(artist.get_color()), len(found))
            for line, shade in zip(found, colours, strict=True):
                self.looks[id(line)] = style, shade
            if artist.get_transform() is not axes.transData:
                self.spanning += found
            elif isinstance(artist, lines.Line2D):
                self.strokes += filter(is_level_or_upright, found)
            if found and getattr(artist, "get_array", lambda: None)() is not None:
                panel.unread.append("lines on a colour scale")
        elif isinstance(artist, collections.PathCollection):
            self.add("points", _points_and_lines(artist)[0])
            values = artist.get_array()
            panel.traits += ["colour scale"] if values is not None and (values % 1).any() else []
            panel.traits += ["sizes"] if len(set(artist.get_sizes())) > 1 else []
            if len({np.asarray(path.vertices).tobytes() for path in artist.get_paths()}) > 1:
                panel.unread.append("groups by the shape of their markers")
        elif isinstance(artist, image.AxesImage | collections.QuadMesh):
            self._read_image(artist)
        elif isinstance(artist, patches.Wedge):
            if share := (artist.theta2 - artist.theta1) / 360:
                self.add("slices", [[share]])
                panel.slice_labels.append(_slice_label(artist)[:MAX_TEXT])
        elif type(artist).__name__.endswith("PolyCollection"):
            if any(len(_finite(path.vertices)) for path in artist.get_paths()):
                panel.unread.append(FILLED_AREA)
        elif not isinstance(artist, patches.Patch):
            panel.unread.append(f"a {type(artist).__name__}")
        # Seaborn makes its legends of empty rectangles.
        elif not isinstance(artist, patches.Shadow) and np.ptp(artist.get_verts(), axis=0).any():
            panel.unread.append(FILLED_AREA)

    def _read_image(self, artist: Any) -> None:
        values = artist.get_array()
        if values is None or not values.size:
            return
        cells = np.ma.filled(values.astype(float), np.nan)
        if hasattr(artist, "get_coordinates"):
            corners = np.asarray(artist.get_coordinates())
            x, y = corners[0, :, 0], corners[:, 0, 1]
            if cells.ndim == 1 and cells.size < x.size * y.size:
                cells = cells.reshape(len(y) - 1, -1)
        else:
            left, right, bottom, top = artist.get_extent()
            first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
            x = np.linspace(left, right, cells.shape[1] + 1)
            y = np.linspace(first, last, len(cells) + 1)
        if cells.ndim == 3:
            cells = cells[..., :3] / (255 if values.dtype.kind in "iu" else 1)
        cells, panel = np.atleast_3d(cells), self.panel
        if not panel.images:
            panel.row_labels = cell_labels(artist.axes.yaxis, y, cells.shape[0])
            panel.column_labels = cell_labels(artist.axes.xaxis, x, cells.shape[1])
        panel.images.append(cells)

    def finish(self, twins: list[Any]) -> Panel:
        panel = self.panel
        for name, parts in self.rows.items():
            setattr(panel, name, _finite(np.concatenate(parts, dtype=float)))
        series = [bars for bars in self.series if len(bars)]
        panel.horizontal = self.directions == {True}
        if len(self.directions) > 1:
            panel.unread.append("bars or boxes in both directions")
        # Before bars leave their own positions for those of their categories.
        self._find_error_bars(series, twins[0])
        looks = [self.looks[id(line)] for line in panel.lines]
        panel.line_styles = [style for style, _ in looks]
        panel.line_shades = np.reshape([shade for _, shade in looks], (-1, 1))
        centre_clusters(series)
        if series:
            bars = _finite(np.concatenate(series))
            # One library draws a missing value as a bar of no length, and another leaves it out.
            panel.bars = bars[bars[:, 1] != 0]
        for axis in (0, 1):
            read_axis(panel, axis, twins[0], series, self.spanning)
        panel.bars = panel.bars[np.argsort(panel.bars[:, 0], kind="stable")]
        panel.boxes = panel.boxes[np.argsort(panel.boxes[:, 0], kind="stable")]
        is_same = np.array_equal(panel.drawn_points, panel.points[:, :2]) and _same_lines(panel)
        if is_same:
            panel.drawn_points, panel.drawn_lines = np.empty((0, 2)), []
        panel.traits, panel.unread = sorted(set(panel.traits)), sorted(set(panel.unread))
        return panel

    def _find_error_bars(self, series: list[Array], axes: Any) -> None:
        """Seaborn's are plain lines through the end of a bar, or through a category's point."""
        panel, tips = self.panel, []
        for bars in series:
            tip = np.column_stack([bars[:, 0], bars[:, 1] + bars[:, 3]])
            tips.append((int(panel.horizontal), tip))
        for axis in (0, 1):
            if holds_text((axes.xaxis, axes.yaxis)[axis]):
                tips.append((axis, panel.points[:, [axis, 1 - axis]]))
        found = set()
        for line in self.strokes:
            low, high = _finite(line).min(axis=0), _finite(line).max(axis=0)
            for axis, tip in tips:
                middle = (low[axis] + high[axis]) / 2
                crossed = (low[1 - axis] < tip[:, 1]) & (tip[:, 1] < high[1 - axis])
                if (crossed & np.isclose(tip[:, 0], middle, 1e-9)).any():
                    low[axis] = high[axis] = middle
                    panel.error_bars = np.vstack([panel.error_bars, [*low, *high]])
                    panel.unread.append(SEABORN_ERROR_BARS)
                    found.add(id(line))
                    break
        panel.lines = [line for line in panel.lines if id(line) not in found]


def _same_lines(panel: Panel) -> bool:
    return len(panel.lines) == len(panel.drawn_lines) and all(
        np.array_equal(*pair, equal_nan=True)
        for pair in zip(panel.lines, panel.drawn_lines, strict=True)
    )


def _finite(rows: Any) -> Array:
    rows = np.asarray(rows, float)
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])


def _points_and_lines(artist: Any) -> tuple[Array, list[Array]]:
    """Rows as in `Panel.points`, and lines."""
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.lines import Line2D

    def in_data_units(vertices: Any) -> Array:
        axes = artist.axes
        if artist.get_transform() is axes.transData:
            return np.array(vertices, float)
        axes.get_xlim()  # Settles the limits, along which axhline and axline run.
        found = np.array((artist.get_transform() - axes.transData).transform(vertices))
        # Their own height or place is in data units already, and the round trip blurs it.
        for axis, own in enumerate((axes.get_xaxis_transform(), axes.get_yaxis_transform())):
            if artist.get_transform() is own:
                found[:, axis] = vertices[:, axis]
        return found

    places, lines = np.empty((0, 2)), []
    shade: Any = 0
    size: Any = 0
    if not artist.get_visible():
        pass
    elif isinstance(artist, Line2D) and len(np.asarray(artist.get_xydata())):
        vertices = in_data_units(artist.get_xydata())
        if artist.get_linestyle() != "None" and artist.get_linewidth() and len(vertices) > 1:
            lines.append(vertices)
        if artist.get_marker() not in ("None", "none", "", " "):
            shade = marker_shade(artist)
            places, size = vertices, artist.get_markersize() ** 2
    elif isinstance(artist, PathCollection):
        places = np.ma.filled(np.ma.asarray(artist.get_offsets(), float), np.nan)
        values = artist.get_array()
        shade = shade_of(artist) if values is None else np.ma.filled(values.astype(float), np.nan)
        size = artist.get_sizes()
    elif isinstance(artist, LineCollection):
        lines = [in_data_units(segment) for segment in artist.get_segments() if len(segment) > 1]
    details = (np.resize(each, len(places)) for each in (shade, size, len(lines)))
    return np.column_stack([places, *details]), lines


def _slice_label(wedge: Any) -> str:
    """The label beside the slice, or else the one that the legend gives its colour."""
    label, legend = str(wedge.get_label()), wedge.axes.get_legend()
    if label and not label.startswith("_"):
        return label
    entries = zip(legend.legend_handles, legend.texts, strict=False) if legend else ()
    named = (text for handle, text in entries if handle and shade_of(handle)[0] == shade_of(wedge))
    return next((str(text.get_text()) for text in named), "")
