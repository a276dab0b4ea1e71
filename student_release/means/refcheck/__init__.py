"""Checks that compare a function with outputs recorded from the solution. Needs only NumPy."""

from .checks import call, expect, raises
from .comparisons import same_as_solution
from .effect_checks import (
    given_file,
    output,
    same_file_as_solution,
    same_output_as_solution,
    written_file,
)
from .failing import CheckFailed
from .figure_checks import figure, same_figure_as_solution
from .measuring import measure
from .rule_checks import avoids, uses_recursion

__all__ = [
    "CheckFailed",
    "avoids",
    "call",
    "expect",
    "figure",
    "given_file",
    "measure",
    "output",
    "raises",
    "same_as_solution",
    "same_figure_as_solution",
    "same_file_as_solution",
    "same_output_as_solution",
    "uses_recursion",
    "written_file",
]
