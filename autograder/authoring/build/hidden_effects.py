"""Finds a test that the solution passes only after a hidden test has changed something."""

import bisect
from collections.abc import Callable, Mapping

from autograder.authoring.outline import Outline
from autograder.engine.supervisor.engine import DetailedGrading
from autograder.engine.supervisor.suite import Question
from autograder.model.bundle import Bundle


def explain(
    failed: DetailedGrading,
    bundle: Bundle,
    outline: Outline,
    questions: Mapping[str, Question],
    grade: Callable[[Bundle], DetailedGrading],
) -> list[str]:
    """Makes hidden tests public, from the top, until the first test that failed passes."""
    tests = [
        (name, index)
        for name in outline.questions
        if name in questions
        for index in range(len(questions[name].tests))
    ]
    hidden = [(name, index) for name, index in tests if questions[name].tests[index].hidden]
    failing = next(test for test in tests if not _passed(failed, *test))

    def passes_with(count: int) -> bool:
        entries = dict(bundle.entries)
        for name, index in hidden[:count]:
            entries[f"tests/{name}.py"] += _made_public(questions[name], index).encode()
        return _passed(grade(Bundle(entries, bundle.label)), *failing)

    if not hidden or not passes_with(len(hidden)):
        return []
    count = bisect.bisect_left(range(len(hidden)), True, key=passes_with)
    if not count or hidden[count - 1] == failing:
        return []
    cell, cause = (
        outline.block("tests", name)[index] for name, index in (failing, hidden[count - 1])
    )
    return [
        f"{cell}: the solution passes this test only after the hidden test in cell {cause.number} "
        "has run. What a hidden test changes reaches no cell, no public test and no other "
        "question. Make that change in a notebook cell, or let the hidden test work on a copy."
    ]


def _passed(found: DetailedGrading, name: str, index: int) -> bool:
    return next(each for each in found.grading.questions if each.name == name).cases[index].passed


def _made_public(question: Question, index: int) -> str:
    body = question.tests[index].body
    if callable(body):
        return f"\n{body.__name__}.hidden = False\n"
    return f"\ntest['suites'][0]['cases'][{index}]['hidden'] = False\n"
