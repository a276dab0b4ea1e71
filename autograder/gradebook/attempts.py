"""Every attempt that a results folder has seen, and the rule for which one counts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.model.results import Result, Status, Student


@dataclass(kw_only=True)
class Attempt:
    """One version of a student's work."""

    digest: str
    # Name -> key of the stored copy, for the files as they were handed in.
    files: dict[str, str] = field(default_factory=dict)
    # Key of the stored cells, where a version 1 folder kept those and not the files.
    cells: str = ""
    # Why the files could not be copied.
    problem: str = ""
    # False for a comment or a PDF alone.
    has_work: bool = True
    # The file or folder itself, and the PATH given to `grade` under which it was last found.
    source: str = ""
    origin: str = ""
    seen_at: str = ""
    # Sorts as the LMS's time or order; empty where there is neither.
    order: str = ""
    late: bool | None = None
    submitted_at: str = ""
    feedback_path: str = ""
    # The instructor chose another attempt, or none.
    set_aside: bool = False
    # The instructor said whose it is, so a later file at its path may be someone else's.
    assigned: bool = False
    # Its student's id before a merge.
    former_id: str = ""

    @property
    def label(self) -> str:
        return "/".join(Path(self.source or self.origin).parts[-2:])

    def is_same(self, other: "Attempt") -> bool:
        """Equal files are one attempt, unless the LMS gives them different times."""
        orders = {self.order, other.order} - {""}
        return self.digest == other.digest and len(orders) <= 1


@dataclass
class AttemptHistory:
    """One student's attempts, numbered from 1 in the order in which they were first seen."""

    student: Student
    attempts: list[Attempt] = field(default_factory=list)
    # The LMS ids and paths that are known to be this student's.
    keys: list[str] = field(default_factory=list)
    # The students whom the instructor merged into this one, without their attempts.
    former: list["AttemptHistory"] = field(default_factory=list)
    # The student's plain file was deleted from its folder, so they have no row.
    gone: bool = False

    def counted(self) -> Attempt | None:
        """The latest attempt: by the LMS's order, or else by when it was first seen."""
        eligible = [each for each in self.attempts if not each.set_aside and not self.gone]
        eligible = [each for each in eligible if each.has_work] or eligible
        # `max` keeps the first of equals, so a tie goes to the one that was seen last.
        latest_in_lms = max(reversed(eligible), key=lambda each: each.order, default=None)
        return next((a for a in reversed(eligible) if a is latest_in_lms or not a.order), None)

    def student_for(self, attempt: Attempt) -> Student:
        return replace(
            self.student,
            late=attempt.late,
            submitted_at=attempt.submitted_at,
            feedback_path=attempt.feedback_path or self.student.feedback_path,
        )

    def number(self, attempt: Attempt) -> int:
        return next(n for n, each in enumerate(self.attempts, 1) if each is attempt)

    def add(self, found: Attempt) -> Attempt:
        """Records `found` and returns it. Work that was seen before keeps its place."""
        self.gone = False
        for index, known in enumerate(self.attempts):
            if known.is_same(found):
                found.seen_at, found.set_aside = known.seen_at, known.set_aside
                found.assigned, found.former_id = found.assigned or known.assigned, known.former_id
                if known.order and not found.order:
                    found.order, found.late = known.order, known.late
                    found.submitted_at = known.submitted_at
                self.attempts[index] = found
                return found
        # If the instructor set aside later work, this older work must not undo their choice.
        found.set_aside = any(a.set_aside and a.order > found.order > "" for a in self.attempts)
        self.attempts.append(found)
        return found

    def forget_failed_copies(self, source: str) -> None:
        """Drops attempts at this path that could not be opened, so that a repaired file counts."""
        self.attempts = [a for a in self.attempts if not (a.problem and a.source == source)]

    def use(self, chosen: list[Attempt]) -> None:
        """Sets every other attempt aside. Work that arrives later still counts."""
        self.gone = False
        for attempt in self.attempts:
            attempt.set_aside = not any(attempt is each for each in chosen)


@dataclass(kw_only=True)
class Attempts:
    """What `attempts.json` holds."""

    version: int = 1
    students: dict[str, AttemptHistory] = field(default_factory=dict)

    def counted(self) -> dict[str, tuple[Student, Attempt]]:
        """Everyone who has a row, by id."""
        return {
            student_id: (history.student_for(attempt), attempt)
            for student_id, history in self.students.items()
            if (attempt := history.counted())
        }

    def results(self, stored: Iterable[Result]) -> list[Result]:
        """One result for each row. A stored result counts only for the attempt that counts."""
        by_id = {each.student.id: each for each in stored}
        rows = {i: each for i, each in by_id.items() if each.status is Status.MISSING}
        for student_id, (student, attempt) in self.counted().items():
            result = by_id.get(student_id)
            if not result or result.submission_digest != attempt.digest:
                reason = "This attempt is not graded yet. Run `autograder grade` again."
                result = Result(student=student, status=Status.GRADER_ERROR, reason=reason)
            rows[student_id] = replace(result, student=student, origin=attempt.origin)
        return list(rows.values())

    def merge(self, student_id: str, into: AttemptHistory, *, keep_paths: bool) -> None:
        """With `keep_paths`, a new file at one of the student's paths joins `into` as well."""
        history = self.students.pop(student_id)
        for attempt in history.attempts:
            attempt.former_id, attempt.assigned = attempt.former_id or student_id, not keep_paths
        into.attempts = sorted(into.attempts + history.attempts, key=lambda each: each.seen_at)
        into.former += [AttemptHistory(history.student, keys=history.keys), *history.former]
        into.keys += history.keys if keep_paths or history.student.lms else []
        into.gone = False
        self.students[into.student.id] = into

    def split(self, history: AttemptHistory) -> list[str]:
        """Undoes every merge into this student, and returns the ids that are back."""
        back, history.former = history.former, []
        for former in back:
            former.attempts = [a for a in history.attempts if a.former_id == former.student.id]
            history.attempts = [a for a in history.attempts if a.former_id != former.student.id]
            for attempt in former.attempts:
                attempt.former_id, attempt.assigned, attempt.set_aside = "", not former.keys, False
            history.keys = [key for key in history.keys if key not in former.keys]
            if holder := self.students.get(former.student.id):
                former.attempts += holder.attempts
            self.students[former.student.id] = former
        history.use(history.attempts)
        if not history.attempts:
            del self.students[history.student.id]
        return [former.student.id for former in back]
