"""Gathers what a question's known mistakes are recognised by."""

from collections.abc import Iterable
from typing import TypeVar

from autograder.engine.supervisor.suite import Question

T = TypeVar("T")


def by_test(question: Question, items: Iterable[T]) -> dict[str, T]:
    """One item for each test, by its name in the records. An exception test has its function's."""
    names = (getattr(test.body, "__name__", test.name) for test in question.tests)
    return dict(zip(names, items, strict=True))
