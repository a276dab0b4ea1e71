"""What the marker decided, kept in `marks.json`. `grade` reads this file and never writes it."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from autograder.classroom.folder import Column, ResultsFolder
from autograder.results import Result
from autograder.storage import Damaged, from_json, to_json, write_atomically

MARKS_VERSION = 1


@dataclass(frozen=True)
class Mark:
    points: float
    comment: str = ""
    # Who gave this answer when it was marked: student -> digest of the submission.
    students: dict[str, str] = field(default_factory=dict)
    # The question's points at the time. A mark out of 10 means nothing once it is worth 5.
    out_of: float | None = None


@dataclass(frozen=True)
class SavedComment:
    text: str
    points: float | None = None


@dataclass(frozen=True)
class Override:
    """Replaces an autograded score, for as long as the student's submission stays the same."""

    points: float
    reason: str
    submission_digest: str
    out_of: float | None = None


@dataclass(frozen=True, kw_only=True)
class Marks:
    version: int = MARKS_VERSION
    # Question -> digest of the answer -> its mark.
    answers: dict[str, dict[str, Mark]] = field(default_factory=dict)
    # Question -> reusable comments.
    comments: dict[str, list[SavedComment]] = field(default_factory=dict)
    # Student -> question -> override.
    overrides: dict[str, dict[str, Override]] = field(default_factory=dict)

    def give(self, question: str, digest: str, mark: Mark) -> None:
        earlier = self.take_back(question, digest, mark.students)
        # Whoever has changed this answer since must stay flagged.
        students = (earlier.students if earlier else {}) | mark.students
        self.answers[question][digest] = replace(mark, students=students)

    def take_back(self, question: str, digest: str, students: Iterable[str]) -> Mark | None:
        """Remove an answer's mark, and every earlier mark from the students who gave it."""
        marks, leaving = self.answers.setdefault(question, {}), set(students)
        for mark in marks.values():
            for student in leaving.intersection(mark.students):
                del mark.students[student]
        return marks.pop(digest, None)


class MarkFinder:
    """Finds students' marks in constant time."""

    def __init__(self, marks: Marks) -> None:
        self._answers = marks.answers
        self._by_student = {
            (question, student): mark
            for question, by_digest in marks.answers.items()
            for mark in by_digest.values()
            for student in mark.students
        }

    def latest(self, question: str, result: Result) -> Mark | None:
        """The mark that this student was last given, whether or not it still counts."""
        same_answer = self._answers.get(question, {}).get(result.answers.get(question, ""))
        return same_answer or self._by_student.get((question, result.student.id))

    def current(self, column: Column, result: Result) -> Mark | None:
        mark = self.latest(column.name, result)
        if not mark or mark.out_of not in (None, column.points):
            return None
        same_answer = result.answers.get(column.name) in self._answers[column.name]
        # A reworded release can shift an answer's digest although the same work was handed in.
        same_work = mark.students.get(result.student.id) == result.submission_digest
        return mark if same_answer or same_work else None


def marks_path(folder: ResultsFolder) -> Path:
    return folder.path / "marks.json"


def marks_lock(folder: ResultsFolder) -> AbstractContextManager[object]:
    """Held while `marks.json` changes and while `grades.csv` is derived from it."""
    return FileLock(folder.path / ".marks.lock")


def read_marks(folder: ResultsFolder) -> Marks:
    path = marks_path(folder)
    if not path.exists():
        return Marks()
    try:
        return from_json(path.read_bytes(), Marks, version=MARKS_VERSION, source=path)
    except Damaged as error:
        advice = "Mend it or restore a backup. Moving it away loses every mark."
        raise Damaged(f"{error}. {advice}") from error


@contextmanager
def editing_marks(folder: ResultsFolder) -> Iterator[Marks]:
    """The marks as they are on disk now. Changes are saved durably when the block ends."""
    with marks_lock(folder):
        marks = read_marks(folder)
        yield marks
        write_atomically(marks_path(folder), to_json(marks), durable=True)
