"""The class list of a results folder: who is due, who is absent, and whose points moved."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.bundle import digest_files
from autograder.classroom.folder import ResultsFolder, Run
from autograder.classroom.intake import HandIn
from autograder.classroom.terms import Terms
from autograder.errors import Unreadable, UsageError
from autograder.reading import read_submission
from autograder.results import Result, Status, Student
from autograder.submission import Submission

# Work that was handed in, or the result of work that the folder has a copy of.
Due = HandIn | Result


@dataclass(frozen=True)
class Move:
    """A student whose autograded points differ from the last run's. None stands for no score."""

    student: Student
    before: float | None
    after: float | None


class Register:
    """Use it only while the folder is locked."""

    def __init__(self, folder: ResultsFolder, terms: Terms, handins: list[HandIn]) -> None:
        self.folder, self.terms, self.handins = folder, terms, handins
        run = folder.intact_run()
        self.results = {result.student.id: result for result in folder.intact_results()}
        self.has_begun = bool(run and run.grader_digest == terms.digest and folder.has_bundle())
        if run and (other := self._other_assignment(run)):
            raise UsageError(f"{folder.path} holds results of {other}. Give --out another folder.")
        self.graded_now: list[str] = []
        self.moved: list[Move] = []

    def _other_assignment(self, run: Run) -> str:
        bundle = self.terms.bundle
        if named := bundle.manifest.name or bundle.config.get("assignment_name"):
            return run.assignment if run.assignment != named else ""
        if self.has_begun or not self.results or not self.folder.has_bundle():
            return ""
        # Each of a course's bundles may be called autograder.zip, and ask q1 and q2.
        earlier = self.folder.bundle().tests
        origins = {result.origin for result in self.results.values()}
        same_work = any(handin.origin in origins for handin in self.handins)
        if earlier.items() & bundle.tests.items() or (
            same_work and earlier.keys() == bundle.tests.keys()
        ):
            return ""
        return "another assignment, as all its tests differ"

    def begin(self, imports: tuple[str, ...] = ()) -> None:
        """From here on, the folder's results from other terms no longer count."""
        if not self.has_begun:
            self.folder.save_run(self.terms.as_run(imports), self.terms.bundle)
            self.has_begun = True

    def current_results(self) -> list[Result]:
        return [result.as_of(self.terms.digest) for result in self.results.values()]

    def find_due(self) -> list[Due]:
        """What has changed, and what earlier runs on other paths graded on other terms."""
        due: list[Due] = [each for each in self.handins if not self._is_done(each)]
        return due + [
            result
            for result in self._from_other_paths()
            if result.as_of(self.terms.digest).status is Status.GRADER_ERROR
        ]

    def _is_done(self, handin: HandIn) -> bool:
        earlier = self.results.get(handin.student.id)
        if not earlier or earlier.grader_digest != self.terms.digest:
            return False
        if earlier.status is Status.GRADED and not self.folder.has_submission(handin.student.id):
            return False
        try:
            same = digest_files(handin.load()) == earlier.submission_digest
        except Unreadable:
            return False
        if same and (earlier.student, earlier.origin) != (handin.student, handin.origin):
            self._keep(replace(earlier, student=handin.student, origin=handin.origin))
        return same and earlier.status is not Status.GRADER_ERROR

    def _from_other_paths(self) -> list[Result]:
        ids = {each.student.id for each in self.handins}
        origins = {each.origin for each in self.handins}
        return [
            result
            for student_id, result in self.results.items()
            if student_id not in ids and result.origin not in origins
        ]

    def find_absent(self, roster: Path | None) -> list[Student]:
        present = [handin.student for handin in self.handins]
        earlier = self._from_other_paths()
        present += [result.student for result in earlier if result.status is not Status.MISSING]
        if roster:
            from autograder.lms.gradebook import absent_students

            return absent_students(roster, present)
        ids = {each for student in present for each in (student.id, *student.aliases)}
        missing = (result.student for result in earlier if result.status is Status.MISSING)
        return [each for each in missing if ids.isdisjoint((each.id, *each.aliases))]

    def update_class_list(self, absent: list[Student]) -> list[str]:
        """Adds the absent, sets aside those whose work has gone, and returns notes."""
        notes = []
        kept = [r for r in self._from_other_paths() if r.status is not Status.MISSING]
        staying = {each.student.id for each in self.handins} | {each.student.id for each in kept}
        for student_id in self.results.keys() - staying:
            if self.results.pop(student_id).status is not Status.MISSING:
                place = self.folder.set_aside(student_id)
                notes.append(f"{student_id}'s work is gone. Their result moved to {place}.")
            else:
                self.folder.result_path(student_id).unlink()
        for student in absent:
            if student.id not in staying:
                reason = "Nothing was handed in."
                self._keep(Result(student=student, status=Status.MISSING, reason=reason))
        return notes

    def load(self, due: Due) -> tuple[Result, dict[str, bytes] | Submission | None]:
        """A result to fill in and the work to grade, or without work the final result."""
        result = Result(
            student=due.student,
            status=Status.GRADER_ERROR,
            origin=due.origin,
            grader_digest=self.terms.digest,
        )
        if isinstance(due, Result):
            result = replace(result, submission_digest=due.submission_digest)
            if self.folder.has_submission(due.student.id):
                return result, self.folder.submission(due.student.id)
            return replace(result, reason=f"Grade {due.origin} again."), None
        try:
            files = due.load()
        except Unreadable as error:
            return replace(result, status=Status.UNREADABLE, reason=str(error)), None
        return replace(result, submission_digest=digest_files(files)), files

    def readable(self, due: list[Due]) -> Iterator[Submission]:
        for _, work in map(self.load, due):
            # Whatever is wrong with one submission is reported when it is graded.
            with contextlib.suppress(Exception):
                if work is not None:
                    yield (
                        work
                        if isinstance(work, Submission)
                        else read_submission(work, self.terms.bundle)
                    )

    def keep_graded(self, result: Result, submission: Submission | None) -> None:
        earlier = self.results.get(result.student.id)
        if earlier and _scores(earlier) != _scores(result):
            totals = (
                sum(scores.values()) if scores else None
                for scores in map(_scores, (earlier, result))
            )
            self.moved.append(Move(result.student, *totals))
        self.graded_now.append(result.student.id)
        self.folder.save_submission(result.student.id, submission)
        self._keep(result)

    def _keep(self, result: Result) -> None:
        self.folder.save_result(result)
        self.results[result.student.id] = result


def _scores(result: Result) -> dict[str, float]:
    return {question.name: question.score for question in result.grading.questions}
