"""How a check fails, and what it says."""

import textwrap
from typing import Any, NoReturn

from ..calls.messages import clip
from ..records import Case, Failure, for_page
from ..values.showing import show

HIDDEN_FAILURE = "The result is not what this case expects."


class CheckFailed(AssertionError):
    pass


def labelled(label: str, value: Any, exact: bool = False) -> str:
    indent = " " * (len(label) + 1)
    return f"{label} {textwrap.indent(clip(show(value, exact), 2000), indent).lstrip()}"


def expected_and_got(expected: Any, actual: Any) -> str:
    exact = show(expected) == show(actual)
    return f"\n{labelled('Expected:', expected, exact)}\n{labelled('Got:     ', actual, exact)}"


def with_call(case: Case, message: str) -> str:
    if case.hidden or not case.call:
        return message
    inputs = [labelled(f"  {name} =", value) for name, value in case.inputs.items()]
    return "\n".join([message, f"Checked:  {case.call}{' with' if inputs else ''}", *inputs])


def fail(case: Case, seen: dict[str, Any], message: str, general: str, **details: Any) -> NoReturn:
    case.trial.failures[case.name] = Failure(case.steps, seen, message, general, **details)
    raise CheckFailed(for_page(general if case.hidden else message))
