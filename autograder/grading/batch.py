"""Grades a class into a results folder, doing only what earlier runs have not done."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.engine.sandbox import requirements
from autograder.errors import UsageError, require_above_zero
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.grades import GradeRow
from autograder.grading.config import GradingConfig
from autograder.grading.intake.new_attempts import Instructions, record
from autograder.grading.intake.search import find_handins
from autograder.grading.planner import Due, RegradePlanner, ScoreChange
from autograder.model.bundle import Bundle
from autograder.model.course import ASSIGNMENTS, find_bundle, is_course_material
from autograder.model.results import Progress, Status
from autograder.model.submission import Submission


@dataclass(frozen=True)
class ClassGrades:
    folder: ResultsFolder
    # Everyone in the folder, also from earlier runs on other paths.
    rows: list[GradeRow]
    # The ids found under this run's paths, and those that had to be graded.
    found: list[str]
    graded_now: list[str]
    moved: list[ScoreChange]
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
    lms: str | None = None,
    student: str | None = None,
    merge_namesakes: bool = False,
    replace: bool = False,
    confined: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ClassGrades:
    """Grade the submissions under `paths` on `assignment`: a name in `course`, or a bundle."""
    require_above_zero(jobs=jobs, timeout=timeout)
    student = None if student is None else str(student).strip()
    if student is not None and not (student and student.isprintable()):
        raise UsageError("--student needs an id, such as 1001 or zsample.")
    course = Path(course)
    sources = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    if not sources:
        raise UsageError("Give at least one path with submissions.")
    bundle_path, notes = find_bundle(assignment, course)
    bundle = Bundle.load(bundle_path)
    results = course / "results"
    if not out and all(is_course_material(path, course) for path in sources):
        results, replace = results / "trials", True
        notes.append("This is the course's own notebook, so it stays out of the class's results.")
    folder = ResultsFolder(Path(out or results / Path(bundle.name).name))
    if confined and not scheduler:
        requirements.require_protection([bundle_path, folder.path, course / ASSIGNMENTS, *sources])
    told = Instructions(student, merge_namesakes, replace)
    with (
        find_handins(sources, folder.path, bundle.name, lms or "", told.student) as intake,
        folder.locked(),
    ):
        planner = RegradePlanner(folder, GradingConfig(bundle, timeout, confined, jobs, scheduler))
        planner.require_same_assignment({handin.origin for handin in intake.handins})
        found, changes = record(intake.handins, planner.attempts, folder, told)
        planner.find_absent(Path(roster) if roster else None)
        rows = bring_up_to_date(planner, progress)
    notes += intake.notes + changes
    return ClassGrades(folder, rows, found, planner.graded_now, planner.moved, notes)


def bring_up_to_date(planner: RegradePlanner, progress: Progress | None = None) -> list[GradeRow]:
    """Saves the planner's attempts, and grades those that count and are not yet graded."""
    due = planner.find_due()
    try:
        if due or not planner.has_current_run():
            _grade_due(planner, due, progress)
        planner.begin()
    finally:
        # Also after Ctrl-C, so that grades.csv shows what was finished.
        rows = planner.write_grades() if planner.has_begun else []
    return rows


def _grade_due(planner: RegradePlanner, due: list[Due], progress: Progress | None) -> None:
    # Imported here, so that a run with nothing to do is quick.
    from autograder.engine import dependencies
    from autograder.grading.job import Job, do_job, read_columns
    from autograder.grading.workers.pool import start_pool

    def readable() -> Iterator[Submission]:
        for result, work in map(planner.load, due):
            # Whatever is wrong with one submission is reported when it is graded.
            with contextlib.suppress(Exception):
                if work is not None:
                    yield Job(result, work).read(config.bundle)

    def jobs() -> Iterator[Job]:
        for result, work in map(planner.load, due):
            if work is None:
                planner.keep_graded(result, None)
            else:
                yield Job(result, work)

    config = planner.config
    libraries = dependencies.prepare(config.bundle, readable())
    if config.confined and not config.scheduler:
        requirements.require_importable(libraries.used)
    settings = dataclasses.replace(config.engine, imports=libraries.preload)
    with start_pool(settings, config.bundle, at_most=len(due)) as pool:
        planner.begin(config.as_run(libraries.preload, pool.call(read_columns)))
        planner.write_grades()
        for done, (result, submission) in enumerate(pool.map(do_job, jobs()), 1):
            planner.keep_graded(result, submission)
            if progress:
                progress(done, len(due))
