"""What grading found. Nothing here reveals a hidden input, an expected value or a solution."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

RESULT_VERSION = 2
# Called with the number of jobs done and the number in all.
Progress = Callable[[int, int], None]


class Status(StrEnum):
    GRADED = "graded"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    GRADER_ERROR = "grader_error"


class FailureKind(StrEnum):
    """Why a cell or a test did not finish. All but ERROR end the student's process."""

    ERROR = "error"
    TIMEOUT = "timeout"
    CRASH = "crash"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    # The system whose download this came from; empty for a plain folder.
    lms: str = ""
    late: bool | None = None
    submitted_at: str = ""
    # Other ids under which a gradebook may know this student.
    aliases: tuple[str, ...] = ()
    # Where this student's page goes in a feedback zip, if the LMS takes one.
    feedback_path: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True)
class CaseResult:
    name: str
    hidden: bool
    points: float
    passed: bool
    message: str = ""
    trouble: FailureKind | None = None


@dataclass(frozen=True)
class QuestionResult:
    name: str
    score: float
    possible: float
    cases: tuple[CaseResult, ...]
    attempted: bool = True
    # The known mistake, by its name in answers.py, whose outputs these match.
    mistake: str = ""
    hint: str = ""
    # Equal for students who fail with equal outputs; empty when every case passed.
    fingerprint: str = ""


@dataclass(frozen=True)
class CellProblem:
    cell: int
    trouble: FailureKind
    message: str
    # The line at fault, or the cell's first line when the cell was stopped.
    code: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Hold:
    """Points were lost after something that the student's machine may have was lacking here."""

    # The questions that lost points and depend on it.
    questions: tuple[str, ...]
    # What was lacking and where, in a sentence that the student may read.
    cause: str
    # What the instructor can do about it.
    remedy: str
    # Only a hidden test met it, so it is as secret as that test's verdict.
    hidden: bool = False


@dataclass(frozen=True)
class Grading:
    """The engine's findings on one submission."""

    questions: tuple[QuestionResult, ...] = ()
    problems: tuple[CellProblem, ...] = ()
    protections: tuple[str, ...] = ()
    holds: tuple[Hold, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Result:
    version: int = RESULT_VERSION
    student: Student
    status: Status
    # Why the status is not `graded`, and what to do.
    reason: str = ""
    grading: Grading = Grading()
    # Written question -> digest of the answer, which ties a mark to what was marked.
    answers: dict[str, str] = field(default_factory=dict)
    # The `ANSWERS_VERSION` of those digests.
    answers_version: int = 1
    # The path given to `grade` under which this submission was found.
    origin: str = ""
    # Digests of the files handed in, and of the bundle, limits and version that graded them.
    submission_digest: str = ""
    grader_digest: str = ""

    @property
    def scores(self) -> dict[str, float]:
        """Autograded points by question."""
        return {question.name: question.score for question in self.grading.questions}

    def as_of(self, grader_digest: str) -> "Result":
        """Drops a score from older tests or limits, which an interrupted regrade leaves behind."""
        if self.status is not Status.GRADED or self.grader_digest == grader_digest:
            return self
        reason = "The regrade was interrupted. Run `autograder grade` again."
        return replace(self, status=Status.GRADER_ERROR, reason=reason, grading=Grading())
