"""How a check fails: its message, and the hint that goes with it."""

import re
import textwrap
from typing import Any, NoReturn

from .calling import clip
from .compare import show
from .records import Case, Failure

HIDDEN_FAILURE = "The result is not what this case expects."


class CheckFailed(AssertionError):
    pass


def labelled(label: str, value: Any) -> str:
    indent = " " * (len(label) + 1)
    return f"{label} {textwrap.indent(clip(show(value), 2000), indent).lstrip()}"


def with_call(case: Case, message: str) -> str:
    if case.hidden or not case.call:
        return message
    inputs = [labelled(f"  {name} =", value) for name, value in case.inputs.items()]
    return "\n".join([message, f"Checked:  {case.call}{' with' if inputs else ''}", *inputs])


def fail(case: Case, seen: dict[str, Any], message: str, general: str, **details: Any) -> NoReturn:
    trial = case.trial
    trial.failures[case.name] = Failure(case.steps, seen, message, general, **details)
    text = general if case.hidden else message
    if not trial.hinted and (hint := trial.hint()):
        trial.hinted = True
        text += f"\nHint: {hint}"
    # Otter puts this text into a page unescaped, where `<lambda>` would be a tag.
    raise CheckFailed(re.sub(r"<(?=[A-Za-z/!?])", "< ", text))
