"""What the positions along an axis stand for: numbers, dates or categories."""

import re
import sys
import warnings
from datetime import tzinfo
from typing import Any

import numpy as np

from ..values.forms import Array
from .matplotlib_internals import holds_text, period_of
from .panels import MAX_TEXT, Panel

_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ t]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?)?")
_NUMBER = re.compile(r"-?\d+(\.(\d+))?(e[-+]?\d\d?)?")


def meaning(label: str) -> float | str:
    """A label as a number, as days since 1970, or as text without its case and spacing."""
    text = " ".join(label.replace("\N{MINUS SIGN}", "-").casefold().split())
    if _NUMBER.fullmatch(text):
        return float(text)
    if text in ("false", "true"):
        return float(text == "true")
    try:
        return float(_days(np.datetime64(text.upper()))) if _DATE.fullmatch(text) else text
    except ValueError:
        return text


def _days(dates: Any) -> Array:
    return np.asarray((dates - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def closest(ordered: Array, values: Array) -> Array:
    """For each value, the index of the nearest in `ordered`."""
    return np.asarray(np.searchsorted(ordered[:-1] / 2 + ordered[1:] / 2, values))


def _labelled_ticks(axis: Any) -> dict[float, str]:
    """Only labels that were given, and not those that matplotlib writes along a number line."""
    from matplotlib import category, ticker

    formatter = axis.get_major_formatter()
    given = category.StrCategoryFormatter | ticker.FixedFormatter | ticker.FuncFormatter
    fixed = category.StrCategoryLocator | ticker.FixedLocator
    if not (isinstance(formatter, given) and isinstance(axis.get_major_locator(), fixed)):
        return {}
    ticks = np.asarray(axis.get_majorticklocs(), float).tolist()
    labels = zip(ticks, map(str, formatter.format_ticks(ticks)), strict=True)
    return {tick: label[:MAX_TEXT] for tick, label in sorted(labels) if label.strip()}


def _names_itself(tick: float, label: str) -> bool:
    number = _NUMBER.fullmatch(label.replace("\N{MINUS SIGN}", "-"))
    return bool(number and round(tick, len(number[2] or "")) == float(number[0]))


def cell_labels(axis: Any, edges: Array, count: int) -> list[str]:
    """The label at the middle of each row or column of an image, unless it only counts them."""
    middles, labels = (edges[:-1] + edges[1:]) / 2, [""] * count
    for tick, label in _labelled_ticks(axis).items():
        for index in np.flatnonzero(np.isclose(middles[:count], tick)):
            labels[index] = label
    counts = all(label in ("", str(index)) for index, label in enumerate(labels))
    return [""] * count if counts else labels


def read_axis(
    panel: Panel, axis: int, axes: Any, series: list[Array], spanning: list[Array]
) -> None:
    """Notes the axis's dates or labels, and moves jittered and dodged marks to their category."""
    from matplotlib import dates

    source, name = (axes.xaxis, axes.yaxis)[axis], "xy"[axis]
    ticks = _labelled_ticks(source)
    if (period := period_of(source)) is not None and not holds_text(source):
        setattr(panel, f"{name}periods", _periods_to_days(panel, axis, period))
        panel.traits.append(f"{name} dates")
        return
    if isinstance(source.get_major_locator(), dates.DateLocator):
        panel.traits.append(f"{name} dates")
    if isinstance(zone := source.get_units(), tzinfo):
        # As the axis shows them, and as pandas plots them.
        for each in panel.coordinates(axis):
            moments = dates.num2date(each[np.isfinite(each)], zone)  # type: ignore[no-untyped-call]
            each[np.isfinite(each)] += [at.utcoffset().total_seconds() / 86400 for at in moments]
    if holds_text(source) and not ticks:
        # Seaborn jitters a lone, unnamed category too.
        panel.points[:, axis] = panel.points[:, axis].round()
    has_shapes = bool(len(panel.bars) or len(panel.boxes))
    if not ticks or (has_shapes and axis != panel.horizontal):
        return
    at = np.array(list(ticks))
    # A reference line across the panel belongs to no category.
    places = [
        each
        for each in panel.coordinates(axis)
        if not any(each.base is line for line in spanning) and len(each)
    ]
    reach = 1e-9
    if has_shapes or holds_text(source):
        reach = (np.diff(at).min() if len(at) > 1 else 1) * 0.499
    nearest = [at[closest(at, each)] for each in places]
    is_near = [~(abs(each - near) > reach) for each, near in zip(places, nearest, strict=True)]
    if has_shapes:
        positions = np.concatenate([panel.bars[:, 0], panel.boxes[:, 0]])
        # Several bars of one series near one tick are bins, or lost their labels for want of room.
        is_categorical = (abs(positions - at[closest(at, positions)]) <= reach).all() and all(
            len(set(closest(at, bars[:, 0]))) == len(set(bars[:, 0])) for bars in series
        )
    else:
        is_categorical = bool(places) and all(each.all() for each in is_near)
    if is_categorical:
        for each, near, moves in zip(places, nearest, is_near, strict=True):
            np.copyto(each, near, where=moves & ~np.isnan(each))
    if not all(_names_itself(*tick) for tick in ticks.items()):
        setattr(panel, f"{name}ticks", at[:, None])
        setattr(panel, f"{name}tick_labels", list(ticks.values()))
        panel.traits += [f"{name} categories"] if is_categorical else []


def _periods_to_days(panel: Panel, axis: int, frequency: Any) -> Array:
    """pandas plots regular dates by the number of their period. Each becomes the period's start."""
    places = panel.coordinates(axis)
    numbers = np.round(np.concatenate(places))
    numbers = np.unique(numbers[np.isfinite(numbers)])
    if not len(numbers):
        return np.empty((0, 2))
    from_ordinals = sys.modules["pandas"].PeriodIndex.from_ordinals
    # pandas deprecates periods of business days, but plots by them.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        starts, ends = (
            _days(from_ordinals(each.astype(int), freq=frequency).to_timestamp().to_numpy())
            for each in (numbers, numbers + 1)
        )
    for each in places:
        each[:] = np.interp(np.round(each), numbers, starts)
    return np.column_stack([starts, ends])


def align(panel: Panel, wanted: Panel, axis: int) -> bool:
    """Gives both panels the same coordinates along the axis, unless their categories differ."""
    ticks, wanted_ticks = (
        {tick: meaning(label) for tick, label in each.ticks(axis).items()}
        for each in (panel, wanted)
    )
    if _are_numbers(wanted_ticks) or not wanted.has(axis, "categories"):
        for each, labels in (panel, ticks), (wanted, wanted_ticks):
            if each.has(axis, "categories") and _are_numbers(labels):
                _move(each, axis, labels)
        lacks_labels = wanted.has(axis, "categories") and not panel.has(axis, "categories")
        if lacks_labels and _agree(ticks, wanted_ticks):
            _move(panel, axis, wanted_ticks)
        _align_dates(panel, wanted, axis)
        return True
    if not panel.has(axis, "categories"):
        return _agree(ticks, wanted_ticks)
    places = {label: tick for tick, label in reversed(wanted_ticks.items())}
    # Marks under any other label come to stand where the solution has none.
    elsewhere = max(wanted_ticks) + 1
    _move(wanted, axis, {tick: places[label] for tick, label in wanted_ticks.items()})
    _move(panel, axis, {tick: places.get(label, elsewhere) for tick, label in ticks.items()})
    return bool(places.keys() & ticks.values())


def _are_numbers(ticks: dict[float, Any]) -> bool:
    return all(isinstance(label, float) for label in ticks.values())


def _agree(ticks: dict[float, Any], wanted: dict[float, Any]) -> bool:
    """Whether an axis that shows only some of its labels shows the solution's."""
    shared = ticks.keys() & wanted.keys()
    return bool(shared) and all(ticks[tick] == wanted[tick] for tick in shared)


def _move(panel: Panel, axis: int, places: dict[float, Any]) -> None:
    old, new = np.array(sorted(places.items())).T.copy()
    ends = new.min() - 0.5, new.max() + 0.5
    for each in panel.coordinates(axis):
        each[:] = np.interp(each, old, new, *ends)


def _align_dates(panel: Panel, wanted: Panel, axis: int) -> None:
    """A date counts as its period where either panel knows no more than that."""
    periods, wanted_periods = ((each.xperiods, each.yperiods)[axis] for each in (panel, wanted))
    other, known = (panel, wanted_periods) if len(wanted_periods) else (wanted, periods)
    if len(known):
        for each in other.coordinates(axis):
            start, end = known[np.searchsorted(known[:, 0], each + 1e-9).clip(1) - 1].T
            np.copyto(each, start, where=(start - 1e-9 <= each) & (each < end))
    if wanted.has(axis, "dates"):
        # Counted from 1970, a relative tolerance would be half an hour.
        places = np.concatenate(wanted.coordinates(axis))
        origin = places[np.isfinite(places)][:1].sum()
        for each in panel.coordinates(axis) + wanted.coordinates(axis):
            each -= origin
