"""The undocumented parts of otter that a check under stock otter relies on."""

import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

_TEST_FILES = "otter.test_files.exception_test"
# Gives the hint, from whether each test passed.
Hinter = Callable[[Mapping[str, bool]], str]


class _Results(list[Any]):
    """Otter calls nothing after a file's last test, except to append that test's result."""

    def __init__(self, test_file: Any, hinter: Hinter) -> None:
        super().__init__(test_file.test_case_results)
        self._file, self._hinter = test_file, hinter

    def append(self, result: Any) -> None:
        super().append(result)
        if len(self) < len(self._file.test_cases):
            return
        # Otter pickles its results, so nothing of ours may stay in them.
        self._file.test_case_results = list(self)
        verdicts = {each.test_case.body.test_func.__name__: each.passed for each in self}
        if hint := self._hinter(verdicts):
            failed = (each for each in self if not each.passed)
            min(failed, key=lambda each: each.test_case.hidden).message += f"\nHint: {hint}"


def hint_after_last_test(hinter: Hinter) -> None:
    """Adds a hint to the results of the test file that otter is running, if it is running one."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name == "run" and frame.f_globals.get("__name__") == _TEST_FILES:
            test_file = frame.f_locals["self"]
            test_file.test_case_results = _Results(test_file, hinter)
            return


def is_grading() -> bool:
    """Whether this is `otter run`, rather than a student's own check."""
    notebook = getattr(sys.modules.get("otter"), "Notebook", None)
    return bool(getattr(notebook, "_grading_mode", False))


def wrap_test(test_case: Any, wrap: Callable[[Any], Any]) -> None:
    test_case.test_func = wrap(test_case.test_func)
