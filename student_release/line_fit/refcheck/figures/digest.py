"""A digest of a wrong figure, by which a known mistake is recognised.

It takes in what the comparison looks at, so the library, the order of categories, guides and other
harmless additions do not change it.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from ..comparing.differences import Tolerance
from ..comparing.numeric import for_digest
from ..values.forms import Array
from .axes import meaning
from .compare import Comparison, extents
from .lines import Line, LineMatcher, TooManyLines
from .panels import Panel, colour_groups
from .points import are_grouped

_KINDS = ("points", "lines", "bars", "boxes", "error_bars", "images", "slices")


def digest(
    figures: list[list[Panel]], expected: Sequence[Panel] = (), tolerance: Tolerance | None = None
) -> str:
    """Without the solution's panels, every mark counts."""
    found, expected = hashlib.sha256(), expected or [Panel()]
    for number, panels in enumerate(figures):
        for index, panel in enumerate(panels):
            wanted = expected[min(index, len(expected) - 1)]
            with np.errstate(all="ignore"):
                parts = list(_parts(Comparison(panel, wanted, tolerance or Tolerance())))
            found.update(b"|".join([b"%d %d %d" % (number, panel.row, panel.column), *parts]))
    return found.hexdigest()[:24]


def _parts(comparison: Comparison) -> Iterator[bytes]:
    panel, wanted = comparison.panel, comparison.wanted
    if list(comparison.align()) or not wanted.has_data:
        yield _words(panel.xtick_labels) + _words(panel.ytick_labels)
    kinds = _kinds(wanted)
    if not kinds or not kinds <= _kinds(panel):
        # What was drawn in place of a missing kind of mark tells one mistake from another.
        kinds = set(_KINDS)
    if "points" in kinds:
        free = panel.points[panel.points[:, 4] == 0]
        points = free if len(free) or "points" not in _kinds(wanted) else panel.points
        yield _marks(points[:, :3], wanted, wanted.points[wanted.points[:, 4] == 0])
    if "bars" in kinds and len(panel.bars):
        yield _marks(panel.bars[:, :3], wanted, wanted.bars) + _rows(extents(panel.bars))
    if "boxes" in kinds:
        yield _marks(panel.boxes, wanted, wanted.boxes) + _rows(panel.outliers[:, :2])
    if "error_bars" in kinds:
        yield _rows(panel.error_bars)
    if "images" in kinds:
        yield from (for_digest(image).tobytes() for image in panel.images)
    if "slices" in kinds:
        # Matplotlib works out the angles in single precision.
        shares = panel.slices.round(4)
        yield from sorted(
            _words([label]) + share.tobytes()
            for label, share in zip(panel.slice_labels, shares, strict=True)
        )
    if "lines" in kinds:
        try:
            yield from _lines(LineMatcher(panel, wanted, comparison.tolerance), wanted)
        except TooManyLines:
            yield from (for_digest(line).tobytes() for line in panel.lines)


def _kinds(panel: Panel) -> set[str]:
    found = {kind for kind in _KINDS if len(getattr(panel, kind))}
    return found - {"points"} if panel.points[:, 4].all() else found


def _words(labels: list[str]) -> bytes:
    return ascii([meaning(label) for label in labels]).encode()


def _rows(rows: Array) -> bytes:
    return np.unique(for_digest(rows), axis=0).tobytes()


def _marks(rows: Array, wanted: Panel, right: Array) -> bytes:
    """With the groups that their colours make, where those count."""
    found = _rows(np.delete(rows, 2, 1))
    if wanted.has_data and not are_grouped(right[:, 0], right[:, 2]):
        return found
    return found + colour_groups(rows[np.lexsort(for_digest(rows).T[1::-1])]).tobytes()


def _lines(lines: LineMatcher, wanted: Panel) -> Iterator[bytes]:
    missing = lines.missing()
    yield ascii([line.index for line in missing]).encode()
    others = [line for line in lines.lines if line not in lines.used]
    curves = [line for line in others if not line.is_guide]
    # A guide counts only where it may be an attempt at a line that is missing.
    is_attempt = len(curves) < len(missing) or any(line.is_guide for line in missing)
    yield from sorted(set(map(_path, others if is_attempt or not wanted.has_data else curves)))


def _path(line: Line) -> bytes:
    """A straight line's slope and height, or else a curve's corners."""
    along, across = line.ordered
    if line.is_straight:
        slope = (across[-1] - across[0]) / (along[-1] - along[0])
        return for_digest(np.array([line.axis, slope, across[0] - slope * along[0]])).tobytes()
    vertices = line.vertices[np.diff(line.vertices, axis=0, prepend=np.nan).any(axis=1)]
    directions = np.arctan2(*np.diff(vertices / np.ptp(vertices, axis=0), axis=0).T)
    return _rows(vertices[np.concatenate([[True], abs(np.diff(directions)) > 1e-9, [True]])])
