"""Gathers what a question's known mistakes are recognised by."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from autograder.engine.protocol import Watching
from autograder.engine.supervisor.suite import Question, Test
from refcheck.hints.evidence import Output
from refcheck.records import Trial
from refcheck.values import plain

T = TypeVar("T")


def by_test(question: Question, items: Iterable[T]) -> dict[str, T]:
    """One item for each test, by its name in the records."""
    return dict(zip(map(_name, question.tests), items, strict=True))


def _name(test: Test) -> str:
    return getattr(test.body, "__name__", test.name)


def what_to_report(question: Question, trial: Trial) -> Watching:
    if not question.records.get("watched"):
        return "never"
    return "always" if trial.recording else "on failure"


def keep_values(question: Question, index: int, values: Mapping[str, Any], trial: Trial) -> None:
    """`values` come from the student's process. If they are malformed, there is just no hint."""
    with contextlib.suppress(plain.NotPlain):
        decoded = plain.decode(list(values.values()))
        trial.outputs[_name(question.tests[index])] = dict(
            zip(values, map(Output, decoded), strict=True)
        )
