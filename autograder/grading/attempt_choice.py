"""Lets the instructor see students' attempts, choose another, and merge two students."""

from dataclasses import dataclass
from pathlib import Path

from autograder.engine.sandbox.requirements import require_protection
from autograder.errors import UsageError
from autograder.gradebook.attempts import AttemptHistory
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.marks import copy_marks
from autograder.gradebook.migration import read_attempts
from autograder.grading.batch import bring_up_to_date
from autograder.grading.config import GradingConfig
from autograder.grading.intake.identity import plain_name
from autograder.grading.planner import RegradePlanner, ScoreChange
from autograder.model.results import Result, Status
from autograder.model.storage import write_atomically
from autograder.model.submission import Submission
from autograder.submissions.files import shown, writable


@dataclass(frozen=True)
class AttemptList:
    histories: list[AttemptHistory]
    moved: list[ScoreChange]
    # Results that the change left without a score.
    ungraded: list[Result]


def attempts(
    results: str | Path,
    student: str | None = None,
    *,
    use: int | str | None = None,
    same_as: str | None = None,
    split: bool = False,
    save: str | Path | None = None,
) -> AttemptList:
    """Everyone's attempts, or one student's, after the changes that are asked for.

    `use` is an attempt's number, "latest" or "none". `same_as` is the id that the student takes.
    `split` undoes that. `save` is a new folder for the files of each attempt.
    """
    folder = ResultsFolder(Path(results))
    run, moved, ungraded = folder.run(), [], []
    changes = [use is not None, same_as is not None, split].count(True)
    if student is None and (changes or save):
        raise UsageError("Say whose attempts: autograder attempts DIR STUDENT ...")
    if changes > 1:
        raise UsageError("Give one of --use, --same-as and --split at a time.")
    ids = [] if student is None else [str(student)]
    if changes:
        if run.confined:
            require_protection([folder.path])
        with folder.locked():
            run = folder.run()
            planner = RegradePlanner(
                folder, GradingConfig(folder.bundle(), run.timeout, run.confined)
            )
            history = _find(planner.attempts.students, ids[0])
            if same_as is not None:
                ids = [_merge(planner, history, str(same_as))]
            elif split:
                ids = _split(planner, history)
            else:
                _use(history, str(use))
            planner.find_absent(None)
            graded = (row.result for row in bring_up_to_date(planner))
            ungraded = [r for r in graded if r.student.id in ids and r.status is not Status.GRADED]
            moved = planner.moved
    histories = read_attempts(folder).students
    listed = [_find(histories, each) for each in ids or sorted(histories)]
    if save is not None:
        _save(folder, listed[0], Path(save))
    return AttemptList(listed, moved, ungraded)


def _find(histories: dict[str, AttemptHistory], student_id: str) -> AttemptHistory:
    if student_id in histories:
        return histories[student_id]
    wanted = student_id.casefold()
    near = [
        each.student.label
        for each in histories.values()
        if any(
            wanted in name.casefold()
            for name in (each.student.label, *(old.student.id for old in each.former))
        )
    ]
    advice = f"Did you mean {' or '.join(near[:5])}? " if near else ""
    raise UsageError(
        f"Nobody with the id {student_id!r} has handed in. {advice}"
        "Ids are in the first column of grades.csv."
    )


def _use(history: AttemptHistory, choice: str) -> None:
    options = {str(number): [attempt] for number, attempt in enumerate(history.attempts, 1)}
    options |= {"latest": history.attempts, "none": []}
    if choice.casefold() not in options:
        raise UsageError(f"--use must be one of {', '.join(options)}.")
    history.use(options[choice.casefold()])


def _merge(planner: RegradePlanner, history: AttemptHistory, other_id: str) -> str:
    # A student who is on the roster, and handed in under another name, has no attempts yet.
    histories = {
        each.id: AttemptHistory(each) for each in planner.absent
    } | planner.attempts.students
    into = _find(histories, other_id)
    if into is history:
        raise UsageError("--same-as needs another student's id.")
    if history.student.lms and not into.student.lms and into.attempts:
        # The gradebook knows the LMS's id.
        history, into = into, history
    same_name = plain_name(history.student) == plain_name(into.student)
    planner.attempts.merge(history.student.id, into, keep_paths=same_name)
    copy_marks(planner.folder, history.student.id, into.student.id)
    return into.student.id


def _split(planner: RegradePlanner, history: AttemptHistory) -> list[str]:
    if not history.former:
        raise UsageError(f"Nobody was merged into {history.student.id}.")
    ids = planner.attempts.split(history)
    for student_id in ids:
        copy_marks(planner.folder, history.student.id, student_id)
    return [history.student.id, *ids] if history.attempts else ids


def _save(folder: ResultsFolder, history: AttemptHistory, target: Path) -> None:
    if folder.owns(target) or (target.exists() and any(target.iterdir())):
        raise UsageError(f"{shown(str(target))} is in use. Give --save a new folder.")
    for number, attempt in enumerate(history.attempts, 1):
        work = {} if attempt.problem else folder.work_of(attempt)
        if isinstance(work, Submission):
            work = work.files | {work.name: work.as_file()}
        for name, data in writable(work).items():
            write_atomically(target / str(number) / name, data)
