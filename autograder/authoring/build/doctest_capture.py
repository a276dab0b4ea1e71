"""Runs in the solution's process, to see what each doctest shows there."""

import contextlib
import doctest
import io
import json
from typing import Any

from autograder.otter_compat.loading import hide_outputs


class _Recorder(doctest.DocTestRunner):
    seen: list[tuple[str, str, str]]

    def report_success(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        self.seen.append((example.source, got, ""))

    report_failure = report_success

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        self.seen.append((example.source, "", f"{exc_info[0].__name__}: {exc_info[1]}"))


def capture(doctests: list[str], names: dict[str, Any]) -> None:
    """Prints, for each statement of each doctest, its source, its output and its error."""
    found = []
    for text in doctests:
        recorder = _Recorder(verbose=False)
        recorder.seen = []
        with hide_outputs(), contextlib.redirect_stderr(io.StringIO()):
            recorder.run(doctest.DocTestParser().get_doctest(text, names, "test", None, None))
        found.append(recorder.seen)
    print(json.dumps(found, ensure_ascii=False))
