"""The data of one panel of a figure. What comes from a student's process is checked here."""

# ruff: noqa: RUF009 (`_rows` and `_list` make fields)

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..values.forms import Array

# For all the panels of a call together.
MAX_NUMBERS = 4_000_000
MAX_PANELS, MAX_SHAPES, MAX_TEXT = 400, 20_000, 1000
CAPTIONS = ("title", "figure_title", "xlabel", "ylabel")


class BadPanel(ValueError):
    """The data is malformed, or past the limits."""


def _rows(width: int) -> Any:
    return field(default_factory=lambda: np.empty((0, width)), metadata={"width": width})


def _list(kind: type) -> Any:
    return field(default_factory=list, metadata={"items": kind})


@dataclass
class Panel:
    """A shade is one number for a colour. Dates are days since 1970."""

    row: int = 0
    column: int = 0
    # x, y, shade, size, and 1 for a marker on a line.
    points: Array = _rows(5)
    # Each n by 2.
    lines: list[Array] = _list(np.ndarray)
    # Each line's `drawstyle` and shade, or none of them.
    line_styles: list[str] = _list(str)
    line_shades: Array = _rows(1)
    # The legend's entries.
    legend_shades: Array = _rows(1)
    legend_labels: list[str] = _list(str)
    # x and y of one end, then of the other.
    error_bars: Array = _rows(4)
    # Position, length, shade, base, and both edges.
    bars: Array = _rows(6)
    # Position, median, shade, both quartiles, and the ends of both whiskers.
    boxes: Array = _rows(7)
    # Position, value, and the box's shade.
    outliers: Array = _rows(3)
    # Whether the positions of the bars and boxes are along y.
    horizontal: bool = False
    # Each with its rows, columns and channels.
    images: list[Array] = _list(np.ndarray)
    # The labels of the first image's rows and columns; "" where there is none.
    row_labels: list[str] = _list(str)
    column_labels: list[str] = _list(str)
    # Each slice's share of its pie.
    slices: Array = _rows(1)
    slice_labels: list[str] = _list(str)
    # The positions on each axis that have a label of their own, in rising order.
    xticks: Array = _rows(1)
    yticks: Array = _rows(1)
    xtick_labels: list[str] = _list(str)
    ytick_labels: list[str] = _list(str)
    # The start and end of each month, week or other period by which pandas plots.
    xperiods: Array = _rows(2)
    yperiods: Array = _rows(2)
    # Those that hold of "x categories", "x dates", the same for y, "colour scale" and "sizes".
    traits: list[str] = _list(str)
    # What is drawn but cannot be compared.
    unread: list[str] = _list(str)
    # Every point and line as matplotlib holds it, where that is not `points` and `lines`.
    drawn_points: Array = _rows(2)
    drawn_lines: list[Array] = _list(np.ndarray)
    title: str = ""
    figure_title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    xscale: str = ""
    yscale: str = ""
    texts: list[str] = _list(str)

    @property
    def has_data(self) -> bool:
        marks = self.points, self.lines, self.error_bars, self.bars, self.boxes, self.slices
        return any(len(each) for each in marks) or bool(self.images or self.unread)

    def ticks(self, axis: int) -> dict[float, str]:
        ticks = (self.xticks, self.xtick_labels), (self.yticks, self.ytick_labels)
        return dict(zip(ticks[axis][0][:, 0].tolist(), ticks[axis][1], strict=True))

    def has(self, axis: int, trait: str) -> bool:
        return f"{'xy'[axis]} {trait}" in self.traits

    def coordinates(self, axis: int) -> list[Array]:
        """Views of every mark's places along the axis, to be changed in place."""
        found = [self.points[:, axis], self.error_bars[:, axis], self.error_bars[:, axis + 2]]
        if axis == self.horizontal:
            found += [self.bars[:, 0], self.boxes[:, 0], self.outliers[:, 0]]
        return found + [line[:, axis] for line in self.lines]

    def transpose(self) -> None:
        self.horizontal = not self.horizontal
        self.points = self.points[:, [1, 0, 2, 3, 4]]
        self.error_bars = self.error_bars[:, [1, 0, 3, 2]]
        self.lines = [line[:, ::-1] for line in self.lines]
        self.xticks, self.yticks = self.yticks, self.xticks
        self.xtick_labels, self.ytick_labels = self.ytick_labels, self.xtick_labels
        self.xperiods, self.yperiods = self.yperiods, self.xperiods
        swapped = {"x ": "y ", "y ": "x "}
        self.traits = [swapped.get(trait[:2], trait[:2]) + trait[2:] for trait in self.traits]

    def drawn(self) -> tuple[Array, list[Array]]:
        if len(self.drawn_points) or self.drawn_lines:
            return self.drawn_points, self.drawn_lines
        return self.points[:, :2], self.lines

    def to_plain(self, without: tuple[str, ...] = ()) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in without and (isinstance(value, int) or len(value))
        }

    def for_tests(self) -> dict[str, Any]:
        """What `refcheck.figure` returns."""
        named = self.ticks(self.horizontal) if self.has(self.horizontal, "categories") else {}
        outliers: dict[tuple[float, float], list[float]] = {}
        for position, value, shade in self.outliers.tolist():
            outliers.setdefault((position, shade), []).append(value)
        bars, boxes = (
            [
                {"category": named.get(row[0], row[0]), "group": group, **details(*row)}
                for row, group in zip(marks.tolist(), colour_groups(marks).tolist(), strict=True)
            ]
            for marks, details in (
                (self.bars, _bar),
                (self.boxes, lambda *row: _box(outliers.get((row[0], row[2]), []), *row)),
            )
        )
        copied = ("row", "column", "lines", "horizontal", "texts", *CAPTIONS, "xscale", "yscale")
        return {name: getattr(self, name) for name in copied} | {
            "points": self.points[:, :2],
            "groups": colour_groups(self.points),
            "error_bars": self.error_bars.reshape(-1, 2, 2),
            "bars": bars,
            "boxes": boxes,
            "images": [image[..., 0] if image.shape[2] == 1 else image for image in self.images],
            "slices": list(zip(self.slice_labels, self.slices[:, 0].tolist(), strict=True)),
            "xcategories": self.ticks(0),
            "ycategories": self.ticks(1),
        }


def colour_groups(marks: Array) -> Array:
    """The marks' colours, numbered in the order in which they first appear."""
    _, first, index = np.unique(marks[:, 2], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[index]


def _bar(_: float, length: float, __: float, base: float, *edges: float) -> dict[str, Any]:
    return {"value": length, "base": base, "edges": edges}


def _box(outliers: list[float], _: float, median: float, __: float, *ends: float) -> dict[str, Any]:
    return {"median": median, "quartiles": ends[:2], "whiskers": ends[2:], "outliers": outliers}


def parse_all(data: Any) -> list[list[Panel]]:
    """The figures whose panels' `to_plain` gave `data`. Anything else raises `BadPanel`."""
    if type(data) is not list or not all(type(each) is list and each for each in data):
        raise BadPanel
    if sum(map(len, data)) > MAX_PANELS:
        raise BadPanel
    figures = [list(map(_parse_panel, each)) for each in data]
    shapes = ("lines", "drawn_lines", "bars", "boxes", "images", "slices", "xticks", "yticks")
    for name in (*shapes, "outliers", "legend_labels", "row_labels", "column_labels"):
        if sum(len(getattr(panel, name)) for each in figures for panel in each) > MAX_SHAPES:
            raise BadPanel
    values = [value for each in figures for panel in each for value in vars(panel).values()]
    values += [item for value in values if isinstance(value, list) for item in value]
    if sum(value.size for value in values if isinstance(value, np.ndarray)) > MAX_NUMBERS:
        raise BadPanel
    return figures


_FIELDS = {each.name: each for each in fields(Panel)}


def _parse_panel(data: Any) -> Panel:
    if type(data) is not dict or not all(_fits(*item) for item in data.items()):
        raise BadPanel
    panel = Panel(**data)
    image_size = panel.images[0].shape[:2] if panel.images else (0, 0)
    if not (
        all(line.shape[1:] == (2,) and len(line) for line in panel.lines + panel.drawn_lines)
        and all(image.ndim == 3 and image.size for image in panel.images)
        and (len(panel.row_labels), len(panel.column_labels)) == image_size
        and len(panel.line_styles) == len(panel.line_shades) in (0, len(panel.lines))
        and len(panel.legend_shades) == len(panel.legend_labels)
        and len(panel.slices) == len(panel.slice_labels)
        and (len(panel.xticks), len(panel.yticks))
        == (len(panel.xtick_labels), len(panel.ytick_labels))
        and all(panel.ticks(axis) or not panel.has(axis, "categories") for axis in (0, 1))
    ):
        raise BadPanel
    return panel


def _fits(name: Any, value: Any) -> bool:
    if name not in _FIELDS:
        return False
    known = _FIELDS[name]
    if width := known.metadata.get("width"):
        is_rows = _is(value, np.ndarray) and value.shape[1:] == (width,)
        return is_rows and bool(np.isfinite(value).all())
    if kind := known.metadata.get("items"):
        return type(value) is list and all(_is(item, kind) for item in value)
    return _is(value, type(known.default))


def _is(value: Any, kind: type) -> bool:
    if type(value) is not kind:
        return False
    if isinstance(value, np.ndarray):
        return bool(value.dtype == float)
    return 0 <= value <= MAX_PANELS if isinstance(value, int) else len(str(value)) <= MAX_TEXT
