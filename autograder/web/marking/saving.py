"""Saves a mark or an override for what the marker saw, and never over one that they did not see.

Each form carries a view of what its page showed. The folder may have changed since: the decision
is then stored for the work that was shown, and flagged like any other whose work has changed.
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
from autograder.web.marking.session import AnswerGroup, MarkingSession, alias, short_digest


class Conflict(AutograderError):
    """Someone else has saved since the page was shown."""

    def __init__(self, noun: str, other: Mark | Override | None) -> None:
        what = f"removed this {noun}"
        if other:
            what = f"gave {format_points(other.points)} points"
        super().__init__(f"Not saved: since you opened this page, someone {what}.")
        # The other marker's comment or reason.
        self.text = _content(other)[1] if other else ""


@dataclass(frozen=True)
class AnswerView:
    question: str
    out_of: float
    answers_version: int
    # Alias -> digest of the submission.
    students: dict[str, str]
    # The `_revision` of the answer's mark.
    revision: str

    @classmethod
    def of(cls, column: Column, pile: AnswerGroup, mark: Mark | None) -> "AnswerView":
        students = {alias(result): result.submission_digest for result in pile.results}
        version = min(result.answers_version for result in pile.results)
        return cls(column.name, column.points, version, students, _revision(mark))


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
    """A form that is sent twice is no conflict."""
    if _revision(stored) not in (seen, _revision(new)):
        raise Conflict(noun, stored)


def give_mark(
    desk: MarkingSession, view: AnswerView, digest: str, points: float, comment: str, *, reuse: bool
) -> None:
    ids = {alias(result): result.student.id for result in desk.results}
    students = {ids[key]: work for key, work in view.students.items() if key in ids}
    mark = Mark(points, comment, students, view.out_of, view.answers_version)
    with editing_marks(desk.folder) as marks:
        _require_seen("mark", marks.answers.get(view.question, {}).get(digest), view.revision, mark)
        marks.give(view.question, digest, mark)
        if comment and reuse:
            kept = {each.text: each for each in marks.comments.get(view.question, [])}
            kept[comment] = SavedComment(comment, points)
            marks.comments[view.question] = list(kept.values())


def clear_mark(desk: MarkingSession, view: AnswerView, digest: str) -> None:
    results = [each for each in desk.results if each.answers.get(view.question) == digest]
    with editing_marks(desk.folder) as marks, editing_history(desk.folder) as history:
        _require_seen("mark", marks.answers.get(view.question, {}).get(digest), view.revision, None)
        MarkFinder(marks, history).take_back(Column(view.question, view.out_of), digest, results)


def forget_comment(desk: MarkingSession, question: str, text: str) -> None:
    with editing_marks(desk.folder) as marks:
        kept = marks.comments.get(question, [])
        marks.comments[question] = [each for each in kept if each.text.split() != text.split()]


def set_override(
    desk: MarkingSession, view: ScoreView, student: str, override: Override | None
) -> None:
    with editing_marks(desk.folder) as marks:
        stored = marks.override_for(student, view.question, view.submission)
        _require_seen("override", stored, view.revision, override)
        marks.set_override(student, view.question, view.submission, override)
