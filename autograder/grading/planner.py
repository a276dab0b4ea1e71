"""Brings a results folder up to date: who is due, who is absent, and whose points moved."""

from dataclasses import dataclass, replace
from pathlib import Path

from autograder.errors import UsageError
from autograder.gradebook.attempts import Attempt
from autograder.gradebook.folder import ResultsFolder, Run
from autograder.gradebook.grades import GradeRow, grade_rows, record_marks, write_grades
from autograder.gradebook.migration import read_attempts
from autograder.grading.config import GradingConfig
from autograder.lms.canvas import unnumbered
from autograder.model.results import Result, Status, Student
from autograder.model.storage import CorruptFileError
from autograder.model.submission import Submission

Due = tuple[Student, Attempt]


@dataclass(frozen=True)
class ScoreChange:
    """A student whose autograded points differ from the last run's. None stands for no score."""

    student: Student
    before: float | None
    after: float | None


class RegradePlanner:
    """Use it only while the folder is locked. Changes to `attempts` are saved by `begin`."""

    def __init__(self, folder: ResultsFolder, config: GradingConfig) -> None:
        self.folder, self.config = folder, config
        self.run = folder.intact_run()
        self.results = {result.student.id: result for result in folder.intact_results()}
        self.attempts = read_attempts(folder)
        self.absent = [r.student for r in self.results.values() if r.status is Status.MISSING]
        self.has_begun = False
        self.graded_now: list[str] = []
        self.moved: list[ScoreChange] = []

    def require_same_assignment(self, origins: set[str]) -> None:
        if other := self._other_assignment(origins):
            advice = "Give --out another folder."
            raise UsageError(f"{self.folder.path} holds results of {other}. {advice}")

    def _other_assignment(self, origins: set[str]) -> str:
        bundle = self.config.bundle
        if not self.run:
            return ""
        if named := bundle.manifest.name or bundle.config.get("assignment_name"):
            return self.run.assignment if self.run.assignment != named else ""
        if not self.results or not self.folder.has_bundle():
            return ""
        # Each of a course's bundles may be called autograder.zip, and ask q1 and q2.
        earlier = self.folder.bundle().tests
        same_work = any(result.origin in origins for result in self.results.values())
        if earlier.items() & bundle.tests.items() or (
            same_work and earlier.keys() == bundle.tests.keys()
        ):
            return ""
        return "another assignment, as all its tests differ"

    def find_due(self) -> list[Due]:
        """Everyone whose counted attempt has no verdict from these tests and settings.

        A held score is tried again too: no digest covers every way of mending its cause.
        """
        with_holds = [result for result in self.results.values() if result.grading.holds]
        rows = grade_rows(self.folder, with_holds) if self.run and with_holds else []
        held = {row.result.student.id for row in rows if row.holds}
        counted = sorted(self.attempts.counted().items())
        return [due for key, due in counted if key in held or not self._is_done(due)]

    def _is_done(self, due: Due) -> bool:
        student, attempt = due
        earlier = self.results.get(student.id)
        if not earlier or earlier.status in (Status.GRADER_ERROR, Status.MISSING):
            return False
        return (
            earlier.grader_digest == self.config.digest
            and earlier.submission_digest == attempt.digest
            and (earlier.status is not Status.GRADED or self.folder.has_submission(student.id))
        )

    def find_absent(self, roster: Path | None) -> None:
        present = [student for student, _ in self.attempts.counted().values()]
        if roster:
            from autograder.lms.gradebook import absent_students

            self.absent = absent_students(roster, present)
        else:
            ids = {each for student in present for each in (student.id, *student.aliases)}
            self.absent = [s for s in self.absent if ids.isdisjoint((s.id, *s.aliases))]

    def has_current_run(self) -> bool:
        run = self.run
        return bool(run and run.grader_digest == self.config.digest and self.folder.has_bundle())

    def begin(self, new_run: Run | None = None) -> None:
        """From here on, results of other attempts, tests or settings no longer count.

        `new_run` is saved unless the folder has a current one.
        """
        if self.has_begun:
            return
        if self.run:
            record_marks(self.folder, self.run, self.results.values())
        # A run that is killed must not leave the old scores in it.
        self.folder.grades_path.unlink(missing_ok=True)
        self.folder.save_attempts(self.attempts)
        if new_run and not self.has_current_run():
            self.folder.save_run(new_run, self.config.bundle)
        self._update_class_list()
        self.has_begun = True

    def write_grades(self) -> list[GradeRow]:
        results = self.attempts.results(self.results.values())
        return write_grades(self.folder, [each.as_of(self.config.digest) for each in results])

    def _update_class_list(self) -> None:
        counted = self.attempts.counted()
        absent = {each.id: each for each in self.absent if each.id not in counted}
        for student_id, result in list(self.results.items()):
            if result.status is Status.MISSING:
                if absent.get(student_id) != result.student:
                    self.folder.result_path(student_id).unlink()
                    del self.results[student_id]
            elif student_id not in counted:
                self.folder.remove_result(student_id)
                del self.results[student_id]
            elif result.submission_digest == counted[student_id][1].digest:
                student, attempt = counted[student_id]
                if (result.student, result.origin) != (student, attempt.origin):
                    self._keep(replace(result, student=student, origin=attempt.origin))
        for student_id in absent.keys() - self.results.keys():
            had_work = student_id in self.attempts.students
            reason = (
                "Their work was set aside or deleted." if had_work else "Nothing was handed in."
            )
            self._keep(Result(student=absent[student_id], status=Status.MISSING, reason=reason))

    def load(self, due: Due) -> tuple[Result, dict[str, bytes] | Submission | None]:
        """A result to fill in and the work to grade, or without work the final result."""
        student, attempt = due
        result = Result(
            student=student,
            status=Status.GRADER_ERROR,
            origin=attempt.origin,
            submission_digest=attempt.digest,
            grader_digest=self.config.digest,
        )
        if attempt.problem:
            return replace(result, status=Status.UNREADABLE, reason=attempt.problem), None
        try:
            work = self.folder.work_of(attempt)
        except CorruptFileError:
            where = attempt.origin or attempt.source
            return replace(result, reason=f"Our copy of this work is gone. Grade {where}."), None
        if student.lms == "canvas" and isinstance(work, dict):
            # Canvas renames a second upload of data.csv to data-1.csv, unknown to the notebook.
            work = {unnumbered(name): work[name] for name in sorted(work) if "/" not in name} | work
        return result, work

    def keep_graded(self, result: Result, submission: Submission | None) -> None:
        earlier = self.results.get(result.student.id)
        if earlier and earlier.submission_digest != result.submission_digest:
            # Were the run killed in between, the old result would stand beside the new work.
            self.folder.result_path(result.student.id).unlink()
        if earlier and earlier.scores != result.scores:
            totals = (sum(r.scores.values()) if r.scores else None for r in (earlier, result))
            self.moved.append(ScoreChange(result.student, *totals))
        self.graded_now.append(result.student.id)
        self.folder.save_submission(result.student.id, submission)
        self._keep(result)

    def _keep(self, result: Result) -> None:
        self.folder.save_result(result)
        self.results[result.student.id] = result
