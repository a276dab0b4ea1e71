"""Gathers what a question's known mistakes are recognised by."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from autograder.engine.supervisor.suite import Question
from refcheck import plain
from refcheck.evidence import Output
from refcheck.records import Trial

T = TypeVar("T")


def by_test(question: Question, items: Iterable[T]) -> dict[str, T]:
    """One item for each test, by its name in the records. An exception test has its function's."""
    names = (getattr(test.body, "__name__", test.name) for test in question.tests)
    return dict(zip(names, items, strict=True))


def what_to_report(question: Question, trial: Trial) -> Literal["never", "on failure", "always"]:
    """When an ordinary test is to report its values."""
    if not question.records.get("watched"):
        return "never"
    return "always" if trial.recording else "on failure"


def keep_values(question: Question, index: int, values: Mapping[str, Any], trial: Trial) -> None:
    """`values` come from the student's process. If they are malformed, there is just no hint."""
    name = list(by_test(question, question.tests))[index]
    with contextlib.suppress(plain.NotPlain):
        decoded = plain.decode(list(values.values()))
        trial.outputs[name] = dict(zip(values, map(Output, decoded), strict=True))
