"""Which marks and overrides count for a result, and which a person must look at again."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.gradebook.folder import Column
from autograder.gradebook.marks import CountedMark, Mark, MarkHistory, Marks, Override
from autograder.model.results import Result
from autograder.submissions.written_answers import UNTOUCHED


@dataclass(frozen=True)
class MarkStatus:
    # The mark that counts, and its key in `Marks.answers`.
    mark: Mark | None = None
    key: str = ""
    # Set if the answer is flagged: the mark from before it or the question's points changed.
    earlier: Mark | None = None


@dataclass(frozen=True)
class OverrideStatus:
    # The override that counts.
    override: Override | None = None
    # An override that no longer counts, as the submission or the question's points changed.
    lapsed: Override | None = None
    # The autograded score at the time of the override, if it is different now.
    moved_from: float | None = None

    @property
    def changed(self) -> bool:
        return bool(self.lapsed) or self.moved_from is not None


class MarkFinder:
    """Finds students' marks in constant time."""

    def __init__(self, marks: Marks, history: MarkHistory) -> None:
        self.marks, self.history = marks, history
        self._given: dict[tuple[str, str], list[CountedMark]] = defaultdict(list)
        for question, by_digest in marks.answers.items():
            for digest, mark in by_digest.items():
                for student, submission in mark.students.items():
                    given = CountedMark(submission, digest, digest, mark.answers_version)
                    self._given[student, question].append(given)

    def mark(self, column: Column, result: Result) -> MarkStatus:
        marks = self.marks.answers.get(column.name, {})
        student, work = result.student.id, result.submission_digest
        past = [each for each in self._counted(student, column.name) if each.mark in marks]
        answer = result.answers.get(column.name, "")
        key = _key(marks, past, result, answer)
        mark, last = marks.get(key), marks[past[-1].mark] if past else None
        if not mark:
            return MarkStatus(earlier=last)
        if mark.out_of not in (None, column.points):
            return MarkStatus(earlier=mark)
        # Version 1 took different pictures for one answer, and showed only one of them.
        if key != answer and len(self.history.covered.get(column.name, {}).get(key, ())) > 1:
            return MarkStatus(mark, key, mark)
        seen = mark.students.get(student) == work or any(
            (each.submission, each.mark) == (work, key) for each in past
        )
        return MarkStatus(mark, key, None if seen or last is mark else last)

    def _counted(self, student: str, question: str) -> list[CountedMark]:
        """The student's past marks, oldest first. `Mark.students` fills gaps in the history."""
        counted = self.history.marks.get(student, {}).get(question, [])
        known = {each.submission for each in counted}
        given = self._given.get((student, question), [])
        return [each for each in given if each.submission not in known] + counted

    def override(self, column: Column, result: Result) -> OverrideStatus:
        student, work = result.student.id, result.submission_digest
        own = self.marks.override_for(student, column.name, work)
        if not own:
            overrides = self.marks.overrides_of(student, column.name)
            accepted = work in self.marks.accepted.get(student, {}).get(column.name, [])
            return OverrideStatus(lapsed=overrides[0] if overrides and not accepted else None)
        if own.out_of not in (None, column.points):
            return OverrideStatus(lapsed=own)
        before, now = own.autograded, result.scores.get(column.name)
        if before is None:
            before = self.history.autograded.get(student, {}).get(column.name, {}).get(work)
        if before is None or now is None or math.isclose(before, now, abs_tol=1e-9):
            return OverrideStatus(own)
        return OverrideStatus(own, moved_from=before)

    def record(self, columns: Iterable[Column], result: Result) -> None:
        """Adds this result's marks and overridden scores to the history. Flags are kept."""
        student, work = result.student.id, result.submission_digest
        for column in columns:
            if answer := result.answers.get(column.name):
                status = self.mark(column, result)
                if status.mark and status.key != answer:
                    covered = self.history.covered.setdefault(column.name, {}).setdefault(
                        status.key, []
                    )
                    if answer not in covered:
                        covered.append(answer)
                if status.mark and (not status.earlier or status.earlier is status.mark):
                    counted = self.history.marks.setdefault(student, {}).setdefault(column.name, [])
                    counted[:] = [each for each in counted if each.submission != work]
                    counted.append(CountedMark(work, answer, status.key, result.answers_version))
            elif student in self.marks.overrides and column.name in result.scores:
                override = self.override(column, result).override
                if override and override.autograded is None:
                    scores = self.history.autograded.setdefault(student, {})
                    scores.setdefault(column.name, {}).setdefault(work, result.scores[column.name])

    def take_back(self, column: Column, digest: str, results: Iterable[Result]) -> None:
        """Remove an answer's mark. `results` are of those who gave the answer."""
        marks = self.marks.answers.get(column.name, {})
        for result in results:
            student, key = result.student.id, self.mark(column, result).key
            if key and key != digest:
                # It is kept under another digest, where it may count for other answers too.
                marks[key].students.pop(student, None)
                counted = self.history.marks.get(student, {}).get(column.name, [])
                counted[:] = [each for each in counted if each.mark != key]
        marks.pop(digest, None)


def _key(marks: dict[str, Mark], past: list[CountedMark], result: Result, answer: str) -> str:
    """Where the mark of this answer is kept: under its digest, or its digest of version 1."""
    mark = marks.get(answer)
    if mark and (result.student.id in mark.students or result.answers_version == 1):
        return answer
    for each in reversed(past):
        # A version 1 digest left out pictures, and changed when the release was reworded.
        same_work = each.answers_version == 1 and each.submission == result.submission_digest
        # If questions were renumbered, the marked text now answers another question.
        moved = each.mark != UNTOUCHED and each.mark in result.answers.values()
        if each.answer == answer or (same_work and not moved):
            return each.mark
    return answer
