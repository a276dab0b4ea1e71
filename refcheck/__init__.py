"""Checks that compare a function with outputs recorded from the solution. Needs only NumPy."""

from .checks.basic import call, expect, raises
from .checks.comparisons import same_as_solution
from .checks.effects import (
    given_file,
    output,
    same_file_as_solution,
    same_output_as_solution,
    written_file,
)
from .checks.figures import figure, same_figure_as_solution
from .checks.measuring import measure
from .checks.rules import avoids, uses_recursion
from .test_side.failing import CheckFailed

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
