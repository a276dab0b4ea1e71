"""Checks that compare a function with outputs recorded from the solution. Needs only NumPy."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .checks.basic import call, expect, raises
    from .checks.comparisons import same_as_solution
    from .checks.effects import (
        given_file,
        given_input,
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
    "given_input",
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
# Each is imported on first use, so that a check of numbers does not wait for figures or rules.
_MODULES = {
    ".checks.basic": "call expect raises",
    ".checks.comparisons": "same_as_solution",
    ".checks.effects": "output same_output_as_solution given_file written_file "
    "same_file_as_solution given_input",
    ".checks.figures": "figure same_figure_as_solution",
    ".checks.measuring": "measure",
    ".checks.rules": "avoids uses_recursion",
    ".test_side.failing": "CheckFailed",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            value = globals()[name] = getattr(importlib.import_module(module, __name__), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
