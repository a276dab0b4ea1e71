"""The checks on what a function draws."""

from typing import Any

from . import figures
from .compare import Tolerance
from .step import Step


def figure(function: Any, /, *args: Any, **kwargs: Any) -> list[figures.Panel]:
    """The panels of the one figure that the call draws, in reading order.

    Each is a dict of row, column, points (n by 2), lines (a list of those), title, xlabel, ylabel
    and texts.
    """
    return _panels(Step(function, args, kwargs))


def same_figure_as_solution(
    function: Any,
    /,
    *args: Any,
    rtol: float = Tolerance.rtol,
    atol: float = Tolerance.atol,
    **kwargs: Any,
) -> list[figures.Panel]:
    """Fail unless the call's figure has the solution's panels, with its points and lines."""
    step = Step(function, args, kwargs)
    panels, expected = step.actual_and_expected(lambda: _panels(step))
    if lack := figures.shortfall(panels, expected, Tolerance(rtol, atol)):
        step.fail({"unmet": lack}, lack, "The figure does not show the right data.")
    return list(panels)


def _panels(step: Step) -> list[figures.Panel]:
    drawn = step.result(step.call(draws=True))
    if len(drawn) != 1:
        amount = "several figures" if drawn else "no points or lines"
        message = f"The call should draw one figure, but draws {amount}."
        step.fail({"unmet": message}, message, message)
    return list(drawn[0])
