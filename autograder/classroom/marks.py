"""What the marker decided, kept in `marks.json`. `grade` reads this file and never writes it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from autograder.classroom.folder import ResultsFolder
from autograder.results import Result
from autograder.storage import from_json, to_json, write_atomically

MARKS_VERSION = 1


@dataclass(frozen=True)
class Mark:
    points: float
    comment: str = ""
    # Who gave this answer when it was marked: student -> digest of the submission.
    students: dict[str, str] = field(default_factory=dict)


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


@dataclass(frozen=True, kw_only=True)
class Marks:
    version: int = MARKS_VERSION
    # Question -> digest of the answer -> its mark, oldest first.
    answers: dict[str, dict[str, Mark]] = field(default_factory=dict)
    # Question -> reusable comments.
    comments: dict[str, list[SavedComment]] = field(default_factory=dict)
    # Student -> question -> override.
    overrides: dict[str, dict[str, Override]] = field(default_factory=dict)

    def give(self, question: str, digest: str, mark: Mark | None) -> None:
        """Mark an answer, or with None take its mark back."""
        marks = self.answers.setdefault(question, {})
        marks.pop(digest, None)
        if mark:
            marks[digest] = mark


class MarkFinder:
    """Finds students' marks in constant time."""

    def __init__(self, marks: Marks) -> None:
        self._answers = marks.answers
        self._latest = {
            (question, student): mark
            for question, by_digest in marks.answers.items()
            for mark in by_digest.values()
            for student in mark.students
        }

    def latest(self, question: str, result: Result) -> Mark | None:
        """The mark that this student was last given, though the answer may have changed since."""
        return self._latest.get((question, result.student.id))

    def current(self, question: str, result: Result) -> Mark | None:
        if mark := self._answers.get(question, {}).get(result.answers.get(question, "")):
            return mark
        # A reworded release can shift an answer's digest although the same work was handed in.
        mark = self.latest(question, result)
        same_work = mark and mark.students[result.student.id] == result.submission_digest
        return mark if same_work else None


def marks_path(folder: ResultsFolder) -> Path:
    return folder.path / "marks.json"


def marks_lock(folder: ResultsFolder) -> AbstractContextManager[object]:
    """Held while `marks.json` changes and while `grades.csv` is derived from it."""
    return FileLock(folder.path / ".marks.lock")


def read_marks(folder: ResultsFolder) -> Marks:
    path = marks_path(folder)
    if not path.exists():
        return Marks()
    return from_json(path.read_bytes(), Marks, version=MARKS_VERSION, source=path)


@contextmanager
def editing_marks(folder: ResultsFolder) -> Iterator[Marks]:
    """The marks as they are on disk now. Changes are saved durably when the block ends."""
    with marks_lock(folder):
        marks = read_marks(folder)
        yield marks
        write_atomically(marks_path(folder), to_json(marks), durable=True)
