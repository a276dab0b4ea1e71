"""Otter's test files: parsing one, running its tests and adding up its points."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from autograder.otter_compat.loading import TEST_FILES, import_module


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

    def run(self, index: int, names: dict[str, Any]) -> tuple[bool, str]:
        """Whether one exception test passes on these globals, and why not."""
        single = copy.copy(self._file)
        single.test_cases = [self._file.test_cases[index]]
        single.run(names)
        (result,) = single.test_case_results
        return result.passed, result.message.partition("\n")[2]


def run_doctest(name: str, text: str, names: dict[str, Any]) -> tuple[bool, str]:
    passed, message = import_module(f"{TEST_FILES}.ok_test").run_doctest(name, text, names)
    return passed, message
