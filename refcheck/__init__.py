"""Checks that compare a function with outputs recorded from the solution. Needs only NumPy."""

from .checks import call, expect, raises
from .comparisons import same_as_solution
from .failing import CheckFailed
from .figure_checks import figure, same_figure_as_solution
from .measuring import measure

__all__ = [
    "CheckFailed",
    "call",
    "expect",
    "figure",
    "measure",
    "raises",
    "same_as_solution",
    "same_figure_as_solution",
]
