"""Grades a class into a results folder, doing only what earlier runs have not done."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder import __version__
from autograder.bundle import Bundle, digest_files
from autograder.classroom.folder import Column, ResultsFolder, Run
from autograder.classroom.grades import GradeRow, write_grades
from autograder.classroom.intake import HandIn, find_handins
from autograder.engine import confine
from autograder.engine.limits import Limits
from autograder.errors import Unreadable, UsageError
from autograder.reading import read_submission
from autograder.results import Result, Status, Student
from autograder.submission import Submission

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Move:
    """A student whose autograded points differ from the last run's. None stands for no score."""

    student: Student
    before: float | None
    after: float | None


@dataclass(frozen=True)
class ClassGrades:
    folder: ResultsFolder
    # Everyone in the folder, also from earlier runs on other paths.
    rows: list[GradeRow]
    # The ids found under this run's paths, and those that had to be graded.
    found: list[str]
    graded_now: list[str]
    moved: list[Move]
    # Files that were not graded, and other things that the instructor should know.
    notes: list[str]

    @property
    def has_grader_errors(self) -> bool:
        return any(row.result.status is Status.GRADER_ERROR for row in self.rows)


def grade(
    assignment: str | Path,
    paths: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    course: str | Path = ".",
    jobs: int | None = None,
    timeout: float | None = None,
    roster: str | Path | None = None,
    confined: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ClassGrades:
    """Grade the submissions under `paths` on `assignment`: a name in `course`, or a bundle."""
    if not all(number is None or number > 0 for number in (jobs, timeout)):
        raise UsageError("The number of jobs and the timeout must be above zero.")
    course = Path(course)
    sources = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    bundle_path, notes = _find_bundle(assignment, course)
    bundle = Bundle.load(bundle_path)
    folder = ResultsFolder(Path(out or course / "results" / Path(bundle.name).name))
    if confined and not scheduler:
        confine.require_protection([bundle_path, folder.path, course / "assignments", *sources])
    with find_handins(sources, folder.path, bundle.name) as intake, folder.locked():
        batch = _Batch(bundle, folder, timeout, confined, notes + intake.skipped)
        due = batch.find_due(intake.handins)
        absent = batch.find_absent(intake.handins, Path(roster) if roster else None)
        try:
            for done, _ in enumerate(batch.grade(due, jobs, scheduler), 1):
                if progress:
                    progress(done, len(due))
            batch.update_class_list(intake.handins, absent)
        finally:
            # Also after Ctrl-C, so that grades.csv never shows scores from other tests.
            rows = write_grades(folder, batch.current_results()) if batch.has_begun else []
        found = [handin.student.id for handin in intake.handins]
    return ClassGrades(folder, rows, found, batch.graded_now, batch.moved, batch.notes)


def _find_bundle(assignment: str | Path, course: Path) -> tuple[Path, list[str]]:
    if Path(assignment).is_file():
        return Path(assignment), []
    name = Path(assignment).name
    built, source = course / "bundles" / f"{name}.zip", course / "assignments" / name
    if name and built.is_file():
        edited = [source / f"{name}.ipynb", source / "answers.py", course / "otter_config.json"]
        stale = any(f.exists() and f.stat().st_mtime > built.stat().st_mtime for f in edited)
        note = (
            f"{name} was edited after it was built. To grade on the edits, run `autograder build`."
        )
        return built, [note] * stale
    if name and source.is_dir():
        raise UsageError(f"{name} is not built yet. Run `autograder build {name}` first.")
    known = ", ".join(sorted(path.parent.name for path in course.glob("assignments/*/*.ipynb")))
    here = f"This course has: {known}." if known else "This folder has no assignments/."
    raise UsageError(f"{assignment} is neither an assignment nor a bundle's path. {here}")


def _grader_digest(bundle: Bundle, limits: Limits, confined: bool) -> str:
    """Covers installed libraries too: adding one that a student imports can change a grade."""
    installed = sorted(
        name
        for folder in sys.path
        if os.path.isdir(folder)
        for name in os.listdir(folder)
        if name.endswith(".dist-info")
    )
    settings = bundle.digest, limits, confined, __version__, sys.version, installed
    return digest_files({"settings": ascii(settings).encode()})


@dataclass
class _Batch:
    bundle: Bundle
    folder: ResultsFolder
    timeout: float | None
    confined: bool
    notes: list[str]
    graded_now: list[str] = field(default_factory=list)
    moved: list[Move] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.limits = Limits.derive(self.bundle.manifest, self.timeout)
        self.digest = _grader_digest(self.bundle, self.limits, self.confined)
        run = self.folder.intact_run()
        named = self.bundle.manifest.name or self.bundle.config.get("assignment_name")
        if run and named and run.assignment != named:
            raise UsageError(
                f"{self.folder.path} holds results of {run.assignment}. Give --out another folder."
            )
        self.has_begun = bool(run and run.grader_digest == self.digest)
        self.results = {result.student.id: result for result in self.folder.intact_results()}

    def current_results(self) -> list[Result]:
        return [result.as_of(self.digest) for result in self.results.values()]

    def find_due(self, handins: list[HandIn]) -> list[HandIn | Result]:
        """What has changed, and what earlier runs on other paths graded on other tests."""
        due: list[HandIn | Result] = [each for each in handins if not self._is_done(each)]
        return due + [
            result
            for result in self._from_other_paths(handins)
            if result.as_of(self.digest).status is Status.GRADER_ERROR
        ]

    def _is_done(self, handin: HandIn) -> bool:
        earlier = self.results.get(handin.student.id)
        if not earlier or earlier.grader_digest != self.digest:
            return False
        try:
            same = digest_files(handin.load()) == earlier.submission_digest
        except Unreadable:
            return False
        if same and (earlier.student, earlier.origin) != (handin.student, handin.origin):
            self._keep(replace(earlier, student=handin.student, origin=handin.origin))
        return same and earlier.status is not Status.GRADER_ERROR

    def _from_other_paths(self, handins: list[HandIn]) -> list[Result]:
        ids, origins = {each.student.id for each in handins}, {each.origin for each in handins}
        return [
            result
            for student_id, result in self.results.items()
            if student_id not in ids and result.origin not in origins
        ]

    def find_absent(self, handins: list[HandIn], roster: Path | None) -> list[Student]:
        present = [handin.student for handin in handins]
        earlier = self._from_other_paths(handins)
        present += [result.student for result in earlier if result.status is not Status.MISSING]
        if roster:
            from autograder.classroom.gradebook import absent_students

            return absent_students(roster, present)
        ids = {each for student in present for each in (student.id, *student.aliases)}
        missing = (result.student for result in earlier if result.status is Status.MISSING)
        return [each for each in missing if ids.isdisjoint((each.id, *each.aliases))]

    def update_class_list(self, handins: list[HandIn], absent: list[Student]) -> None:
        kept = [r for r in self._from_other_paths(handins) if r.status is not Status.MISSING]
        staying = {each.student.id for each in handins} | {each.student.id for each in kept}
        for student_id in self.results.keys() - staying:
            if self.results.pop(student_id).status is not Status.MISSING:
                place = self.folder.set_aside(student_id)
                self.notes.append(f"{student_id}'s work is gone. Their result moved to {place}.")
            else:
                self.folder.result_path(student_id).unlink()
        for student in absent:
            if student.id not in staying:
                reason = "Nothing was handed in."
                self._keep(Result(student=student, status=Status.MISSING, reason=reason))

    def grade(
        self, due: list[HandIn | Result], jobs: int | None, scheduler: str | None
    ) -> Iterator[None]:
        """Yields once for each result kept."""
        if not due:
            if not self.has_begun:
                self._begin(())
            return
        from autograder import needs
        from autograder.classroom.job import Job, do_job
        from autograder.engine.pool import available_cores, map_on_engines

        imports = needs.prepare(self.bundle, lambda: self._readable(due))
        if self.confined and not scheduler:
            confine.require_importable(needs.libraries_in_use(self.bundle, self._readable(due)))

        def jobs_due() -> Iterator[Job]:
            self._begin(imports)
            for each in due:
                result, work = self._load(each)
                if work is None:
                    self._keep_graded(result, None)
                else:
                    yield Job(result, work)

        task = do_job, (self.bundle, self.limits), jobs_due()
        if scheduler:
            from autograder.classroom.cluster import map_on_cluster

            finished = map_on_cluster(
                *task, address=scheduler, imports=imports, confined=self.confined
            )
        else:
            jobs = min(jobs or available_cores(), len(due))
            finished = map_on_engines(*task, imports=imports, confined=self.confined, jobs=jobs)
        for result, submission in finished:
            self._keep_graded(result, submission)
            yield

    def _load(self, due: HandIn | Result) -> tuple[Result, dict[str, bytes] | Submission | None]:
        """A result to fill in and the work to grade, or without work the final result."""
        result = Result(
            student=due.student,
            status=Status.GRADER_ERROR,
            origin=due.origin,
            grader_digest=self.digest,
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

    def _readable(self, due: list[HandIn | Result]) -> Iterator[Submission]:
        for _, work in map(self._load, due):
            # Whatever is wrong with one submission is reported when it is graded.
            with contextlib.suppress(Exception):
                if work is not None:
                    yield (
                        work if isinstance(work, Submission) else read_submission(work, self.bundle)
                    )

    def _begin(self, imports: tuple[str, ...]) -> None:
        if self.has_begun:
            return
        run = Run(
            assignment=self.bundle.name,
            columns=_columns(self.bundle),
            points_possible=self.bundle.config.get("points_possible"),
            score_threshold=self.bundle.config.get("score_threshold"),
            timeout=self.timeout,
            confined=self.confined,
            imports=imports,
            grader_digest=self.digest,
        )
        self.folder.save_run(run, self.bundle)
        self.has_begun = True

    def _keep_graded(self, result: Result, submission: Submission | None) -> None:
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


def _columns(bundle: Bundle) -> tuple[Column, ...]:
    from autograder.engine.exam import Exam

    with tempfile.TemporaryDirectory() as workspace:
        columns = {
            question.name: Column(question.name, question.possible)
            for question in Exam(bundle, Path(workspace)).questions.values()
        }
    for written in bundle.manifest.written:
        name = written.name
        columns.setdefault(name, Column(name, written.points, written=True))
    order = [name for name in bundle.manifest.order if name in columns]
    return tuple(columns[name] for name in dict.fromkeys([*order, *columns]))
