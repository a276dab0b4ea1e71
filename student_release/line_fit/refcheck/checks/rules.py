"""The checks on how a function is written."""

from types import ModuleType
from typing import Any

from ..calls.messages import clip
from ..hints.evidence import Output
from ..student_side.rules import SYNTAX, full_name
from ..student_side.scopes import resolve
from ..test_side.failing import fail
from ..test_side.step import Step, not_attempted

_WORDS = {"loops": "a loop or a comprehension", "comprehensions": "a comprehension"}
_WORDS |= {"for": "a `for` loop", "while": "a `while` loop"}
# An author need not install these to forbid them.
_LIBRARIES = ("scipy", "sklearn", "statsmodels", "sympy", "tensorflow", "torch")


def avoids(function: Any, /, *rules: str) -> None:
    """Fail if the function, method or class uses any of these, itself or through a helper.

    A rule is "loops" (comprehensions too), "for", "while", "comprehensions", a module ("sklearn"),
    a function ("np.polyfit", "sorted") or a method ("list.sort").
    """
    step = Step(function, (), {})
    if step.case.trial.recording:
        for rule in rules or [""]:
            _require_meaning(step, rule)
    for rule, place, line in _report(step, list(rules))["broken"][:1]:
        # Only the test's own words may be shown for a hidden test.
        what = _WORDS.get(rule) or f"`{rules[rules.index(rule)]}`"
        general = f"This question is to be answered without {what}."
        where = f" at line {line:d} of its cell" if line else ""
        message = f"{general} `{clip(place, 80)}` uses it{where}."
        fail(step.case, {"value": general}, message, general)


def uses_recursion(function: Any, /) -> None:
    """Fail unless the function, or a helper of it, calls itself, directly or through others."""
    step = Step(function, (), {})
    if _report(step, [])["recursive"] is not True:
        general = "This question is to be answered with recursion."
        message = f"{general} Neither `{step.name}` nor a helper of it calls itself."
        fail(step.case, {"value": general}, message, general)


def _report(step: Step, rules: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = step.result(step.run("rules", rules))
    # A mistake is recognised by the rule that it breaks, whatever its lines and names.
    step.case.observe(Output(None))
    left = found["placeholders"]
    if (found["does_nothing"] and left) or any(each in step.session.stubs for each in left):
        step.stop(not_attempted(step.name), blank=True)
    if found["does_nothing"] or found["unfilled"]:
        step.stop(f"`{step.name}` is not finished, and a rule counts only for a finished answer.")
    for name in found["unreadable"][:1]:
        general = "The code cannot be read. Write it with `def`, in a cell."
        step.stop(f"`{clip(name, 80)}`: {general}", general=general)
    return found


def _require_meaning(step: Step, rule: object) -> None:
    if isinstance(rule, str) and rule in (*SYNTAX, *_LIBRARIES):
        return
    try:
        *_, thing = resolve(full_name(rule)) if isinstance(rule, str) else [None]
    except (ImportError, ValueError, TypeError):
        thing = None
    if not (callable(thing) or isinstance(thing, ModuleType | property)):
        step.case.refuse(
            f"the rule {rule!r} names nothing, so no answer could break it. Give, as text, one of "
            f"{', '.join(SYNTAX)}; an installed module (sklearn); a function (np.polyfit, sorted); "
            "or a method (list.sort)."
        )
