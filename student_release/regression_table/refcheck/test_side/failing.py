"""How a check fails, and what it says."""

import itertools
import textwrap
from typing import Any, NoReturn

from ..calls.messages import clip
from ..history import Use
from ..records import Case, Failure, for_page
from ..values.showing import show

HIDDEN_FAILURE = "The result is not what this case expects."
MAX_USES, MAX_USES_TEXT = 10, 4000


class CheckFailed(AssertionError):
    pass


def labelled(label: str, value: Any, exact: bool = False) -> str:
    indent = " " * (len(label) + 1)
    return f"{label} {textwrap.indent(clip(show(value, exact), 2000), indent).lstrip()}"


def expected_and_got(expected: Any, actual: Any) -> str:
    exact = show(expected) == show(actual)
    return f"\n{labelled('Expected:', expected, exact)}\n{labelled('Got:     ', actual, exact)}"


def with_call(case: Case, message: str) -> str:
    """For a message about the latest call or variable. It shows what led to that."""
    if case.hidden or not case.call:
        return message
    history = case.history
    if history.uses and history.uses[-1].text == case.call:
        after, inputs = _after(*history.leading_to_last()), history.uses[-1].inputs
    else:
        # A variable of the test may come from any of them.
        after, inputs = _after(list(history.uses), history.forgotten is not None), case.inputs
    return "\n".join([message, *after, *_checked(case.call, inputs)])


def with_all_calls(case: Case, message: str) -> str:
    """For a message that may be about any of the test's calls."""
    uses = list(case.history.uses)
    if len(uses) == 1:
        return "\n".join([message, *_checked(uses[0].text, uses[0].inputs)])
    return "\n".join([message, *_after(uses, case.history.forgotten is not None)])


def _checked(call: str, inputs: dict[str, Any]) -> list[str]:
    return [f"Checked:  {call}{' with' if inputs else ''}", *_values(inputs).values()]


def _values(inputs: dict[str, Any]) -> dict[str, str]:
    return {name: labelled(f"  {name} =", value) for name, value in inputs.items()}


def _after(uses: list[Use], is_cut: bool) -> list[str]:
    """The latest uses, each with the values in it that are not shown above."""
    written = [(_statement(use), _values(use.inputs)) for use in uses]
    runs = [(*each, len(list(run))) for each, run in itertools.groupby(written)]
    lines: list[str] = []
    for start in range(max(len(runs) - MAX_USES, 0), len(runs)):
        lines = [f"{'':10}..."] if is_cut or start else []
        shown: dict[str, str] = {}
        for text, values, times in runs[start:]:
            lines.append(f"{'':10}{text}  # {times} times" if times > 1 else f"{'':10}{text}")
            lines += [value for name, value in values.items() if shown.get(name) != value]
            shown |= values
        if sum(map(len, lines)) <= MAX_USES_TEXT:
            break
    return [f"After:    {lines[0].lstrip()}", *lines[1:]] if lines else []


def _statement(use: Use) -> str:
    text = clip(use.text, 200)
    return f"{use.made.name} = {text}" if use.made and use.made.name else text


def fail(case: Case, seen: dict[str, Any], message: str, general: str, **details: Any) -> NoReturn:
    case.trial.failures[case.name] = Failure(case.steps, seen, message, general, **details)
    raise CheckFailed(for_page(general if case.hidden else message))
