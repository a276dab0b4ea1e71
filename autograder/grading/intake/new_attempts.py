"""Copies what was handed in into the results folder as attempts, and says what that changes."""

import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.errors import Unreadable
from autograder.gradebook.attempts import Attempt, AttemptHistory, Attempts
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.marks import copy_marks
from autograder.grading.intake.identity import Identities, plain_name
from autograder.grading.intake.search import HandIn
from autograder.lms.downloads import lms_key
from autograder.model.bundle import digest_files
from autograder.model.messages import listed
from autograder.model.results import Student
from autograder.submissions.files import encodable, named_as_work, shown


@dataclass(frozen=True)
class Instructions:
    """What the instructor said about the work under this run's paths."""

    # It is all this student's.
    student: str | None = None
    # Plain files of one name are one student's.
    merge_namesakes: bool = False
    # It counts, although later work has been seen.
    replace: bool = False


def record(
    handins: list[HandIn], attempts: Attempts, folder: ResultsFolder, told: Instructions
) -> tuple[list[str], list[str]]:
    """Adds `handins` to `attempts`. Returns their students' ids, and notes for the instructor."""
    found = [(handin, _copy(handin, folder)) for handin in handins]
    identities, known = Identities(attempts, folder.path), set(attempts.students)
    owners = [identities.named(told.student)] if told.student else identities.owners(found)
    arrived: dict[str, list[Attempt]] = defaultdict(list)
    for owner, (handin, attempt) in zip(owners, found, strict=True):
        attempt.assigned = bool(told.student)
        keys = {str(handin.path), lms_key(handin.student)}
        attempt.former_id = next((f.student.id for f in owner.former if keys & {*f.keys}), "")
        arrived[owner.student.id].append(attempt)
    if told.merge_namesakes:
        _merge_namesakes(attempts, arrived, folder)

    notes = []
    for student_id, new in sorted(arrived.items()):
        notes += _add(attempts.students[student_id], new, told.replace)
    notes += _drop_deleted(attempts, arrived, folder)
    counted = {key: attempt for key, (_, attempt) in attempts.counted().items()}
    others = [key for key in counted if key not in arrived]
    if told.replace and others:
        notes.append(f"Not in this work, so not replaced:{listed(others)}")
    if told.student and (also := [k for k in others if counted[k].digest == found[0][1].digest]):
        notes.append(f"The same files also count for:{listed(also)}")
    if notes:
        notes.append(
            f"`autograder attempts {folder.path}` lists attempts, and lets you choose another or "
            "none. `grade --replace` makes the work that you give count."
        )
    return sorted(arrived), notes + _note_namesakes(attempts, arrived.keys() - known, folder.path)


def _copy(handin: HandIn, folder: ResultsFolder) -> Attempt:
    attempt = Attempt(
        digest="",
        source=encodable(str(handin.path)),
        origin=handin.origin,
        seen_at=datetime.now(UTC).isoformat(timespec="microseconds"),
        order=handin.order,
        late=handin.student.late,
        submitted_at=handin.student.submitted_at,
        feedback_path=handin.student.feedback_path,
    )
    try:
        files = handin.load()
    except Unreadable as error:
        attempt.problem = encodable(str(error))
        attempt.digest = digest_files({"": attempt.problem.encode()})
    else:
        attempt.digest = digest_files(files)
        attempt.files = {encodable(name): folder.store(data) for name, data in files.items()}
        attempt.has_work = any(map(named_as_work, files))
    return attempt


def _add(history: AttemptHistory, arrived: list[Attempt], replace: bool) -> list[str]:
    """Returns a note if any of the student's work is passed over."""
    for attempt in arrived:
        history.forget_failed_copies(attempt.source)
    before = history.counted()
    chosen = any(each.set_aside for each in history.attempts)
    previous = history.number(before) if before else 0
    numbers = {history.number(history.add(attempt)) for attempt in arrived}
    if replace:
        history.use([history.attempts[number - 1] for number in numbers])
    label, counted = shown(history.student.label), history.counted()
    if not counted:
        return [f"{label}: no attempt counts, as you set their work aside."]
    passed_over = [
        f"Attempt {number} {_why_not(history.attempts[number - 1], counted)}."
        for number in sorted((numbers | {previous}) - {0, history.number(counted)})
    ]
    if not passed_over:
        return []
    if chosen and previous not in (0, history.number(counted)) and not replace:
        passed_over.append(f"This ends your choice of attempt {previous}.")
    counts = f"attempt {history.number(counted)} counts ({shown(counted.label)})"
    return [" ".join([f"{label}: {counts}.", *passed_over])]


def _why_not(attempt: Attempt, counted: Attempt) -> str:
    if attempt.set_aside:
        return "is set aside"
    if not attempt.has_work:
        return "holds no notebook and is passed over"
    if attempt.order and counted.order:
        return "is older and is passed over"
    return "was seen earlier and is passed over (no LMS says which is newer)"


def _by_name(attempts: Attempts) -> dict[str, list[str]]:
    """The ids of the students with plain files, by the name of those files."""
    ids = defaultdict(list)
    for student_id, history in attempts.students.items():
        if not history.student.lms:
            ids[plain_name(history.student)].append(student_id)
    return ids


def _merge_namesakes(
    attempts: Attempts, arrived: dict[str, list[Attempt]], folder: ResultsFolder
) -> None:
    for name, ids in _by_name(attempts).items():
        if len(ids) > 1 and not arrived.keys().isdisjoint(ids):
            into = attempts.students.get(name) or AttemptHistory(Student(name))
            for student_id in (each for each in ids if each != name):
                attempts.merge(student_id, into, keep_paths=True)
                copy_marks(folder, student_id, name)
                for attempt in arrived.pop(student_id, []):
                    attempt.former_id = student_id
                    arrived[name].append(attempt)


def _note_namesakes(attempts: Attempts, new: set[str], results: Path) -> list[str]:
    groups = (
        [i for i in ids if not attempts.students[i].gone] for ids in _by_name(attempts).values()
    )
    notes = [
        f"These have one file name, and are kept as different students:{listed(ids)}"
        for ids in groups
        if len(ids) > 1 and new.intersection(ids)
    ]
    if notes:
        notes.append(
            "If equal names are the same people, grade again with --merge-namesakes. For one pair, "
            f"run `autograder attempts {results} STUDENT --same-as OTHER`."
        )
    return notes


def _drop_deleted(
    attempts: Attempts, arrived: dict[str, list[Attempt]], folder: ResultsFolder
) -> list[str]:
    """A student loses their row if their plain file was deleted, or their files are another's.

    A download may hold only part of a class, so an LMS's student who is not in it stays.
    """
    found = [attempt for each in arrived.values() for attempt in each]
    origins = {attempt.origin for attempt in found}
    names = {Path(attempt.source).name for attempt in found}
    by_content = {frozenset(each[-1].files.values()): key for key, each in arrived.items()}
    notes = []
    for student_id, history in attempts.students.items():
        if student_id in arrived or not (counted := history.counted()):
            continue
        if any(each.assigned for each in history.attempts):
            continue
        places = {each.origin for each in history.attempts}
        if history.student.lms and counted.source:
            history.gone = all(Path(each.source).name in names for each in history.attempts)
        else:
            history.gone = bool(places & origins) and not any(map(os.path.exists, places - origins))
        if history.gone:
            notes.append(f"{student_id}'s work is gone, so their row is too. A copy is kept.")
            if counted.files and (renamed := by_content.get(frozenset(counted.files.values()))):
                # The file has another name, so an override lapses there and is flagged.
                copy_marks(folder, student_id, renamed)
    return notes
