"""The check that compares a result with the solution's."""

from typing import Any

from .compare import Tolerance, difference
from .failing import fail, labelled, with_call
from .step import Step


def same_as_solution(
    function: Any,
    /,
    *args: Any,
    rtol: float = Tolerance.rtol,
    atol: float = Tolerance.atol,
    **kwargs: Any,
) -> Any:
    """Fail unless the call returns what the solution's did, in shape and within the tolerance.

    Given a variable rather than a function, compare its value.
    """
    step, tolerance = Step(function, args, kwargs), Tolerance(rtol, atol)
    actual, expected = step.actual_and_expected(step.value)
    if found := difference(actual, expected, tolerance):
        text = with_call(step.case, found.detail or found.general)
        text += f"\n{labelled('Expected:', expected)}\n{labelled('Got:     ', actual)}"
        fail(step.case, {"value": actual}, text, found.general, tolerance=tolerance)
    return actual
