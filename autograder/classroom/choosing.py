"""Lets the instructor see students' attempts, choose another, and merge two students."""

from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.attempts import History
from autograder.classroom.batch import bring_up_to_date
from autograder.classroom.folder import ResultsFolder
from autograder.classroom.migration import read_attempts
from autograder.classroom.register import Move, Register
from autograder.classroom.terms import Terms
from autograder.engine.confine import require_protection
from autograder.errors import UsageError
from autograder.reading.files import shown, writable
from autograder.results import Student
from autograder.storage import write_atomically
from autograder.submission import Submission


@dataclass(frozen=True)
class AttemptList:
    histories: list[History]
    moved: list[Move]


def attempts(
    results: str | Path,
    student: str | None = None,
    *,
    use: int | str | None = None,
    same_as: str | None = None,
    save: str | Path | None = None,
) -> AttemptList:
    """Everyone's attempts, or one student's, after the changes that are asked for.

    `use` is an attempt's number, "latest" or "none". `same_as` is the id that the student takes.
    `save` is a new folder for the files of each attempt.
    """
    folder = ResultsFolder(Path(results))
    run, moved = folder.run(), []
    if student is None and (use, same_as, save) != (None, None, None):
        raise UsageError("Say whose attempts: autograder attempts DIR STUDENT ...")
    if use is not None and same_as is not None:
        raise UsageError("Give --same-as first, and then --use: merging renumbers attempts.")
    if student is not None and (use, same_as) != (None, None):
        if run.confined:
            require_protection([folder.path])
        with folder.locked():
            run = folder.run()
            register = Register(folder, Terms(folder.bundle(), run.timeout, run.confined))
            history = _find(register.attempts.students, student)
            if same_as is None:
                _use(history, str(use))
            else:
                student = _merge(register, history, same_as)
            register.find_absent(None)
            bring_up_to_date(register)
            moved = register.moved
    histories = read_attempts(folder).students
    if student is None:
        return AttemptList([history for _, history in sorted(histories.items())], moved)
    if save is not None:
        _save(folder, _find(histories, student), Path(save))
    return AttemptList([_find(histories, student)], moved)


def _find(histories: dict[str, History], student_id: str) -> History:
    if student_id in histories:
        return histories[student_id]
    wanted = student_id.casefold()
    near = [
        each.student.label
        for each in histories.values()
        if any(wanted in name.casefold() for name in (each.student.label, *each.former_ids))
    ]
    advice = f"Did you mean {' or '.join(near[:5])}? " if near else ""
    raise UsageError(
        f"Nobody with the id {student_id!r} has handed in. {advice}"
        "Ids are in the first column of grades.csv."
    )


def _use(history: History, choice: str) -> None:
    options = {str(number): [attempt] for number, attempt in enumerate(history.attempts, 1)}
    options |= {"latest": history.attempts, "none": []}
    if choice.casefold() not in options:
        raise UsageError(f"--use must be one of {', '.join(options)}.")
    history.use(options[choice.casefold()])


def _merge(register: Register, history: History, other_id: str) -> str:
    histories, ids = register.attempts.students, [history.student.id]
    # A student who is on the roster, and handed in under another name, has no attempts yet.
    other: Student | None = next((each for each in register.absent if each.id == other_id), None)
    if other_id in histories or not other:
        other = _find(histories, other_id).student
        ids.append(other_id)
    if history.student.lms and not other.lms:
        # The gradebook knows the LMS's id.
        other = history.student
    register.attempts.merge(ids, other)
    return other.id


def _save(folder: ResultsFolder, history: History, target: Path) -> None:
    if folder.owns(target) or (target.exists() and any(target.iterdir())):
        raise UsageError(f"{shown(str(target))} is in use. Give --save a new folder.")
    for number, attempt in enumerate(history.attempts, 1):
        work = {} if attempt.problem else folder.work_of(attempt)
        if isinstance(work, Submission):
            work = work.files | {work.name: work.as_file()}
        for name, data in writable(work).items():
            write_atomically(target / str(number) / name, data)
