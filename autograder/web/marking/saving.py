"""Saves marks and overrides.

Each form carries a view: a record of the work and the mark that its page showed. If someone has
saved another mark since, the form is refused. If the work has changed since, the mark is stored
for the work that was shown, and the new work is flagged.
"""

from dataclasses import dataclass

from autograder.errors import AutograderError
from autograder.gradebook.folder import Column
from autograder.gradebook.grades import format_points
from autograder.gradebook.mark_status import MarkFinder
from autograder.gradebook.marks import (
    Mark,
    Marks,
    Override,
    SavedComment,
    editing_history,
    editing_marks,
)
from autograder.model.results import Result
from autograder.web.marking.session import AnswerGroup, MarkingSession, pseudonym, short_digest


class Conflict(AutograderError):
    """Someone else has saved since the page was shown."""

    def __init__(self, noun: str, other: Mark | Override | None) -> None:
        what = f"gave {format_points(other.points)} points" if other else f"removed this {noun}"
        super().__init__(f"Not saved: since you opened this page, someone {what}.")
        # The other marker's comment or reason.
        self.text = _content(other)[1] if other else ""


@dataclass(frozen=True)
class AnswerView:
    question: str
    out_of: float
    answers_version: int
    # Pseudonym -> digest of the submission.
    students: dict[str, str]
    # The `_revision` of the answer's mark.
    revision: str

    @classmethod
    def of(cls, group: AnswerGroup, mark: Mark | None) -> "AnswerView":
        students = {pseudonym(result): result.submission_digest for result in group.results}
        version = min(result.answers_version for result in group.results)
        return cls(group.column.name, group.column.points, version, students, _revision(mark))


@dataclass(frozen=True)
class ScoreView:
    question: str
    out_of: float
    submission: str
    autograded: float
    # The `_revision` of this submission's override.
    revision: str

    @classmethod
    def of(cls, column: Column, result: Result, marks: Marks) -> "ScoreView":
        name, work = column.name, result.submission_digest
        revision = _revision(marks.override_for(result.student.id, name, work))
        return cls(name, column.points, work, result.scores[name], revision)


def _content(decision: Mark | Override) -> tuple[float, str, float | None]:
    text = decision.comment if isinstance(decision, Mark) else decision.reason
    return decision.points, text, decision.out_of


def _revision(decision: Mark | Override | None) -> str:
    return short_digest(_content(decision)) if decision else ""


def _require_seen(
    noun: str, stored: Mark | Override | None, seen: str, new: Mark | Override | None
) -> None:
    """Refuses to replace what the marker has not seen. A form that is sent twice passes."""
    if _revision(stored) not in (seen, _revision(new)):
        raise Conflict(noun, stored)


def give_mark(
    session: MarkingSession, view: AnswerView, digest: str, points: float, comment: str, reuse: bool
) -> None:
    ids = {pseudonym(result): result.student.id for result in session.results}
    students = {ids[key]: work for key, work in view.students.items() if key in ids}
    mark = Mark(points, comment, students, view.out_of, view.answers_version)
    with editing_marks(session.folder) as marks:
        _require_seen("mark", marks.answers.get(view.question, {}).get(digest), view.revision, mark)
        marks.give(view.question, digest, mark)
        if comment and reuse:
            kept = {each.text: each for each in marks.comments.get(view.question, [])}
            kept[comment] = SavedComment(comment, points)
            marks.comments[view.question] = list(kept.values())


def clear_mark(session: MarkingSession, view: AnswerView, digest: str) -> None:
    results = [each for each in session.results if each.answers.get(view.question) == digest]
    with editing_marks(session.folder) as marks, editing_history(session.folder) as history:
        _require_seen("mark", marks.answers.get(view.question, {}).get(digest), view.revision, None)
        MarkFinder(marks, history).take_back(Column(view.question, view.out_of), digest, results)


def forget_comment(session: MarkingSession, question: str, text: str) -> None:
    with editing_marks(session.folder) as marks:
        kept = marks.comments.get(question, [])
        marks.comments[question] = [each for each in kept if each.text.split() != text.split()]


def set_override(
    session: MarkingSession, view: ScoreView, student: str, override: Override | None
) -> None:
    with editing_marks(session.folder) as marks:
        stored = marks.override_for(student, view.question, view.submission)
        _require_seen("override", stored, view.revision, override)
        marks.set_override(student, view.question, view.submission, override)
