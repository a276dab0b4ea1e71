"""Marks, overrides and acceptances, kept in `marks.json`, and for whom marks have counted.

Grading adds to `mark_history.json`, so that an answer or a score that changes after it was marked
can be flagged. It writes `marks.json` only to copy marks when work moves to another id.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from autograder.gradebook.folder import ResultsFolder, read_stored
from autograder.model.results import Hold, Result
from autograder.model.storage import to_json, write_atomically

T = TypeVar("T")
# Student -> question -> value.
ByStudent = dict[str, dict[str, T]]


@dataclass(frozen=True)
class Mark:
    points: float
    comment: str = ""
    # Who gave this answer when it was marked: student -> digest of the submission.
    students: dict[str, str] = field(default_factory=dict)
    # The question's points at the time. A mark out of 10 means nothing once it is worth 5.
    out_of: float | None = None
    # `Result.answers_version` of the answer that was marked.
    answers_version: int = 1


@dataclass(frozen=True)
class SavedComment:
    text: str
    points: float | None = None


@dataclass(frozen=True)
class Override:
    """Replaces the autograded score of one submission."""

    points: float
    reason: str
    submission_digest: str
    out_of: float | None = None
    # The score that the marker replaced.
    autograded: float | None = None


@dataclass(frozen=True)
class Acceptance:
    """Lets a held score stand. It counts only while all of this is as the person saw it."""

    submission_digest: str
    cause: str
    questions: tuple[str, ...]
    # Every autograded question -> its score and its points.
    scores: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, result: Result, hold: Hold) -> "Acceptance":
        scores = {each.name: (each.score, each.possible) for each in result.grading.questions}
        return cls(result.submission_digest, hold.cause, hold.questions, scores)


@dataclass(frozen=True, kw_only=True)
class Marks:
    version: int = 3
    # Question -> digest of the answer -> its mark.
    answers: dict[str, dict[str, Mark]] = field(default_factory=dict)
    # Question -> reusable comments.
    comments: dict[str, list[SavedComment]] = field(default_factory=dict)
    # The latest override, and those of the student's other submissions, newest first.
    overrides: ByStudent[Override] = field(default_factory=dict)
    earlier_overrides: ByStudent[list[Override]] = field(default_factory=dict)
    # Submissions whose autograded score the marker let stand, although another was overridden.
    accepted: ByStudent[list[str]] = field(default_factory=dict)
    # Student -> their held scores that a person let stand.
    accepted_holds: dict[str, list[Acceptance]] = field(default_factory=dict)

    def give(self, question: str, digest: str, mark: Mark) -> None:
        marks = self.answers.setdefault(question, {})
        # Keep the earlier students, so that those who have since changed their answer stay flagged.
        students = (marks[digest].students if digest in marks else {}) | mark.students
        marks[digest] = replace(mark, students=students)

    def overrides_of(self, student: str, question: str) -> list[Override]:
        """Newest first."""
        latest = self.overrides.get(student, {}).get(question)
        earlier = self.earlier_overrides.get(student, {}).get(question, [])
        return [latest, *earlier] if latest else earlier

    def override_for(self, student: str, question: str, submission: str) -> Override | None:
        known = self.overrides_of(student, question)
        return next((each for each in known if each.submission_digest == submission), None)

    def set_override(
        self, student: str, question: str, submission: str, override: Override | None
    ) -> None:
        """None lets this submission's autograded score stand."""
        known = self.overrides_of(student, question)
        kept = [each for each in known if each.submission_digest != submission]
        self._store_overrides(student, question, [override, *kept] if override else kept)
        if kept and not override:
            self.accepted.setdefault(student, {}).setdefault(question, []).append(submission)

    def _store_overrides(self, student: str, question: str, overrides: list[Override]) -> None:
        self.overrides.get(student, {}).pop(question, None)
        self.earlier_overrides.get(student, {}).pop(question, None)
        if overrides:
            self.overrides.setdefault(student, {})[question] = overrides[0]
        if overrides[1:]:
            self.earlier_overrides.setdefault(student, {})[question] = overrides[1:]

    def copy_overrides(self, old_id: str, new_id: str) -> None:
        for question in self.overrides.get(old_id, {}):
            both = self.overrides_of(new_id, question) + self.overrides_of(old_id, question)
            self._store_overrides(new_id, question, list(dict.fromkeys(both)))
        _copy_lists(self.accepted, old_id, new_id)


@dataclass(frozen=True)
class CountedMark:
    """A mark that has counted for a submission. The first three fields are digests."""

    submission: str
    answer: str
    # The key in `Marks.answers`, which is `answer` unless it is of an earlier version.
    mark: str
    answers_version: int


@dataclass(frozen=True, kw_only=True)
class MarkHistory:
    version: int = 1
    # One for each submission. The last one counted most recently.
    marks: ByStudent[list[CountedMark]] = field(default_factory=dict)
    # Question -> key of a mark on a version 1 digest -> the answers that it turned out to cover.
    covered: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # Submission -> the score first seen under an override that does not name one.
    autograded: ByStudent[dict[str, float]] = field(default_factory=dict)


def marks_lock(folder: ResultsFolder) -> AbstractContextManager[object]:
    """Held while marks or their history change, and while `grades.csv` is derived from them."""
    return FileLock(folder.path / ".marks.lock")


def read_marks(folder: ResultsFolder) -> Marks:
    return replace(_read(folder.marks_path, Marks, "every mark"), version=Marks.version)


def read_history(folder: ResultsFolder) -> MarkHistory:
    loss = "the flags on inherited marks whose answer has changed"
    return _read(folder.mark_history_path, MarkHistory, loss)


def _read(path: Path, kind: type[T], loss: str) -> T:
    advice = f"Mend it or restore a backup. Moving it away loses {loss}."
    return read_stored(path, kind, advice) if path.exists() else kind()


@contextmanager
def editing_marks(folder: ResultsFolder) -> Iterator[Marks]:
    """The marks as they are on disk now. Changes are saved durably when the block ends."""
    with marks_lock(folder), _saving(folder.marks_path, read_marks(folder)) as marks:
        yield marks


def editing_history(folder: ResultsFolder) -> AbstractContextManager[MarkHistory]:
    """Use it only under `marks_lock`."""
    return _saving(folder.mark_history_path, read_history(folder))


@contextmanager
def _saving(path: Path, value: T) -> Iterator[T]:
    before = to_json(value)
    yield value
    if (after := to_json(value)) != before:
        write_atomically(path, after, durable=True)


def copy_marks(folder: ResultsFolder, old_id: str, new_id: str) -> None:
    """For work that moves to `new_id`. If both ids override one submission, `new_id` wins."""
    if old_id == new_id:
        return
    with editing_marks(folder) as marks, editing_history(folder) as history:
        for question, by_digest in marks.answers.items():
            for digest, mark in by_digest.items():
                if (submission := mark.students.get(old_id)) is None:
                    continue
                mark.students.setdefault(new_id, submission)
                # A mark names only one submission of each student.
                counted = history.marks.setdefault(old_id, {}).setdefault(question, [])
                if all(each.submission != submission for each in counted):
                    counted.insert(0, CountedMark(submission, digest, digest, mark.answers_version))
        marks.copy_overrides(old_id, new_id)
        for acceptance in marks.accepted_holds.get(old_id, []):
            if acceptance not in marks.accepted_holds.setdefault(new_id, []):
                marks.accepted_holds[new_id].append(acceptance)
        _copy_lists(history.marks, old_id, new_id)
        for question, scores in history.autograded.get(old_id, {}).items():
            own = history.autograded.setdefault(new_id, {})
            own[question] = scores | own.get(question, {})


def _copy_lists(lists: ByStudent[list[T]], old_id: str, new_id: str) -> None:
    for question, copied in lists.get(old_id, {}).items():
        own = lists.setdefault(new_id, {}).setdefault(question, [])
        own[:0] = [each for each in copied if each not in own]
