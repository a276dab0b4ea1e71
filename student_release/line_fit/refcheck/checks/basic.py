"""The checks whose results a test judges itself."""

from collections.abc import Iterator
from typing import Any

from ..comparing.differences import RETURNED_NONE
from ..records import current_case
from ..test_side.failing import HIDDEN_FAILURE, fail, with_all_calls
from ..test_side.proxies import link_of
from ..test_side.step import Step, require_own_errors


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call's result, for `expect` to judge. Fails on None, unless the solution gave that."""
    step = Step(function, args, kwargs)
    value = step.result(step.run("call", live=True))
    if value is None:
        step.session.note("None", step.key)
        if not step.session.allows("None", step.key):
            step.fail({"value": None}, RETURNED_NONE.general, RETURNED_NONE.general)
    return value


def expect(condition: object, message: str, detail: str = "") -> None:
    """Fail unless `condition` holds.

    A known mistake must fail with the same `message`, so values that vary go in `detail`.
    """
    case = current_case()
    case.steps += 1
    if case.trial.recording and (callable(condition) or isinstance(condition, Iterator)):
        case.refuse(
            "`expect` is given a function or a generator, which "
            "is always true. Call the function, or put the generator in `all(...)`."
        )
    if case.trial.recording and not isinstance(message, str):
        case.refuse(
            "`expect` takes a condition and then a message, as in "
            '`expect(total == 5, "The total is wrong.")`.'
        )
    if not condition:
        text = with_all_calls(case, f"{message} {detail}".strip())
        fail(case, {"unmet": message}, text, HIDDEN_FAILURE)


def raises(kind: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Fail unless the call raises `kind`, which may be the student's own. Returns the error."""
    step = Step(function, args, kwargs)
    kinds = kind if type(kind) is tuple else (kind,)
    name = " or ".join(map(step.name_of, kinds))
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in kinds):
        step.stop(f"`{name}` should be a class that inherits from Exception.")
    require_own_errors(step.session)
    outcome = step.run("call")
    raised = outcome.raised
    # A proxy cannot belong to every built-in class: ExceptionGroup is one.
    built_in = {each.__name__ for each in kinds if each.__module__ == "builtins"}
    if (
        not raised
        or not (issubclass(type(outcome.value), kinds) or built_in.intersection(raised.kinds))
        or (step.is_blank(outcome) and "NotImplementedError" not in built_in)
    ):
        step.result(outcome)
        message = f"The call should raise {name}."
        step.fail({"unmet": message}, message, HIDDEN_FAILURE)
    if link := link_of(outcome.value):
        link.label = "the error"
    return outcome.value
