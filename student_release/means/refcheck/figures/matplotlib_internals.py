"""The undocumented names of matplotlib, and of pandas' plots, that reading a figure relies on."""

from typing import Any


def is_colour_bar(axes: Any) -> bool:
    return hasattr(axes, "_colorbar")


def holds_text(axis: Any) -> bool:
    return hasattr(axis.get_units(), "_mapping")


def period_of(axis: Any) -> Any:
    """The frequency of the periods that pandas counts along this axis, or None."""
    return getattr(axis, "freq", None)
