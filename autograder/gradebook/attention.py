"""The students whom the instructor should look at, as `grade` and the class report list them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from autograder.gradebook.grades import GradeRow
from autograder.model.explain import explain_problem
from autograder.model.results import FailureKind, Status

FAILURE_WORDS = {
    FailureKind.ERROR: "error",
    FailureKind.TIMEOUT: "timed out",
    FailureKind.CRASH: "crashed",
    FailureKind.MEMORY: "out of memory",
    FailureKind.PROCESSES: "too many processes",
    FailureKind.DISK: "out of disk space",
}


@dataclass(frozen=True)
class Concern:
    row: GradeRow
    label: str
    detail: str


def needs_attention(rows: Iterable[GradeRow]) -> list[Concern]:
    """Sorted by label, with missing work last. Held scores are listed apart, by cause."""
    concerns = (concern for row in rows for concern in _concerns(row))
    return sorted(concerns, key=lambda each: (each.row.result.status is Status.MISSING, each.label))


def _concerns(row: GradeRow) -> Iterator[Concern]:
    result, questions = row.result, row.result.grading.questions
    if result.status is not Status.GRADED:
        yield Concern(row, result.status.replace("_", " "), result.reason)
    details: dict[FailureKind, list[str]] = defaultdict(list)
    for problem in result.grading.problems:
        details[problem.trouble].append(explain_problem(problem))
    for question in questions:
        messages = {case.trouble: case.message for case in reversed(question.cases) if case.trouble}
        for kind, first in messages.items():
            details[kind].append(f"{question.name}: {first}")
    # An ordinary error is a wrong answer, which the student's feedback explains.
    details.pop(FailureKind.ERROR, None)
    for kind, lines in details.items():
        yield Concern(row, FAILURE_WORDS[kind], "\n".join(lines))
    if questions and not row.holds and not any(question.attempted for question in questions):
        yield Concern(row, "nothing attempted", "This may be the wrong file.")
    if row.changed:
        yield Concern(row, "changed since marking", f"Mark {', '.join(row.changed)} again.")
