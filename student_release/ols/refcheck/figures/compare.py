"""Says how a figure's data differs from the solution's.

A panel must have each kind of mark that the solution's has, and no further marks of those kinds.
Guides, which are level, upright or y = x, and repeats of the panel's data are never too many.
"""

import copy
from collections.abc import Callable, Iterator

import numpy as np

from ..comparing.differences import Difference, Tolerance
from ..values.forms import Array
from ..values.showing import show
from . import examples
from .axes import align, meaning
from .legends import swapped_name
from .lines import LineMatcher, TooManyLines
from .panels import Panel
from .points import MOST_GROUPS, are_grouped, find, rises_with, same_groups

WRONG_PANELS = "The figure does not have the right panels."
WRONG_DATA = "The figure does not show the right data."
EXTRA_DATA = "The figure shows data that does not belong in it."
WRONG_GROUPS = "The colours do not mark the right groups."
WRONG_LABELS = "The figure does not have the right category labels."
WRONG_NAMES = "The legend gives its names to the wrong groups."
_NAMED = ("categories", "dates")
Differences = Iterator[Difference]


def figure_difference(
    panels: list[Panel], expected: list[Panel], tolerance: Tolerance
) -> Difference | None:
    places = [(panel.row, panel.column) for panel in expected]
    if found := layout_difference(panels, places):
        return found
    for number, (panel, wanted) in enumerate(zip(panels, expected, strict=True), 1):
        with np.errstate(all="ignore"):
            try:
                found = next(Comparison(panel, wanted, tolerance).differences(), None)
            except TooManyLines:
                found = Difference(EXTRA_DATA, "has too many lines to compare.")
        if found:
            name = f"Panel {number}"
            if len(panels) > 1:
                name += f" (row {wanted.row + 1}, column {wanted.column + 1})"
            return Difference(found.general, f"{name} {found.detail}")
    return None


def layout_difference(panels: list[Panel], places: list[tuple[int, int]]) -> Difference | None:
    if len(panels) != len(places):
        detail = f"The figure should have {len(places)} panel(s) with data, not {len(panels)}."
        return Difference(WRONG_PANELS, detail)
    if [(panel.row, panel.column) for panel in panels] != places:
        rows, columns = np.max(places, axis=0) + 1
        detail = f"The panels should stand in {rows} row(s) and {columns} column(s)."
        return Difference(WRONG_PANELS, detail)
    return None


class Comparison:
    """Of one panel with the solution's. Each detail continues a sentence that names the panel."""

    def __init__(self, panel: Panel, wanted: Panel, tolerance: Tolerance) -> None:
        self.drawn, self.original, self.tolerance = panel, wanted, tolerance
        self.panel, self.wanted = copy.deepcopy((panel, wanted))

    def differences(self) -> Differences:
        """Only the first is meant to be taken."""
        panel, wanted = self.panel, self.wanted
        kinds = {"bars": "bars", "boxes": "boxes", "images": "image", "slices": "pie"}
        for name, word in kinds.items():
            if len(getattr(wanted, name)) and not len(getattr(panel, name)):
                yield Difference(WRONG_DATA, f"shows no {word}.")
        yield from self.align()
        lines = LineMatcher(panel, wanted, self.tolerance)
        yield from self._bars()
        yield from self._boxes()
        yield from self._points(lines)
        yield from self._lines(lines)
        yield from self._same("error bars", panel.error_bars, wanted.error_bars)
        yield from self._images()
        yield from self._slices()
        if swapped := swapped_name(panel, wanted, lines):
            detail = "has a legend that calls {!r} what should be {!r}.".format(*swapped)
            yield Difference(WRONG_NAMES, detail)

    def align(self) -> Differences:
        """Gives `panel` and `wanted` the same coordinates."""
        panel, wanted = self.panel, self.wanted
        if (len(wanted.bars) or len(wanted.boxes)) and panel.horizontal != wanted.horizontal:
            panel.transpose()
        for axis in (0, 1):
            is_named = wanted.has(axis, "categories") and len(wanted.ticks(axis)) > 1
            has_boxes = len(wanted.boxes) and len(panel.boxes)
            is_unnamed = has_boxes and axis == wanted.horizontal and not is_named
            if is_unnamed and (len(wanted.boxes) == 1 or not _has_numbered_categories(panel, axis)):
                # Matplotlib counts unnamed boxes from 1, and seaborn from 0.
                for each in panel, wanted:
                    shift = each.boxes[:, 0].min()
                    for places in each.coordinates(axis):
                        places -= shift
            elif not align(panel, wanted, axis):
                labels = show(list(wanted.ticks(axis).values()))
                yield Difference(WRONG_LABELS, f"should label its categories {labels}.")

    def _same(
        self,
        kind: str,
        rows: Array,
        wanted: Array,
        describe: Callable[[int], str] = lambda index: "",
        describe_extra: Callable[[int], str] = lambda index: "",
    ) -> Differences:
        """The functions add a sentence on a row that is missing, and on one too many."""
        if not len(wanted):
            return
        if not len(rows):
            yield Difference(WRONG_DATA, f"shows no {kind}.")
        if len(missing := np.flatnonzero(find(wanted, rows, self.tolerance) < 0)):
            detail = f"does not show the right {kind}. {describe(int(missing[0]))}"
            yield Difference(WRONG_DATA, detail.strip())
        if len(extra := np.flatnonzero(find(rows, wanted, self.tolerance) < 0)):
            detail = f"shows {kind} that do not belong there: {len(extra)} of them."
            yield Difference(EXTRA_DATA, f"{detail} {describe_extra(int(extra[0]))}".strip())

    def _places(self, rows: Array, wanted: Array) -> tuple[Array, Array]:
        """Numbers for the marks of both, which match: equal for those that coincide."""
        own = find(rows, wanted, self.tolerance)
        theirs = own[find(wanted, rows, self.tolerance)]
        return theirs[own], theirs

    def _same_groups(self, kind: str, rows: Array, wanted: Array, by: int) -> Differences:
        """`by` is the column of the positions that colours may merely repeat."""
        if are_grouped(wanted[:, by], wanted[:, 2]):
            own, theirs = self._places(rows[:, :2], wanted[:, :2])
            if not same_groups(own, rows[:, 2], theirs, wanted[:, 2]):
                got, right = (len(np.unique(each[:, 2])) for each in (rows, wanted))
                detail = f"should show its {kind} in {right} groups by colour, not {got}."
                other = f"does not colour its {kind} by the right groups."
                yield Difference(WRONG_GROUPS, other if got == right else detail)

    def _name(self, position: float) -> str:
        return examples.position(self.original, self.original.horizontal, position)

    def _bars(self) -> Differences:
        bars, wanted = self.panel.bars, self.wanted.bars
        if not len(wanted):
            return

        def describe(index: int) -> str:
            position, length, _, _, left, right = self.original.bars[index]
            there = self.tolerance.each_close(bars[:, 0], wanted[index, 0])
            if there.any():
                got = ", ".join(f"{each:.6g}" for each in bars[there, 1][:4])
                return f"At {self._name(position)} a bar should measure {length:.6g}, not {got}."
            original = self.original
            touches = np.isclose(original.bars[:, 4], right) | np.isclose(original.bars[:, 5], left)
            if touches.any() and not any(original.has(original.horizontal, t) for t in _NAMED):
                return (
                    f"The data or the bins differ: one should run from {left:.6g} to {right:.6g}."
                )
            return f"There should be one at {self._name(position)}."

        yield from self._same("bars", bars[:, :2], wanted[:, :2], describe)
        if (find(extents(wanted), extents(bars), self.tolerance) < 0).any():
            is_stacked = wanted[:, 3].any()
            detail = "be stacked, or start, as the task says" if is_stacked else "all start from 0"
            yield Difference(
                WRONG_DATA, f"has bars of the right lengths, but they should {detail}."
            )
        yield from self._same_groups("bars", bars, wanted, 0)

    def _boxes(self) -> Differences:
        boxes, wanted = self.panel.boxes, self.wanted.boxes

        def describe(index: int) -> str:
            position, median, _, q1, q3, low, high = self.original.boxes[index]
            return (
                f"At {self._name(position)} a box should have the median {median:.6g}, quartiles "
                f"{q1:.6g} and {q3:.6g}, and whiskers to {low:.6g} and {high:.6g}."
            )

        yield from self._same("boxes", np.delete(boxes, 2, 1), np.delete(wanted, 2, 1), describe)
        yield from self._same("outliers", self.panel.outliers[:, :2], self.wanted.outliers[:, :2])
        yield from self._same_groups("boxes", boxes, wanted, 0)

    def _points(self, lines: LineMatcher) -> Differences:
        # Markers on the solution's lines are only those lines' style.
        is_free = self.wanted.points[:, 4] == 0
        wanted, points = self.wanted.points[is_free], self.panel.points
        if not len(wanted):
            return
        is_wanted = find(points[:, :2], wanted[:, :2], self.tolerance) >= 0
        is_stray = find(points[:, :2], self.wanted.points[:, :2], self.tolerance) < 0
        is_stray[is_stray] = lines.are_off_the_lines(points[is_stray])
        counted = np.flatnonzero(is_wanted | is_stray)

        def drawn(index: int) -> str:
            return examples.point(self.drawn, self.drawn.points[index])

        def describe(index: int) -> str:
            right = examples.point(self.original, self.original.points[is_free][index])
            if not len(strays := np.flatnonzero(is_stray)):
                return f"One should be at {right}."
            instead = drawn(strays[examples.nearest(points[strays], wanted[index])])
            return f"One should be at {right}. You have one at {instead}."

        yield from self._same(
            "points",
            points[counted, :2],
            wanted[:, :2],
            describe,
            lambda index: f"One is at {drawn(counted[index])}.",
        )
        points = points[is_wanted]
        if (find(wanted[:, :2], points[points[:, 4] == 0, :2], self.tolerance) >= 0).all():
            points = points[points[:, 4] == 0]
        own, theirs = self._places(points[:, :2], wanted[:, :2])
        shades = len(np.unique(wanted[:, 2]))
        if "colour scale" in self.wanted.traits or shades > MOST_GROUPS:
            is_right = any(
                rises_with(own, sign * points[:, 2], theirs, wanted[:, 2]) for sign in (1, -1)
            ) or (
                shades <= len(wanted) / 2 and same_groups(own, points[:, 2], theirs, wanted[:, 2])
            )
            if not is_right:
                yield Difference(WRONG_GROUPS, "does not colour its points by the right values.")
        else:
            by = int(self.wanted.has(1, "categories"))
            yield from self._same_groups("points", points, wanted, by)
        if "sizes" in self.wanted.traits and not rises_with(
            own, points[:, 3], theirs, wanted[:, 3]
        ):
            yield Difference(WRONG_DATA, "does not size its points by the right values.")

    def _lines(self, lines: LineMatcher) -> Differences:
        if not lines.wanted:
            return
        if not lines.lines:
            yield Difference(WRONG_DATA, "shows no line.")
        if missing := lines.missing():
            nearest = lines.nearest(missing[0])
            example = examples.missing_line(self.drawn, nearest, self.original, missing[0])
            yield Difference(WRONG_DATA, f"does not show the right line. {example}")
        if extras := lines.extras():
            data = [(line.without_steps or line).vertices for line in extras]
            is_new = find(np.concatenate(data), self.wanted.points[:, :2], self.tolerance) < 0
            if is_new.any():
                owners = np.repeat(np.arange(len(data)), [len(each) for each in data])
                example = examples.drawn_line(self.drawn, extras[owners[is_new.argmax()]])
                detail = f"shows a line that does not belong there. It {example}."
                yield Difference(EXTRA_DATA, detail)

    def _images(self) -> Differences:
        panel, wanted = self.panel, self.wanted
        if wanted.images and len(panel.images) != len(wanted.images):
            yield Difference(WRONG_DATA, f"should show {len(wanted.images)} image(s).")
        for image, right in zip(panel.images, wanted.images, strict=False):
            if image.shape != right.shape:
                got, size = (f"{len(each)} by {each.shape[1]}" for each in (image, right))
                kind = "colours" if right.shape[2] > 1 else "values"
                detail = kind if got == size else f"{size} cells, not {got}"
                yield Difference(WRONG_DATA, f"should show an image of {detail}.")
            if right is wanted.images[0]:
                for axis, name in enumerate(("row", "column")):
                    labels, needed = (getattr(each, f"{name}_labels") for each in (panel, wanted))
                    if (order := _order(labels, needed)) is None:
                        yield Difference(WRONG_LABELS, f"should label its {name}s {show(needed)}.")
                    else:
                        image = image.take(order, axis)
            close = self.tolerance.each_close(image, right)
            if not close.all():
                at = np.unravel_index(close.argmin(), close.shape)
                yield Difference(
                    WRONG_DATA,
                    f"does not show the right image. Row {at[0] + 1}, column {at[1] + 1} "
                    f"should hold {right[at]:.6g}, not {image[at]:.6g}.",
                )

    def _slices(self) -> Differences:
        panel, wanted = self.panel, self.wanted
        if not len(wanted.slices):
            return
        is_named = any(wanted.slice_labels)
        got, right = (
            sorted(
                (str(meaning(label)) if is_named else "", share, label)
                for label, share in zip(each.slice_labels, each.slices[:, 0].tolist(), strict=True)
            )
            for each in (panel, wanted)
        )
        if len(got) != len(right):
            yield Difference(WRONG_DATA, f"should show {len(right)} slices, not {len(got)}.")
        if [each[0] for each in got] != [each[0] for each in right]:
            yield Difference(WRONG_LABELS, f"should label its slices {show(wanted.slice_labels)}.")
        for (_, share, _), (_, needed, label) in zip(got, right, strict=True):
            # Matplotlib works out the angles in single precision.
            if abs(share - needed) > self.tolerance.rtol * needed + max(self.tolerance.atol, 1e-6):
                name = f"The slice {label!r}" if label else "One slice"
                detail = f"{name} should be {needed:.2%}, not {share:.2%}."
                yield Difference(WRONG_DATA, f"does not show the right pie. {detail}")


def _has_numbered_categories(panel: Panel, axis: int) -> bool:
    labels = map(meaning, panel.ticks(axis).values())
    return panel.has(axis, "categories") and all(isinstance(label, float) for label in labels)


def extents(bars: Array) -> Array:
    """Each position, with how far up and down its bars reach together."""
    bars = bars[np.argsort(bars[:, 0])]
    is_new = np.diff(bars[:, 0], prepend=-np.inf) > 1e-6 * (bars[:, 5] - bars[:, 4])
    starts, ends = np.flatnonzero(is_new | (np.arange(len(bars)) == 0)), bars[:, 3] + bars[:, 1]
    high = np.maximum.reduceat(np.maximum(bars[:, 3], ends), starts)
    low = np.minimum.reduceat(np.minimum(bars[:, 3], ends), starts)
    return np.column_stack([bars[starts, 0], high, low])


def _order(labels: list[str], needed: list[str]) -> list[int] | None:
    """Where each of the solution's rows or columns is in the answer's image, by its label."""
    got, right = ([meaning(label) for label in each] for each in (labels, needed))
    places = {label: index for index, label in enumerate(got)}
    if all(needed) and len(places) == len(got) and places.keys() == set(right):
        return [places[label] for label in right]
    # Seaborn leaves out labels for which it has no room.
    agree = all(a == b or "" in (a, b) for a, b in zip(got, right, strict=True))
    return list(range(len(got))) if agree and (any(labels) or not any(needed)) else None
