"""What tests call. Functions get copies of their arguments, and results come back as plain data."""

import builtins
import re
import sys
import textwrap
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from . import figures, plain
from .calling import CallResult, as_plain, call_function, clip
from .compare import RETURNED_NONE, Tolerance, difference, show
from .records import Case, CheckError, Failure, current_case

HIDDEN_FAILURE = "The result is not what this case expects."


class CheckFailed(AssertionError):
    pass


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
    step, tolerance = _Step(function, args, kwargs), Tolerance(rtol, atol)
    actual, expected = step.actual_and_expected(step.value)
    if found := difference(actual, expected, tolerance):
        text = _with_call(step.case, found.detail or found.general)
        text += f"\n{_labelled('Expected:', expected)}\n{_labelled('Got:     ', actual)}"
        _fail(step.case, {"value": actual}, text, found.general, tolerance=tolerance)
    return actual


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call's result, for `expect` to judge. Fails on an error or on None."""
    step = _Step(function, args, kwargs)
    value = step.value()
    if value is None:
        step.fail({"value": None}, RETURNED_NONE.general, RETURNED_NONE.general)
    return value


def expect(condition: object, message: str, detail: str = "") -> None:
    """Fail unless `condition` holds.

    A known mistake is recognised by its `message`, so measured values go in `detail`.
    """
    case = current_case()
    case.steps += 1
    if not condition:
        text = _with_call(case, f"{message} {detail}".strip())
        _fail(case, {"unmet": message}, text, HIDDEN_FAILURE)


def raises(kind: type[Exception], function: Any, /, *args: Any, **kwargs: Any) -> None:
    """Fail unless the call raises the built-in exception `kind`."""
    step = _Step(function, args, kwargs)
    outcome = step.call(draws=False)
    if not outcome.raised or kind.__name__ not in outcome.raised.kinds:
        step.result(outcome)
        message = f"The call should raise {kind.__name__}."
        step.fail({"unmet": message}, message, HIDDEN_FAILURE)


def figure(function: Any, /, *args: Any, **kwargs: Any) -> list[figures.Panel]:
    """The panels of the one figure that the call draws, in reading order.

    Each is a dict of row, column, points (n by 2), lines (a list of those), title, xlabel, ylabel
    and texts.
    """
    return _Step(function, args, kwargs).panels()


def same_figure_as_solution(
    function: Any,
    /,
    *args: Any,
    rtol: float = Tolerance.rtol,
    atol: float = Tolerance.atol,
    **kwargs: Any,
) -> list[figures.Panel]:
    """Fail unless the call's figure has the solution's panels, with its points and lines."""
    step = _Step(function, args, kwargs)
    panels, expected = step.actual_and_expected(step.panels)
    if lack := figures.shortfall(panels, expected, Tolerance(rtol, atol)):
        step.fail({"unmet": lack}, lack, "The figure does not show the right data.")
    return list(panels)


class _Step:
    """One use of the student's function."""

    def __init__(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.case, self.function = current_case(), function
        self.case.steps += 1
        # The test's own names for things make the best labels.
        names = {id(value): name for name, value in reversed(sys._getframe(2).f_locals.items())}
        self.name = names.get(id(function)) or getattr(function, "__name__", "the answer")
        self.labels: dict[object, str] = {
            i: names.get(id(value), f"arg{i + 1}") for i, value in enumerate(args)
        }
        self.is_variable = not (callable(function) or args or kwargs)
        self._use(args, kwargs)

    def _use(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        shown, self.case.inputs = [], {}
        for key, value in [*enumerate(args), *kwargs.items()]:
            if isinstance(value, np.ndarray | list | tuple | dict):
                label = self.labels.get(key, str(key))
                self.case.inputs[label] = value
            else:
                label = show(value)
            shown.append(f"{key}={label}" if isinstance(key, str) else label)
        self.case.call = self.name if self.is_variable else f"{self.name}({', '.join(shown)})"

    def _arguments(self, binary: bool) -> Any:
        try:
            return plain.encode((self.args, self.kwargs), binary=binary, exact=True)
        except plain.NotPlain as error:
            if not self.case.trial.recording:
                raise
            raise CheckError(
                f"In {self.case.name or 'this test'}, the arguments of {self.name} must be "
                f"numbers, text, numeric arrays or containers of those: {error}."
            ) from error

    def actual_and_expected(self, observe: Callable[[], Any]) -> tuple[Any, Any]:
        """Uses the recorded inputs, since random generators may change with NumPy's version."""
        case = self.case
        if not case.trial.recording:
            record = case.next_record()
            self._use(*plain.decode(record["arguments"]))
            return observe(), plain.decode(record["expected"])
        value = observe()
        try:
            expected = plain.encode(value, exact=True)
        except plain.NotPlain as error:
            raise CheckError(
                f"In {case.name or 'this test'}, the solution's {self.name} gave {show(value)}, "
                "which is not plain data."
            ) from error
        record = {"arguments": self._arguments(binary=False), "expected": expected}
        case.trial.records["cases"].setdefault(case.name, []).append(record)
        return value, value

    def call(self, draws: bool) -> CallResult:
        function = self.function
        if function is None:
            self._refuse(f"`{self.name}` is not defined. Run the cell that defines it.", True)
        if function is ... or (isinstance(function, plain.Opaque) and repr(function) == "..."):
            return CallResult(blank=True)
        if self.is_variable:
            return CallResult(as_plain(function))
        if not callable(function):
            self._refuse(f"`{self.name}` is not a function. Was its name used for something else?")
        return call_function(function, self._arguments(binary=True), draws)

    def result(self, outcome: CallResult) -> Any:
        if outcome.blank:
            self._refuse(f"`{self.name}` is not attempted yet: replace each `...` in it.", True)
        if raised := outcome.raised:
            message = f"Your code raised {clip(raised.text)}"
            if raised.line:
                message += f"\n  at line {raised.line} of its cell: {clip(raised.code)}"
            kind = next((name for name in raised.kinds if _is_error_class(name)), "an error")
            self.fail({"raised": clip(raised.text)}, message, f"Your code raised {kind}.")
        return plain.decode(outcome.value)

    def value(self) -> Any:
        return self.result(self.call(draws=False))

    def panels(self) -> list[figures.Panel]:
        drawn = self.result(self.call(draws=True))
        if len(drawn) != 1:
            amount = "several figures" if drawn else "no points or lines"
            message = f"The call should draw one figure, but draws {amount}."
            self.fail({"unmet": message}, message, message)
        return list(drawn[0])

    def _refuse(self, message: str, blank: bool = False) -> NoReturn:
        seen = {"unmet": "blank" if blank else "not a function"}
        _fail(self.case, seen, message, message, blank=blank)

    def fail(self, seen: dict[str, Any], message: str, general: str) -> NoReturn:
        _fail(self.case, seen, _with_call(self.case, message).strip(), general)


def _is_error_class(name: str) -> bool:
    kind = vars(builtins).get(name)
    return isinstance(kind, type) and issubclass(kind, BaseException)


def _labelled(label: str, value: Any) -> str:
    indent = " " * (len(label) + 1)
    return f"{label} {textwrap.indent(clip(show(value), 2000), indent).lstrip()}"


def _with_call(case: Case, message: str) -> str:
    if case.hidden or not case.call:
        return message
    inputs = [_labelled(f"  {name} =", value) for name, value in case.inputs.items()]
    return "\n".join([message, f"Checked:  {case.call}{' with' if inputs else ''}", *inputs])


def _fail(case: Case, seen: dict[str, Any], message: str, general: str, **details: Any) -> NoReturn:
    trial = case.trial
    trial.failures[case.name] = Failure(case.steps, seen, message, general, **details)
    text = general if case.hidden else message
    if not trial.hinted and (hint := trial.hint()):
        trial.hinted = True
        text += f"\nHint: {hint}"
    # Otter puts this text into a page unescaped, where `<lambda>` would be a tag.
    raise CheckFailed(re.sub(r"<(?=[A-Za-z/!?])", "< ", text))
