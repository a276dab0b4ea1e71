"""One use of a student's answer by a test."""

import builtins
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from . import plain
from .calling import CallResult, as_plain, call_function, clip
from .compare import show
from .evidence import Output
from .failing import fail, with_call
from .records import CheckError, current_case


class Step:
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
        value = plain.decode(outcome.value)
        arguments = None if self.is_variable else (*self.args, *self.kwargs.values())
        self.case.observe(Output(value, arguments))
        return value

    def value(self) -> Any:
        return self.result(self.call(draws=False))

    def _refuse(self, message: str, blank: bool = False) -> NoReturn:
        seen = {"unmet": "blank" if blank else "not a function"}
        fail(self.case, seen, message, message, blank=blank)

    def fail(self, seen: dict[str, Any], message: str, general: str) -> NoReturn:
        fail(self.case, seen, with_call(self.case, message).strip(), general)


def _is_error_class(name: str) -> bool:
    kind = vars(builtins).get(name)
    return isinstance(kind, type) and issubclass(kind, BaseException)
