"""The checks whose results a test judges itself."""

from typing import Any

from .compare import RETURNED_NONE
from .failing import HIDDEN_FAILURE, fail, with_call
from .records import current_case
from .step import Step


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call's result, for `expect` to judge. Fails on an error or on None."""
    step = Step(function, args, kwargs)
    value = step.value()
    if value is None:
        step.fail({"value": None}, RETURNED_NONE.general, RETURNED_NONE.general)
    return value


def expect(condition: object, message: str, detail: str = "") -> None:
    """Fail unless `condition` holds.

    A known mistake must fail with the same `message`, so values that vary go in `detail`.
    """
    case = current_case()
    case.steps += 1
    if not condition:
        text = with_call(case, f"{message} {detail}".strip())
        fail(case, {"unmet": message}, text, HIDDEN_FAILURE)


def raises(kind: type[Exception], function: Any, /, *args: Any, **kwargs: Any) -> None:
    """Fail unless the call raises the built-in exception `kind`."""
    step = Step(function, args, kwargs)
    outcome = step.call(draws=False)
    if not outcome.raised or kind.__name__ not in outcome.raised.kinds:
        step.result(outcome)
        message = f"The call should raise {kind.__name__}."
        step.fail({"unmet": message}, message, HIDDEN_FAILURE)
