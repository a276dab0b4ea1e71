"""Otter's test files: parsing one, running its tests and adding up its points."""

import copy
import doctest
import inspect
import io
import re
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from autograder.otter_compat import output_checker
from autograder.otter_compat.loading import TEST_FILES, hide_outputs, import_module

# Is given each exception that a test did not expect.
OnError = Callable[[BaseException], None]
_USE_CHECKER = """

import inspect
from unittest import mock
from otter.test_files import ok_test

with_checker = mock.patch("doctest.OutputChecker", ValueChecker)
ok_test.run_doctest = with_checker(inspect.unwrap(ok_test.run_doctest))
"""


class ParsedTestFile:
    def __init__(self, source: str, path: str) -> None:
        """Executes `source`, as otter does."""
        otter = import_module(TEST_FILES)
        names: dict[str, Any] = {}
        exec(compile(source, path, "exec"), names)
        if "OK_FORMAT" not in names:
            raise ValueError(
                "it does not set OK_FORMAT, so an old otter made it. Make it again with otter 7, "
                "or add `OK_FORMAT = True` to each test file."
            )
        if names["OK_FORMAT"]:
            self._file = otter.OKTestFile.from_spec(names["test"], path=path)
        else:
            self._file = otter.ExceptionTestFile.from_string(source, path=path)
        self.source, self.name, self.possible = source, self._file.name, self._file.possible
        # Each has its share of the points, and as `body` a doctest's text or a function.
        self.test_cases = [
            replace(case, body=getattr(case.body, "test_func", case.body))
            for case in self._file.test_cases
        ]

    def score(self, passes: Iterable[bool]) -> float:
        scored = copy.copy(self._file)
        scored.test_case_results = [
            SimpleNamespace(test_case=case, passed=passed)
            for case, passed in zip(scored.test_cases, passes, strict=True)
        ]
        return float(scored.score)

    def run(
        self, index: int, names: dict[str, Any], on_error: OnError = lambda error: None
    ) -> tuple[bool, str]:
        """Whether one exception test passes on these globals, and why not."""

        def explain(error: Exception) -> str:
            on_error(error)
            # The line's number counts the hidden tests above it, which the student's file lacks.
            return re.sub(r"^Error at line \d+", "Error", self._file._generate_error_message(error))

        single = copy.copy(self._file)
        single.test_cases = [self._file.test_cases[index]]
        single._generate_error_message = explain
        single.run(names)
        (result,) = single.test_case_results
        return result.passed, result.message.partition("\n")[2]


def run_doctest(
    name: str, text: str, names: dict[str, Any], on_error: OnError = lambda error: None
) -> tuple[bool, str]:
    """Whether one doctest passes on a copy of these globals, and otter's words for why not."""

    class Runner(doctest.DocTestRunner):
        def report_unexpected_exception(
            self, out: Any, test: doctest.DocTest, example: doctest.Example, exc_info: Any
        ) -> None:
            on_error(exc_info[1])
            super().report_unexpected_exception(out, test, example, exc_info)

    examples = doctest.DocTestParser().get_examples(text, name)
    test = doctest.DocTest(examples, names, name, None, None, text)
    report = io.StringIO()
    with redirect_stdout(report), redirect_stderr(report), hide_outputs():
        failed = (
            Runner(output_checker.ValueChecker(), verbose=True).run(test, clear_globs=False).failed
        )
    return not failed, report.getvalue() if failed else ""


def checker_code() -> str:
    """Code that makes stock otter compare a doctest's output as `run_doctest` does."""
    return f"\n\n{inspect.getsource(output_checker)}{_USE_CHECKER}"


def add_checker(test: dict[str, Any]) -> None:
    """For a test in a notebook's metadata, where only a case can hold code.

    Otter shows no code of a case that passes.
    """
    cases = test["suites"][0]["cases"]
    if not cases:
        return
    for number, case in enumerate(cases, 1):
        case["name"] = f"{test['name']} - {number}"
    code = f">>> exec({checker_code()!r}, {{}})"
    cases.insert(0, {"name": "setup", "code": code, "hidden": False, "points": 0})
    if isinstance(test["points"], list):
        test["points"].insert(0, 0)
